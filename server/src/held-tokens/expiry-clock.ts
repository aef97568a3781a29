// The clock that decides when records are dropped. Dropping cannot be undone, so if the wall clock
// jumps ahead, this clock follows only after the jump has lasted. It follows a jump back at once.

import type { Logger } from '../../../common/src/node/logger.ts';

/** A smaller change is ordinary drift. */
const MIN_JUMP_MS = 2000;

export class ExpiryClock {
  /** The accepted difference between the wall clock and the monotonic one. */
  #offset: number;
  #aheadSince: number | undefined;

  constructor(
    private readonly wall: () => number,
    private readonly acceptJumpAfterMs: number,
    private readonly logger: Logger,
  ) {
    this.#offset = wall() - performance.now();
  }

  /** Unix milliseconds, leaving out a forward jump that is not accepted yet. */
  read(): number {
    const monotonic = performance.now();
    const jumpMs = this.wall() - monotonic - this.#offset;
    if (Math.abs(jumpMs) > MIN_JUMP_MS && this.#aheadSince === undefined) {
      const leap = `${Math.round(Math.abs(jumpMs) / 1000)} s ${jumpMs > 0 ? 'ahead' : 'back'}`;
      this.logger.warn(`The clock has leapt ${leap}, so sessions may end. Check NTP.`);
    }
    if (jumpMs > MIN_JUMP_MS) {
      this.#aheadSince ??= monotonic;
      if (monotonic - this.#aheadSince < this.acceptJumpAfterMs) return monotonic + this.#offset;
    }
    this.#aheadSince = undefined;
    this.#offset += jumpMs;
    return monotonic + this.#offset;
  }
}
