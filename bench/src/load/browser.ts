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

/** It reports its own first paint, since asking a slowed page would take from its time. */
export const ARTICLE = `<article>The article</article><script>
new PerformanceObserver((list) =>
  console.log('painted', performance.timeOrigin + list.getEntries()[0].startTime),
).observe({ type: 'paint' });
</script>`;

/** Milliseconds from asking for a page until it shows `ARTICLE`. */
export async function timeArticle(page: Page, url: string, slowdown = 1): Promise<number> {
  const devtools = await page.context().newCDPSession(page);
  await sleep(SETTLE_MS);
  await devtools.send('Emulation.setCPUThrottlingRate', { rate: slowdown });
  const painted = page.waitForEvent('console', (message) => message.text().startsWith('painted'));
  const askedAt = Date.now();
  const [report] = await Promise.all([painted, page.goto(url, { waitUntil: 'commit' })]);
  const paintedAt = Number(report.text().split(' ')[1]);
  return paintedAt - askedAt;
}
