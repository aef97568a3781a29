// One contract for every session store.

import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { cleanUp, until } from '../../common/test/support/process.ts';
import { startCluster, startRedis, startSentinel } from '../../common/test/support/redis.ts';
import { covers, makeVisitor } from '../src/sessions/spans.ts';
import { MemorySessionStore } from '../src/stores/memory.ts';
import { openRedisPair, RedisSessionStore } from '../src/stores/redis.ts';

const NOW = 1_700_000_000;
const LIMITS = { streams: 10, requestsPerEpoch: 100 };
/** So slow that the time a test takes is lost in the waits it expects. */
const BUCKET = { name: 'slow', burstBytes: 1000, bytesPerSecond: 1 };
const newId = () => randomBytes(32).toString('base64url');
const SERVICE = newId();

const servers = {};
beforeAll(async () => {
  const starting = [startRedis(), startSentinel(), startCluster()];
  [servers.single, servers.sentinel, servers.cluster] = await Promise.all(starting);
});
afterAll(cleanUp);

async function redisStore(topology, serviceId = SERVICE) {
  const pair = await openRedisPair(servers[topology].url, recordingLogger());
  onTestFinished(() => {
    pair.commands.close();
    pair.announcements.close();
  });
  return new RedisSessionStore(pair, serviceId, 120_000);
}

function span(sessionId, from, to, plan = 'basic', attributes = {}) {
  const visitor = makeVisitor(sessionId, plan, attributes);
  return { visitor, firstEpoch: NOW + from, lastEpoch: NOW + to };
}

const add = (store, added, at = 0) => store.add(added, NOW + at, NOW + at);
const seconds = async (wait) => Math.round((await wait) / 100_000) * 100;

async function plansByEpoch(store, sessionId, offsets) {
  const spans = await store.spans(sessionId);
  const during = (offset) => spans.filter((each) => covers(each, NOW + offset));
  return offsets.map(
    (offset) =>
      `${during(offset)
        .map(({ visitor }) => visitor.plan)
        .sort()}`,
  );
}

describe.each([
  ['memory', async () => new MemorySessionStore()],
  ['Redis', () => redisStore('single')],
  ['Redis Sentinel', () => redisStore('sentinel')],
  ['Redis Cluster', () => redisStore('cluster')],
])('%s', (_name, openStore) => {
  test('gives back a ticket to its own session, however often it came', async () => {
    const [store, id] = [await openStore(), newId()];
    const added = span(id, 0, 1, 'gold', { region: 'süd "&" west\\' });
    await add(store, added);
    await add(store, added);
    expect(await store.spans(id)).toEqual([added]);
    expect(await store.spans(newId())).toEqual([]);
    await store.ping();
  });

  test('keeps gaps, and keeps plans apart, whatever the order and however they race', async () => {
    const [store, id] = [await openStore(), newId()];
    const tickets = [span(id, 4, 4), span(id, 1, 2), span(id, 0, 1, 'gold')];
    await Promise.all(tickets.map((each) => add(store, each)));
    expect(await plansByEpoch(store, id, [-1, 0, 1, 2, 3, 4, 5])).toEqual([
      '',
      'gold',
      'basic,gold',
      'basic',
      '',
      'basic',
      '',
    ]);
  });

  test('keeps the last epoch for a slower clock, and forgets those before it', async () => {
    const [store, id] = [await openStore(), newId()];
    await add(store, span(id, 0, 0, 'gold'));
    await add(store, span(id, 1, 1), 1);
    expect(await plansByEpoch(store, id, [0])).toEqual(['gold']);
    await add(store, span(id, 2, 2), 2);
    expect(await plansByEpoch(store, id, [0, 1, 2])).toEqual(['', 'basic', 'basic']);
  });

  test('leases up to the limits, with requests afresh in each epoch', async () => {
    const [store, id] = [await openStore(), newId()];
    const lease = (epoch, streams) => store.lease(id, epoch, { requests: 60, streams }, LIMITS);
    expect(await lease(NOW, 8)).toEqual({ requests: 60, streams: 8 });
    expect(await lease(NOW, 12)).toEqual({ requests: 40, streams: 10 });
    expect(await lease(NOW, 3)).toEqual({ requests: 0, streams: 3 });
    expect(await lease(NOW + 1, 3)).toEqual({ requests: 60, streams: 3 });
  });

  test('a bucket gives its burst at once and the rest at its rate', async () => {
    const [store, id] = [await openStore(), newId()];
    expect(await store.reserve(id, BUCKET, 1000)).toBe(0);
    expect(await seconds(store.reserve(id, BUCKET, 500))).toBe(500);
    expect(await seconds(store.reserve(id, BUCKET, 200))).toBe(700);
    expect(await store.reserve(id, { ...BUCKET, name: 'other' }, 1000)).toBe(0);
    expect(await store.reserve(newId(), BUCKET, 1000)).toBe(0);
  });
});

describe.each(['single', 'sentinel', 'cluster'])('replicas on a %s Redis', (topology) => {
  const replicas = () => Promise.all([redisStore(topology), redisStore(topology)]);

  test("share every budget, and a dead replica's streams come free", async () => {
    const [[one, other], id] = [await replicas(), newId()];
    const wanted = { requests: 70, streams: 7 };
    await one.lease(id, NOW, wanted, LIMITS);
    expect(await other.lease(id, NOW, wanted, LIMITS)).toEqual({ requests: 30, streams: 3 });
    expect((await other.lease(id, NOW + 1, wanted, LIMITS)).streams).toBe(3);
    expect((await one.lease(id, NOW, wanted, LIMITS)).requests).toBe(0);
    expect((await other.lease(id, NOW + 2, wanted, LIMITS)).streams).toBe(7);
    await one.reserve(id, BUCKET, 1000);
    expect(await seconds(other.reserve(id, BUCKET, 300))).toBe(300);
  });

  test('hear of logins and late re-ups, but not of re-ups in good time', async () => {
    const [[one, other], id] = [await replicas(), newId()];
    const heard = [];
    await other.listen({ announced: (each) => heard.push(each), missed() {} });
    const [login, late] = [span(id, 0, 0, 'gold', { age: 'adult' }), span(id, 1, 2)];
    await add(one, span(id, 0, 0));
    await add(one, span(id, 0, 1));
    await add(one, login);
    await one.add(late, NOW + 1, NOW + 2);
    await until(() => heard.length >= 3);
    expect(heard).toEqual([span(id, 0, 0), login, late]);
  });
});

test('services that share a Redis share no session, and every key expires', async () => {
  const [store, foreign, id] = [
    await redisStore('single'),
    await redisStore('single', newId()),
    newId(),
  ];
  await add(store, span(id, 0, 1));
  await store.reserve(id, BUCKET, 1);
  expect(await foreign.spans(id)).toEqual([]);
  const [, keys, expiring] = /keys=(\d+),expires=(\d+)/.exec(await servers.single.call('info'));
  expect(expiring).toBe(keys);
});
