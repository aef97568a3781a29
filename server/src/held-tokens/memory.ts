// Records in memory which session (the holder) has each token. A pass gives one token for each
// epoch, a short slot of time, so a second session on the same pass finds its token taken. The
// first is then marked as contested, and may not extend.

import type { Logger } from '../../../common/src/node/logger.ts';
import { ExpiryClock } from './expiry-clock.ts';
import {
  type ClaimResult,
  expiryOf,
  type HeldTokens,
  lastContestedEpoch,
  longestLifeMs,
  MAX_DROPPED_EPOCHS,
  type StoreTerms,
  type TokenClaim,
} from './store.ts';

const SWEEP_MS = 1000;
const HELD: ClaimResult = { status: 'held' };

/** Stores one byte per character, which takes a quarter less memory than base64url. */
function packed(token: string): string {
  return Buffer.from(token, 'base64url').toString('latin1');
}

export class MemoryHeldTokens implements HeldTokens {
  /** Maps epoch to token to holder, so that an expired epoch is deleted in one step. */
  readonly #epochs = new Map<number, Map<string, string>>();
  /** The latest epoch over which each holder was contested. */
  readonly #contests = new Map<string, number>();
  /**
   * Epochs whose records were dropped, which must not be claimed again if the clock is set back.
   * Keeping only the latest one would block all logins after a clock jumps ahead and returns.
   */
  readonly #dropped = new Set<number>();
  readonly #sweeper = setInterval(() => this.#sweep(), SWEEP_MS).unref();
  readonly #expiryClock: ExpiryClock;

  constructor(
    private readonly terms: StoreTerms,
    private readonly now: () => number,
    logger: Logger,
  ) {
    this.#expiryClock = new ExpiryClock(now, longestLifeMs(terms), logger);
  }

  async claim(claim: TokenClaim): Promise<ClaimResult> {
    if (this.#isStale(claim)) return { status: 'stale' };
    // A holder that logs in anew after the contested epoch is no longer contested.
    const contestedEpoch = this.#contests.get(claim.holder) ?? claim.firstEpoch;
    const startsAfresh =
      contestedEpoch < claim.firstEpoch && this.#holderOfFirstToken(claim) === undefined;
    if (startsAfresh) this.#contests.delete(claim.holder);
    return this.#claimFrom(0, claim.holder, claim);
  }

  async extend(claim: TokenClaim): Promise<ClaimResult> {
    if (this.#isStale(claim)) return { status: 'stale' };
    // The stored string is kept rather than the claim's, so all of a session's records share one.
    const holder = this.#holderOfFirstToken(claim);
    if (holder !== claim.holder) return { status: 'unknown' };
    if (this.#contests.has(holder)) return { status: 'contested' };
    return this.#claimFrom(1, holder, claim);
  }

  async contest(holder: string, epoch: number): Promise<void> {
    this.#contests.set(holder, Math.max(epoch, this.#contests.get(holder) ?? 0));
  }

  async count(epoch: number): Promise<number> {
    return this.#epochs.get(epoch)?.size ?? 0;
  }

  close(): void {
    clearInterval(this.#sweeper);
  }

  #holderOfFirstToken({ firstEpoch, tokens }: TokenClaim): string | undefined {
    return this.#epochs.get(firstEpoch)?.get(packed(tokens[0] as string));
  }

  #claimFrom(start: number, holder: string, { firstEpoch, tokens }: TokenClaim): ClaimResult {
    for (let i = start; i < tokens.length; i++) {
      const epoch = firstEpoch + i;
      const token = packed(tokens[i] as string);
      let records = this.#epochs.get(epoch);
      if (!records) {
        records = new Map();
        this.#epochs.set(epoch, records);
      }
      const by = records.get(token);
      if (by === undefined) records.set(token, holder);
      else if (by !== holder) return { status: 'taken', by, epoch };
    }
    return HELD;
  }

  /** Whether the store may have dropped records of these epochs, and so cannot spot a reuse. */
  #isStale({ firstEpoch, tokens }: TokenClaim): boolean {
    const wasDropped = tokens.some((_, i) => this.#dropped.has(firstEpoch + i));
    return wasDropped || expiryOf(this.terms, firstEpoch) <= this.now();
  }

  #sweep(): void {
    const time = this.#expiryClock.read();
    const hasExpired = (epoch: number): boolean => expiryOf(this.terms, epoch) <= time;
    for (const epoch of this.#epochs.keys()) {
      if (!hasExpired(epoch)) continue;
      this.#epochs.delete(epoch);
      this.#dropped.add(epoch);
    }
    for (const oldest of this.#dropped) {
      if (this.#dropped.size <= MAX_DROPPED_EPOCHS) break;
      this.#dropped.delete(oldest);
    }
    for (const [holder, epoch] of this.#contests) {
      if (hasExpired(lastContestedEpoch(this.terms, epoch))) this.#contests.delete(holder);
    }
  }
}
