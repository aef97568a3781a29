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

/** The worker is usually asleep when a top-up is due, so an alarm wakes it. */
export function scheduleTopUps(onResult: () => void): void {
  stopTopUps?.();
  stopTopUps = agent.keepToppedUp({
    onResult,
    onSchedule: (when) => void chrome.alarms.create('top-up', { when }),
  });
}
