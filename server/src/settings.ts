import * as v from 'valibot';

export const UNKNOWN_SETTING = 'Unknown setting';

/** An object schema that refuses unknown keys, so that a misspelt one is not silently ignored. */
export function settings<Entries extends v.ObjectEntries>(entries: Entries) {
  return v.strictObject(entries, ({ expected }) =>
    expected === 'never' ? UNKNOWN_SETTING : 'Expected an object',
  );
}
