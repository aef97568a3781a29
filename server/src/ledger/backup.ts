// Writes the ledger as of one moment into a file, while servers go on using it.

import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pathToFileURL } from 'node:url';
import { createPrivately, fileError, syncFolder } from '../files.ts';
import { readSeal, removeDatabase, seal } from './backup-file.ts';
import { findLedger } from './find.ts';
import { IDENTITY_KEY, identityOf } from './identity.ts';
import { countOrders, describeMismatch, type LedgerLocation } from './place.ts';
import { logProgress } from './progress.ts';
import { downloadSnapshot } from './redis-copy.ts';
import { type SqliteLedger, sqliteLedger } from './sqlite.ts';
import type { Ledger } from './store.ts';

/**
 * Returns the number of orders. An existing file is replaced only if it is an earlier backup, which
 * its seal (a final checksum line) shows.
 */
export async function backUpLedger(location: LedgerLocation, file: string): Promise<number> {
  if (existsSync(file) && !(await readSeal(file).catch(() => null))) {
    throw new Error(`${file} exists and is not a backup, so it was left as it is.`);
  }
  const { store, identity } = await findLedger(location, 'backup');
  try {
    return await writeBackup(location, store, file, identity?.ledgerId);
  } finally {
    await store.close?.();
  }
}

/**
 * Copies the ledger to a temporary file, renames that to `file` once it is complete, and returns
 * the number of orders. `store` is read only if the ledger is in SQLite. With `ledgerId`, it fails
 * unless the copy is of that ledger, the ledger is still in use, and `file` is not a backup of
 * another ledger.
 */
export async function writeBackup(
  location: LedgerLocation,
  store: Ledger,
  file: string,
  ledgerId?: string,
): Promise<number> {
  const { keys, redis, logger } = location;
  const draft = `${file}.${randomUUID()}.tmp`;
  try {
    createPrivately(draft);
    if (!redis) {
      await (store as SqliteLedger).sql('VACUUM INTO ?', draft).catch(({ cause }) => {
        throw fileError(file, cause);
      });
    }
    const copy = await sqliteLedger(draft, logger);
    let orders: number;
    try {
      const progress = logProgress(logger, 'Copying the ledger from Redis');
      if (redis) await downloadSnapshot(redis, keys.serviceId, copy, progress);
      const problem = ledgerId && describeMismatch(location, ledgerId, await identityOf(copy));
      if (problem) throw new Error(problem);
      if (ledgerId) await requireSameLedger(copy, file, ledgerId);
      orders = await countOrders(copy);
      // Leaving WAL mode merges the journal into the file and, unlike closing, reports a full disk.
      await copy.sql('PRAGMA journal_mode = DELETE');
    } finally {
      await copy.close();
    }
    await seal(draft).catch((error) => {
      throw fileError(file, error);
    });
    await rename(draft, file);
    await syncFolder(dirname(file));
    return orders;
  } finally {
    await removeDatabase(draft).catch(() => {});
  }
}

/**
 * Refuses to overwrite a backup of another ledger. If a server was started on an empty ledger by
 * mistake, a scheduled backup would otherwise destroy the last copy of the orders.
 */
async function requireSameLedger(copy: SqliteLedger, file: string, ledgerId: string) {
  if (!existsSync(file)) return;
  const query = "SELECT json_extract(value, '$.ledgerId') FROM earlier.ledger WHERE key = ?";
  const earlierId = await copy
    .sql('ATTACH ? AS earlier', `${pathToFileURL(file)}?immutable=1`)
    .then(() => copy.sql(query, IDENTITY_KEY).finally(() => copy.sql('DETACH earlier')))
    // A backup that can't be read is not worth keeping.
    .catch(() => undefined);
  if (!earlierId || earlierId === ledgerId) return;
  throw new Error(
    `${file} is a backup of the ledger ${earlierId}, and this is the ledger ${ledgerId}, so it ` +
      'was left as it is. Give another file name, or move that file away.',
  );
}
