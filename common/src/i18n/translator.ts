// Turns keys into words. The result is plain text: escape it, or set it as `textContent`.

import {
  type Catalogue,
  type Catalogues,
  type CustomPhrases,
  type Phrase,
  PLACEHOLDER,
  type Values,
  type ValuesFor,
} from './catalogue.ts';
import { baseLanguage, chooseLanguage, isLanguageTag } from './language.ts';

const DATE_STYLES: Record<string, Intl.DateTimeFormatOptions> = {
  date: { dateStyle: 'long' },
  time: { timeStyle: 'short' },
  datetime: { dateStyle: 'long', timeStyle: 'short' },
};
/** `Intl` throws past this, and a service may name any end date. */
const LATEST_DATE = 8.64e15;

export interface Translator<English extends Catalogue> {
  <Key extends keyof English & string>(key: Key, ...values: ValuesFor<English[Key]>): string;
  /** For the page's `lang` attribute. */
  readonly language: string;
  /** For a key that is only known at run time. */
  lookUp(key: string, values?: Values): string | undefined;
}

export interface TranslatorOptions {
  /** Best first: `navigator.languages`, or the result of `parseAcceptLanguage`. */
  readonly languages: readonly string[];
  readonly custom?: CustomPhrases;
  /** For dates. The default is this machine's. */
  readonly timeZone?: string;
}

/**
 * Picks the reader's best language. A key is looked up in that language, then without its region,
 * then in English. At each step the publisher's own phrase wins over the built-in one.
 */
export function createTranslator<English extends Catalogue>(
  catalogues: Catalogues<English>,
  { languages, custom = {}, timeZone }: TranslatorOptions,
): Translator<English> {
  const wanted = languages.filter(isLanguageTag);
  const language = chooseLanguage(wanted, Object.keys({ ...catalogues, ...custom }));
  // A reader in Britain gets the English catalogue, with British dates.
  const locale = wanted.find((tag) => baseLanguage(tag) === baseLanguage(language)) ?? language;
  const sources = [language, baseLanguage(language), 'en'].flatMap((tag) =>
    [custom[tag], catalogues[tag]].map((phrases = {}) => ({ tag, phrases })),
  );

  function format(value: string | number, style: string | undefined): string {
    if (typeof value === 'string') return value;
    if (!style) return value.toLocaleString(locale);
    const options = { ...DATE_STYLES[style], timeZone };
    return new Date(Math.min(value, LATEST_DATE)).toLocaleString(locale, options);
  }

  function lookUp(key: string, values: Values = {}): string | undefined {
    const source = sources.find(({ phrases }) => Object.hasOwn(phrases, key));
    if (!source) return undefined;
    const phrase = source.phrases[key] as Phrase;
    const text =
      typeof phrase === 'string'
        ? phrase
        : (phrase[new Intl.PluralRules(source.tag).select(Number(values.count))] ?? phrase.other);
    return text.replace(PLACEHOLDER, (placeholder, name: string, style?: string) =>
      Object.hasOwn(values, name) ? format(values[name] ?? '', style) : placeholder,
    );
  }

  const translate = (key: string, values?: Values): string => lookUp(key, values) ?? key;
  return Object.assign(translate, { language, lookUp }) as Translator<English>;
}
