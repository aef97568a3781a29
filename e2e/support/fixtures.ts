import { test as base, expect } from '@playwright/test';
import { Subscriber, withBrowsers } from './chromium.ts';
import { type Publisher, startPublisher } from './publisher.ts';
import { until } from './subscriber.ts';
import { argsForTestHosts } from './tls.ts';

/** Runs a test in Firefox as well as in Chromium. */
export const IN_BOTH = { tag: '@firefox' };

export const FIREFOX_ONLY = { tag: ['@firefox', '@no-chromium'] };

export const inFirefox = () => base.info().project.name.startsWith('firefox');

export const test = base.extend({
  start: [
    // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
    async ({}, use, { project }) => {
      if (project.name.startsWith('firefox'))
        await use((await import('./firefox.ts')).FirefoxSubscriber.launch);
      else
        await use((options) =>
          Subscriber.launch({ ...options, args: [...argsForTestHosts(), ...(options.args ?? [])] }),
        );
    },
    { scope: 'worker' },
  ],
  sharedBrowser: [
    ({ start }, use) => withBrowsers(start, async (launch) => use(await launch())),
    { scope: 'worker' },
  ],
  /** Starts a browser with a profile of its own. */
  launch: ({ start }, use) => withBrowsers(start, use),
  /** Starting a browser costs more than most tests, so they share one and each has its own site. */
  subscriber: async ({ sharedBrowser }, use) => {
    await use(sharedBrowser);
    await sharedBrowser.reset();
  },
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  publish: async ({}, use) => {
    const started: Publisher[] = [];
    await use(async (options) => {
      started.push(await startPublisher(options));
      return started.at(-1);
    });
    await Promise.all(started.map((publisher) => publisher.close()));
  },
  /** Starts a publisher, to which `subscriber` has subscribed. */
  subscribed: ({ publish, subscriber }, use) =>
    use(async (options) => subscribe(subscriber, await publish(options))),
});

export async function subscribe(subscriber, publisher: Publisher) {
  await subscriber.subscribe((await publisher.mint()).link, publisher.origins);
  return publisher;
}

/** Resolves once the service has had no re-up in time, so that every session has lapsed. */
export const lapse = (publisher: Publisher) =>
  until(() => publisher.epoch() - publisher.heldUntil(), 'a lapse').toBeGreaterThan(0);

/**
 * Waits until a browser that has quit would start a new identity rather than resume its session. It
 * may have claimed one epoch that the service never saw, and then waits up to one more.
 */
export const visitEnds = (publisher: Publisher) =>
  until(() => publisher.epoch() - publisher.heldUntil(), "the visit's end").toBeGreaterThan(2);

export async function epochsPass(publisher: Publisher, count: number) {
  const last = publisher.epoch() + count;
  await expect.poll(publisher.epoch, { timeout: 120_000, intervals: [100] }).toBeGreaterThan(last);
}

export const sessionIds = (publisher: Publisher) => [
  ...new Set(publisher.accepted('login').map(({ sessionId }) => sessionId)),
];

export const statusOf = (tab, path = '/article') =>
  tab.evaluate(async (path) => (await fetch(path)).status, path);

export { shows, textOf, until } from './subscriber.ts';
export { expect };
