// The reader's language, and the publisher's own words, colour and contact.

import escapeHtml from 'escape-html';
import { MEMBER_PATH } from '../../../common/src/account-paths.ts';
import type { Accent, ReaderTexts } from '../../../common/src/branding.ts';
import { baseLanguage, parseAcceptLanguage } from '../../../common/src/i18n/language.ts';
import { createTranslator, type Translator } from '../../../common/src/i18n/translator.ts';
import { de } from '../../../common/src/phrases/de.ts';
import { en } from '../../../common/src/phrases/en.ts';
import type { PageContext } from '../page-context.ts';

const CATALOGUES: { en: typeof en } & Record<string, ReaderTexts['phrases']> = { en, de };

/** The phrases of the gateway's own pages, and errors that only they or the extension can meet. */
const UNUSED_IN_PAGE =
  /^(?:page\.|error\.(?:mirror_|passphrase_|page_|upstream_|path_|method_|destination_|budget_|origins_|not_a_wallet|wallet_locked|(?:session|attributes)_required))/;

export function translatorFor({ service, acceptLanguage }: PageContext): Translator<typeof en> {
  const languages = parseAcceptLanguage(acceptLanguage);
  return createTranslator(CATALOGUES, { languages, custom: service?.phrases });
}

/** Gives phrases as HTML, for those that take no values. */
export function htmlPhrases(context: PageContext): (key: keyof typeof en) => string {
  const { lookUp } = translatorFor(context);
  return (key) => escapeHtml(lookUp(key));
}

export function supportLink({ service }: PageContext): string | undefined {
  const support = service?.branding?.support;
  return support && !/^(?:https:|\/)/.test(support) ? `mailto:${support}` : support;
}

/** The publisher's colour for buttons, with black or white text, whichever has more contrast. */
export function accentOf({ service }: PageContext): Accent | undefined {
  const background = service?.branding?.color;
  if (!background) return undefined;
  const digits = background.length === 4 ? background.replace(/\w/g, '$&$&') : background;
  // The constants are WCAG's, for turning sRGB into relative luminance.
  const [red = 0, green = 0, blue = 0] = [...Buffer.from(digits.slice(1), 'hex')].map((byte) =>
    byte <= 10 ? byte / 255 / 12.92 : ((byte / 255 + 0.055) / 1.055) ** 2.4,
  );
  // By WCAG's formula, black and white have the same contrast at this luminance.
  const isLight = 0.2126 * red + 0.7152 * green + 0.0722 * blue > 0.179;
  return { background, text: isLight ? '#000' : '#fff' };
}

/**
 * The JSON with the in-page client's phrases, colour and links. Later layers override earlier ones:
 * English, then the language, then its region, each with the publisher's own words on top.
 */
export function readerTexts(context: PageContext): string {
  const { service, links } = context;
  const { language } = translatorFor(context);
  const layers = ['en', baseLanguage(language), language].flatMap((tag) => [
    CATALOGUES[tag],
    service?.phrases?.[tag],
  ]);
  const all: ReaderTexts['phrases'] = Object.assign({}, ...layers);
  const texts: ReaderTexts = {
    language,
    phrases: Object.fromEntries(Object.entries(all).filter(([key]) => !UNUSED_IN_PAGE.test(key))),
    accent: accentOf(context),
    links: {
      subscribe: links.subscribe,
      support: supportLink(context),
      member: service?.memberPages ? service.authUrl + MEMBER_PATH : undefined,
    },
  };
  return JSON.stringify(texts);
}
