// The storage of the ledger, the database of orders: text under ordered keys, changed only by
// conditional writes. Memory, SQLite and Redis each implement it.

/** Keys sort by their UTF-8 bytes. Neither part may hold a NUL, and a value may be empty. */
export type Entry = [key: string, value: string];

/** An atomic write. A key appears at most once in `set` and `add` together. */
export interface Write {
  /** Nothing is written unless each key holds this value. `undefined` means that it is absent. */
  readonly expect?: readonly (readonly [key: string, value: string | undefined])[];
  /** `undefined` deletes the key. */
  readonly set?: readonly (readonly [key: string, value: string | undefined])[];
  /** Counters, kept as decimal integers. One that is absent counts as 0, and at 0 it is deleted. */
  readonly add?: readonly (readonly [key: string, amount: number])[];
}

/** The keys that begin with `prefix`. `after` and `before` are exclusive, and omit the prefix. */
export interface Range {
  readonly prefix: string;
  readonly after?: string;
  readonly before?: string;
}

export interface RangeQuery extends Range {
  readonly limit: number;
  /** Starts from the last key. */
  readonly reverse?: boolean;
}

/** What each kind of storage provides. Failures are `store_unavailable`. */
export interface Store {
  /** The values at one moment. */
  readMany(keys: readonly string[]): Promise<(string | undefined)[]>;
  /**
   * Durable once it resolves. False means that an expectation failed, perhaps because the write
   * had landed and was resent after a lost reply. So that a resend cannot count twice, a write
   * with `add` must also change a key that it expects.
   */
  write(write: Write): Promise<boolean>;
  range(query: RangeQuery): Promise<Entry[]>;
  /** SQLite visits each key that it counts, so keep a counter for what may run into millions. */
  count(range: Range): Promise<number>;
  close?(): Promise<void>;
}

export interface Page {
  readonly entries: Entry[];
  /** The `after` of the next page. Absent on the last. */
  readonly next?: string;
}

/** Writes and ranges give the event loop a turn, so that no run of them holds up logins. */
export interface Ledger extends Store {
  read(key: string): Promise<string | undefined>;
  page(prefix: string, limit: number, after?: string): Promise<Page>;
}

export function withLedgerHelpers<S extends Store>(store: S): S & Ledger {
  return {
    ...store,
    read: async (key) => (await store.readMany([key]))[0],
    async page(prefix, limit, after) {
      const found = await store.range({ prefix, after, limit: limit + 1 });
      const entries = found.slice(0, limit);
      const last = found.length > limit ? entries.at(-1) : undefined;
      return { entries, next: last?.[0].slice(prefix.length) };
    },
  };
}

const LAST_CHARACTER = '\u{10ffff}';

/** The first key that a range may hold, and the first beyond it. */
export function boundsOf({ prefix, after, before }: Range): [from: string, to: string] {
  return [
    after === undefined ? prefix : `${prefix}${after}\u0001`,
    prefix + (before ?? LAST_CHARACTER),
  ];
}

/** Small enough that parsing a page delays logins by only a millisecond or two. */
const PAGE_SIZE = 500;

export async function* pagesOf(
  ledger: Pick<Ledger, 'page'>,
  prefix: string,
  size = PAGE_SIZE,
): AsyncGenerator<Entry[]> {
  let after: string | undefined;
  do {
    const page = await ledger.page(prefix, size, after);
    yield page.entries;
    after = page.next;
  } while (after !== undefined);
}

/**
 * Changes a JSON value atomically, and returns the result. After a race or a resent write, `change`
 * runs again on the newer value, which may be its own result, so it must be idempotent.
 */
export async function update<Value>(
  ledger: Ledger,
  key: string,
  change: (value: Value | undefined) => Value | Promise<Value>,
): Promise<{ value: Value; changed: boolean }> {
  let sent: string | undefined;
  for (;;) {
    const before = await ledger.read(key);
    const value = await change(before === undefined ? undefined : JSON.parse(before));
    const after = JSON.stringify(value);
    // If the value is the one last sent, that write landed although it reported a conflict.
    if (after === before) return { value, changed: after === sent };
    if (await ledger.write({ expect: [[key, before]], set: [[key, after]] })) {
      return { value, changed: true };
    }
    sent = after;
  }
}

export async function readJsonValue<Value>(
  ledger: Ledger,
  key: string,
): Promise<Value | undefined> {
  const text = await ledger.read(key);
  return text === undefined ? undefined : JSON.parse(text);
}
