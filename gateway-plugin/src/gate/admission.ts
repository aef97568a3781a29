// Decides who gets in, and cuts what is in flight when its session lapses. A request of a known
// session is decided synchronously, from the cache and the replica's lease on its budgets.
//
// A session's spans are the runs of epochs for which it has tickets, and it lapses when they end. A
// lease is this replica's share of the session's request and stream limits. A permit lets one
// response be sent, and a shortfall is the error code that says why a session does not meet a rule.

import { setTimeout as sleep } from 'node:timers/promises';
import { type Calendar, epochAt, epochStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Grant } from '../../../wasm-core/src/core.ts';
import type { Budgets } from '../options.ts';
import { SessionCache } from '../sessions/cache.ts';
import type { Session } from '../sessions/session.ts';
import { makeVisitor } from '../sessions/spans.ts';
import type { SessionStore } from '../stores/store.ts';
import { Permit } from './permit.ts';
import { matchRule, type Rule, type Shortfall } from './rules.ts';

/** How far this clock may be behind another replica's. */
export const SKEW_MS = 1500;
const DEFAULT_STREAMS = 768;
const DEFAULT_BYTES_PER_SECOND = 25_000_000;
const DEFAULT_REQUESTS_PER_SECOND = 200;
const MIN_DEFAULT_REQUESTS = 2000;
/** With this many store lookups in flight, a cookie with no known ticket is refused. */
const MAX_LOOKUPS = 10_000;
/** The clock is read at least this often, in case someone has changed the system time. */
const MAX_TIMER_MS = 500;

export class Admission {
  readonly counts = { admitted: 0, cut: 0, lookups: 0 };
  readonly sessions: SessionCache;
  /** The permits of the responses that are being sent. */
  readonly permits: Permit[] = [];
  #lookupsInFlight = 0;
  #sweptEpoch = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    readonly store: SessionStore,
    private readonly calendar: () => Calendar,
    private readonly now: () => number,
    budgets: Budgets,
  ) {
    const { epochSeconds } = calendar();
    const {
      streams = DEFAULT_STREAMS,
      bytesPerSecond = DEFAULT_BYTES_PER_SECOND,
      requestsPerEpoch = Math.max(MIN_DEFAULT_REQUESTS, DEFAULT_REQUESTS_PER_SECOND * epochSeconds),
    } = budgets;
    this.sessions = new SessionCache({
      store,
      limits: { streams, requestsPerEpoch },
      bandwidth: { name: '', bytesPerSecond, burstBytes: bytesPerSecond },
    });
  }

  async start(): Promise<void> {
    await this.store.listen({
      announced: (span) => this.sessions.addSpan(span, this.#epoch()),
      missed: () => this.sessions.invalidateLookups(),
    });
    this.#tick();
  }

  stop(): void {
    clearTimeout(this.#timer);
    // With the timer stopped, nothing would cut these responses when their sessions lapse.
    for (const permit of [...this.permits]) permit.cut();
  }

  /** Stores a grant. The caller must have checked that the auth server issued it. */
  async accept({ sessionId, plan, attributes, firstEpoch, lastEpoch }: Grant): Promise<void> {
    const visitor = makeVisitor(Buffer.from(sessionId).toString('base64url'), plan, attributes);
    const span = { visitor, firstEpoch, lastEpoch };
    const all = await this.store.add(span, this.#epoch(), this.#epoch(SKEW_MS));
    this.sessions.addSpan(span, this.#epoch(), all);
  }

  /**
   * Admits from the cache, or returns undefined if `admitViaStore` must decide. `earlier` is the
   * permit from a previous guard, which is then reused under the stricter rule.
   */
  admit(secret: string, rule: Rule, earlier?: Permit): Permit | undefined {
    const session = this.sessions.find(secret);
    const outcome = session && this.#issuePermit(session, rule, this.#epoch(), earlier);
    return typeof outcome === 'object' ? outcome : undefined;
  }

  /**
   * Returns a shortfall if the session's tickets do not meet the rule. Throws if the store fails or
   * a budget is used up.
   */
  async admitViaStore(secret: string, rule: Rule, earlier?: Permit): Promise<Permit | Shortfall> {
    const session = this.sessions.acquire(secret);
    if (!session) return 'session_required';
    try {
      let waited = false;
      for (;;) {
        const epoch = this.#epoch();
        const outcome = this.#issuePermit(session, rule, epoch, earlier);
        if (typeof outcome === 'object') return outcome;
        if (outcome === undefined) await session.extendLease(epoch);
        else if (session.lookupEpoch !== epoch) await this.#lookUp(session, epoch);
        else if (waited || !this.#meetsRuleSoon(session, epoch, rule)) return outcome;
        else {
          // The ticket is for the next epoch, which has begun on a server with a faster clock. Wait
          // until it begins here too, plus 2 ms because a timer may fire early.
          await sleep(Math.max(0, this.#msUntilEnd(epoch)) + 2);
          waited = true;
        }
      }
    } finally {
      this.sessions.release(secret, session);
    }
  }

  countLive(): number {
    return this.sessions.countLive(this.#epoch());
  }

  /** Whether the session has a ticket that has not run out. It does not ask the store. */
  isLive(secret: string): boolean {
    const epoch = this.#epoch();
    return this.sessions.find(secret)?.spans.some(({ lastEpoch }) => lastEpoch >= epoch) === true;
  }

  /** Milliseconds until the session's tickets run out, or 0 if it has none. */
  async timeLeft(secret: string): Promise<number> {
    const session = this.sessions.acquire(secret);
    if (!session) return 0;
    try {
      const epoch = this.#epoch();
      if (session.lookupEpoch !== epoch) await this.#lookUp(session, epoch);
      const ends = session.spans.map(({ lastEpoch }) => this.#msUntilEnd(lastEpoch));
      return Math.max(0, ...ends);
    } finally {
      this.sessions.release(secret, session);
    }
  }

  /** Returns undefined if the tickets meet the rule, but this replica's lease is used up. */
  #issuePermit(
    session: Session,
    rule: Rule,
    epoch: number,
    earlier: Permit | undefined,
  ): Permit | Shortfall | undefined {
    const visitor = matchRule(session.spans, epoch, rule);
    if (typeof visitor === 'string') return visitor;
    if (earlier) {
      earlier.tighten(visitor, rule);
      return earlier;
    }
    if (!session.takeFromLease(epoch)) return undefined;
    this.counts.admitted++;
    return new Permit(this.permits, session, visitor, rule);
  }

  /**
   * Whether the next epoch is within the allowed clock skew, and the session meets the rule then.
   */
  #meetsRuleSoon(session: Session, epoch: number, rule: Rule): boolean {
    const soon = this.#msUntilEnd(epoch) <= SKEW_MS;
    return soon && typeof matchRule(session.spans, epoch + 1, rule) === 'object';
  }

  /** Loads the session's tickets from the store. Under a flood, only known sessions may do so. */
  async #lookUp(session: Session, epoch: number): Promise<void> {
    if (this.#lookupsInFlight >= MAX_LOOKUPS && session.spans.length === 0) {
      throw new AnonPassError('overloaded');
    }
    if (!session.pendingLookup) this.counts.lookups++;
    this.#lookupsInFlight++;
    try {
      await session.lookUp(epoch);
    } finally {
      this.#lookupsInFlight--;
    }
  }

  #epoch(aheadMs = 0): number {
    return epochAt(this.calendar(), this.now() + aheadMs);
  }

  #msUntilEnd(epoch: number): number {
    return epochStart(this.calendar(), epoch + 1) - this.now();
  }

  /** At the start of each epoch, checks every open response and clears out the session cache. */
  #tick(): void {
    const epoch = this.#epoch();
    if (epoch !== this.#sweptEpoch) {
      this.#sweptEpoch = epoch;
      for (const permit of [...this.permits]) void this.#cutIfLapsed(permit, epoch);
      this.sessions.sweep(epoch);
    }
    const delay = Math.max(1, Math.min(this.#msUntilEnd(epoch), MAX_TIMER_MS));
    this.#timer = setTimeout(() => this.#tick(), delay).unref();
  }

  /** Cuts a response off if its session has no ticket that meets its rule in the new epoch. */
  async #cutIfLapsed(permit: Permit, epoch: number): Promise<void> {
    if (permit.transport?.gone) return permit.release();
    const { session } = permit;
    const meetsRule = () =>
      typeof matchRule(session.spans, this.#epoch(), permit.rule) === 'object';
    // If the store fails, no new ticket is found and the response is cut.
    if (!meetsRule() && session.lookupEpoch !== epoch)
      await this.#lookUp(session, epoch).catch(() => {});
    if (permit.released) return;
    if (meetsRule()) return session.carryStreamsInto(epoch);
    this.counts.cut++;
    permit.cut();
  }
}
