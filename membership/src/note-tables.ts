// Small JSON records, called notes, such as queued mail and sign-ins. They are kept in the ledger
// (the database of orders), so that replicas share them and they outlast a restart.

import { hash } from 'node:crypto';
import type { Notes } from './orders.ts';

const VERSION = 1;
const PAGE_SIZE = 200;

/**
 * A stored record. Its key must not contain an order id, as an old order's id may be an e-mail
 * address, which erasing the member would leave behind.
 */
export interface Note {
  /** Erasing this member deletes the note. */
  readonly orderId?: string;
  /** Unix milliseconds. Without it, the note never expires. */
  readonly expiresAt?: number;
}

export const digest = (text: string): string => hash('sha256', text, 'base64url');

const encode = (note?: Note) => note && JSON.stringify({ version: VERSION, ...note });

/** The notes whose keys share a prefix. One that has expired counts as absent. */
export class NoteTable<Value extends Note> {
  constructor(
    private readonly notes: Notes,
    private readonly prefix: string,
    private readonly now: () => number,
  ) {}

  async get(key: string): Promise<Value | undefined> {
    return this.#decode(await this.notes.read(this.prefix + key));
  }

  /** Atomically replaces a note by what `change` gives, or deletes it. Gives the former note. */
  async update(
    key: string,
    change: (note: Value | undefined) => Value | undefined,
  ): Promise<Value | undefined> {
    for (;;) {
      const stored = await this.notes.read(this.prefix + key);
      const before = this.#decode(stored);
      const next = encode(change(before));
      if (next === stored || (await this.notes.swap(this.prefix + key, stored, next)))
        return before;
    }
  }

  async set(key: string, note: Value): Promise<void> {
    await this.update(key, () => note);
  }

  /** Deletes a note and returns it. If several callers race, only one gets it. */
  take(key: string): Promise<Value | undefined> {
    return this.update(key, () => undefined);
  }

  /** The first notes, in the order of their keys. */
  async first(limit: number): Promise<[key: string, note: Value][]> {
    const found: [string, Value][] = [];
    for await (const [key, note] of this.#entries(limit)) {
      if (note && found.push([key, note]) === limit) break;
    }
    return found;
  }

  /** Deletes the notes that have expired, and any that `unwanted` picks. */
  async sweep(unwanted: (note: Value) => boolean = () => false): Promise<void> {
    for await (const [key, note] of this.#entries(PAGE_SIZE)) {
      if (note && !unwanted(note)) continue;
      // Checked again inside the update, in case the note has been replaced meanwhile.
      await this.update(key, (latest) => (latest && !unwanted(latest) ? latest : undefined));
    }
  }

  async *#entries(pageSize: number): AsyncGenerator<[string, Value | undefined]> {
    let after: string | undefined;
    do {
      const page = await this.notes.page(this.prefix, Math.min(pageSize, PAGE_SIZE), after);
      for (const [key, text] of page.entries) {
        yield [key.slice(this.prefix.length), this.#decode(text)];
      }
      after = page.next;
    } while (after !== undefined);
  }

  #decode(text: string | undefined): Value | undefined {
    if (text === undefined) return undefined;
    const { version, ...note } = JSON.parse(text);
    if (version !== VERSION) throw new Error('A newer Anon-Pass wrote this ledger. Update it.');
    return note.expiresAt <= this.now() ? undefined : note;
  }
}

/** Opens tables, and deletes expired or erased members' notes from all of them. */
export class NoteTables {
  readonly #opened: Pick<NoteTable<Note>, 'sweep'>[] = [];

  constructor(
    private readonly notes: Notes,
    private readonly now: () => number,
  ) {}

  open<Value extends Note>(name: string): NoteTable<Value> {
    const table = new NoteTable<Value>(this.notes, `${name}/`, this.now);
    this.#opened.push(table);
    return table;
  }

  async sweep(): Promise<void> {
    for (const table of this.#opened) await table.sweep();
  }

  async forget(orderId: string): Promise<void> {
    for (const table of this.#opened) await table.sweep((note) => note.orderId === orderId);
  }
}
