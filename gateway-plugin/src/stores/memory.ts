import { pacingClock } from '../sessions/pacing-clock.ts';
import { NO_SPANS, type TicketSpan, withSpan } from '../sessions/spans.ts';
import type { Bucket, Lease, Limits, SessionStore } from './store.ts';

interface Entry {
  /** The runs of epochs for which the session has tickets. */
  spans: readonly TicketSpan[];
  epoch: number;
  /** How many requests have been leased in `epoch`. */
  requests: number;
  /**
   * When the session's bandwidth bucket will be full again, by `pacingClock`. Throttles have named
   * buckets.
   */
  fullAt: number;
  namedFullAt: Record<string, number> | undefined;
}

/** The store of a single replica. There are no announcements, as there are no other replicas. */
export class MemorySessionStore implements SessionStore {
  readonly isShared = false;
  readonly #entries = new Map<string, Entry>();
  #sweptEpoch = 0;

  async add(span: TicketSpan, epoch: number): Promise<readonly TicketSpan[]> {
    if (epoch !== this.#sweptEpoch) this.#sweep(epoch);
    const entry = this.#entry(span.visitor.sessionId);
    entry.spans = withSpan(entry.spans, span, epoch - 1);
    return entry.spans;
  }

  async spans(sessionId: string): Promise<readonly TicketSpan[]> {
    return this.#entries.get(sessionId)?.spans ?? NO_SPANS;
  }

  /** Grants as many of the wanted requests and open responses as the session's limits allow. */
  async lease(sessionId: string, epoch: number, wanted: Lease, limits: Limits): Promise<Lease> {
    const entry = this.#entry(sessionId);
    if (entry.epoch !== epoch) entry.requests = 0;
    const requests = Math.min(wanted.requests, limits.requestsPerEpoch - entry.requests);
    entry.epoch = epoch;
    entry.requests += requests;
    return { requests, streams: Math.min(wanted.streams, limits.streams) };
  }

  /**
   * Takes bytes from a token bucket, and returns how many milliseconds to wait before sending them.
   * The bucket is stored as the time at which it will be full again, and each byte moves that on.
   */
  async reserve(sessionId: string, bucket: Bucket, bytes: number): Promise<number> {
    const entry = this.#entry(sessionId);
    const now = pacingClock.now();
    const msPerByte = 1000 / bucket.bytesPerSecond;
    const before = bucket.name ? (entry.namedFullAt?.[bucket.name] ?? 0) : entry.fullAt;
    const fullAt = Math.max(before, now) + bytes * msPerByte;
    if (bucket.name) entry.namedFullAt = { ...entry.namedFullAt, [bucket.name]: fullAt };
    else entry.fullAt = fullAt;
    return Math.max(0, Math.floor(fullAt - now - bucket.burstBytes * msPerByte));
  }

  async listen(): Promise<void> {}

  async ping(): Promise<void> {}

  #entry(sessionId: string): Entry {
    let entry = this.#entries.get(sessionId);
    if (!entry) {
      entry = { spans: NO_SPANS, epoch: 0, requests: 0, fullAt: 0, namedFullAt: undefined };
      this.#entries.set(sessionId, entry);
    }
    return entry;
  }

  /** Drops the sessions whose tickets ran out before the previous epoch. */
  #sweep(epoch: number): void {
    this.#sweptEpoch = epoch;
    for (const [sessionId, { spans }] of this.#entries) {
      if (spans.every(({ lastEpoch }) => lastEpoch < epoch - 1)) this.#entries.delete(sessionId);
    }
  }
}
