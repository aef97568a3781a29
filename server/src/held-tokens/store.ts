// The state that stops a pass being used twice at once. A pass gives one fixed token for each epoch
// (15 seconds by default), and the store records which session, the holder, claimed it first. When
// a second session shows the same token, the holder is marked as contested, and cannot extend its
// session.

import { type Calendar, epochStart } from '../../../common/src/epochs.ts';

/** Longer than any late message is accepted, with a margin for clocks that differ. */
const KEEP_AFTER_EPOCH_MS = 10_000;

/** How many dropped epochs a local store remembers: a day's worth at the default length. */
export const MAX_DROPPED_EPOCHS = 5760;

export interface TokenClaim {
  readonly holder: string;
  readonly firstEpoch: number;
  /** One for each epoch from `firstEpoch` on, in base64url. */
  readonly tokens: readonly string[];
}

export type ClaimResult =
  /**
   * `held`: the holder now has every token. `stale`: by the store's clock, the first epoch's
   * records may have been dropped. `unknown`: the holder lacks the first token. `contested`:
   * another session has tried to log in with this pass. `taken`: another holder has one of the
   * tokens.
   */
  | { readonly status: 'held' | 'stale' | 'unknown' | 'contested' }
  | { readonly status: 'taken'; readonly by: string; readonly epoch: number };

/** Every method is safe to repeat, and rejects with `store_unavailable` rather than guess. */
export interface HeldTokens {
  /**
   * Claims the tokens in order, each atomically, and stops at the first that another holder has.
   * A holder that lacked the first token starts afresh, free of any contest over an earlier epoch.
   */
  claim(claim: TokenClaim): Promise<ClaimResult>;
  /** Like `claim`, but the holder must already have the first token, and must not be contested. */
  extend(claim: TokenClaim): Promise<ClaimResult>;
  /** Marks a holder whose token of `epoch` another session has shown. */
  contest(holder: string, epoch: number): Promise<void>;
  /** How many tokens of the epoch are held, which is one for each session. */
  count(epoch: number): Promise<number>;
  close?(): void;
}

export interface StoreTerms extends Calendar {
  readonly serviceId: string;
  readonly maxAhead: number;
}

/** When an epoch's records may be deleted, in Unix milliseconds. */
export function expiryOf(calendar: Calendar, epoch: number): number {
  return epochStart(calendar, epoch + 1) + KEEP_AFTER_EPOCH_MS;
}

/**
 * The last epoch that a session contested in `epoch` can hold. It may have claimed `maxAhead`
 * epochs in advance, and two more allow for clocks that differ.
 */
export function lastContestedEpoch({ maxAhead }: StoreTerms, epoch: number): number {
  return epoch + maxAhead + 2;
}

/** The longest time for which any record is kept. */
export function longestLifeMs(terms: StoreTerms): number {
  return expiryOf(terms, lastContestedEpoch(terms, 0));
}
