// Replaces the ledger (the database of orders) with a backup. The replaced ledger is first closed
// to writes and kept in the folder, so that a restore from the wrong file can be undone. The marker
// is the folder's record of where its ledger is kept. A Redis's label is its URL without
// credentials.

import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { COUNTS_KEY } from '../allowances/counts.ts';
import { DiskError, fileError, syncFolder } from '../files.ts';
import { waitForLock } from '../locks.ts';
import { requireStopped } from '../serving-lock.ts';
import { ORDER_PREFIX } from '../vouchers/record.ts';
import { writeBackup } from './backup.ts';
import { removeDatabase, unseal } from './backup-file.ts';
import { changeIdentity, type Identity, identityOf, markedInUse } from './identity.ts';
import { type Marker, markerFor, readMarker, writeMarker } from './marker.ts';
import { initializeLedger } from './open.ts';
import { countOrders, type LedgerLocation, openExistingFile, sqliteFile } from './place.ts';
import { logProgress } from './progress.ts';
import { openRedisLedger } from './redis.ts';
import { uploadDraft } from './redis-copy.ts';
import { type SqliteLedger, sqliteLedger, verifyFile } from './sqlite.ts';
import { boundsOf } from './store.ts';

/** A ledger that the restore has put out of use. */
export interface Replaced {
  readonly keptIn: string;
  /** How many of its orders the backup lacks, or has in another state. Absent if it is unreadable. */
  readonly differing?: number;
}

export interface Restored {
  readonly orders: number;
  readonly ledgerId: string;
  readonly replaced: Replaced[];
  /** The folder's ledger was in this other Redis, which was not looked at. */
  readonly leftInRedis?: string;
}

export async function restoreLedger(location: LedgerLocation, file: string): Promise<Restored> {
  const { dir, redis } = location;
  const releases = [await requireStopped(dir, redis ? 'shared' : 'exclusive')];
  const draft = join(dir, 'restoring.sqlite');
  let backup: SqliteLedger | undefined;
  try {
    releases.push(await waitForLock(join(dir, 'move.lock')));
    await removeDatabase(draft);
    backup = await openBackup(location, file, draft);
    const { ledgerId } = await checkAndMigrate(location, file, backup);
    const orders = await countOrders(backup);
    const marker = await readMarker(dir).catch(() => undefined);
    await keepCurrentAllowanceCounts(location, marker, backup, ledgerId);
    const keptBaseName = join(dir, `replaced-${new Date().toISOString().replaceAll(':', '')}`);

    const replaced: Replaced[] = [];
    if (redis) {
      const hadLedger = await replaceInRedis(
        { ...location, redis },
        backup,
        `${keptBaseName}.backup`,
      );
      if (hadLedger) replaced.push(await compareWithBackup(backup, `${keptBaseName}.backup`));
    }
    const replacesFile = !redis || marker?.store !== 'redis';
    if (replacesFile) {
      const keptIn = await setFileAside(location, `${keptBaseName}.sqlite`);
      if (keptIn) replaced.push(await compareWithBackup(backup, keptIn));
    }
    if (!redis) {
      // Leaving WAL mode merges the journal into the file, which can then be renamed alone.
      await backup.sql('PRAGMA journal_mode = DELETE');
      await backup.close();
      await rename(draft, sqliteFile(dir));
      await syncFolder(dir);
    }
    await writeMarker(dir, markerFor(ledgerId, redis));
    const isSameRedis = marker?.label === redis?.label;
    return { orders, ledgerId, replaced, leftInRedis: isSameRedis ? undefined : marker?.label };
  } finally {
    await backup?.close();
    await removeDatabase(draft);
    for (const release of releases) release();
  }
}

/** Copies the backup to `draft`, checks its checksum and its database, and opens the copy. */
async function openBackup(
  { logger }: LedgerLocation,
  file: string,
  draft: string,
): Promise<SqliteLedger> {
  if (!existsSync(file)) throw new Error(`There is no ${file}. Nothing was changed.`);
  try {
    await unseal(file, draft);
    await verifyFile(draft);
    return await sqliteLedger(draft, logger);
  } catch (error) {
    const fault = ((error as Error).cause ?? error) as Error;
    const onDisk = fileError(draft, fault);
    if (onDisk instanceof DiskError) throw onDisk;
    throw new Error(`${file} cannot be restored: ${fault.message}. Nothing was changed.`);
  }
}

/**
 * Runs a server's start-up checks and migrations on the copy, so that an unusable backup fails
 * before it replaces anything.
 */
async function checkAndMigrate(
  location: LedgerLocation,
  file: string,
  backup: SqliteLedger,
): Promise<Identity> {
  try {
    const known = await identityOf(backup);
    if (!known) throw new Error('It holds no ledger.');
    const identity = await changeIdentity(backup, known, markedInUse);
    await initializeLedger({ store: backup, identity }, { ...location, role: 'billing' });
    return identity;
  } catch (error) {
    throw new Error(`${file} cannot be restored. ${(error as Error).message} Nothing was changed.`);
  }
}

/**
 * Clients stop if the number of requests in an allowance changes within a period. So the counts in
 * the current ledger overwrite those in the backup, if that ledger can be read and has the same id.
 */
async function keepCurrentAllowanceCounts(
  location: LedgerLocation,
  marker: Marker | undefined,
  backup: SqliteLedger,
  ledgerId: string,
): Promise<void> {
  const { keys, redis } = location;
  // A store that the folder has left may hold an outdated copy of the same ledger.
  if (marker?.store === 'redis' && (!redis || marker.formerLabels?.includes(redis.label))) return;
  const current =
    redis && marker?.store !== 'sqlite'
      ? await openRedisLedger(redis, keys.serviceId)
      : await openExistingFile(location).catch(() => undefined);
  if (!current) return;
  try {
    // A damaged ledger has no counts to keep, and must not prevent its own restore.
    const [identity, counts] = await Promise.all([
      identityOf(current),
      current.read(COUNTS_KEY),
    ]).catch(() => []);
    if (identity?.ledgerId !== ledgerId || identity.movedTo) return;
    await backup.write({ set: [[COUNTS_KEY, counts]] });
  } finally {
    await current.close?.();
  }
}

/**
 * Puts the backup in Redis. If a ledger was there, it is saved to `keptIn` and this returns true.
 */
async function replaceInRedis(
  location: LedgerLocation & { redis: RedisConnection },
  backup: SqliteLedger,
  keptIn: string,
): Promise<boolean> {
  const { keys, redis, logger } = location;
  const present = await openRedisLedger(redis, keys.serviceId);
  const progress = logProgress(logger, 'Copying the backup to Redis');
  const draft = await uploadDraft(backup, redis, keys.serviceId, progress);
  const identity = await identityOf(present);
  if (identity) {
    // The mark stops running servers from writing orders that the saved copy would lack.
    await changeIdentity(present, identity, (stored) => ({ ...stored, restoring: true }));
    await writeBackup(location, present, keptIn).catch(async (error) => {
      await changeIdentity(present, identity, markedInUse);
      throw error;
    });
  }
  await draft.publish(identity ? 'replace' : 'create');
  return identity !== undefined;
}

/**
 * Renames the folder's ledger file to `keptIn`. Returns that path, or undefined if there was no
 * file.
 */
async function setFileAside(location: LedgerLocation, keptIn: string): Promise<string | undefined> {
  const file = sqliteFile(location.dir);
  // A damaged file cannot be marked as out of use, and no server could write to it anyway.
  const present = await openExistingFile(location).catch(() => undefined);
  const identity = present && (await identityOf(present).catch(() => undefined));
  try {
    if (identity)
      await changeIdentity(present, identity, (stored) => ({ ...stored, restoring: true }));
  } finally {
    await present?.close();
  }
  const hadFile = existsSync(file);
  for (const suffix of ['', '-wal']) {
    if (existsSync(file + suffix)) await rename(file + suffix, keptIn + suffix);
  }
  await rm(`${file}-shm`, { force: true });
  return hadFile ? keptIn : undefined;
}

/** Counts the orders of the replaced ledger that the backup lacks or has in another state. */
async function compareWithBackup(backup: SqliteLedger, keptIn: string): Promise<Replaced> {
  const query = `SELECT count(*) FROM kept.ledger AS old LEFT JOIN main.ledger AS new USING (key)
    WHERE old.key >= ? AND old.key < ? AND old.value IS NOT new.value`;
  try {
    // `immutable` creates no side files, but would ignore writes that are still in a WAL file.
    const access = existsSync(`${keptIn}-wal`) ? 'mode=ro' : 'immutable=1';
    await backup.sql('ATTACH ? AS kept', `${pathToFileURL(keptIn)}?${access}`);
    const differing = await backup.sql(query, ...boundsOf({ prefix: ORDER_PREFIX }));
    return { keptIn, differing: differing as number };
  } catch {
    return { keptIn };
  } finally {
    await backup.sql('DETACH kept').catch(() => {});
  }
}
