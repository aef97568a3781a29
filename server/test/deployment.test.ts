// Runs what docs/operators/deployment.md and configuration.md tell people to copy.

import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { Agent, get } from 'node:https';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { newCertificate } from '../../common/test/support/certificate.ts';
import { cleanUp, freePort, tempDir } from '../../common/test/support/process.ts';
import { startCluster, startRedis } from '../../common/test/support/redis.ts';
import { examples } from '../../gateway-plugin/test/support/docs.ts';
import { startNginx } from '../../gateway-plugin/test/support/nginx.ts';
import { parseConfig } from '../src/config.ts';
import { initService } from '../src/service-dir.ts';
import { startScript } from './support/folder.ts';
import { runGatedSession } from './support/gated-session.ts';
import { createWorld, listen } from './support/world.ts';

afterAll(cleanUp);

/** Makes two requests, each on a new connection that offers the TLS session of the one before. */
async function visitTwice(change = (config) => config) {
  const [{ key, cert }, port, forwardedFor] = [newCertificate(), await freePort(), []];
  const upstream = await listen(({ headers }, response) => {
    forwardedFor.push(headers['x-forwarded-for']);
    response.end();
  });
  const config = examples('operators/deployment.md', 'nginx')[0]
    .replace('listen 443', `listen 127.0.0.1:${port}`)
    .replaceAll(/127.0.0.1:808\d;/g, `${new URL(upstream).host};`)
    .replace(/\/etc\S+crt/, cert)
    .replace(/\/etc\S+key/, key);
  await startNginx(port, change(config));
  const agent = new Agent({ ca: readFileSync(cert) });
  const resumed = [];
  for (const path of [ROUTES.time, '/article']) {
    const headers = { 'x-forwarded-for': '192.0.2.1' };
    const [response] = await once(
      get({ host: '127.0.0.1', port, path, agent, headers }),
      'response',
    );
    resumed.push(response.socket.isSessionReused());
    await once(response.resume(), 'end');
  }
  return { resumed, forwardedFor };
}

test('no TLS session is resumed, and only the auth server is told the address', async () => {
  expect(await visitTwice()).toEqual({
    resumed: [false, false],
    forwardedFor: ['127.0.0.1', undefined],
  });
  const control = await visitTwice((config) => config.replace('tickets off', 'tickets on'));
  expect(control.resumed).toEqual([false, true]);
});

test("the manual's config is valid", () => {
  expect(
    parseConfig(JSON.parse(examples('operators/configuration.md', 'json')[0])).plans,
  ).toHaveLength(3);
});

test("the manual's command creates a service that its program opens", async () => {
  const home = tempDir();
  const dir = join(home, 'service');
  const init = startScript(examples('operators/configuration.md', 'sh')[0], dir);
  expect(await init.exited, init.stderr).toBe(0);

  mkdirSync(join(home, 'node_modules'));
  symlinkSync(
    fileURLToPath(new URL('../..', import.meta.url)),
    join(home, 'node_modules/anonpass'),
  );
  const [program] = examples('operators/configuration.md', 'js');
  const check = 'await auth.ready(); console.log(auth.service().name); await auth.close();';
  writeFileSync(join(home, 'app.mjs'), program + check);
  const app = startScript(`"${process.execPath}" app.mjs`, dir, {
    REDIS_URL: (await startRedis()).url,
  });
  expect(await app.exited, app.stderr).toBe(0);
  expect(app.stdout).toBe('The Daily News\n');
});

test("the manual's commands start a server from a key bundle", async () => {
  const dir = join(tempDir(), 'service');
  const plans = [{ id: 'metro', suite: 'public' }];
  await initService(dir, { origins: ['https://news.example'], plans });
  const [bundle, serve] = examples('operators/deployment.md', 'sh')[0].trim().split('\n');
  const exporting = startScript(bundle, dir);
  expect(await exporting.exited, exporting.stderr).toBe(0);

  const port = await freePort();
  const env = { REDIS_URL: (await startRedis()).url };
  const server = startScript(serve.replace('8080', port), dir, env);
  await server.waitFor(/listening on/);
  expect((await fetch(`http://127.0.0.1:${port}${ROUTES.directory}/ready`)).status).toBe(200);
  await server.stop();
});

test('systemd accepts the unit, as it would not one with a misspelt setting', () => {
  const unit = readFileSync(new URL('../examples/anonpass.service', import.meta.url), 'utf8');
  const complaints = (text) => {
    const path = join(tempDir(), 'anonpass.service');
    writeFileSync(path, text);
    const { status, stderr } = spawnSync('systemd-analyze', ['verify', path], { encoding: 'utf8' });
    // It also reads the machine's own units.
    return [status, stderr.split('\n').filter((line) => line.includes('anonpass'))];
  };
  expect(complaints(unit)).toEqual([0, []]);
  expect(complaints(unit.replace('ProtectHome', 'ProtectHouse'))[1]).toHaveLength(1);
});

test.each([
  ['one node', startRedis, '/1'],
  ['a Cluster', startCluster, ''],
])('the ACL suffices on %s', async (_, start, database) => {
  const deployment = await start();
  const nodes = deployment.nodes ?? [deployment];
  const acl = examples('operators/deployment.md', 'redis')[0].trim().split(' ');
  for (const node of nodes) await node.call(...acl);
  const redis = deployment.url.replace('//', '//anonpass:PASSWORD@') + database;
  const world = await createWorld({ redis });
  const { auth, logger } = world;
  await runGatedSession(world, redis);
  expect(await auth.vouchers.list()).toHaveLength(1);
  await auth.ready();

  expect(logger.lines.join()).not.toMatch(/failing|does not allow/);
  const denied = (await Promise.all(nodes.map((node) => node.call('acl', 'log')))).flat();
  const commands = denied.map((entry) => entry[entry.indexOf('object') + 1]);
  expect(commands.filter((name) => !/^(config|client)\b/.test(name))).toEqual([]);
});
