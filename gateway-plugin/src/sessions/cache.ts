// The sessions that this replica (one gateway process) has seen, found by cookie so that a request
// costs no hashing. A session's `spans` are the runs of epochs for which it has tickets. A cookie
// that someone made up also gets an entry, with no spans, so that it costs only one store lookup
// per epoch.

import { hash } from 'node:crypto';
import * as v from 'valibot';
import { id } from '../../../common/src/schemas.ts';
import { Session, type SessionTerms } from './session.ts';
import { covers, type TicketSpan } from './spans.ts';

/** Past this many in an epoch, cookies with no ticket are forgotten as soon as they are refused. */
const MAX_UNKNOWN_COOKIES = 20_000;

/** A session's id is the hash of its cookie's secret. A cookie of the wrong shape has none. */
export const sessionIdOf = (cookie: string): string | undefined =>
  v.is(id, cookie) ? hash('sha256', Buffer.from(cookie, 'base64url'), 'base64url') : undefined;

export class SessionCache {
  readonly #byCookie = new Map<string, Session>();
  readonly #byId = new Map<string, Session>();
  #unknownCookies = 0;

  constructor(
    private readonly terms: SessionTerms,
    private readonly maxUnknownCookies = MAX_UNKNOWN_COOKIES,
  ) {}

  get size(): number {
    return this.#byId.size;
  }

  /** Counts the sessions with a ticket for this epoch. `size` also counts made-up cookies. */
  countLive(epoch: number): number {
    let count = 0;
    for (const { spans } of this.#byId.values()) {
      if (spans.some((span) => covers(span, epoch))) count++;
    }
    return count;
  }

  find(cookie: string): Session | undefined {
    return this.#byCookie.get(cookie);
  }

  /** Keeps the session cached until `release`. A cookie of the wrong shape has none. */
  acquire(cookie: string): Session | undefined {
    const session = this.find(cookie) ?? this.#create(cookie);
    if (session) session.waitingRequests++;
    return session;
  }

  /** Undoes `acquire`. During a flood of made-up cookies, it also drops the one just refused. */
  release(cookie: string, session: Session): void {
    session.waitingRequests--;
    session.returnSpareStreams();
    if (session.spans.length > 0 || session.waitingRequests > 0) return;
    if (++this.#unknownCookies > this.maxUnknownCookies) this.#drop(cookie, session);
  }

  /**
   * Adds a new ticket's span to its session, if that is cached. An in-process store also passes
   * `all` of the session's spans, so that both can share one array.
   */
  addSpan(span: TicketSpan, epoch: number, all?: readonly TicketSpan[]): void {
    const session = this.#byId.get(span.visitor.sessionId);
    if (session && all) session.spans = all;
    else session?.addSpan(span, epoch);
  }

  /** Makes every session ask the store again, for when news of tickets may have been missed. */
  invalidateLookups(): void {
    for (const session of this.#byId.values()) session.invalidateLookups();
  }

  /** Runs once per epoch, and drops the sessions that are idle and whose tickets have run out. */
  sweep(epoch: number): void {
    this.#unknownCookies = 0;
    for (const [cookie, session] of this.#byCookie) {
      if (session.openResponses > 0 || session.waitingRequests > 0 || session.lookupEpoch === epoch)
        continue;
      // A session is kept for one more epoch, since it has probably been extended on another
      // replica.
      if (session.spans.every(({ lastEpoch }) => lastEpoch < epoch - 1)) {
        this.#drop(cookie, session);
      }
    }
  }

  #create(cookie: string): Session | undefined {
    const sessionId = sessionIdOf(cookie);
    if (!sessionId) return undefined;
    const session = new Session(sessionId, this.terms);
    // The key is a new string, since a slice of the Cookie header would keep the whole header in
    // memory.
    this.#byCookie.set(Buffer.from(cookie).toString(), session);
    this.#byId.set(session.id, session);
    return session;
  }

  #drop(cookie: string, session: Session): void {
    this.#byCookie.delete(cookie);
    this.#byId.delete(session.id);
  }
}
