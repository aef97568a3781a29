import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { cleanUp, freePort, until } from '../../common/test/support/process.ts';
import { startRedis, startRelay } from '../../common/test/support/redis.ts';
import { SessionCache } from '../src/sessions/cache.ts';
import { makeVisitor } from '../src/sessions/spans.ts';
import { MemorySessionStore } from '../src/stores/memory.ts';
import { get, open } from './support/http.ts';
import { newService, newSession, postTicket } from './support/service.ts';
import { express5Site, fastifySite } from './support/sites.ts';

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(cleanUp);

const ROUTES = {
  '/': {},
  '/gold': { guards: [{ plans: ['gold'] }] },
  '/stream': { handler: (_request, response) => response.flushHeaders() },
};

/** Tickets go to `taker` and requests to `url`, which share only the directory and Redis. */
async function start({ store = redis, ...options } = {}, service = newService()) {
  const directory = await service.serve();
  const shared = { auth: directory.url, redis: store.url, now: service.now };
  const sites = [await fastifySite(shared), await express5Site({ ...shared, ...options }, ROUTES)];
  for (const { gate } of sites) await until(() => gate.ready().then(() => true));
  await redis.call('config', 'resetstat');
  const deliver = (reader, terms) => service.deliver(sites[0].url, reader, terms);
  return { service, deliver, ...sites[1] };
}

/** The reads of a session that no script made. */
async function lookups() {
  const stats = await redis.call('info', 'commandstats');
  const calls = (name) => Number(new RegExp(`cmdstat_${name}:calls=(\\d+)`).exec(stats)?.[1] ?? 0);
  // Every script renews the key's life, and reads the session and when to sweep.
  return calls('hget') - 2 * calls('pexpire');
}

async function statuses(url, path, reader, count = 20) {
  const replies = await Promise.all(Array.from({ length: count }, () => get(url, path, reader)));
  return [...new Set(replies.map(({ status }) => status))];
}

test('the store is asked about a session once an epoch, whether it says yes or no', async () => {
  const { service, deliver, url } = await start();
  const [reader, stranger] = [await deliver(newSession()), newSession()];
  for (let epoch = 0; epoch < 3; epoch++) {
    service.enter(epoch);
    for (let round = 0; round < 2; round++) {
      expect(await statuses(url, '/', reader, 10)).toEqual([200]);
      expect(await statuses(url, '/gold', reader, 5)).toEqual([403]);
      expect(await statuses(url, '/', stranger, 5)).toEqual([401]);
      await deliver(reader, { from: epoch, to: epoch + 1 });
    }
    await get(url, '/', { headers: { cookie: '__Host-anonpass=malformed' } });
    expect(await lookups()).toBe(2 * (epoch + 1));
  }
});

test('a login or an upgrade counts on a replica that has just said no', async () => {
  const { deliver, url } = await start();
  const reader = newSession();
  expect((await get(url, '/', reader)).status).toBe(401);
  await deliver(reader);
  await until(async () => (await get(url, '/gold', reader)).status === 403);
  await deliver(reader, { plan: 'gold' });
  await until(async () => (await get(url, '/gold', reader)).status === 200);
  expect(await lookups()).toBe(1);
});

test('a replica that was cut off from announcements asks again', async () => {
  const { deliver, url } = await start();
  const reader = newSession();
  expect((await get(url, '/', reader)).status).toBe(401);
  await redis.call('acl', 'setuser', 'default', '-subscribe');
  await redis.call('client', 'kill', 'type', 'pubsub');
  await deliver(reader, { to: 1 });
  await redis.call('acl', 'setuser', 'default', '+subscribe');
  await until(async () => (await get(url, '/', reader)).status === 200);
});

test('a stream goes on through re-ups that reach another replica, and no further', async () => {
  const { service, deliver, url } = await start();
  const reader = await deliver(newSession());
  const stream = await open(url, '/stream', reader);
  const outcome = stream.read();
  const witness = await open(url, '/stream', await deliver(newSession()));
  await deliver(reader, { to: 1 });
  service.enter(1);
  await witness.read();
  expect((await get(url, '/', reader)).status).toBe(200);
  expect(stream.over).toBe(false);
  service.enter(2);
  expect(await outcome).toBe(false);
});

test('a replica whose clock is a second behind waits for the epoch of a new login', async () => {
  const service = newService();
  let began: number | undefined;
  const now = () => service.time - 1000 + (began ? performance.now() - began : 0);
  const { deliver, url } = await start({ now }, service);
  service.enter(1, 0);
  const [reader, later] = [await deliver(newSession(), { from: 1 }), newSession()];
  await service.deliver(url, later, { from: 2, to: 5 });
  began = performance.now();
  expect((await get(url, '/', reader)).status).toBe(200);
  expect(now()).toBeGreaterThanOrEqual(service.time);
  expect((await get(url, '/', later)).status).toBe(401);
});

test('a replica whose clock is a second ahead honours the latest re-up of an agent', async () => {
  const service = newService();
  const { deliver, url } = await start({ now: () => service.time + 1000 }, service);
  const reader = await deliver(newSession());
  service.enter(0, 12_000);
  expect((await get(url, '/', reader)).status).toBe(200);
  await deliver(reader, { to: 1 });
  service.enter(0, 14_500);
  expect((await get(url, '/', reader)).status).toBe(200);
});

test('a write whose reply is lost is sent again, and refuses nobody', async () => {
  const relay = await startRelay(redis.port);
  onTestFinished(() => relay.close());
  const { service, url } = await start({ redis: `redis://127.0.0.1:${relay.port}` });
  relay.loseReplyTo(/:tickets/);
  const reader = await service.deliver(url, newSession());
  relay.loseReplyTo(/eval/i);
  expect((await get(url, '/', reader)).status).toBe(200);
  expect(relay.repliesLost).toBe(2);
});

test.each([
  ['frozen', 'freeze', 'thaw'],
  ['killed', 'stop', 'start'],
])('with Redis %s, callers get 503, and it recovers', async (_name, fail, mend) => {
  const store = await startRedis();
  const isSubscriber = ({ headers }) => headers.member === 'yes';
  const { service, deliver, url, gate } = await start({ store, isSubscriber });
  const reader = await deliver(newSession());
  const stream = await open(url, '/stream', reader);
  await deliver(reader, { to: 1 });
  await store[fail]();
  service.enter(1);

  const [known, stranger, ticket, member] = await Promise.all([
    get(url, '/', reader),
    get(url, '/', newSession()),
    postTicket(url, service.ticket(reader, { from: 1, to: 2 })),
    get(url, '/', { headers: { ...reader.headers, member: 'yes' } }),
    expect(gate.ready()).rejects.toThrow('store'),
  ]);
  expect([known.code, stranger.code]).toEqual(['store_unavailable', 'store_unavailable']);
  expect([ticket.status, member.status]).toEqual([503, 200]);
  expect(await stream.read()).toBe(false);

  await store[mend]();
  await until(() => deliver(reader, { from: 1, to: 2 }));
  await until(async () => (await get(url, '/', reader)).status === 200);
  expect((await get(url, '/', newSession())).status).toBe(401);
});

test('a Redis that is missing at start is named', async () => {
  const [service, logger] = [newService(), recordingLogger()];
  const options = { auth: service.auth, redis: `redis://127.0.0.1:${await freePort()}`, logger };
  await expect(fastifySite(options)).rejects.toThrow('cannot be used');
  const { url } = await express5Site(options);
  expect((await get(url, '/', newSession())).code).toBe('store_unavailable');
  expect(logger.lines.at(-1)).toContain('cannot be used');
});

test('a gateway on its own warns of a Redis that may evict keys', async () => {
  const [store, logger] = [
    await startRedis(['--maxmemory-policy', 'allkeys-lru']),
    recordingLogger(),
  ];
  await start({ store, logger });
  await until(() => logger.lines.join().includes('maxmemory-policy noeviction'));
});

test('a flood of unknown cookies neither grows the cache nor evicts a session', () => {
  const limits = { streams: 1, requestsPerEpoch: 1 };
  const cache = new SessionCache({ store: new MemorySessionStore(), limits }, 10);
  const visit = (during = () => {}) => {
    const [, cookie] = newSession().cookie.split('=');
    const session = cache.acquire(cookie);
    during(session);
    cache.release(cookie, session);
    return cookie;
  };
  const live = visit(({ id }) =>
    cache.addSpan({ visitor: makeVisitor(id, 'basic', {}), firstEpoch: 7, lastEpoch: 7 }, 7),
  );
  for (let i = 0; i < 100; i++) visit();
  expect(cache.size).toBe(11);
  cache.sweep(8);
  expect([cache.size, cache.find(live).spans.length]).toEqual([1, 1]);
  cache.sweep(9);
  expect(cache.size).toBe(0);
});
