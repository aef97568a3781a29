// Where IndexedDB keeps the wallet. It imports nothing, as every visitor of an in-page site loads it.

export const DATABASE = 'anonpass';
const PLACE = { store: 'documents', key: 'wallet' };
/** Where version 1 of the transit app stored its wallet. Such a database still uses it. */
const TRANSIT_PLACE = { store: 'wallet', key: 'text' };

// WebKit freezes a page for the Back button with its transactions still open, and they then block
// every other page indefinitely. So they are aborted, and retried if the page is restored.
const running = new Set<IDBTransaction>();
let pageRestored: Promise<unknown> | undefined;

globalThis.addEventListener?.('pagehide', ({ persisted }) => {
  if (!persisted) return;
  pageRestored = new Promise((shown) => addEventListener('pageshow', shown, { once: true }));
  for (const transaction of running) {
    running.delete(transaction);
    try {
      transaction.abort();
    } catch {
      // It is committing, which needs nothing more of this page.
    }
  }
});

/** Opens the database. `onLost` is called if the browser closes it, or another tab deletes it. */
export function connect(onLost: () => void): Promise<IDBDatabase> {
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

/**
 * Reads the wallet and, in the same transaction, stores what `change` makes of it. Resolves with
 * the value that was read.
 */
export async function transact(
  database: IDBDatabase,
  change?: (stored: unknown) => string,
): Promise<unknown> {
  if (pageRestored) await pageRestored;
  const { store, key } = database.objectStoreNames.contains(TRANSIT_PLACE.store)
    ? TRANSIT_PLACE
    : PLACE;
  return new Promise((resolve, reject) => {
    // A token must be recorded on disk before it is sent, or a crash could let it be used twice.
    const transaction = database.transaction(store, change ? 'readwrite' : 'readonly', {
      durability: 'strict',
    });
    running.add(transaction);
    const stored = transaction.objectStore(store).get(key);
    stored.onsuccess = () => {
      try {
        const text = change?.(stored.result);
        if (text !== undefined && text !== stored.result) {
          transaction.objectStore(store).put(text, key);
        }
      } catch (error) {
        reject(error);
        transaction.abort();
      }
    };
    transaction.oncomplete = () => {
      running.delete(transaction);
      resolve(stored.result);
    };
    transaction.onabort = () => {
      // The `pagehide` listener removes the transactions that it aborts, and those are retried.
      if (running.delete(transaction)) reject(transaction.error);
      else resolve(transact(database, change));
    };
  });
}
