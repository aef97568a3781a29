// An issuer's attributes, and the step between names and the positions that the core works with.

import * as v from 'valibot';
import { distinct } from '../../common/src/schemas.ts';
import type { CardAttribute } from '../../wasm-core/src/card.ts';
import { CardError } from './errors.ts';

/**
 * The attribute with this name is the card's last month, in UTC. A verifier refuses the card after
 * it, but only if it asks for this attribute.
 */
export const VALID_UNTIL = 'validUntil';
const NAME = /^\p{L}[\p{L}\p{M}\p{N}_-]{0,31}$/u;
const MONTH = /^\d{4}-(?:0[1-9]|1[0-2])$/;

/** An accented letter has two spellings, and which one a person types depends on their system. */
const composed = (value: string): string => value.normalize();

const text = v.pipe(
  v.string(),
  v.transform(composed),
  v.regex(/^[^\p{Cc}\p{Cs}]+$/u, 'Expected some text without control characters'),
  v.check((value) => value === value.trim(), 'Expected no space at either end'),
  v.maxBytes(255, 'Expected at most 255 bytes'),
);

const attribute = v.pipe(
  v.strictObject(
    {
      name: v.pipe(text, v.regex(NAME, 'Expected a letter, then up to 31 letters, digits, - or _')),
      values: v.pipe(
        v.array(text),
        v.nonEmpty('Expected at least one value'),
        v.maxLength(1000, 'Expected at most 1000 values'),
        v.check((values) => distinct(values, String), 'Expected no value twice'),
      ),
      disclosable: v.boolean(),
    },
    'Expected name, values and disclosable, and nothing else',
  ),
  v.check(
    ({ name, values }) => name !== VALID_UNTIL || values.every((value) => MONTH.test(value)),
    `Expected the values of ${VALID_UNTIL} to be months, such as 2030-06`,
  ),
  v.check(
    ({ name, disclosable }) => name !== VALID_UNTIL || disclosable,
    `Expected ${VALID_UNTIL} to be disclosable, or no verifier could check it`,
  ),
);

export const issuerTerms = v.object({
  service: text,
  attributes: v.pipe(
    v.array(attribute),
    v.nonEmpty('Expected at least one attribute'),
    v.maxLength(10, 'Expected at most 10 attributes'),
    v.check((all) => distinct(all, ({ name }) => name), 'Expected no name twice'),
  ),
});

/** The month in UTC, as `2030-06`. Such strings sort by date. */
export function monthOf(date: Date): string {
  return date.toISOString().slice(0, 7);
}

/** Fare class, zone, and a last month from a year before `now` to ten years after. */
export function concessionAttributes(now: Date = new Date()): CardAttribute[] {
  const months = Array.from({ length: 11 * 12 + 1 }, (_, index) =>
    monthOf(new Date(Date.UTC(now.getUTCFullYear() - 1, now.getUTCMonth() + index))),
  );
  return [
    { name: 'fareClass', values: ['adult', 'student', 'senior'], disclosable: true },
    { name: 'zone', values: ['1', '2', '3', '4', '5', '6'], disclosable: true },
    { name: VALID_UNTIL, values: months, disclosable: true },
  ];
}

/** The named attributes' indices in the schema, in increasing order. Throws for an unknown name. */
export function indicesOf(schema: readonly CardAttribute[], names: readonly string[]): number[] {
  const known = schema.map(({ name }) => name);
  const wanted = names.map(composed);
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    const detail = `There is no attribute ${JSON.stringify(unknown)}, only ${known.join(', ')}.`;
    throw new CardError('invalid_argument', detail);
  }
  return known.flatMap((name, index) => (wanted.includes(name) ? [index] : []));
}

/** For each attribute in the schema, the position of its chosen value in its list of values. */
export function positionsOf(
  schema: readonly CardAttribute[],
  chosen: Readonly<Record<string, string>>,
): number[] {
  // This throws for a name that the schema lacks.
  indicesOf(schema, Object.keys(chosen));
  const given = new Map(Object.entries(chosen).map(([name, value]) => [composed(name), value]));
  return schema.map(({ name, values }) => {
    const position = values.indexOf(composed(String(given.get(name) ?? '')));
    if (position >= 0) return position;
    const listed = values.length > 12 ? [...values.slice(0, 2), '…', values.at(-1)] : values;
    throw new CardError('invalid_argument', `${name} must be one of ${listed.join(', ')}.`);
  });
}
