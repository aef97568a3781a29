// What Redis writes to its disk must not tie an order to the session that followed it.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cleanUp, tempDir, until } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { command } from './support/folder.ts';
import { runGatedSession } from './support/gated-session.ts';
import { createWorld, newServiceDir } from './support/world.ts';

afterAll(cleanUp);

test("neither the append-only file nor a backup holds a session's token or id", async () => {
  const [dir, files, records] = [await newServiceDir(), tempDir(), []];
  const server = await startRedis([
    '--dir',
    files,
    '--appendonly',
    'yes',
    '--appendfsync',
    'always',
  ]);
  const redis = server.url;
  const world = await createWorld({ dir, redis, observe: (record) => records.push(record) });
  await runGatedSession(world, redis);
  const backup = join(files, 'ledger.backup');
  expect((await command(['ledger', 'backup', backup], dir, redis)).code).toBe(0);

  // Redis writes the name of a key that expires, so these are made to.
  const transient = (await server.call('keys', '*')).filter((key) => !key.includes('{ledger'));
  expect(transient).toHaveLength(4);
  for (const key of transient) await server.call('pexpire', key, 1);
  await until(async () => (await server.call('exists', ...transient)) === 0);

  const [{ orderId }, ...logins] = records;
  const secrets = logins.flatMap(({ sessionId, tokens }) => [sessionId, ...tokens]);
  const log = join(files, 'appendonlydir');
  const logText = readdirSync(log)
    .map((name) => readFileSync(join(log, name), 'latin1'))
    .join();
  for (const text of [logText, readFileSync(backup, 'latin1')]) {
    expect(text).toContain(orderId);
    expect(secrets.filter((one) => text.includes(one.slice(0, 8)))).toEqual([]);
  }
});
