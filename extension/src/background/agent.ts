import {
  createAgent,
  indexedDbStorage,
  loadSuite,
  systemClock,
} from '../../../agent/src/browser.ts';
import { adapter } from '../adapters/index.ts';

export const agent = createAgent({
  storage: indexedDbStorage(),
  clock: systemClock,
  random: (length) => crypto.getRandomValues(new Uint8Array(length)),
  openChannel: (purpose) => adapter.openChannel(purpose),
  loadSuite,
});

let stopTopUps: (() => void) | undefined;

/**
 * Starts, or restarts, the schedule that fetches passes for later periods. The worker is usually
 * asleep when one is due, so an alarm wakes it.
 */
export function scheduleTopUps(onResult: () => void): void {
  stopTopUps?.();
  stopTopUps = agent.keepToppedUp({
    onResult,
    onSchedule: (when) => void chrome.alarms.create('top-up', { when }),
  });
}
