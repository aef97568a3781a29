// Requests that are paid from an allowance, through `anonpass serve --upstream` with its own folder,
// so that each spent token is written as durably as in production.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openClient } from '../../../dist/client/src/index.js';
import { formatSpend, requestHash } from '../../../dist/common/src/allowances.js';
import { tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK, Pool } from '../load/connections.ts';
import { expectStatus } from '../load/exchanges.ts';
import { startSite } from '../load/nginx.ts';
import { startRedis } from '../load/redis.ts';
import { REQUESTS_IN_FLIGHT } from '../load/server.ts';
import { currentEpoch, SERVICE } from '../load/service.ts';
import { startSlowLink } from '../load/slow-link.ts';
import { enrolment } from '../load/subscribers.ts';
import { interleave, mapValues, part } from '../rounds.ts';
import { mean, median } from '../stats.ts';

const ALLOWANCE = 'search';
const PAGE_BYTES = 100;
const ROUND_TRIP_MS = 200;
/** The first round is a warm-up, and is not counted. */
const ROUNDS = 5;
const PLANS = [{ id: 'standard', allowances: [{ name: ALLOWANCE, count: 100_000 }] }];
const ENV = { ANONPASS_PLANS: JSON.stringify(PLANS) };

async function startApi(origin: string, ...flags: string[]) {
  const [dir, site] = [tempFolder(), await startSite(PAGE_BYTES)];
  const config = join(dir, 'gateway.json');
  writeFileSync(
    config,
    JSON.stringify({ version: 1, paths: [{ prefix: '/', allowance: ALLOWANCE }] }),
  );
  const args = ['--dir', dir, '--upstream', `http://${LOOPBACK}:${site.port}`, '--config', config];
  return { dir, ...(await startServe([...args, ...flags], origin, undefined, ENV)) };
}

async function measureRates(count: number) {
  const origin = 'http://localhost';
  const pools = {
    sqlite: new Pool((await startApi(origin)).port),
    redis: new Pool((await startApi(origin, '--redis', (await startRedis()).url)).port),
  };
  const subscriber = (await enrolment(SERVICE, currentEpoch()))();
  const request = requestHash('GET', origin, '/page');
  const spends = Array.from({ length: count }, (_, index) =>
    subscriber.spend({ request, allowance: ALLOWANCE, index }),
  );
  const requests = spends.map(
    (spend) =>
      `GET /page HTTP/1.1\r\nhost: localhost\r\nauthorization: ${formatSpend(spend)}\r\n\r\n`,
  );
  const seconds = await interleave(
    ROUNDS,
    mapValues(pools, (pool) => async (round: number) => {
      const [burst, start] = [part(requests, round, ROUNDS), performance.now()];
      const replies = await pool.sendAll(burst, REQUESTS_IN_FLIGHT);
      const elapsed = (performance.now() - start) / 1000;
      for (const reply of replies) expectStatus(reply, 200, PAGE_BYTES);
      return elapsed / burst.length;
    }),
  );
  for (const pool of Object.values(pools))
    expectStatus(await pool.send(requests[0] as string), 409);
  return {
    bytes: (spends[0] as Uint8Array).length,
    perSecond: mapValues(seconds, (each) => 1 / mean(each.slice(1))),
  };
}

async function measureRoundTrips(): Promise<number> {
  const link = await startSlowLink();
  const { dir, port } = await startApi(link.origin);
  link.target = port;
  const { line: code } = await startCommand(['voucher', '--dir', dir], link.origin, undefined, ENV);
  const client = openClient(join(tempFolder(), 'wallet.json'));
  await client.subscribe(link.origin, code);
  link.roundTripMs = ROUND_TRIP_MS;
  const { ms } = await interleave(ROUNDS, {
    async ms() {
      const start = performance.now();
      const page = await (
        await client.fetch(`${link.origin}/page`, { allowance: ALLOWANCE })
      ).text();
      if (page.length !== PAGE_BYTES) throw new Error(`This is not the page: ${page}`);
      return performance.now() - start;
    },
  });
  await client.close();
  return median(ms.slice(1)) / ROUND_TRIP_MS;
}

export async function measureSpends(count: number) {
  return { roundTrips: await measureRoundTrips(), ...(await measureRates(count)) };
}
