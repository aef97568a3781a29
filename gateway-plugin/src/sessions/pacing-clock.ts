import { setTimeout as sleep } from 'node:timers/promises';

/** The clock for bandwidth limits, in milliseconds. Changing the system time does not move it. */
export const pacingClock = {
  now: (): number => performance.now(),
  sleep: (ms: number): Promise<void> => sleep(ms, undefined, { ref: false }),
};
