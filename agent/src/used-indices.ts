// An allowance gives a pass a number of single requests, each with an index that works once. The
// used indices are stored as a bit set, lowest bit first, in base64url.

import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import type { StoredSubscription, Usage } from './wallet-format.ts';

const isSet = (bits: Uint8Array, index: number): boolean =>
  (((bits[index >> 3] ?? 0) >> (index & 7)) & 1) === 1;

export const noneUsed = (count: number): string =>
  toBase64url(new Uint8Array(Math.ceil(count / 8)));

export function countUsed(used: string): number {
  let total = 0;
  // `byte &= byte - 1` clears the lowest set bit.
  for (let byte of fromBase64url(used)) for (; byte; byte &= byte - 1) total++;
  return total;
}

/**
 * Marks the unused index that has `skipped` unused ones before it, and returns the new set.
 * `skipped` must be less than the number of unused indices.
 */
export function useIndex(used: string, skipped: number): { index: number; used: string } {
  const bits = fromBase64url(used);
  let index = 0;
  for (let toSkip = skipped; isSet(bits, index) || toSkip-- > 0; ) index++;
  bits[index >> 3] = (bits[index >> 3] ?? 0) | (1 << (index & 7));
  return { index, used: toBase64url(bits) };
}

export function findUsage(
  { usage = [] }: StoredSubscription,
  keyId: string,
  name: string,
): Usage | undefined {
  return usage.find((each) => each.keyId === keyId && each.name === name);
}

/** Merges `added` into the stored set, so that no used index is ever forgotten. */
export function addUsage(subscription: StoredSubscription, added: Usage): void {
  const known = findUsage(subscription, added.keyId, added.name);
  if (known) {
    const more = fromBase64url(added.used);
    known.used = toBase64url(fromBase64url(known.used).map((byte, i) => byte | (more[i] ?? 0)));
  } else subscription.usage = [...(subscription.usage ?? []), added];
}
