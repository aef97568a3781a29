// What this replica (one gateway process) knows of one session, and its share of the session's
// budgets. The budgets limit requests per epoch and streams (responses open at once) over all
// replicas. Each replica leases a share from the store, and spends it without asking again.

import { AnonPassError } from '../../../common/src/errors.ts';
import type { Throttle } from '../options.ts';
import type { Bucket, Limits, SessionStore } from '../stores/store.ts';
import { Meter } from './meter.ts';
import { NO_SPANS, type TicketSpan, withSpan } from './spans.ts';

/**
 * A replica leases about 1/128 of a budget at a time, so that little lies unused on any one
 * replica.
 */
const LEASES_PER_BUDGET = 128;
const NEVER = -1;

export interface SessionTerms {
  readonly store: SessionStore;
  readonly bandwidth: Bucket;
  readonly limits: Limits;
}

export class Session {
  /** The runs of epochs for which the session has tickets, newest first. */
  spans = NO_SPANS;
  /** The epoch in which the store last answered. The store announces any later ticket itself. */
  lookupEpoch = NEVER;
  /** The number of requests that are waiting for a decision. */
  waitingRequests = 0;
  /** Responses in flight. */
  openResponses = 0;
  pendingLookup: Promise<void> | undefined;
  /** The lease request in flight, which concurrent callers share. */
  #leasing: Promise<boolean> | undefined;
  #leaseEpoch = NEVER;
  /** The last epoch in which the store granted fewer requests than were wanted. */
  #exhaustedEpoch = NEVER;
  #leasedRequests = 0;
  #leasedStreams = 0;
  #throttles: Map<string, Meter> | undefined;
  readonly #bandwidth: Meter;

  constructor(
    readonly id: string,
    private readonly terms: SessionTerms,
  ) {
    this.#bandwidth = new Meter(id, terms.store, terms.bandwidth);
  }

  addSpan(span: TicketSpan, epoch: number): void {
    this.spans = withSpan(this.spans, span, epoch);
  }

  invalidateLookups(): void {
    this.lookupEpoch = NEVER;
  }

  /** Loads the session's spans from the store. Concurrent callers share one lookup. */
  lookUp(epoch: number): Promise<void> {
    this.pendingLookup ??= this.terms.store
      .spans(this.id)
      .then((spans) => {
        if (this.spans.length === 0) this.spans = spans;
        else for (const span of spans.toReversed()) this.addSpan(span, epoch);
        this.lookupEpoch = epoch;
      })
      .finally(() => {
        this.pendingLookup = undefined;
      });
    return this.pendingLookup;
  }

  /** Takes one request and one stream from the lease, if it has both. */
  takeFromLease(epoch: number): boolean {
    if (
      this.#leaseEpoch !== epoch ||
      this.#leasedRequests === 0 ||
      this.openResponses >= this.#leasedStreams
    ) {
      return false;
    }
    this.#leasedRequests--;
    this.openResponses++;
    return true;
  }

  /** For when `takeFromLease` failed: leases more, or throws if the session has no more. */
  async extendLease(epoch: number): Promise<void> {
    if (this.#exhaustedEpoch === epoch && this.#leasedRequests === 0) {
      throw new AnonPassError('budget_exceeded', 'It has used up its requests for this epoch.');
    }
    const isOutOfStreams =
      this.openResponses >= this.terms.limits.streams || (await this.#renewLease(epoch));
    if (
      isOutOfStreams &&
      this.openResponses >= Math.min(this.#leasedStreams, this.terms.limits.streams)
    ) {
      // A refusal counts as a request, so that retries cannot load the store without limit.
      if (this.#leasedRequests > 0) this.#leasedRequests--;
      throw new AnonPassError('budget_exceeded', 'It has too many responses open.');
    }
  }

  /**
   * Renews the lease, so that responses which are still open count against the new epoch's budget.
   */
  carryStreamsInto(epoch: number): void {
    // If this fails, other replicas count too few streams until the next renewal.
    if (this.#leaseEpoch !== epoch) this.#renewLease(epoch).catch(() => {});
  }

  /** Gives streams back when this replica has far more than it needs, so others can use them. */
  returnSpareStreams(): void {
    if (this.#leasedStreams - this.openResponses - this.waitingRequests <= 2 * this.#spareStreams())
      return;
    // If this fails, the share runs out by itself.
    this.#renewLease(this.#leaseEpoch).catch(() => {});
  }

  /** The bandwidth limiters for a response: the session's own, and one for each throttle. */
  meters(throttles: readonly Throttle[]): readonly Meter[] {
    if (throttles.length === 0) return [this.#bandwidth];
    const { store } = this.terms;
    this.#throttles ??= new Map();
    const meters = new Set([this.#bandwidth]);
    for (const throttle of throttles) {
      const name = `${throttle.burstBytes}+${throttle.bytesPerSecond}`;
      const meter = this.#throttles.get(name) ?? new Meter(this.id, store, { ...throttle, name });
      this.#throttles.set(name, meter);
      meters.add(meter);
    }
    return [...meters];
  }

  /** How many streams to lease beyond the present need, so that most requests need not wait. */
  #spareStreams(): number {
    return Math.floor(this.terms.limits.streams / LEASES_PER_BUDGET);
  }

  /** Resolves to true if the store granted fewer streams than were wanted. */
  #renewLease(epoch: number): Promise<boolean> {
    this.#leasing ??= this.#lease(epoch).then(
      (gotTooFewStreams) => {
        this.#leasing = undefined;
        this.returnSpareStreams();
        return gotTooFewStreams;
      },
      (error) => {
        this.#leasing = undefined;
        throw error;
      },
    );
    return this.#leasing;
  }

  /** Asks the store for enough to serve the waiting requests. Resolves like `#renewLease`. */
  async #lease(epoch: number): Promise<boolean> {
    const { store, limits } = this.terms;
    if (this.#leaseEpoch !== epoch) this.#leasedRequests = 0;
    const missingRequests = this.waitingRequests - this.#leasedRequests;
    const block = Math.ceil(limits.requestsPerEpoch / (store.isShared ? LEASES_PER_BUDGET : 1));
    const wanted = {
      requests: missingRequests > 0 ? Math.max(missingRequests, block) : 0,
      streams: this.openResponses + this.waitingRequests + this.#spareStreams(),
    };
    this.#leasedStreams = Math.min(this.#leasedStreams, wanted.streams);
    const granted = await store.lease(this.id, epoch, wanted, limits);
    this.#leaseEpoch = epoch;
    this.#leasedRequests += granted.requests;
    this.#leasedStreams = granted.streams;
    if (granted.requests < wanted.requests) this.#exhaustedEpoch = epoch;
    return granted.streams < wanted.streams;
  }
}
