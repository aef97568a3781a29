// A wallet in a browser. IndexedDB runs one writing transaction at a time across every tab of an
// origin, and an extension's content scripts cannot read it.

import { AnonPassError } from '../../common/src/errors.ts';
import type { WalletStorage } from './types.ts';

const DATABASE = 'anonpass';
const PLACE = { store: 'documents', key: 'wallet' };
/** Where version 1 of the transit app keeps it. */
const TRANSIT_PLACE = { store: 'wallet', key: 'text' };

function connect(onLost: () => void): Promise<IDBDatabase> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open(DATABASE);
    request.onupgradeneeded = () => request.result.createObjectStore(PLACE.store);
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      const database = request.result;
      database.onclose = onLost;
      database.onversionchange = () => {
        database.close();
        onLost();
      };
      resolve(database);
    };
  });
}

function transact(
  database: IDBDatabase,
  change?: (text: string | undefined) => string,
): Promise<string | undefined> {
  const { store, key } = database.objectStoreNames.contains(TRANSIT_PLACE.store)
    ? TRANSIT_PLACE
    : PLACE;
  return new Promise((resolve, reject) => {
    // Strict: which tokens were shown must be on disk before one leaves.
    const transaction = database.transaction(store, change ? 'readwrite' : 'readonly', {
      durability: 'strict',
    });
    const stored = transaction.objectStore(store).get(key);
    stored.onsuccess = () => {
      try {
        if (stored.result !== undefined && typeof stored.result !== 'string') {
          throw new AnonPassError('wallet_damaged', 'It is not text.');
        }
        const text = change?.(stored.result);
        if (text !== undefined && text !== stored.result) {
          transaction.objectStore(store).put(text, key);
        }
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    };
    transaction.oncomplete = () => resolve(stored.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

function nameFault(cause: unknown, otherwise: 'storage_blocked' | 'device_error'): AnonPassError {
  const full = cause instanceof DOMException && cause.name === 'QuotaExceededError';
  return new AnonPassError(full ? 'storage_full' : otherwise, undefined, { cause });
}

/** The wallet of this origin or extension. */
export function indexedDbStorage(): WalletStorage {
  let connection: Promise<IDBDatabase> | undefined;
  // Browsers drop the connections of a page that sleeps, so the next use makes another.
  const forget = (): void => {
    connection = undefined;
  };

  async function use(change?: (text: string | undefined) => string): Promise<string | undefined> {
    connection ??= connect(forget);
    const database = await connection.catch((cause: unknown) => {
      forget();
      throw nameFault(cause, 'storage_blocked');
    });
    return transact(database, change).catch((cause: unknown) => {
      if (!(cause instanceof DOMException) || cause.name === 'AbortError') throw cause;
      database.close();
      forget();
      throw nameFault(cause, 'device_error');
    });
  }

  return { read: () => use(), update: async (change) => void (await use(change)) };
}

/** For a wallet that is damaged beyond use. */
export function deleteIndexedDbWallet(): Promise<void> {
  return new Promise((resolve, reject) => {
    const request = indexedDB.deleteDatabase(DATABASE);
    request.onsuccess = () => resolve();
    request.onerror = () => reject(request.error);
  });
}
