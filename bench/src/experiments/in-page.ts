// How long a returning reader waits for an article with the in-page client: a real Chromium with a
// slowed processor, and `anonpass serve --upstream` at the far end of a slow link.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ARTICLE, browse, timeArticle } from '../load/browser.ts';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK } from '../load/connections.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { median } from '../stats.ts';

const ROUND_TRIP_MS = 100;
const SLOWDOWN = 4;
/** One process for the page and the wallet's frame, so that both are slowed. */
const ARGS = ['--disable-site-isolation-trials'];

export async function measureInPage(rounds: number) {
  const upstream = createServer((_request, response) =>
    response.setHeader('content-type', 'text/html').end(ARTICLE),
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
    await browse(profile, ARGS, async (page) => {
      await page.goto(article);
      await page.goto(voucher.line);
      await page.getByRole('button', { name: 'Use on this device' }).click();
      await page.waitForURL(({ hash }) => hash === '');
    });
    site.roundTripMs = wallet.roundTripMs = ROUND_TRIP_MS;
    const wait = await browse(profile, ARGS, (page) => timeArticle(page, article, SLOWDOWN));
    seconds.push(wait / 1000);
  }
  return { seconds: median(seconds), slowest: Math.max(...seconds) };
}
