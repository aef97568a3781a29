// The console's pages with few orders and with many, and logins while an import runs. The server
// and the import are the `anonpass` command itself.

import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort, tempFolder } from '../load/children.ts';
import { startCommand, startServe } from '../load/command.ts';
import { LOOPBACK, Pool } from '../load/connections.ts';
import { present, ticketIn } from '../load/exchanges.ts';
import { addMembers, addressOf } from '../load/orders.ts';
import { startRedis } from '../load/redis.ts';
import { currentEpoch, SERVICE } from '../load/service.ts';
import { enrolment } from '../load/subscribers.ts';
import { median, quantile } from '../stats.ts';

const ORIGIN = 'http://localhost';
/** The smaller ledger has this share of the orders: 10,000 of a million. */
const FEW = 0.01;
const SAMPLES = 50;
const LOGIN_PAUSE_MS = 20;

async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Signs in, and returns a function that requests a console page and checks it for some text. That
 * function returns the page or, for a redirect, its location.
 */
async function openConsole(origin: string, token: string) {
  let cookie = '';
  async function ask(path: string, expected: string, form?: Record<string, string>) {
    const post = form && { method: 'POST', body: new URLSearchParams(form) };
    const reply = await fetch(origin + path, {
      ...post,
      headers: { origin, cookie },
      redirect: 'manual',
    });
    cookie ||= reply.headers.getSetCookie()[0]?.split(';')[0] ?? '';
    const page = await reply.text();
    const answer = reply.headers.get('location') ?? page;
    if (reply.status < 400 && answer.includes(expected)) return answer;
    throw new Error(`${path} answered ${reply.status}, without "${expected}".`);
  }
  await ask('/console/sign-in', '/console', { token });
  return ask;
}

async function timePages(ask: Awaited<ReturnType<typeof openConsole>>, orders: number) {
  const csrf = /name="csrf" value="([^"]+)"/.exec(await ask('/console', 'Overview'))?.[1] ?? '';
  const times = { search: [] as number[], member: [] as number[], front: [] as number[] };
  // The first half warms the server up, and is left out.
  for (let i = 0; i < 2 * SAMPLES; i++) {
    const q = addressOf(Math.floor(((i * Math.PI) % 1) * orders));
    const form = { q, csrf, request: randomBytes(16).toString('hex') };
    let found = '';
    times.search.push(
      await timed(async () => (found = await ask('/console/search', '/member?', form))),
    );
    times.member.push(await timed(() => ask(found, q)));
    times.front.push(await timed(() => ask('/console', 'Active members')));
  }
  const typical = (all: number[]): number => median(all.slice(SAMPLES));
  return {
    searchMs: typical(times.search),
    memberMs: typical(times.member),
    frontMs: typical(times.front),
  };
}

/** Logs in one new subscriber after another until `isOver`. A login that fails ends the experiment. */
async function timeLogins(port: number, isOver: (logins: number) => boolean) {
  const [pool, enrol] = [new Pool(port), await enrolment(SERVICE, currentEpoch())];
  const times: number[] = [];
  do {
    const subscriber = enrol();
    // The next epoch, so that the message is still good if this one ends on the way.
    const login = subscriber.show('login', currentEpoch() + 1, 1);
    subscriber.free();
    times.push(await timed(async () => ticketIn(await pool.send(present(login)), login)));
    await sleep(LOGIN_PAUSE_MS);
  } while (!isOver(times.length));
  return { logins: times.length, medianMs: median(times), p99Ms: quantile(times, 0.99) };
}

export async function measureMembers(store: 'sqlite' | 'redis', orders: number) {
  const redis = store === 'redis' ? await startRedis() : undefined;
  const place = { dir: tempFolder(), redis: redis?.url };
  const flags = ['--dir', place.dir, ...(redis ? ['--redis', redis.url] : [])];
  const [adminPort, token] = [await freePort(), randomBytes(32).toString('hex')];
  const serving = [...flags, '--admin-port', `${adminPort}`];
  const { port } = await startServe(serving, ORIGIN, undefined, { ANONPASS_ADMIN_TOKEN: token });
  const ask = await openConsole(`http://${LOOPBACK}:${adminPort}`, token);

  const fewOrders = Math.ceil(orders * FEW);
  await addMembers(place, 0, fewOrders);
  const few = { orders: fewOrders, ...(await timePages(ask, fewOrders)) };
  await addMembers(place, fewOrders, orders);
  const many = { orders, ...(await timePages(ask, orders)) };
  const redisBytesPerOrder = redis && (await redis.memory()) / orders;

  const file = join(tempFolder(), 'members.csv');
  const rows = Array.from({ length: fewOrders }, (_, i) => `${addressOf(orders + i)},30\n`);
  writeFileSync(file, `email,days\n${rows.join('')}`);
  const idle = await timeLogins(port, (logins) => logins === SAMPLES);
  let importMs: number | undefined;
  // With --json, the command prints its one line when it has finished.
  const importing = ['order', 'import', file, ...flags, '--json', '--out', `${file}.links`];
  const [duringImport] = await Promise.all([
    timeLogins(port, () => importMs !== undefined),
    timed(async () => {
      const { line } = await startCommand(importing, ORIGIN);
      if (JSON.parse(line).created !== fewOrders) throw new Error(`The import gave: ${line}`);
    }).then((ms) => (importMs = ms)),
  ]);
  return {
    few,
    many,
    searchGrowth: many.searchMs / few.searchMs,
    redisBytesPerOrder,
    importedPerSecond: (1000 * fewOrders) / (importMs as number),
    logins: { idle, duringImport },
  };
}
