// Limits a session's bandwidth. A response must pay for each byte with credit from a meter, and the
// meter refills from a token bucket in the session store, which all gateway replicas share.

import type { Bucket, SessionStore } from '../stores/store.ts';
import { pacingClock } from './pacing-clock.ts';

const REFILLS_PER_SECOND = 4;
/** Each refill costs a write, so slow streams take fewer. */
const SMALL_REFILL_BYTES = 32 * 1024;

/** The bytes that one session may send from this replica, drawn in blocks from a shared bucket. */
export class Meter {
  /** Bytes that may be sent now. */
  credit = 0;
  #refilling: Promise<void> | undefined;

  constructor(
    private readonly sessionId: string,
    private readonly store: SessionStore,
    private readonly bucket: Bucket,
  ) {}

  /** Callers resume in the order that they called, so a session's responses share its bandwidth. */
  refill(): Promise<void> {
    this.#refilling ??= this.#draw();
    return this.#refilling;
  }

  /** Reserves the next block of bytes, and waits until the bucket's rate allows sending it. */
  async #draw(): Promise<void> {
    const { store, bucket } = this;
    const { burstBytes, bytesPerSecond } = bucket;
    const share = Math.max(bytesPerSecond / REFILLS_PER_SECOND, SMALL_REFILL_BYTES);
    // A player fills its buffer from the burst. A block is at most half of that, or one second's
    // worth, so that the buffer does not run dry while the next block is awaited.
    const bufferedBytes = Math.max(bytesPerSecond, burstBytes / 2);
    const bytes = Math.floor(Math.min(share, bufferedBytes, burstBytes));
    // Without the store, a response already admitted goes on at the steady rate until it lapses.
    const wait = await store
      .reserve(this.sessionId, bucket, bytes)
      .catch(() => (bytes * 1000) / bytesPerSecond);
    if (wait > 0) await pacingClock.sleep(wait);
    this.credit += bytes;
    this.#refilling = undefined;
  }
}

/** Charges every meter, or none. */
export function pay(meters: readonly Meter[], bytes: number): boolean {
  for (const meter of meters) if (meter.credit < bytes) return false;
  for (const meter of meters) meter.credit -= bytes;
  return true;
}

/** Waits until every meter has credit, and pays for as many of `bytes` as they all allow. */
export async function payForSome(meters: readonly Meter[], bytes: number): Promise<number> {
  for (;;) {
    const empty = meters.find(({ credit }) => credit === 0);
    if (!empty) break;
    await empty.refill();
  }
  const size = Math.min(bytes, ...meters.map(({ credit }) => credit));
  pay(meters, size);
  return size;
}
