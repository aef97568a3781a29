// A real Chromium. Each use starts it anew, so only what is on disk carries over.

import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from '@playwright/test';
import which from 'which';
import { WebSocket } from 'ws';
import { freePort, startChild } from './children.ts';
import { LOOPBACK } from './connections.ts';

/** For the browser to finish starting, which is no part of the wait. */
const SETTLE_MS = 4000;
const PATIENCE_MS = 30_000;
const ARGS = [
  '--headless',
  '--disable-gpu',
  '--no-first-run',
  '--password-store=basic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--window-size=412,839',
  ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
];

const program = (): string => process.env.CHROMIUM ?? which.sync('chromium');

/** Runs `use` in a browser under Playwright. To time a page, use `timeArticle` instead. */
export async function browse(
  profile: string,
  args: readonly string[],
  use: (page: Page) => Promise<void>,
): Promise<void> {
  const options = { executablePath: program(), args: [...ARGS, ...args] };
  const context = await chromium.launchPersistentContext(profile, options);
  await use(context.pages()[0] as Page).finally(() => context.close());
}

/** A site whose every page is an article that reports its own first paint. */
export async function startArticles() {
  const server = createServer((request, response) => {
    const paintedAt = /^\/painted\?(.+)/.exec(request.url as string)?.[1];
    if (paintedAt) server.emit('painted', Number(paintedAt));
    response.setHeader('content-type', 'text/html').end(`<article>The article</article><script>
      new PerformanceObserver((list) =>
        fetch('/painted?' + (performance.timeOrigin + list.getEntries()[0].startTime)),
      ).observe({ type: 'paint' });
    </script>`);
  });
  await once(server.listen(0, LOOPBACK).unref(), 'listening');
  return {
    url: `http://${LOOPBACK}:${(server.address() as AddressInfo).port}`,
    async nextPaint(): Promise<number> {
      return (await once(server, 'painted', { signal: AbortSignal.timeout(PATIENCE_MS) }))[0];
    },
  };
}

export interface Visit {
  readonly url: string;
  readonly nextPaint: () => Promise<number>;
  readonly slowdown?: number;
}

/**
 * Milliseconds from asking for a page until the article is painted. Playwright is not attached, as
 * its own scripts in every frame would be slowed and counted too.
 */
export async function timeArticle(
  profile: string,
  args: readonly string[],
  { url, nextPaint, slowdown = 1 }: Visit,
): Promise<number> {
  const port = await freePort();
  const own = [`--user-data-dir=${profile}`, `--remote-debugging-port=${port}`, 'about:blank'];
  const browser = startChild([program(), ...ARGS, ...args, ...own], 'ignore');
  await browser.whileRunning(sleep(SETTLE_MS));
  const targets = await (await fetch(`http://${LOOPBACK}:${port}/json`)).json();
  const tab = (targets as Record<string, string>[]).find((each) => each.url === 'about:blank');
  const devtools = new WebSocket(tab?.webSocketDebuggerUrl as string);
  await once(devtools, 'open');
  const send = (method: string, params = {}) => {
    devtools.send(JSON.stringify({ id: 0, method, params }));
    return once(devtools, 'message');
  };
  await send('Emulation.setCPUThrottlingRate', { rate: slowdown });
  // An extension that is loaded by a flag opens its welcome page at each start.
  await send('Page.bringToFront');

  const askedAt = Date.now();
  const [paintedAt] = await Promise.all([nextPaint(), send('Page.navigate', { url })]);
  browser.process.kill();
  await once(browser.process, 'exit');
  return paintedAt - askedAt;
}
