import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Entry, Ledger } from './store.ts';

/** For a service with no folder. It ends with the process. */
export function memoryLedger(): Ledger {
  const entries: Entry[] = [];
  const byKey = new Map<string, Entry>();
  return {
    read: async (key) => byKey.get(key)?.[1],
    async swap(key, expected, next) {
      await nextTurn();
      const entry = byKey.get(key);
      if (entry?.[1] !== expected) return false;
      if (entry) entry[1] = next;
      else {
        const added: Entry = [key, next];
        entries.push(added);
        byKey.set(key, added);
      }
      return true;
    },
    async page(prefix, limit, after = '0') {
      await nextTurn();
      const found: Entry[] = [];
      for (let at = Number(after); entries[at]; at++) {
        const [key, value] = entries[at] as Entry;
        if (!key.startsWith(prefix)) continue;
        if (found.length === limit) return { entries: found, next: `${at}` };
        found.push([key, value]);
      }
      return { entries: found };
    },
  };
}
