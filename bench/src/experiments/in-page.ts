// How long a returning reader waits for an article with the in-page client: a real Chromium with a
// slowed processor, and `anonpass serve --upstream` at the far end of a slow link.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import which from 'which';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK } from '../load/connections.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { median } from '../stats.ts';

const ROUND_TRIP_MS = 100;
const SLOWDOWN = 4;
/** For the browser to finish starting, which is no part of the wait. */
const SETTLE_MS = 3000;

/** Each use starts the browser anew, so only what is on disk carries over. */
async function browse<Result>(
  profile: string,
  use: (page: Page) => Promise<Result>,
): Promise<Result> {
  const context = await chromium.launchPersistentContext(profile, {
    executablePath: process.env.CHROMIUM ?? which.sync('chromium'),
    // One process for the page and the wallet's frame, so that both are slowed.
    args: ['--disable-gpu', '--disable-site-isolation-trials'],
    viewport: { width: 412, height: 839 },
  });
  try {
    return await use(context.pages()[0] as Page);
  } finally {
    await context.close();
  }
}

export async function measureInPage(rounds: number) {
  const upstream = createServer((_request, response) =>
    response.setHeader('content-type', 'text/html').end('<article>The article</article>'),
  );
  await once(upstream.listen(0, LOOPBACK).unref(), 'listening');
  const [dir, site, wallet] = [tempFolder(), await startSlowLink(), await startSlowLink()];
  const args = [
    '--dir',
    dir,
    '--upstream',
    `http://${LOOPBACK}:${(upstream.address() as AddressInfo).port}`,
  ];
  const env = { ANONPASS_IN_PAGE: JSON.stringify({ origin: wallet.origin }) };
  site.target = wallet.target = (await startServe(args, site.origin, undefined, env)).port;
  const voucher = await startCommand(
    ['voucher', '--dir', dir, '--link', '--seats', `${rounds}`],
    site.origin,
  );
  const article = `${site.origin}/article`;

  const seconds: number[] = [];
  while (seconds.length < rounds) {
    const profile = tempFolder();
    site.roundTripMs = wallet.roundTripMs = 0;
    await browse(profile, async (page) => {
      await page.goto(article);
      await page.goto(voucher.line);
      await page.getByRole('button', { name: 'Use on this device' }).click();
      await page.waitForURL(({ hash }) => hash === '');
    });
    site.roundTripMs = wallet.roundTripMs = ROUND_TRIP_MS;
    const wait = await browse(profile, async (page) => {
      const devtools = await page.context().newCDPSession(page);
      await sleep(SETTLE_MS);
      await devtools.send('Emulation.setCPUThrottlingRate', { rate: SLOWDOWN });
      const askedAt = Date.now();
      await page.goto(article, { waitUntil: 'commit' });
      await page.locator('article').waitFor();
      const paintedAt = await page.evaluate<number>(`new Promise((done) => new PerformanceObserver(
        (list) => done(performance.timeOrigin + list.getEntries()[0].startTime),
      ).observe({ type: 'paint', buffered: true }))`);
      return paintedAt - askedAt;
    });
    seconds.push(wait / 1000);
  }
  return { seconds: median(seconds), slowest: Math.max(...seconds) };
}
