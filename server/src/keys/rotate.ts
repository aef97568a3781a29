// Replaces the secret in a service's folder. Servers start to use the new one when they restart.
// Secrets are numbered, and generation 0 is a seed that was never rotated.

import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { replaceJson } from '../files.ts';
import { waitForLock } from '../locks.ts';
import { loadService } from '../service-dir.ts';
import { generationsOf, newestOf, retireCodes, rotateLater, rotateNow } from './generations.ts';
import { SeedKeys } from './seed.ts';
import { SEED_BYTES, SEED_FILE, seedFileOf, seedFromEnvironment } from './seed-file.ts';

export interface RotateOptions {
  readonly dir: string;
  /** After a leak: old passes and codes stop as soon as the servers restart. */
  readonly now?: boolean;
  /**
   * Voids the voucher codes of all but the newest secret. A new secret is made first only if `now`
   * is set too, or the seed was never rotated.
   */
  readonly retireCodes?: boolean;
}

/** Times are Unix milliseconds. */
export interface Rotation {
  readonly file: string;
  readonly generation: number;
  readonly hasNewSecret: boolean;
  readonly oldCodesWork: boolean;
  /** Absent once no earlier secret makes passes. */
  readonly oldSecretUntil?: number;
  /** Absent when the change takes effect with the restart itself. */
  readonly restartBy?: number;
}

export async function rotateService(options: RotateOptions, time: number): Promise<Rotation> {
  const { dir } = options;
  if (seedFromEnvironment()) {
    throw new Error(
      'The seed comes from ANONPASS_SEED, which this command cannot change. Unset it, and run this ' +
        `in a folder with the service's ${SEED_FILE} and config. If you have only the 43 characters, ` +
        `that file is {"version":1,"seed":"…"}. Then set ANONPASS_SEED to the whole text of the new ` +
        `${SEED_FILE} on every server, and restart them.`,
    );
  }
  const { calendar } = await SeedKeys.load(await loadService({ dir }));
  const release = await waitForLock(join(dir, 'rotate.lock'));
  try {
    // Read the seed again under the lock, in case another rotation has just finished.
    const before = generationsOf((await loadService({ dir })).seed);
    const wasNeverRotated = newestOf(before).number === 0;
    let seed = before;
    let restartBy: number | undefined;
    if (options.now) seed = rotateNow(seed, randomBytes(SEED_BYTES));
    else if (!options.retireCodes || wasNeverRotated) {
      ({ seed, restartBy } = rotateLater(seed, randomBytes(SEED_BYTES), calendar, time));
    }
    if (options.retireCodes) seed = retireCodes(seed, calendar, time);

    const file = join(dir, SEED_FILE);
    await replaceJson(file, seedFileOf(seed));
    const { number, startsAt } = newestOf(seed);
    return {
      file,
      generation: number,
      hasNewSecret: number > newestOf(before).number,
      oldCodesWork: seed.codesFrom < number,
      oldSecretUntil: startsAt > time ? startsAt : undefined,
      restartBy,
    };
  } finally {
    release();
  }
}
