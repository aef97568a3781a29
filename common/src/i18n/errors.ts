// Errors become words here. Spread `errorsEn` and `errorsDe` into a client's own catalogues.

import type { Values } from './catalogue.ts';

export { errorsDe } from './errors.de.ts';
export { errorsEn } from './errors.en.ts';

/** An error as plain data, which can be stored or posted to another page. */
export interface ErrorFacts {
  readonly code: string;
  /** A `reason` picks the phrase `error.CODE.REASON`. The others are that phrase's values. */
  readonly params?: Values;
}

/** Uses the most specific phrase that exists: for the reason, for the code, or the general one. */
export function describeError(
  { lookUp }: { lookUp(key: string, values?: Values): string | undefined },
  { code, params = {} }: ErrorFacts,
): string {
  return (
    lookUp(`error.${code}.${params.reason}`, params) ??
    lookUp(`error.${code}`, params) ??
    lookUp('error.other', { code }) ??
    code
  );
}
