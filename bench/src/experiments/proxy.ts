// Guarded pages through `anonpass serve --upstream`, beside nginx as a plain proxy to the same site.
// Each has one core. Its rate is pages for each second of that core that it used, so a load
// generator that can't keep nginx busy does not flatter us.

import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Child, cpuTimeOf, tempFolder } from '../load/children.ts';
import { startServe } from '../load/command.ts';
import { LOOPBACK, Pool } from '../load/connections.ts';
import { expectStatus, get, present, ticketIn } from '../load/exchanges.ts';
import { startNginx, startSite } from '../load/nginx.ts';
import { REQUESTS_IN_FLIGHT } from '../load/server.ts';
import { currentEpoch, LIFTED_BUDGETS, SERVICE } from '../load/service.ts';
import { enrolment } from '../load/subscribers.ts';
import { interleave, mapValues } from '../rounds.ts';
import { mean, ratioOf } from '../stats.ts';

const PAGE_BYTES = 20_000;
const PAGES_PER_READER = 10;
const WARM_UP_ROUNDS = 4;
const [PROXY_CORE, SITE_CORE] = [0, 1];
/** As far ahead as a login may hold, so that a session outlasts any round. */
const LOGIN_EPOCHS = 5;

export async function measureProxy(rounds: number) {
  const [dir, site] = [tempFolder(), await startSite(PAGE_BYTES, SITE_CORE)];
  const nginx = await startNginx({
    http: `upstream site { server ${LOOPBACK}:${site.port}; keepalive ${REQUESTS_IN_FLIGHT}; }`,
    location: 'proxy_pass http://site; proxy_http_version 1.1; proxy_set_header Connection "";',
    core: PROXY_CORE,
  });
  const config = join(dir, 'gateway.json');
  writeFileSync(config, JSON.stringify({ version: 1, budgets: LIFTED_BUDGETS }));
  const flags = ['--dir', dir, '--upstream', `http://${LOOPBACK}:${site.port}`, '--config', config];
  const gateway = await startServe(flags, 'http://localhost', PROXY_CORE);
  const pools = { nginx: new Pool(nginx.port), gateway: new Pool(gateway.port) };

  const enrol = await enrolment(SERVICE, currentEpoch());
  const readers = Array.from({ length: REQUESTS_IN_FLIGHT }, enrol);
  const pages = readers.map(({ cookie }) => get('/page', cookie));
  const requests = Array.from({ length: PAGES_PER_READER }, () => pages).flat();
  const stranger = await fetch(`http://${LOOPBACK}:${gateway.port}/page`);
  if (stranger.status !== 401) throw new Error('The page is not guarded.');
  let renewAt = 0;
  const keepSessions = async (): Promise<void> => {
    if (currentEpoch() < renewAt) return;
    renewAt = currentEpoch() + 2;
    for (const reader of readers) {
      const login = reader.show('login', currentEpoch(), LOGIN_EPOCHS);
      ticketIn(await pools.gateway.send(present(login)), login);
    }
  };

  const microsecondsFor = (child: Child, pool: Pool) => async (): Promise<number> => {
    await keepSessions();
    const before = cpuTimeOf(child);
    const replies = await pool.sendAll(requests, REQUESTS_IN_FLIGHT);
    const ms = cpuTimeOf(child) - before;
    for (const reply of replies) expectStatus(reply, 200, PAGE_BYTES);
    return (1000 * ms) / requests.length;
  };
  const contenders = {
    nginx: microsecondsFor(nginx.child, pools.nginx),
    gateway: microsecondsFor(gateway.child, pools.gateway),
  };
  await interleave(WARM_UP_ROUNDS, contenders);
  const costs = await interleave(rounds, contenders);
  return {
    microseconds: mapValues(costs, mean),
    ratios: { proxyVsNginx: ratioOf(costs.nginx, costs.gateway, mean) },
  };
}
