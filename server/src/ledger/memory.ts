import { setImmediate as nextTurn } from 'node:timers/promises';
import { boundsOf, type Entry, type Ledger, type Range, withLedgerHelpers } from './store.ts';

/** A character for each UTF-8 byte, so that keys sort as they do in the other stores. */
const sortable = (key: string): string => Buffer.from(key).toString('latin1');

/** A ledger that is lost when the process ends, for a service with no folder and no Redis. */
export function memoryLedger(): Ledger {
  const values = new Map<string, string>();
  const sortedKeys: string[] = [];

  /** Binary search for the index at which the key is, or would be inserted. */
  function positionOf(key: string): number {
    const wanted = sortable(key);
    let [low, high] = [0, sortedKeys.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((sortedKeys[middle] as string) < wanted) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  function put(key: string, value: string | undefined): void {
    if (value === undefined) {
      if (values.delete(key)) sortedKeys.splice(positionOf(key), 1);
      return;
    }
    if (!values.has(key)) sortedKeys.splice(positionOf(key), 0, sortable(key));
    values.set(key, value);
  }

  function span(range: Range): [start: number, end: number] {
    const [from, to] = boundsOf(range);
    const start = positionOf(from);
    return [start, Math.max(start, positionOf(to))];
  }

  return withLedgerHelpers({
    readMany: async (keys) => keys.map((key) => values.get(key)),
    async write({ expect = [], set = [], add = [] }) {
      // Yield as the other stores do, so that a long run of calls does not hold up logins.
      await nextTurn();
      if (expect.some(([key, value]) => values.get(key) !== value)) return false;
      for (const [key, value] of set) put(key, value);
      for (const [key, amount] of add) {
        const sum = Number(values.get(key) ?? 0) + amount;
        put(key, sum === 0 ? undefined : `${sum}`);
      }
      return true;
    },
    async range(query) {
      await nextTurn();
      const [start, end] = span(query);
      const found = query.reverse
        ? sortedKeys.slice(Math.max(start, end - query.limit), end).reverse()
        : sortedKeys.slice(start, Math.min(end, start + query.limit));
      return found.map((bytes): Entry => {
        const key = Buffer.from(bytes, 'latin1').toString();
        return [key, values.get(key) as string];
      });
    },
    async count(range) {
      const [start, end] = span(range);
      return end - start;
    },
  });
}
