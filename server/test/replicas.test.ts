// docs/developers/development.md quotes these tests' counts.

import { afterAll, expect, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { cleanUp, until } from '../../common/test/support/process.ts';
import { startCluster, startRedis } from '../../common/test/support/redis.ts';
import { Device, many, random, tally } from './support/device.ts';
import { EPOCH_MS, readAll, startFleet } from './support/fleet.ts';

afterAll(cleanUp);

/** A busy machine may answer 503, which any client meets by sending the same message again. */
const answered = (send) =>
  until(async () => {
    const reply = await send();
    return reply.status !== 503 && reply;
  }, 100_000);

test('races across three auth servers on a Redis Cluster', { timeout: 180_000 }, async () => {
  const cluster = await startCluster();
  const fleet = await startFleet(cluster.url, { auths: [0, 0, 0], gateways: [] });
  const { auths, epoch, period, service, vouchers } = fleet;
  const race = async (racers) =>
    tally(await Promise.all(racers.map((send, i) => answered(() => send(auths[i % 3].client)))));

  const pass = await fleet.device();
  const logins = many(1000, () => pass.login(random(), epoch, 2));
  expect(await race(logins.map((login) => (client) => client.login(login)))).toEqual({
    ok: 1,
    pass_in_use: 999,
  });

  const { code, orderId } = await vouchers.mint({ seats: 5 });
  const redeem = (device, voucher) => (client) => device.register(client, voucher, [period]);
  expect(await race(many(150, () => redeem(new Device(service), code)))).toEqual({
    ok: 5,
    no_seats_left: 145,
  });
  expect((await vouchers.inspect(orderId)).devices).toHaveLength(5);

  const [single, seat] = [await vouchers.mint(), random().toString('base64url')];
  const twins = many(60, () => redeem(new Device(service, 'standard', seat), single.code));
  expect(await race(twins)).toEqual({ ok: 1, pass_already_issued: 59 });

  const [honest, session] = [await fleet.device(), random()];
  await auths[0].client.login(honest.login(session, epoch));
  for (const i of [0, 1, 2, 3]) {
    expect((await auths[i % 3].client.reup(honest.reup(session, epoch + i))).outcome).toBe('ok');
  }
  await cluster.stop();
});

test('killing an auth server and a gateway ends no session', { timeout: 180_000 }, async () => {
  const fleet = await startFleet((await startRedis()).url, { auths: [0, 0], gateways: [0, 0] });
  const { auths, clock, epoch, gateways, log } = fleet;
  const readers = await fleet.liveReaders(30);
  const pages = [];
  // Each dies in mid-burst. The auth server is the one whose directory the gateways fetch.
  for (const [i, victim] of [undefined, auths[0], gateways[0], undefined].entries()) {
    fleet.onReply = (replica) => replica === victim && replica.child.kill('SIGKILL');
    while (clock.time < (epoch + i + 1) * EPOCH_MS) {
      const reading = readAll(readers);
      await clock.advanceTo(clock.time + 15_000, 5000);
      pages.push(...(await reading));
    }
  }
  expect(tally(pages)).toEqual({ ok: 480 });
  expect(Object.keys(tally(log)).sort()).toEqual(['no answer', 'ok']);
  expect([auths[0].healthy, gateways[0].healthy]).toEqual([false, false]);
  const succeeded = (route) => tally(log.filter(({ path }) => path === route)).ok;
  expect(succeeded(ROUTES.login)).toBe(30);
  expect(succeeded(ROUTES.reup)).toBeGreaterThanOrEqual(120);
});

test('an agent whose every first reply is lost keeps one seat and one session', async () => {
  const fleet = await startFleet((await startRedis()).url, { auths: [0, 0] });
  const { clock, epoch, log, vouchers } = fleet;
  const toLose = new Set([ROUTES.register, ROUTES.login, ROUTES.reup, ROUTES.ticket]);
  fleet.onReply = (_, path) => {
    if (toLose.delete(path)) throw new Error('The connection dropped.');
  };
  const [reader] = await fleet.liveReaders(1);
  await clock.advanceTo((epoch + 3) * EPOCH_MS);
  expect([(await reader.read()).text, toLose.size]).toEqual(['the article', 0]);
  expect(Object.keys(tally(log))).toEqual(['ok']);
  expect((await vouchers.inspect(reader.orderId)).devices).toHaveLength(1);
});

test('replicas a second apart refuse no honest agent', { timeout: 180_000 }, async () => {
  const skews = [0, 1000];
  const fleet = await startFleet((await startRedis()).url, { auths: skews, gateways: skews });
  const { clock, log, nextPeriodEpoch } = fleet;
  // The worst routing: the time from one clock, and everything else by the other.
  const timeFrom = (source) => (replicas, path) =>
    replicas[path === ROUTES.time ? source : 1 - source];
  const [readers, pages] = [[], []];
  while (readers.length < 20) readers.push(await fleet.reader(timeFrom(readers.length % 2)));
  const waiting = [...readers];
  await clock.advanceTo((nextPeriodEpoch - 2) * EPOCH_MS, Number.POSITIVE_INFINITY);
  for (const edge of [nextPeriodEpoch - 1, nextPeriodEpoch]) {
    for (const offset of [-1001, -1000, -500, -1, 0]) {
      await clock.advanceTo(edge * EPOCH_MS + offset);
      await clock.until(Promise.all(waiting.splice(0, 2).map((reader) => reader.open())));
    }
  }
  for (const offset of [-1000, -1, 0]) {
    await clock.advanceTo((nextPeriodEpoch + 2) * EPOCH_MS + offset);
    pages.push(...(await readAll(readers)));
  }

  // This login's epoch has begun for the agent, and not yet for the gateway that it goes to.
  await clock.advanceTo((nextPeriodEpoch + 3) * EPOCH_MS - 1000);
  const early = await fleet.reader(timeFrom(1));
  await clock.until(early.open());
  clock.release();
  pages.push(await early.read());

  expect(tally(pages)).toEqual({ ok: 61 });
  expect(log.filter(({ outcome }) => outcome !== 'ok')).toEqual([]);
});
