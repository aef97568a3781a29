// The built demo, run inside the test's process.

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import {
  COOKIE_NAME,
  createAgent,
  fetchChannel,
  loadSuite,
  memoryStorage,
  systemClock,
} from 'anonpass/agent';
import { cleanUp, tempDir } from '../../common/test/support/process.ts';
import { startDemo } from '../../dist/demo-site/src/index.js';
import { test as base } from './chromium.ts';

export const HOSTS = ['http://localhost', 'http://127.0.0.1'];
export const LONG_EPOCHS = { epochSeconds: 3600, periodSeconds: 86_400 };
export const PCM_BYTES_PER_SECOND = 44_100;

export async function buy(url, name = 'A test buyer') {
  const receipt = await fetch(`${url}/checkout`, {
    method: 'POST',
    body: new URLSearchParams({ name }),
  });
  const [link, code] = /http:[^"]+\/subscribe#([^"]+)/.exec(await receipt.text());
  return { link, code };
}

/** Logs a new subscriber in for one epoch, and gives the `Cookie` header. */
export async function cookieFor(url) {
  const openChannel = () => fetchChannel(fetch);
  const agent = createAgent({
    storage: memoryStorage(),
    clock: systemClock,
    random: randomBytes,
    openChannel,
    loadSuite,
  });
  const session = agent.session((await agent.subscribe(url, (await buy(url)).code)).serviceId);
  const { cookie } = await session.open({ origin: url });
  session.suspend();
  return `${COOKIE_NAME}=${cookie}`;
}

/** The sessions on the publisher's page of records, oldest first. */
export async function sessionsAt(url) {
  const page = await (await fetch(`${url}/records`)).text();
  return page
    .split('<strong>Session ')
    .slice(1)
    .reverse()
    .map((row) => ({
      id: /title="([^"]+)"/.exec(row)[1],
      reups: Number(/Re-ups<\/dt><dd>(\d+)/.exec(row)[1]),
      tracks: [...row.matchAll(/\/music\/tracks\/([^<]+)/g)].map(([, file]) => file),
    }));
}

/** Writes noise that no other file shares, and gives its samples. */
export function writeTrack(path, seconds) {
  const noise = ['-v', 'error', '-f', 'lavfi', '-i', `anoisesrc=d=${seconds}:r=22050`];
  const output = ['-sample_fmt', 's16', path, '-f', 's16le', '-'];
  return execFileSync('ffmpeg', [...noise, ...output], { maxBuffer: 2 ** 26 });
}

const REQUESTS = 'http.server.request.start';

function misroute({ request }) {
  if (/\/(?:reup|login)$/.test(request.url)) request.url = '/out-of-reach';
}

/** From now on no re-up or login gets to the auth server, while the gateway goes on. */
export const stopReups = () => subscribe(REQUESTS, misroute);

export const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  demo: async ({}, use) => {
    const started = [];
    await use(async (options = {}) => {
      const demo = await startDemo({
        port: 0,
        dir: tempDir(),
        epochSeconds: 5,
        periodSeconds: 3600,
        ...options,
      });
      started.push(demo);
      return demo.url;
    });
    unsubscribe(REQUESTS, misroute);
    for (const demo of started) await demo.close();
    await cleanUp();
  },
});

export { expect } from './chromium.ts';
