// How many round trips a subscriber waits for a first guarded page, with the extension in a real
// Chromium and with the command. The site is `anonpass serve --upstream` at the far end of a slow link.

import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Page } from '@playwright/test';
import { localAgent } from '../../../dist/client/src/local-agent.js';
import { proxyChoiceOf } from '../../../dist/client/src/proxy-choice.js';
import { SiteClient } from '../../../dist/client/src/site-client.js';
import { browse, startArticles, timeArticle } from '../load/browser.ts';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK } from '../load/connections.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { interleave, mapValues } from '../rounds.ts';
import { median } from '../stats.ts';

const ROUND_TRIP_MS = 200;
const EXTENSION = fileURLToPath(new URL('../../../dist/extension/chromium', import.meta.url));
const ARGS = [`--load-extension=${EXTENSION}`, `--disable-extensions-except=${EXTENSION}`];

async function subscribeInExtension(page: Page, link: string): Promise<void> {
  const context = page.context();
  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent('serviceworker'));
  const { host: id } = new URL(worker.url());
  // Headless Chromium shows no prompt, so access is given as its page of extensions would.
  await page.goto('chrome://extensions');
  await page.evaluate(`chrome.developerPrivate.addHostPermission('${id}', 'http://${LOOPBACK}/*')`);
  await page.goto(`chrome-extension://${id}/subscribe.html#${link}`);
  await page.getByRole('button', { name: 'Subscribe' }).click();
  await page.getByText('You are subscribed').waitFor();
}

export async function measureColdPage(rounds: number) {
  const [dir, site, link] = [tempFolder(), await startArticles(), await startSlowLink()];
  link.target = (await startServe(['--dir', dir, '--upstream', site.url], link.origin)).port;
  const url = `${link.origin}/article`;
  if ((await fetch(url)).status !== 401) throw new Error('The page is not guarded.');
  const flags = ['--dir', dir, '--link', '--seats', `${2 * rounds + 1}`];
  const { line: voucher } = await startCommand(['voucher', ...flags], link.origin);

  async function browser(): Promise<number> {
    const profile = tempFolder();
    link.roundTripMs = 0;
    await browse(profile, ARGS, (page) => subscribeInExtension(page, voucher));
    link.roundTripMs = ROUND_TRIP_MS;
    return (await timeArticle(profile, ARGS, { url, nextPaint: site.nextPaint })) / ROUND_TRIP_MS;
  }

  async function command(roundTripMs = ROUND_TRIP_MS): Promise<number> {
    link.roundTripMs = 0;
    const wallet = join(tempFolder(), 'wallet.json');
    const agent = localAgent(wallet);
    const session = agent.session((await agent.subscribe(link.origin, voucher)).serviceId);
    link.roundTripMs = roundTripMs;
    const start = performance.now();
    const client = new SiteClient(session, { chooseProxy: proxyChoiceOf(wallet) });
    const page = await (await client.request(new URL(url))).body.text();
    const ms = performance.now() - start;
    await session.end();
    if (!page.startsWith('<article>')) throw new Error(`This is not the page: ${page}`);
    return ms / ROUND_TRIP_MS;
  }

  await command(0);
  return mapValues(await interleave(rounds, { browser, command: () => command() }), median);
}
