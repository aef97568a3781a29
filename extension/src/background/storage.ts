// Lasting state is in IndexedDB beside the wallet, as content scripts can read `storage.local` but
// not this. The whole state is also in `storage.session`, which outlives only the worker.

import { openDB } from 'idb';
import { skipIfUnchanged } from '../adapters/tasks.ts';
import { emptyState, type State } from '../policy/state.ts';
import { fromStored, type Stored, toStored } from '../policy/stored.ts';

const STORE = 'documents';
const database = openDB('anonpass', 1, { upgrade: (db) => void db.createObjectStore(STORE) });

/** `storage.session` is empty after the browser starts, but not after the worker restarts. */
export async function loadState(): Promise<{ state: State; browserStarted: boolean }> {
  const stored: Stored | undefined = await (await database).get(STORE, 'sites');
  const lasting = stored ? fromStored(stored) : emptyState();
  const { state } = await chrome.storage.session.get<{ state?: State }>('state');
  return { state: state ?? lasting, browserStarted: !state };
}

const savePersistentState = skipIfUnchanged(async (stored: Stored) => {
  const { store, done } = (await database).transaction(STORE, 'readwrite', {
    durability: 'strict',
  });
  await Promise.all([store.put(stored, 'sites'), done]);
});

const saveSessionState = skipIfUnchanged((state: State) => chrome.storage.session.set({ state }));

export async function saveState(state: State): Promise<void> {
  await Promise.all([savePersistentState(toStored(state)), saveSessionState(state)]);
}
