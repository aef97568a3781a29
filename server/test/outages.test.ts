// Redis stopped, frozen, emptied and failed over. docs/developers/development.md quotes these tests'
// counts.

import { hash } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { fromBase64url } from '../../common/src/schemas.ts';
import { cleanUp, runCli, tempDir, until } from '../../common/test/support/process.ts';
import { startCluster, startRedis, startSentinel } from '../../common/test/support/redis.ts';
import { Device, exchange, many, random, tally } from './support/device.ts';
import { EPOCH_MS, readAll, startFleet, withCookie } from './support/fleet.ts';

const SLOW = { timeout: 180_000 };

afterAll(cleanUp);

/** Every try must be refused. Only one must be quick, as this process may stall on a busy machine. */
async function expectQuickRefusals({ auths: [auth], gateways: [gateway], epoch, period }, pass) {
  const stranger = withCookie(random().toString('base64url'));
  for (let tries = 1, took = Number.POSITIVE_INFINITY; took >= 2000; tries++) {
    expect(tries).toBeLessThan(10);
    const start = performance.now();
    const replies = await Promise.all([
      auth.client.login(pass.login(random(), epoch)),
      auth.client.reup(pass.reup(random(), epoch)),
      pass.register(auth.client, undefined, [period]),
      auth.client.call(`${ROUTES.directory}/ready`),
      gateway.client.call(`${ROUTES.directory}/ready`),
      exchange(`${gateway.url}/article`, stranger),
    ]);
    took = performance.now() - start;
    expect(replies.map(({ status, headers }) => [status, headers['retry-after']])).toEqual(
      many(6, () => [503, '1']),
    );
  }
  expect((await auth.client.call(`${ROUTES.directory}/health`)).status).toBe(200);
}

async function expectRecovery({ clock, epoch }, readers) {
  await clock.advanceTo((epoch + 2) * EPOCH_MS);
  expect(tally(await readAll(readers))).toEqual({ ok: readers.length });
}

test('while Redis is frozen or stopped nobody gets in, and sessions recover', SLOW, async () => {
  const redis = await startRedis(['--appendonly', 'yes', '--appendfsync', 'always']);
  const fleet = await startFleet(redis.url);
  const { auths, clock, epoch, log } = fleet;
  const [readers, pass, inUse] = [
    await fleet.liveReaders(10),
    await fleet.device(),
    await fleet.device(),
  ];
  await auths[0].client.login(inUse.login(random(), epoch));

  redis.freeze();
  await expectQuickRefusals(fleet, pass);
  redis.thaw();
  await fleet.ready();
  expect((await auths[0].client.login(inUse.login(random(), epoch))).outcome).toBe('pass_in_use');

  await redis.stop();
  await expectQuickRefusals(fleet, pass);
  await clock.advanceTo((epoch + 0.8) * EPOCH_MS, 6000);
  expect(tally(log).store_unavailable).toBeGreaterThanOrEqual(10);

  await redis.start();
  await fleet.ready();
  await expectRecovery(fleet, readers);
  // Sessions are kept out of the append-only file, so each logs in again, once.
  expect(tally(log).session_unknown).toBe(readers.length);
});

test('after Redis is emptied, a pass serves twice for maxAhead more epochs', SLOW, async () => {
  const redis = await startRedis();
  const fleet = await startFleet(redis.url);
  const { auths, gateways, clock, epoch, log, service, vouchers } = fleet;
  const [readers, pass] = [await fleet.liveReaders(10), await fleet.device()];
  const { code } = await vouchers.mint();
  const [flags, backup] = [['--dir', fleet.dir, '--redis', redis.url], join(tempDir(), 'backup')];
  await runCli(['ledger', 'backup', backup, ...flags]);
  /** Takes every epoch that it may, and tells whether its cookie opens the site. */
  const greedySession = () => {
    const [secret, tickets] = [random(), []];
    return async (now) => {
      const login = pass.login(hash('sha256', secret, 'buffer'), now, service.maxAhead + 1);
      const { ticket } = (await auths[0].client.login(login)).json;
      if (ticket) tickets.push(fromBase64url(ticket));
      if (tickets.length > 0) await gateways[0].client.call(ROUTES.ticket, tickets.at(-1));
      const cookie = withCookie(secret.toString('base64url'));
      return (await exchange(`${gateways[0].url}/article`, cookie)).status === 200;
    };
  };
  const [first, second, third] = many(3, greedySession);
  expect([await first(epoch), await second(epoch)]).toEqual([true, false]);

  await redis.call('flushall');
  const admitted = [];
  for (let now = epoch; now <= epoch + service.maxAhead + 1; now++) {
    await clock.advanceTo(now * EPOCH_MS);
    admitted.push([await second(now), await first(now), await third(now)].filter(Boolean).length);
    if (now > epoch) expect(tally(await readAll(readers))).toEqual({ ok: 10 });
  }
  expect(admitted).toEqual([2, 2, 2, 2, 2, 1]);
  expect(tally(log)).toEqual({ ok: expect.any(Number), session_unknown: 10 });

  // The ledger went too. The running servers take up its backup.
  const redeem = async () =>
    (await new Device(service).entitlements(auths[0].client, code)).outcome;
  expect(await redeem()).toBe('store_unavailable');
  await runCli(['ledger', 'restore', backup, ...flags]);
  await fleet.ready();
  expect(await redeem()).toBe('ok');
});

const FAILOVERS = {
  Sentinel: startSentinel,
  async Cluster() {
    const settings = ['--cluster-node-timeout', '1000', '--repl-diskless-sync-delay', '0'];
    const cluster = await startCluster([...settings, '--cluster-replica-validity-factor', '0']);
    return { ...cluster, master: cluster.nodes[0], replica: await cluster.addReplica() };
  },
};

test.each(Object.keys(FAILOVERS))('a %s failover loses no session', SLOW, async (name) => {
  const { url, master, replica, stop } = await FAILOVERS[name]();
  const fleet = await startFleet(url);
  const { client } = fleet.auths[0];
  const [readers, passes] = [
    await fleet.liveReaders(10),
    await Promise.all(many(20, fleet.device)),
  ];
  const logIn = async () =>
    tally(await Promise.all(passes.map((pass) => client.login(pass.login(random(), fleet.epoch)))));
  expect(await logIn()).toEqual({ ok: 20 });
  const offset = async (node) =>
    Number(/master_repl_offset:(\d+)/.exec(await node.call('info'))[1]);
  const written = await offset(master);
  await until(async () => (await offset(replica)) >= written);

  await master.stop();
  const outcomes = new Set();
  await until(async () => {
    const counts = await logIn();
    for (const outcome of Object.keys(counts)) outcomes.add(outcome);
    return counts.pass_in_use === 20;
  }, 60_000);
  outcomes.delete('store_unavailable');
  expect([...outcomes]).toEqual(['pass_in_use']);
  expect(await replica.call('info')).toContain('role:master');
  await fleet.ready();
  await expectRecovery(fleet, readers);
  await Promise.all([stop(), replica.stop()]);
});
