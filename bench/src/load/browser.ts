// A real Chromium. Each use starts it anew, so only what is on disk carries over.

import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import which from 'which';

/** For the browser to finish starting, which is no part of the wait. */
const SETTLE_MS = 3000;

export async function browse<Result>(
  profile: string,
  args: readonly string[],
  use: (page: Page) => Promise<Result>,
): Promise<Result> {
  const context = await chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM ?? which.sync('chromium'),
    args: ['--disable-gpu', ...args],
    viewport: { width: 412, height: 839 },
  });
  try {
    return await use(context.pages()[0] as Page);
  } finally {
    await context.close();
  }
}

/** Milliseconds from asking for a page until its `<article>` is first painted. */
export async function timeArticle(page: Page, url: string, slowdown = 1): Promise<number> {
  const devtools = await page.context().newCDPSession(page);
  await sleep(SETTLE_MS);
  await devtools.send('Emulation.setCPUThrottlingRate', { rate: slowdown });
  const askedAt = Date.now();
  await page.goto(url, { waitUntil: 'commit' });
  await page.locator('article').waitFor();
  const paintedAt = await page.evaluate<number>(`new Promise((done) => new PerformanceObserver(
    (list) => done(performance.timeOrigin + list.getEntries()[0].startTime),
  ).observe({ type: 'paint', buffered: true }))`);
  return paintedAt - askedAt;
}
