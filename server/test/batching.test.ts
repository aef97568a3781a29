// Concurrent calls share round trips, and each still gets the result that it would get alone.

import { expect, test, vi } from 'vitest';
import { withBatching } from '../src/ledger/batching.ts';
import { memoryLedger } from '../src/ledger/memory.ts';
import type { Write } from '../src/ledger/store.ts';

function setUp() {
  const store = memoryLedger();
  const [write, readMany] = [vi.fn(store.write), vi.fn(store.readMany)];
  return { store, write, readMany, ledger: withBatching({ ...store, write, readMany }) };
}

const create = (key: string, value = key): Write => ({
  expect: [[key, undefined]],
  set: [[key, value]],
  add: [['total', 1]],
});

test('concurrent writes, and concurrent reads, reach the store as one call', async () => {
  const { ledger, write, readMany } = setUp();
  const written = await Promise.all([create('a'), create('b')].map(ledger.write));
  expect(written).toEqual([true, true]);
  const values = await Promise.all(['b', 'none', 'a', 'total'].map(ledger.read));
  expect(values).toEqual(['b', undefined, 'a', '2']);
  expect(write).toHaveBeenCalledOnce();
  expect(readMany).toHaveBeenCalledOnce();
});

test('a long run of writes is split, and none is lost', async () => {
  const { ledger, store, write } = setUp();
  await Promise.all(Array.from({ length: 60 }, (_, i) => ledger.write(create(`key ${i}`))));
  expect(await store.read('total')).toBe('60');
  expect(write).toHaveBeenCalledTimes(3);
});

test('a failed expectation stops only its own write', async () => {
  const { ledger, store } = setUp();
  await store.write({ set: [['b', 'taken']] });
  const written = await Promise.all([create('a'), create('b'), create('c')].map(ledger.write));
  expect(written).toEqual([true, false, true]);
  expect(await store.readMany(['a', 'b', 'c', 'total'])).toEqual(['a', 'taken', 'c', '2']);
});

test.each([
  ['creates the same key', create('a', 'second')],
  ['expects that key to be absent', { expect: [['a', undefined]], set: [['b', '']] }],
  ['expects the counter to be absent', { expect: [['total', undefined]], set: [['b', '']] }],
] as [string, Write][])('a second write that %s loses the race', async (_, second) => {
  const { ledger, store } = setUp();
  expect(await Promise.all([create('a'), second].map(ledger.write))).toEqual([true, false]);
  expect(await store.readMany(['a', 'b', 'total'])).toEqual(['a', undefined, '1']);
});

test('a merged write that is resent after a lost reply counts once', async () => {
  const { ledger, store, write } = setUp();
  write.mockImplementationOnce((merged) => store.write(merged).then(() => store.write(merged)));
  await Promise.all([create('a'), create('b')].map(ledger.write));
  expect(await store.readMany(['a', 'b', 'total'])).toEqual(['a', 'b', '2']);
});

test("the store's failure reaches every caller, and later calls work", async () => {
  const { ledger, write } = setUp();
  write.mockRejectedValueOnce(new Error('down'));
  const results = await Promise.allSettled([create('a'), create('b')].map(ledger.write));
  expect(results.map(({ status }) => status)).toEqual(['rejected', 'rejected']);
  expect(await ledger.write(create('a'))).toBe(true);
});
