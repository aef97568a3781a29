// Everything that a curious publisher could write down, from the servers' own reports.

import type { AuthRecord } from 'anonpass/server';
import { LRUCache } from 'lru-cache';

const MAX_ROWS = 30;
const MAX_PAGES = 5;
const MAX_TOKENS = 3;

export interface Order {
  readonly orderId: string;
  readonly name: string;
  readonly time: number;
  /** For each device, the blinded value that its latest pass was signed over. */
  readonly commitments: Map<string, string>;
}

export interface SessionRecord {
  readonly sessionId: string;
  readonly time: number;
  reups: number;
  lastEpoch: number;
  refusal?: string;
  tokens: string[];
  pages: string[];
}

/** The auth server sees a search's token, and the site its words. */
export type SearchRecord = { readonly time: number } & (
  | { readonly token: string; readonly index: number; readonly outcome: string }
  | { readonly words: string }
);

export class Records {
  #searches: SearchRecord[] = [];
  readonly #orders = new LRUCache<string, Order>({ max: MAX_ROWS });
  readonly #sessions = new LRUCache<string, SessionRecord>({ max: MAX_ROWS });

  noteOrder(orderId: string, name: string): void {
    this.#orders.set(orderId, { orderId, name, time: Date.now(), commitments: new Map() });
  }

  /** Files a report from the auth server: a paid search, an issued pass, or a login or renewal. */
  noteAuth(record: AuthRecord): void {
    if (record.kind === 'spend') {
      this.#addSearch(record);
      return;
    }
    if (record.kind === 'registration') {
      const commitment = record.passes.at(-1)?.commitment;
      if (commitment) this.#orders.get(record.orderId)?.commitments.set(record.device, commitment);
      return;
    }
    const { sessionId, time, outcome } = record;
    const session: SessionRecord = this.#sessions.get(sessionId) ?? {
      sessionId,
      time,
      reups: 0,
      lastEpoch: 0,
      tokens: [],
      pages: [],
    };
    this.#sessions.set(sessionId, session);
    session.tokens = lastDistinct([...session.tokens, ...record.tokens], MAX_TOKENS);
    session.refusal = outcome === 'accepted' ? undefined : outcome;
    if (session.refusal) return;
    session.lastEpoch = Math.max(session.lastEpoch, record.lastEpoch);
    if (record.kind === 'reup') session.reups++;
  }

  noteVisit(sessionId: string, page: string): void {
    const session = this.#sessions.get(sessionId);
    if (session) session.pages = lastDistinct([...session.pages, page], MAX_PAGES);
  }

  noteSearch(words: string): void {
    this.#addSearch({ time: Date.now(), words });
  }

  #addSearch(record: SearchRecord): void {
    this.#searches = [record, ...this.#searches].slice(0, MAX_ROWS);
  }

  searches(): SearchRecord[] {
    return this.#searches;
  }

  orders(): Order[] {
    return newestFirst(this.#orders.values());
  }

  sessions(): SessionRecord[] {
    return newestFirst(this.#sessions.values());
  }
}

function lastDistinct(items: string[], count: number): string[] {
  return [...new Set(items)].slice(-count);
}

function newestFirst<Row extends { time: number }>(rows: Iterable<Row>): Row[] {
  return [...rows].sort((a, b) => b.time - a.time);
}
