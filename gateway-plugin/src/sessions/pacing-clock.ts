import { setTimeout as sleep } from 'node:timers/promises';

/** The time by which bytes are paced, in milliseconds. Setting the calendar's clock never moves it. */
export const pacingClock = {
  now: (): number => performance.now(),
  sleep: (ms: number): Promise<void> => sleep(ms, undefined, { ref: false }),
};
