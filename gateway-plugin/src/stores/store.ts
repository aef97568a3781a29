// Where gateway replicas keep what they share about a session: the epochs for which it has tickets
// (its spans), and how much of its request, stream and bandwidth budgets it has used.

import type { Throttle } from '../options.ts';
import type { TicketSpan } from '../sessions/spans.ts';

export interface Limits {
  readonly streams: number;
  readonly requestsPerEpoch: number;
}

/** A replica's share of a session's budgets, which it then spends without asking. */
export interface Lease {
  /** How many more requests it may admit in the epoch. */
  readonly requests: number;
  /** How many responses it may have open in all, in place of its earlier share. */
  readonly streams: number;
}

export interface Bucket extends Throttle {
  /**
   * Identifies the bucket within a session, and is the same on every replica. It is empty for the
   * session's overall bandwidth.
   */
  readonly name: string;
}

/** Tells a replica of tickets that another replica accepted after this one's last lookup. */
export interface TicketListener {
  readonly announced: (span: TicketSpan) => void;
  /** Called after a reconnection, when announcements may have been lost. */
  readonly missed: () => void;
}

/** One replica's handle on the shared sessions. Every failure is `store_unavailable`. */
export interface SessionStore {
  /** Whether other replicas may draw on the same budgets. */
  readonly isShared: boolean;
  /**
   * Stores a ticket's span, and may forget epochs before `epoch - 1`. Other replicas are told of it,
   * unless it only adds epochs after `latestEpoch` to an existing span. No replica's clock is past
   * `latestEpoch`, so each will still look those epochs up. An in-process store returns all the
   * session's spans, so that the cache can share the array.
   */
  add(
    span: TicketSpan,
    epoch: number,
    latestEpoch: number,
  ): Promise<readonly TicketSpan[] | undefined>;
  /** Newest first. */
  spans(sessionId: string): Promise<readonly TicketSpan[]>;
  /** Grants what it can of `wanted`. A share of streams lasts through the next epoch. */
  lease(sessionId: string, epoch: number, wanted: Lease, limits: Limits): Promise<Lease>;
  /** Books bytes against a bucket, and tells how many milliseconds to wait before sending them. */
  reserve(sessionId: string, bucket: Bucket, bytes: number): Promise<number>;
  listen(listener: TicketListener): Promise<void>;
  ping(): Promise<void>;
}
