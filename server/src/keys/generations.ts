// A service's secrets over time. The root key, and so the service id, never changes. All other keys
// and the voucher codes derive from a numbered secret, called a generation, which a rotation
// replaces. Each period (a week by default) has its own keys, which are published ahead.

import { hkdfSync } from 'node:crypto';
import { type Calendar, PERIODS_AHEAD, periodAt, periodStart } from '../../../common/src/epochs.ts';

export interface Generation {
  readonly number: number;
  readonly secret: Uint8Array;
  /**
   * Unix milliseconds. Its keys serve the periods that begin from then on, until a later generation
   * takes over.
   */
  readonly startsAt: number;
}

export interface Generations {
  readonly root: Uint8Array;
  /** Oldest first, and never empty. */
  readonly generations: readonly Generation[];
  /** Voucher codes of earlier generations are void. */
  readonly codesFrom: number;
}

/** Derives a 32-byte key. Never change a label, as that would change every service's keys. */
export function derive(secret: Uint8Array, label: string): Uint8Array {
  return new Uint8Array(hkdfSync('sha256', secret, '', `anonpass/1/${label}`, 32));
}

/** A seed that was never rotated is generation 0, and gives the root key too. */
export function generationsOf(seed: Uint8Array | Generations): Generations {
  if (!(seed instanceof Uint8Array)) return seed;
  const generations = [{ number: 0, secret: seed, startsAt: 0 }];
  return { root: derive(seed, 'root'), generations, codesFrom: 0 };
}

export function newestOf({ generations }: Generations): Generation {
  return generations.at(-1) as Generation;
}

/** A directory lists one period more than passes are issued for, as replicas' clocks differ. */
export const PERIODS_PUBLISHED_AHEAD = PERIODS_AHEAD + 1;

/** The least time to restart every server after a rotation. With weekly periods it is a day. */
const RESTART_SHARE_OF_PERIOD = 1 / 7;

/**
 * A planned rotation, which keeps every published key valid. The new secret starts with the first
 * period whose keys will still be unpublished at `restartBy`. Every server must restart by then, or
 * it would publish an old key for that period.
 */
export function rotateLater(
  seed: Generations,
  secret: Uint8Array,
  calendar: Calendar,
  time: number,
): { seed: Generations; restartBy: number } {
  const margin = periodStart(calendar, 1) * RESTART_SHARE_OF_PERIOD;
  const firstAfterRestart = periodAt(calendar, time + margin) + 1;
  const startsAt = periodStart(calendar, firstAfterRestart + PERIODS_PUBLISHED_AHEAD);
  const generations = [
    ...seed.generations,
    { number: newestOf(seed).number + 1, secret, startsAt },
  ];
  return {
    seed: dropUnused({ ...seed, generations }, calendar, time),
    restartBy: periodStart(calendar, firstAfterRestart),
  };
}

/** After a leak: every period gets new keys, and every earlier code is void. */
export function rotateNow(seed: Generations, secret: Uint8Array): Generations {
  const number = newestOf(seed).number + 1;
  return { root: seed.root, generations: [{ number, secret, startsAt: 0 }], codesFrom: number };
}

/** Voids the voucher codes of every generation but the newest. */
export function retireCodes(seed: Generations, calendar: Calendar, time: number): Generations {
  return dropUnused({ ...seed, codesFrom: newestOf(seed).number }, calendar, time);
}

/**
 * Forgets the secrets whose keys no directory lists any more. Their voucher codes still work,
 * because a code is looked up by its hash.
 */
function dropUnused(seed: Generations, calendar: Calendar, time: number): Generations {
  const firstListed = periodStart(calendar, periodAt(calendar, time) - 1);
  const generations = seed.generations.filter(({ startsAt }, i, all) => {
    const endsAt = all[i + 1]?.startsAt ?? Number.POSITIVE_INFINITY;
    // This also drops a generation that was replaced before it began.
    return endsAt > Math.max(startsAt, firstListed);
  });
  return { ...seed, generations };
}
