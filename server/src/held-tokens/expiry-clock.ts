// The time by which records are dropped. Dropping can't be undone, so when the wall clock leaps
// ahead, this one follows only once the leap has lasted. It follows at once when that is set back.

import type { Logger } from '../../../common/src/node/logger.ts';

/** Less than this is drift. */
const LEAP_MS = 2000;

export class ExpiryClock {
  /** The wall clock less the monotonic one, as believed. */
  #offset: number;
  #aheadSince: number | undefined;

  constructor(
    private readonly wall: () => number,
    private readonly patienceMs: number,
    private readonly logger: Logger,
  ) {
    this.#offset = wall() - performance.now();
  }

  read(): number {
    const monotonic = performance.now();
    const lead = this.wall() - monotonic - this.#offset;
    if (Math.abs(lead) > LEAP_MS && this.#aheadSince === undefined) {
      const leap = `${Math.round(Math.abs(lead) / 1000)} s ${lead > 0 ? 'ahead' : 'back'}`;
      this.logger.warn(`The clock has leapt ${leap}, so sessions may end. Check NTP.`);
    }
    if (lead > LEAP_MS) {
      this.#aheadSince ??= monotonic;
      if (monotonic - this.#aheadSince < this.patienceMs) return monotonic + this.#offset;
    }
    this.#aheadSince = undefined;
    this.#offset += lead;
    return monotonic + this.#offset;
  }
}
