// Keeps the used tokens of transit scans and of allowances in a file, because a restart must not
// let them be used again. Each token belongs to an epoch (a slot of time), and is stored with the
// id of the attempt that used it, its holder. Several processes and services may share one file.

import { epochAt } from '../../../common/src/epochs.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { fileError } from '../files.ts';
import { sqliteLedger } from '../ledger/sqlite.ts';
import { type Entry, pagesOf } from '../ledger/store.ts';
import { ExpiryClock } from './expiry-clock.ts';
import {
  type ClaimResult,
  expiryOf,
  longestLifeMs,
  MAX_DROPPED_EPOCHS,
  type StoreTerms,
  type TokenClaim,
} from './store.ts';

const EPOCH_DIGITS = 12;
const SWEPT_AT_ONCE = 500;

export interface FileTokens {
  /** Claims the tokens in order, and stops at the first that another holder has. */
  claim(claim: TokenClaim): Promise<ClaimResult>;
  /** Every token that the file holds for this service, a page at a time. */
  pages(): AsyncGenerator<TokenClaim[]>;
  /** Whether the file has records of another service. */
  hasOtherServices(): Promise<boolean>;
  close(): Promise<void>;
}

export async function openFileTokens(
  file: string,
  terms: StoreTerms,
  now: () => number,
  logger: Logger,
): Promise<FileTokens> {
  const store = await sqliteLedger(file, logger).catch((error) => {
    // The ledger's own message would advise restoring a backup, which holds no tokens.
    const { message } = error.cause ? fileError(file, error.cause) : error;
    throw new Error(`${message} Without Redis, used tokens are kept there. Give a writable dir.`);
  });
  const expiryClock = new ExpiryClock(now, longestLifeMs(terms), logger);
  const service = `${terms.serviceId}/${terms.epochSeconds}`;
  const heldPrefix = `${service}/held/`;
  // Swept epochs are marked, so that their tokens are not accepted again if the clock is set back.
  const droppedPrefix = `${service}/dropped/`;
  const epochKey = (epoch: number): string => `${epoch}`.padStart(EPOCH_DIGITS, '0');
  const deletionsOf = (entries: Entry[]) => entries.map(([key]) => [key, undefined] as const);
  let sweptBefore: number | undefined;
  let isSweeping = false;

  /** Deletes at most one batch of expired tokens, so that no claim waits for them all. */
  async function sweep(): Promise<void> {
    // Epoch -1 ends at time 0, so its expiry is the time for which records outlast their epoch.
    const keptAfterEpochMs = expiryOf(terms, -1);
    const firstLive = epochAt(terms, expiryClock.read() - keptAfterEpochMs);
    if (firstLive === sweptBefore || isSweeping) return;
    isSweeping = true;
    try {
      const limit = SWEPT_AT_ONCE;
      const [expired, oldMarks] = await Promise.all([
        store.range({ prefix: heldPrefix, before: epochKey(firstLive), limit }),
        store.range({
          prefix: droppedPrefix,
          before: epochKey(firstLive - MAX_DROPPED_EPOCHS),
          limit,
        }),
      ]);
      const epochs = new Set(
        expired.map(([key]) => key.slice(heldPrefix.length).slice(0, EPOCH_DIGITS)),
      );
      const droppedKeys = [...epochs].map((epoch) => [droppedPrefix + epoch, ''] as const);
      await store.write({ set: [...deletionsOf([...expired, ...oldMarks]), ...droppedKeys] });
      if (expired.length < limit) sweptBefore = firstLive;
    } finally {
      isSweeping = false;
    }
  }

  return {
    async claim({ holder, firstEpoch, tokens }) {
      await sweep();
      if (expiryOf(terms, firstEpoch) <= now()) return { status: 'stale' };
      const keys = tokens.map((token, i) => `${heldPrefix}${epochKey(firstEpoch + i)}/${token}`);
      const droppedKeys = tokens.map((_, i) => droppedPrefix + epochKey(firstEpoch + i));
      for (;;) {
        const found = await store.readMany([...keys, ...droppedKeys]);
        const wasSwept = found.slice(keys.length).includes('');
        if (wasSwept) return { status: 'stale' };
        const firstTaken = found.findIndex((by) => by !== undefined && by !== holder);
        const free = (firstTaken < 0 ? keys : keys.slice(0, firstTaken)).filter(
          (_, i) => !found[i],
        );
        const expect = [...free, ...droppedKeys].map((key) => [key, undefined] as const);
        // The write fails if another process has claimed or swept meanwhile, so read again.
        if (!(await store.write({ expect, set: free.map((key) => [key, holder]) }))) continue;
        if (firstTaken < 0) return { status: 'held' };
        return { status: 'taken', by: found[firstTaken] as string, epoch: firstEpoch + firstTaken };
      }
    },
    async *pages() {
      for await (const entries of pagesOf(store, heldPrefix)) {
        yield entries.map(([key, holder]) => {
          const [epoch, ...tokens] = key.slice(heldPrefix.length).split('/');
          return { holder, firstEpoch: Number(epoch), tokens };
        });
      }
    },
    hasOtherServices: async () =>
      (await store.count({ prefix: '' })) > (await store.count({ prefix: `${terms.serviceId}/` })),
    close: store.close,
  };
}
