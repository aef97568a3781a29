import { AnonPassError, type ErrorCode } from '../../common/src/errors.ts';
import { TRANSIENT_ERRORS } from './client-rules.ts';
import { type Platform, randomBetween, sleep } from './context.ts';

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is AnonPassError {
  return error instanceof AnonPassError && codes.includes(error.code);
}

interface RetryPolicy {
  /** Milliseconds in which more attempts may start. Without it there are four attempts. */
  readonly timeLeft?: () => number;
  readonly alsoOn?: readonly ErrorCode[];
  readonly signal?: AbortSignal;
}

/**
 * Repeats `attempt` after a temporary error, with growing pauses. That is safe for every request of
 * the protocol.
 */
export async function retry<Result>(
  context: Platform,
  attempt: () => Promise<Result>,
  { timeLeft, alsoOn = [], signal }: RetryPolicy = {},
): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      const isLastAttempt = timeLeft ? timeLeft() <= 0 : failures === 4;
      if (isLastAttempt || !hasCode(error, ...TRANSIENT_ERRORS, ...alsoOn)) throw error;
      // The pause starts near 100 ms, and doubles up to four times. It is random, so that a server
      // cannot recognise a device by its rhythm.
      const pause = randomBetween(context, 50, 150) * 2 ** Math.min(failures - 1, 4);
      await sleep(context, Math.min(pause, timeLeft?.() ?? pause), signal);
    }
  }
}
