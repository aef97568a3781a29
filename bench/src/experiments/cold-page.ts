// How many round trips a subscriber waits for a first guarded page. The agent is the real one,
// and the site is `anonpass serve --upstream` at the far end of a slow link.

import { join } from 'node:path';
import { Agent as ConnectionPool, request } from 'undici';
import type { Session } from '../../../dist/agent/src/index.js';
import { localAgent } from '../../../dist/cli/src/client/local-agent.js';
import { SiteClient } from '../../../dist/cli/src/client/site-client.js';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK } from '../load/connections.ts';
import { startSite } from '../load/nginx.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { COOKIE_NAME } from '../product.ts';
import { interleave, mapValues } from '../rounds.ts';
import { median } from '../stats.ts';

const ROUND_TRIP_MS = 200;
const PAGE_BYTES = 2000;

type Visit = (session: Session, url: URL) => Promise<string>;

/** In the extension's order: the page's request, connecting included, is held until the login. */
const asBrowser: Visit = async (session, url) => {
  const { cookie } = await session.open({ origin: url.origin });
  const headers = { cookie: `${COOKIE_NAME}=${cookie}` };
  return (await request(url, { dispatcher: new ConnectionPool(), headers })).body.text();
};

/** As `anonpass fetch`, which connects to the site while it logs in. */
const asCommand: Visit = async (session, url) =>
  (await new SiteClient(session).request(url)).body.text();

export async function measureColdPage(rounds: number) {
  const [dir, site, link] = [tempFolder(), await startSite(PAGE_BYTES), await startSlowLink()];
  const upstream = `http://${LOOPBACK}:${site.port}`;
  link.target = (await startServe(['--dir', dir, '--upstream', upstream], link.origin)).port;
  const stranger = await fetch(`${link.origin}/page`);
  if (stranger.status !== 401) throw new Error('The page is not guarded.');
  const seats = `${2 * (rounds + 1)}`;
  const voucher = await startCommand(['voucher', '--dir', dir, '--seats', seats], link.origin);

  const roundTrips = async (visit: Visit, roundTripMs: number): Promise<number> => {
    link.roundTripMs = 0;
    const agent = localAgent(join(tempFolder(), 'wallet.json'));
    const { serviceId } = await agent.subscribe(link.origin, voucher.line);
    const session = agent.session(serviceId);
    link.roundTripMs = roundTripMs;
    const start = performance.now();
    const page = await visit(session, new URL('/page', link.origin));
    const ms = performance.now() - start;
    await session.end();
    if (page.length !== PAGE_BYTES) throw new Error(`This is not the page: ${page}`);
    return ms / ROUND_TRIP_MS;
  };
  const visits = { browser: asBrowser, command: asCommand };
  for (const visit of Object.values(visits)) await roundTrips(visit, 0);
  const contenders = mapValues(visits, (visit) => () => roundTrips(visit, ROUND_TRIP_MS));
  return mapValues(await interleave(rounds, contenders), median);
}
