// Where a ledger is kept (a SQLite file or Redis), and the messages for a wrong location.

import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '../../../common/src/node/logger.ts';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import type { SeedKeys } from '../keys/seed.ts';
import { isServed } from '../serving-lock.ts';
import { ORDER_PREFIX } from '../vouchers/record.ts';
import type { Identity } from './identity.ts';
import { type SqliteLedger, sqliteLedger, verifyFile } from './sqlite.ts';
import type { Store } from './store.ts';

export interface LedgerLocation {
  readonly keys: SeedKeys;
  readonly dir: string;
  /** Without Redis, the ledger is the folder's SQLite file. */
  readonly redis: RedisConnection | undefined;
  readonly logger: Logger;
}

type StoreAddress = Pick<LedgerLocation, 'redis'> & { readonly dir: string | undefined };

export const sqliteFile = (dir: string): string => join(dir, 'ledger.sqlite');

export function locationName({ dir, redis }: StoreAddress): string {
  if (redis) return `Redis at ${redis.label}`;
  return dir ? sqliteFile(dir) : 'memory';
}

/** An `anonpass ledger` command as the operator would type it for this location. */
export function ledgerCommand({ dir = 'FOLDER', redis }: StoreAddress, verb: string): string {
  return `anonpass ledger ${verb} --dir ${dir}${redis ? ' --redis URL' : ''}`;
}

export function countOrders(store: Store): Promise<number> {
  return store.count({ prefix: ORDER_PREFIX });
}

/**
 * Opens the folder's SQLite ledger, or returns undefined if the file is missing or empty.
 * `besideServer` is for a command that may run while the server does.
 */
export async function openExistingFile(
  location: LedgerLocation,
  { besideServer = false } = {},
): Promise<SqliteLedger | undefined> {
  const file = sqliteFile(location.dir);
  const stat = (path: string) => statSync(path, { throwIfNoEntry: false });
  const [main, journal] = [stat(file), stat(`${file}-wal`)];
  if (!main?.size) return undefined;
  // If the file changed after its journal, someone may have copied a backup over it. SQLite would
  // apply the old journal to that backup and corrupt it, so the file is verified first.
  const mayBeSwapped = !!journal?.size && main.ctimeMs >= journal.mtimeMs;
  // A running server's checkpoints also change the file last, so skip the slow check then.
  if (mayBeSwapped && !(besideServer && (await isServed(location.dir)))) await verifyFile(file);
  return sqliteLedger(file, location.logger);
}

/**
 * Returns a message if `found` is missing, out of use, or has another id than `ledgerId`. Without a
 * `ledgerId`, any id is accepted.
 */
export function describeMismatch(
  location: StoreAddress,
  ledgerId: string | undefined,
  found: Identity | undefined,
): string | undefined {
  const [name, restore] = [locationName(location), ledgerCommand(location, 'restore FILE')];
  const expected = `This service's ledger${ledgerId ? ` has the id ${ledgerId}` : ' was here'}`;
  const check = location.redis ? 'Check the Redis URL and its database number' : 'Check the folder';
  if (!found) {
    return (
      `${expected}, but ${name} holds no ledger. ${check}. If the ledger is lost, run: ` +
      `${restore}. With no backup, start again with no orders: ${ledgerCommand(location, 'use --empty')}`
    );
  }
  if (ledgerId !== undefined && found.ledgerId !== ledgerId) {
    return (
      `${expected}, but ${name} holds the ledger ${found.ledgerId}. ${check}, or run: ${restore}. ` +
      `If that other ledger is the right one, run: ${ledgerCommand(location, 'use')}`
    );
  }
  if (found.movedTo) {
    return (
      `The ledger ${found.ledgerId} has moved to Redis at ${found.movedTo}, and ${name} is an old ` +
      'copy. Give that URL with --redis.'
    );
  }
  if (!found.restoring) return undefined;
  return `A restore has begun to replace the ledger in ${name}. If it was cut off, run it again: ${restore}`;
}
