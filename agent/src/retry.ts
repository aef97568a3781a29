import { AnonPassError, type ErrorCode } from '../../common/src/errors.ts';
import { TRANSIENT_ERRORS } from './client-rules.ts';
import { type Platform, randomBetween, sleep } from './context.ts';

const MAX_ATTEMPTS = 4;
const FIRST_PAUSE_MIN_MS = 50;
const FIRST_PAUSE_MAX_MS = 150;
const MAX_DOUBLINGS = 4;

export function hasCode(error: unknown, ...codes: ErrorCode[]): error is AnonPassError {
  return error instanceof AnonPassError && codes.includes(error.code);
}

interface RetryPolicy {
  /** Milliseconds in which more attempts may start. Without it, `MAX_ATTEMPTS` applies. */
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
      const isLastAttempt = timeLeft ? timeLeft() <= 0 : failures === MAX_ATTEMPTS;
      if (isLastAttempt || !hasCode(error, ...TRANSIENT_ERRORS, ...alsoOn)) throw error;
      // Random, so that a server cannot recognise a device by its rhythm.
      const pause =
        randomBetween(context, FIRST_PAUSE_MIN_MS, FIRST_PAUSE_MAX_MS) *
        2 ** Math.min(failures - 1, MAX_DOUBLINGS);
      await sleep(context, Math.min(pause, timeLeft?.() ?? pause), signal);
    }
  }
}
