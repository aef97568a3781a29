// A catalogue holds one language's phrases by key. The English one is written `as const`, so its
// type fixes the keys and the placeholders that each phrase takes.

/**
 * `{name}` stands for a value. `{name:date}`, `{name:time}` and `{name:datetime}` take Unix
 * milliseconds. A phrase with plural forms chooses one by the value `count`.
 */
export type Phrase = string | PluralForms;
export type PluralForms = { readonly [Form in Intl.LDMLPluralRule]?: string } & {
  readonly other: string;
};
export type Catalogue = Readonly<Record<string, Phrase>>;

/** The type of a translation, which makes a missing or unknown key a compile error. */
export type Translation<English extends Catalogue> = { readonly [Key in keyof English]: Phrase };

/** By language tag. English fills every gap. */
export type Catalogues<English extends Catalogue> = { readonly en: English } & Readonly<
  Record<string, Catalogue>
>;

/** A publisher's own phrases, by language tag and then by key. They are plain text. */
export type CustomPhrases = Readonly<Record<string, Catalogue>>;

export type Values = Readonly<Record<string, string | number>>;

type NamesIn<Text> = Text extends `${string}{${infer Slot}}${infer Rest}`
  ? (Slot extends `${infer Name}:${string}` ? Name : Slot) | NamesIn<Rest>
  : never;
type ValueNames<Form> = Form extends string ? NamesIn<Form> : 'count' | NamesIn<Form[keyof Form]>;

/** The arguments that follow a phrase's key. */
export type ValuesFor<Form> = [ValueNames<Form>] extends [never]
  ? [values?: Values]
  : [values: Readonly<Record<ValueNames<Form>, string | number>>];

export const PLACEHOLDER = /\{(\w+)(?::(date|time|datetime))?\}/g;

/** The names of a phrase's placeholders. A phrase with plural forms always takes `count`. */
export function valueNames(phrase: Phrase): Set<string> {
  const texts = typeof phrase === 'string' ? [phrase] : ['{count}', ...Object.values(phrase)];
  return new Set(
    texts.flatMap((text) => [...text.matchAll(PLACEHOLDER)].map(([, name = '']) => name)),
  );
}
