// How long a returning reader waits for an article with the in-page client: a real Chromium with a
// slowed processor, and `anonpass serve --upstream` at the far end of a slow link.

import { browse, startArticles, timeArticle } from '../load/browser.ts';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { median } from '../stats.ts';

const ROUND_TRIP_MS = 100;
const SLOWDOWN = 4;
/** One process for the page and the wallet's frame, so that both are slowed. */
const ARGS = ['--disable-site-isolation-trials'];

export async function measureInPage(rounds: number) {
  const { url: upstream, nextPaint } = await startArticles();
  const [dir, site, wallet] = [tempFolder(), await startSlowLink(), await startSlowLink()];
  const args = ['--dir', dir, '--upstream', upstream];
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
    const wait = await timeArticle(profile, ARGS, { url: article, nextPaint, slowdown: SLOWDOWN });
    seconds.push(wait / 1000);
  }
  return { seconds: median(seconds), slowest: Math.max(...seconds) };
}
