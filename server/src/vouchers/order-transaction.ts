// Changes orders together with their indexes and history, in one conditional write.

import type { Ledger } from '../ledger/store.ts';
import { indexKeysOf, weekChanges, weeksOfMigrated } from './indexes.ts';
import type { HistoryEntry } from './members.ts';
import { historyKey, type OrderRecord, orderKey } from './record.ts';
import { parseRecord, readRecord } from './record-formats.ts';

const HISTORY_KEPT = 200;

/** An optimistic transaction: it commits only if every value that it read is still the same. */
export class OrderTransaction {
  readonly #read = new Map<string, Promise<string | undefined>>();
  readonly #set = new Map<string, string | undefined>();
  readonly #add = new Map<string, number>();

  constructor(private readonly ledger: Ledger) {}

  /** Gives a value as this transaction has left it. */
  async get(key: string): Promise<string | undefined> {
    if (!this.#set.has(key) && !this.#read.has(key)) this.#read.set(key, this.ledger.read(key));
    const stored = await this.#read.get(key);
    return this.#set.has(key) ? this.#set.get(key) : stored;
  }

  set(key: string, value: string | undefined): void {
    this.#set.set(key, value);
  }

  /** Records a value that the caller has just fetched, to save reading it again. */
  assume(key: string, value: string | undefined): void {
    this.#read.set(key, Promise.resolve(value));
  }

  /** Reads an order. Each call returns a fresh copy, for the caller to change and save. */
  readonly order = async (orderId: string): Promise<OrderRecord | undefined> => {
    const text = await this.get(orderKey(orderId));
    return text === undefined ? undefined : parseRecord(text);
  };

  /** The orders whose ids are in the JSON list under `listKey`. */
  async ordersListedAt(listKey: string): Promise<OrderRecord[]> {
    const orderIds: string[] = JSON.parse((await this.get(listKey)) ?? '[]');
    return (await Promise.all(orderIds.map(this.order))).filter((record) => record !== undefined);
  }

  /** Edits the JSON list under `key`. An empty list is deleted. */
  async editList<Item = string>(key: string, edit: (items: Item[]) => Item[]): Promise<void> {
    const seen = await this.get(key);
    // Another order of this transaction may have edited the list during that wait.
    const before = this.#set.has(key) ? this.#set.get(key) : seen;
    const items = edit(JSON.parse(before ?? '[]'));
    const after = items.length > 0 ? JSON.stringify(items) : undefined;
    if (after !== before) this.set(key, after);
  }

  addToHistory(orderId: string, entry: HistoryEntry): Promise<void> {
    return this.editList<HistoryEntry>(historyKey(orderId), (entries) =>
      [...entries, entry].slice(-HISTORY_KEPT),
    );
  }

  /**
   * Stores the order and updates its indexes. `time` decides the week in which it counts as joining
   * or leaving. `formerId` is for an order that gets a new id.
   */
  async save(record: OrderRecord, time: number, formerId = record.orderId): Promise<void> {
    const { orderId } = record;
    const [stored, text] = [await this.get(orderKey(formerId)), JSON.stringify(record)];
    if (stored === text) return;
    this.set(orderKey(formerId), undefined);
    this.set(orderKey(orderId), text);

    // A record in the first format is in no index or counter yet, so nothing of it is removed.
    const { record: before, indexed = true } = stored === undefined ? {} : readRecord(stored);
    // `marks` are index keys with no value, and `lists` are keys that hold lists of order ids.
    const [old, fresh] = [indexKeysOf(indexed ? before : undefined), indexKeysOf(record)];
    for (const key of old.marks) if (!fresh.marks.includes(key)) this.set(key, undefined);
    for (const key of fresh.marks) if (!old.marks.includes(key)) this.set(key, '');
    for (const key of old.counters) this.#addToCounter(key, -1);
    for (const key of fresh.counters) this.#addToCounter(key, 1);
    const weeklyCounts = [
      ...(before && !indexed ? weeksOfMigrated(before) : []),
      ...weekChanges(before, record, time),
    ];
    for (const [key, amount] of weeklyCounts) this.#addToCounter(key, amount);

    // Lists of order ids change where the order joins or leaves one, or everywhere if its id does.
    const changedLists = [...new Set([...old.lists, ...fresh.lists])].filter(
      (key) => formerId !== orderId || old.lists.includes(key) !== fresh.lists.includes(key),
    );
    await Promise.all(
      changedLists.map((key) =>
        this.editList(key, (orderIds) => [
          ...orderIds.filter((id) => id !== formerId),
          ...(fresh.lists.includes(key) ? [orderId] : []),
        ]),
      ),
    );
  }

  /** Drops every change, so that `commit` writes nothing. */
  discard(): void {
    this.#set.clear();
    this.#add.clear();
  }

  /** Returns false, having written nothing, if a value that it read has changed since. */
  async commit(): Promise<boolean> {
    if (this.#set.size === 0) return true;
    const expect = await Promise.all(
      [...this.#read].map(async ([key, value]) => [key, await value] as const),
    );
    const set = [...this.#set];
    const add = [...this.#add].filter(([, amount]) => amount !== 0);
    if (await this.ledger.write({ expect, set, add })) return true;
    // The write may have landed, and been sent again after its reply was lost.
    const values = await this.ledger.readMany(set.map(([key]) => key));
    return set.every(([, value], i) => value === values[i]);
  }

  #addToCounter(key: string, amount: number): void {
    this.#add.set(key, (this.#add.get(key) ?? 0) + amount);
  }
}

/**
 * Runs `work` until it commits. A retry may see the result of an earlier attempt whose reply was
 * lost, so `work` must be idempotent.
 */
export async function transact<Result>(
  ledger: Ledger,
  work: (transaction: OrderTransaction) => Promise<Result>,
): Promise<Result> {
  for (;;) {
    const transaction = new OrderTransaction(ledger);
    const result = await work(transaction);
    if (await transaction.commit()) return result;
  }
}
