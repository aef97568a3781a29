// docs/developers/development.md quotes this test's counts.

import { afterAll, expect, test } from 'vitest';
import { cleanUp, startCli } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { httpClient } from './support/device.ts';
import { createWorld, newServiceDir } from './support/world.ts';

const PRELOAD = `--import=${new URL('support/crash-preload.mjs', import.meta.url)}`;

afterAll(cleanUp);

test.each(['SQLite', 'Redis'])('kill -9 in a redemption loses nothing in %s', async (store) => {
  const dir = await newServiceDir();
  const redis = store === 'Redis' ? (await startRedis()).url : undefined;
  const restart = () => createWorld({ dir, redis, clock: { time: Date.now(), now: Date.now } });
  const seatsTaken = [];

  // Each run lives for one more write, until one lives to answer.
  for (let writes = 0; ; writes++) {
    const before = await restart();
    const { code, orderId } = await before.auth.vouchers.mint();
    const [phone, periods] = [before.device(), [before.period + 1, before.period + 2]];
    await before.auth.close();
    const env = { NODE_OPTIONS: PRELOAD, TEST_CRASH_AFTER: `${writes}`, ANONPASS_REDIS: redis };
    const server = await startCli(['serve', '--dir', dir, '--port', '0'], env);
    const reply = await phone.register(httpClient(server.url), code, periods).catch(() => {});
    await server.stop('SIGKILL');

    const { auth, client, device } = await restart();
    const { devices } = await auth.vouchers.inspect(orderId);
    seatsTaken.push(devices.length);
    const topUp = await phone.register(client, undefined, periods);
    expect(topUp.outcome).toBe(devices.length > 0 ? 'ok' : 'voucher_unknown');
    expect((await phone.register(client, code, periods)).outcome).toBe('ok');
    expect((await device().register(client, code, periods)).outcome).toBe('no_seats_left');
    await auth.close();
    if (reply) break;
  }
  expect(seatsTaken).toEqual([0, 1, 1]);
});
