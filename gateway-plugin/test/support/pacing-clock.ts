import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { pacingClock } from '../../src/sessions/pacing-clock.ts';

/** Until the test ends, pacing sees time pass only in `runUntil`, and only by its own sleeps. */
export function stopPacingClock() {
  const sleepers = [];
  const clock = {
    time: 0,
    longestSleep: 0,
    async runUntil(work) {
      let settled = false;
      const outcome = work.finally(() => {
        settled = true;
      });
      outcome.catch(() => {});
      while (!settled) {
        const next = sleepers.sort((one, other) => one.until - other.until).shift();
        clock.time = next?.until ?? clock.time;
        next?.wake();
        await sleep(1);
      }
      return outcome;
    },
  };
  const spies = [
    vi.spyOn(pacingClock, 'now').mockImplementation(() => clock.time),
    vi.spyOn(pacingClock, 'sleep').mockImplementation((ms) => {
      clock.longestSleep = Math.max(clock.longestSleep, ms);
      return new Promise((wake) => sleepers.push({ until: clock.time + ms, wake }));
    }),
  ];
  onTestFinished(() => {
    for (const spy of spies) spy.mockRestore();
  });
  return clock;
}
