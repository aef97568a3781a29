// Remembers the tokens that requests have spent from their allowances, through restarts and until
// their period is over. It reuses the stores of session tokens, which expire records by epoch, and
// gives them a whole period as the epoch.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { MemoryHeldTokens } from '../held-tokens/memory.ts';
import { RedisHeldTokens } from '../held-tokens/redis.ts';
import { openFileTokens } from '../held-tokens/sqlite.ts';
import type { ClaimResult, StoreTerms, TokenClaim } from '../held-tokens/store.ts';
import { removeDatabase } from '../ledger/backup-file.ts';
import { waitForLock } from '../locks.ts';

const FILE_NAME = 'spent.sqlite';

/** A claim's `firstEpoch` is its period. */
export interface SpentTokens {
  claim(claim: TokenClaim): Promise<ClaimResult>;
  close?(): void | Promise<void>;
}

interface Options {
  readonly redis: RedisConnection | undefined;
  /** With no Redis and no folder, the tokens are kept in memory, as the ledger then is. */
  readonly dir: string | undefined;
  readonly now: () => number;
  readonly logger: Logger;
}

/** If the store cannot be opened, spends are refused, and each one tries to open it again. */
export async function openSpentTokens(service: StoreTerms, options: Options): Promise<SpentTokens> {
  const { serviceId, epochSeconds, periodEpochs } = service;
  const terms = {
    serviceId,
    epochSeconds: epochSeconds * periodEpochs,
    periodEpochs: 1,
    maxAhead: 0,
  };
  let opening: Promise<SpentTokens> | undefined;
  function open(): Promise<SpentTokens> {
    opening ??= openStore(terms, options).catch((error: Error) => {
      opening = undefined;
      options.logger.error(error.message);
      throw new AnonPassError('store_unavailable');
    });
    return opening;
  }

  // Opening moves the tokens of an earlier SQLite file to Redis, where other replicas need them at
  // once. Without Redis, opening waits for the first spend, which most services never see.
  if (options.redis) await open().catch(() => {});
  return {
    claim: async (claim) => (await open()).claim(claim),
    close: async () => (await opening?.catch(() => undefined))?.close?.(),
  };
}

async function openStore(terms: StoreTerms, options: Options): Promise<SpentTokens> {
  const { redis, dir, now, logger } = options;
  if (!redis) {
    return dir
      ? openFileTokens(join(dir, FILE_NAME), terms, now, logger)
      : new MemoryHeldTokens(terms, now, logger);
  }
  const store = new RedisHeldTokens(terms, redis, 'spends');
  if (dir && existsSync(join(dir, FILE_NAME))) {
    await moveFileTokens(store, terms, { ...options, dir }).catch(({ message }) => {
      const file = join(dir, FILE_NAME);
      throw new Error(`Spends are refused until ${file} can be moved to Redis. ${message}`);
    });
  }
  return store;
}

/** The file is removed last, so that the next start repeats a move that was interrupted. */
async function moveFileTokens(
  target: SpentTokens,
  terms: StoreTerms,
  { dir, now, logger }: Options & { dir: string },
): Promise<void> {
  const path = join(dir, FILE_NAME);
  const release = await waitForLock(join(dir, 'move.lock'));
  try {
    // Another worker may have moved the file while this one waited.
    if (!existsSync(path)) return;
    logger.info(`Moving the spent tokens in ${path} to Redis.`);
    const file = await openFileTokens(path, terms, now, logger);
    let hasOtherServices: boolean;
    try {
      for await (const claims of file.pages()) {
        await Promise.all(claims.map((claim) => target.claim(claim)));
      }
      hasOtherServices = await file.hasOtherServices();
    } finally {
      await file.close();
    }
    if (!hasOtherServices) await removeDatabase(path);
  } finally {
    release();
  }
}
