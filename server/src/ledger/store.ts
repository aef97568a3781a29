// The voucher ledger's storage: text under keys, changed only by compare-and-swap. The rules of
// vouchers are written once above it, and hold on any store that passes the contract tests.

export type Entry = [key: string, value: string];

export interface Page {
  readonly entries: Entry[];
  /** The `after` of the next page. Absent on the last. */
  readonly next?: string;
}

/**
 * A write is durable once it resolves. Failures are `store_unavailable`. Writes and pages give the
 * event loop a turn, so that no run of them holds up logins.
 */
export interface Ledger {
  read(key: string): Promise<string | undefined>;
  /** Writes `next` only if the key still holds `expected`. */
  swap(key: string, expected: string | undefined, next: string): Promise<boolean>;
  /**
   * Up to `limit` of the keys that begin with `prefix`, in the store's own order. The pages miss no
   * key that was there throughout, but Redis may repeat some while it shrinks its table.
   */
  page(prefix: string, limit: number, after?: string): Promise<Page>;
  close?(): Promise<void>;
}

/** A millisecond or two of parsing. */
const PAGE_SIZE = 500;

export async function* pagesOf(ledger: Ledger, prefix: string): AsyncGenerator<Entry[]> {
  let after: string | undefined;
  do {
    const page = await ledger.page(prefix, PAGE_SIZE, after);
    yield page.entries;
    after = page.next;
  } while (after !== undefined);
}

/**
 * Applies `change` atomically and gives the result. After a race or a resent write it runs again
 * on the newer value, which may be its own result: applied twice, it must do no more than once.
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
    if (after === before) return { value, changed: after === sent };
    if (await ledger.swap(key, before, after)) return { value, changed: true };
    sent = after;
  }
}

export async function lookUp<Value>(ledger: Ledger, key: string): Promise<Value | undefined> {
  const text = await ledger.read(key);
  return text === undefined ? undefined : JSON.parse(text);
}
