// Opens the ledger, the service's database of orders, for a server or for a billing program.

import { randomUUID } from 'node:crypto';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { DiskError } from '../files.ts';
import { migrateLedger } from '../vouchers/migrate.ts';
import { type FoundLedger, findLedger, ledgerIdFromEnvironment } from './find.ts';
import {
  changeIdentity,
  describeOutdatedSeed,
  type GuardedLedger,
  guardLedger,
  type Identity,
  identityOf,
  withGeneration,
} from './identity.ts';
import { markerFor, readMarker, writeMarker } from './marker.ts';
import { memoryLedger } from './memory.ts';
import { describeMismatch, type LedgerLocation } from './place.ts';
import { openRedisLedger } from './redis.ts';
import { withLedgerHelpers } from './store.ts';
import { pinTerms } from './terms.ts';

export interface LedgerOptions extends Omit<LedgerLocation, 'dir'> {
  readonly dir: string | undefined;
  readonly role: 'server' | 'billing';
}

/**
 * If a disk fault keeps SQLite from opening, a server starts all the same and retries on each use,
 * because logins do not need the ledger. A billing program gets the error instead.
 */
export async function openLedger(options: LedgerOptions): Promise<GuardedLedger> {
  const { redis, logger, role } = options;
  try {
    return await openChecked(options);
  } catch (error) {
    if (!isRetryable(error) || redis || role === 'billing') throw error;
    logger.error(`${error.message} Logins go on; vouchers wait for the ledger.`);
    return lazyLedger(() => openChecked(options), logger);
  }
}

/** A full disk can fail the opening of the file, or the write that records a new plan. */
function isRetryable(error: unknown): error is Error {
  return error instanceof DiskError || error instanceof AnonPassError;
}

async function openChecked(options: LedgerOptions): Promise<GuardedLedger> {
  const { dir, role } = options;
  const found = dir
    ? await findLedger({ ...options, dir }, role)
    : await findWithoutFolder(options);
  try {
    const { ledger, identity } = await initializeLedger(found, options);
    if (dir) await recordInFolder({ ...options, dir }, identity);
    return ledger;
  } catch (error) {
    await found.store.close?.();
    throw error;
  }
}

async function findWithoutFolder(options: LedgerOptions): Promise<FoundLedger> {
  const { keys, redis } = options;
  if (!redis) return { store: memoryLedger(), identity: undefined };
  const store = await openRedisLedger(redis, keys.serviceId);
  const [identity, ledgerId] = [await identityOf(store), ledgerIdFromEnvironment()];
  const problem = (identity || ledgerId) && describeMismatch(options, ledgerId, identity);
  if (problem) throw new Error(problem);
  return { store, identity };
}

/** Gives the ledger an id if it is new, brings it up to date, and checks it against the service. */
export async function initializeLedger(
  { store, identity: known = { ledgerId: randomUUID() } }: FoundLedger,
  options: LedgerOptions,
): Promise<{ ledger: GuardedLedger; identity: Identity }> {
  const { keys, logger, role } = options;
  // The id is written first, because a ledger with terms and no id is read as one of release 0.1.
  await changeIdentity(store, known, (stored) => stored);
  await pinTerms(store, keys);
  const identity = await changeIdentity(store, known, (stored) => withGeneration(stored, keys));
  const outdated = describeOutdatedSeed(identity, keys);
  if (outdated && role === 'billing') throw new Error(outdated);
  if (outdated) logger.error(outdated);
  await migrateLedger(store, logger);
  const mismatch = (found: Identity | undefined) =>
    describeMismatch(options, identity.ledgerId, found);
  return { ledger: guardLedger(store, { identity, keys, logger, mismatch }), identity };
}

/**
 * Writes the ledger's id to the folder's marker file, so that a later start on another ledger is
 * refused. With Redis, a folder that cannot be written is not an error.
 */
async function recordInFolder(
  { dir, redis, logger }: LedgerLocation,
  { ledgerId }: Identity,
): Promise<void> {
  const [before, marker] = [await readMarker(dir), markerFor(ledgerId, redis)];
  // The Redis URL is not compared, because one Redis can have several addresses.
  if (before?.ledgerId === ledgerId && before.store === marker.store) return;
  try {
    await writeMarker(dir, marker);
  } catch (error) {
    // With Redis the folder may well be a read-only mount.
    if (!redis) throw error;
    if (ledgerIdFromEnvironment()) return;
    logger.warn(
      `${(error as Error).message} Set ANONPASS_LEDGER_ID=${ledgerId}, so that a start on an ` +
        'empty or wrong Redis is refused.',
    );
  }
}

/** Tries `open` again whenever it is used, until that succeeds. */
function lazyLedger(open: () => Promise<GuardedLedger>, logger: Logger): GuardedLedger {
  let opening: Promise<GuardedLedger> | undefined;
  let lastError: Error | undefined;
  const ledger = (): Promise<GuardedLedger> => {
    opening ??= open().catch((error: Error) => {
      opening = undefined;
      if (error.message !== lastError?.message) logger.error(error.message);
      lastError = error;
      throw new AnonPassError('store_unavailable');
    });
    return opening;
  };
  return withLedgerHelpers<Omit<GuardedLedger, 'read' | 'page'>>({
    readMany: async (keys) => (await ledger()).readMany(keys),
    write: async (write) => (await ledger()).write(write),
    range: async (query) => (await ledger()).range(query),
    count: async (range) => (await ledger()).count(range),
    close: async () => (await opening?.catch(() => undefined))?.close?.(),
    ready: () =>
      ledger().then(
        (opened) => opened.ready(),
        // Logins work without the ledger, so a full disk does not make the server unready.
        (error) => (isRetryable(lastError) ? undefined : Promise.reject(error)),
      ),
  });
}
