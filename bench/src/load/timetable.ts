// When a listener logs in and renews, by the same rules as the agent.

import type { Step } from './crowd.ts';
import { FIRST_EPOCH, SERVICE } from './service.ts';
import type { Kind } from './subscribers.ts';

export const EPOCH_MS = SERVICE.epochSeconds * 1000;
/**
 * Shares of an epoch. A session is renewed within the first `RENEW_WITHIN` of each, and a login
 * after `LATE` covers the next epoch too.
 */
const [RENEW_WITHIN, LATE] = [0.8, 0.6];

/** `times[i]` is when to send `steps[i]`, in milliseconds from the start of `FIRST_EPOCH`. */
export interface Timetable {
  readonly times: readonly number[];
  readonly steps: readonly Step[];
}

export function timetable(joinsAt: number, endsAt: number, renewal: Kind): Timetable {
  const joinEpoch = Math.floor(joinsAt / EPOCH_MS);
  const tokenCount = joinsAt / EPOCH_MS - joinEpoch > LATE ? 2 : 1;
  const times = [joinsAt];
  const steps: Step[] = [['login', FIRST_EPOCH + joinEpoch, tokenCount]];
  for (let held = joinEpoch + tokenCount - 1; held * EPOCH_MS < endsAt; held++) {
    times.push(between(Math.max(joinsAt, held * EPOCH_MS), (held + RENEW_WITHIN) * EPOCH_MS));
    const epoch = FIRST_EPOCH + held;
    steps.push(renewal === 'reup' ? ['reup', epoch, 2] : ['login', epoch + 1, 1]);
  }
  return { times, steps };
}

export function between(least: number, most: number): number {
  return least + Math.random() * (most - least);
}
