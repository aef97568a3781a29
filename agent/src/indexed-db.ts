// A wallet in a browser. IndexedDB runs one writing transaction at a time across every tab of an
// origin, and an extension's content scripts cannot read it.

import { AnonPassError } from '../../common/src/errors.ts';
import type { WalletStorage } from './types.ts';
import { connect, DATABASE, transact } from './wallet-database.ts';

function asText(stored: unknown): string | undefined {
  if (stored === undefined || typeof stored === 'string') return stored;
  throw new AnonPassError('wallet_damaged', 'It is not text.');
}

function toStorageError(
  cause: unknown,
  otherwise: 'storage_blocked' | 'device_error',
): AnonPassError {
  const full = cause instanceof DOMException && cause.name === 'QuotaExceededError';
  return new AnonPassError(full ? 'storage_full' : otherwise, undefined, { cause });
}

/** The wallet of this origin or extension. */
export function indexedDbStorage(): WalletStorage {
  let connection: Promise<IDBDatabase> | undefined;
  // Browsers drop the connections of a page that sleeps, so the next use makes another.
  const dropConnection = (): void => {
    connection = undefined;
  };

  async function readOrUpdate(change?: (stored: unknown) => string): Promise<unknown> {
    connection ??= connect(dropConnection);
    const database = await connection.catch((cause: unknown) => {
      dropConnection();
      throw toStorageError(cause, 'storage_blocked');
    });
    return transact(database, change).catch((cause: unknown) => {
      // Only a database error means that the connection may be broken. Others come from `change`.
      if (!(cause instanceof DOMException) || cause.name === 'AbortError') throw cause;
      database.close();
      dropConnection();
      throw toStorageError(cause, 'device_error');
    });
  }

  return {
    read: () => readOrUpdate().then(asText),
    update: async (change) => void (await readOrUpdate((stored) => change(asText(stored)))),
  };
}

/** For a wallet that is damaged beyond use. */
export function deleteIndexedDbWallet(): Promise<void> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.deleteDatabase(DATABASE);
    request.onsuccess = () => resolve();
    request.onerror = () => reject(request.error);
  });
}
