import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { epochAt, periodOf } from '../../common/src/epochs.ts';
import { BINARY_TYPE, ROUTES } from '../../common/src/http.ts';
import { readPresentation } from '../../common/src/messages.ts';
import { toBase64url } from '../../common/src/schemas.ts';
import { cleanUp, runCli, startCli, tempDir, until } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { openVouchers } from '../src/index.ts';
import { Device, exchange, httpClient, random, spoil } from './support/device.ts';
import { withCookie } from './support/fleet.ts';
import { SharedClock } from './support/shared-clock.ts';
import { createWorld, listen, newServiceDir, testClock } from './support/world.ts';

const modeOf = (...path) => statSync(join(...path)).mode & 0o777;
const contentsOf = (dir) => readdirSync(dir).map((name) => readFileSync(join(dir, name), 'utf8'));

afterAll(cleanUp);

/** A server on a clock that stands still. */
async function serve(args, env = {}) {
  const { time } = testClock();
  const clock = new SharedClock(time).environment(0);
  const server = await startCli(['serve', '--port', '0', ...args], { ...clock, ...env });
  const client = httpClient(server.url);
  const service = await client.service();
  const epoch = epochAt(service, time);
  return { server, client, service, epoch, period: periodOf(service, epoch) };
}

test('init makes private files, and never overwrites one', async () => {
  const dir = join(tempDir(), 'new service');
  const init = (...more) =>
    runCli(['init', '--dir', dir, '--origin', 'https://a.example', ...more]);
  const wrong = await init('--epoch', '7', '--period', '10');
  expect(wrong).toMatchObject({ code: 1, stderr: expect.stringMatching(/whole number of epochs/) });

  const flags = '--origin https://b.example --epoch 5 --period 50 --suite public'.split(' ');
  const racers = await Promise.all([init(...flags), init(...flags)]);
  expect(racers.map(({ code }) => code).sort()).toEqual([0, 1]);
  expect(readdirSync(dir)).toEqual([
    '.gitignore',
    'config.json',
    'ledger-in-use.json',
    'seed.json',
  ]);
  expect([modeOf(dir), modeOf(dir, 'seed.json')]).toEqual([0o700, 0o600]);
  const service = (await createWorld({ dir })).auth.service();
  expect(racers.find(({ code }) => code === 0).stdout).toContain(service.serviceId);
  expect(service).toMatchObject({
    origins: ['https://a.example', 'https://b.example'],
    authUrl: 'https://a.example',
    epochSeconds: 5,
    periodEpochs: 10,
    plans: [{ suite: 'public' }],
  });
  expect(readdirSync(dir).map((name) => modeOf(dir, name))).toEqual(Array(8).fill(0o600));
  const git = (...args) => execFileSync('git', ['-C', join(dir, '..'), ...args], { stdio: 'pipe' });
  git('init');
  expect(`${git('add', '--dry-run', '.')}`.match(/[\w-]+\.(json|sqlite|lock)/g)).toEqual([
    'config.json',
    'ledger-in-use.json',
  ]);

  rmSync(join(dir, 'seed.json'));
  const before = contentsOf(dir);
  expect((await init()).stderr).toMatch(/config.json exists already/);
  expect(contentsOf(dir)).toEqual(before);
});

test("voucher mints beside a running server, and only into that server's ledger", async () => {
  const [dir, redis] = [await newServiceDir(), await startRedis()];
  const voucher = (...args) => runCli(['voucher', '--dir', dir, ...args]);
  const { auth, client, device } = await createWorld({ dir });
  const order = '--days 2 --seats 3 --plan student --attribute age=adult --attribute region=north';
  const [plain, link, misdirected] = await Promise.all([
    voucher('--order', 'plain'),
    voucher('--order', 'full', '--link', ...order.split(' ')),
    voucher('--redis', redis.url),
  ]);
  expect(plain.stdout).toMatch(/^(?:\w{4}-){7}\w{4}\n$/);
  expect(link.stdout).toMatch(/^https:\/\/news.example\/.well-known\/anonpass\/subscribe#\S+\n$/);
  for (const [{ stdout }, orderId, days, seats] of [
    [plain, 'plain', 30, 1],
    [link, 'full', 2, 3],
  ]) {
    expect((await device().entitlements(client, stdout)).outcome).toBe('ok');
    const minted = await auth.vouchers.inspect(orderId);
    expect([(minted.endsAt - minted.startsAt) / 86_400_000, minted.seats]).toEqual([days, seats]);
  }
  expect(misdirected).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/Leave out --redis/),
  });
  expect(await redis.call('dbsize')).toBe(0);
});

test('logs and metrics hold no address, cookie, token or code, whatever happens', async () => {
  const [redis, adminToken] = [await startRedis(['--requirepass', 'hunter2']), 'a'.repeat(32)];
  const upstream = await listen(({ url, socket }, response) =>
    url.includes('broken') ? socket.destroy() : response.end('the article'),
  );
  const { server, client, service, epoch, period } = await serve(['--upstream', upstream], {
    ANONPASS_DIR: await newServiceDir({ trustProxy: ['loopback'], failuresPerMinute: 1 }),
    ANONPASS_REDIS: `redis://:hunter2@127.0.0.1:${redis.port}`,
    ANONPASS_ADMIN_PORT: '0',
    ANONPASS_ADMIN_TOKEN: adminToken,
    ANONPASS_LOG_LEVEL: 'trace',
  });
  const mint = (base, token) =>
    exchange(`${base}/v1/orders/order-77`, {
      method: 'PUT',
      headers: { authorization: `Bearer ${token}` },
    });
  expect((await mint(server.url, adminToken)).status).toBe(401);
  expect((await mint(server.adminUrl, 'b'.repeat(32))).status).toBe(401);
  const { code } = JSON.parse((await mint(server.adminUrl, adminToken)).text);

  const [phone, secret, from] = [
    new Device(service),
    random(),
    { 'x-forwarded-for': '192.0.2.77' },
  ];
  const [cookie, sessionId] = [toBase64url(secret), hash('sha256', secret, 'buffer')];
  await phone.register(client, code, [period], from);
  const login = phone.login(sessionId, epoch);
  const everything = async () => {
    const replies = [
      await phone.register(client, code, [period], from),
      await phone.register(client, `${code}X`, [period], from),
      await client.login(login, from),
      await client.login(spoil(login), from),
      await client.call(`/article?${code}`, undefined, { ...from, ...withCookie(cookie).headers }),
      await client.call(`/broken/${code}`, undefined, { ...from, ...withCookie(cookie).headers }),
    ];
    return replies.map(({ status }) => status);
  };
  expect(await everything()).toEqual([200, 400, 200, 429, 200, 502]);
  await redis.stop();
  expect((await everything()).slice(0, 4)).toEqual([503, 429, 503, 429]);

  expect((await client.call('/metrics')).status).toBe(401);
  const metrics = (await exchange(`${server.adminUrl}/metrics`)).text;
  expect(metrics).toContain('anonpass_auth_requests_total{route="login",outcome="ok"} 1\n');
  expect(metrics).toContain('anonpass_gateway_admitted_total');
  expect(await server.stop()).toBe(0);
  expect(server.stderr).toMatch(/Redis at \S+ is failing/);
  const written = server.stdout + server.stderr.replace(/"hostname":"[^"]*"/g, '') + metrics;
  const token = readPresentation(login, 'login').tokens[0];
  const secrets = [code, cookie, phone.seat, adminToken, 'hunter2', '192.0.2.77', 'order-77'];
  for (const text of [...secrets, ...[token, sessionId].map(toBase64url)]) {
    expect(written).not.toContain(text);
  }
  // Nor any other spelling of them.
  expect(written).not.toMatch(/(?=[\w-]*\d)[\w-]{40}/);
});

test('on SIGTERM it serves until its last request is answered, then hands over its port', async () => {
  const dir = await newServiceDir();
  const { server, client, service, epoch, period } = await serve(['--dir', dir]);
  expect(server.url).toMatch(/^http:\/\/127.0.0.1:/);
  const [phone, vouchers] = [new Device(service), await openVouchers({ dir })];
  await phone.register(client, (await vouchers.mint()).code, [period]);
  await vouchers.close();
  const headers = { 'content-type': BINARY_TYPE, expect: '100-continue' };
  const inFlight = request(server.url + ROUTES.login, { method: 'POST', headers });
  await once(inFlight, 'continue');

  server.child.kill('SIGTERM');
  const readiness = () => client.call(`${ROUTES.directory}/ready`);
  await until(async () => (await readiness()).outcome === 'stopping');
  const session = random();
  expect((await client.login(phone.login(session, epoch))).outcome).toBe('ok');
  const next = startCli(['serve', '--dir', dir, '--port', new URL(server.url).port]);
  const [response] = await once(inFlight.end(phone.login(session, epoch)), 'response');
  expect([response.resume().statusCode, await server.exited]).toEqual([200, 0]);
  expect((await next).url).toBe(server.url);
});

test('bundle makes a private file from which serve runs with no seed', async () => {
  const [dir, out] = [await newServiceDir(), join(tempDir(), 'bundle.json')];
  const { auth, subscriber } = await createWorld({ dir });
  const bundle = () => runCli(['bundle', '--dir', dir, '--out', out, '--periods', '6']);
  const [made, again] = (await Promise.all([bundle(), bundle()])).sort((a, b) => a.code - b.code);
  expect([made.code, modeOf(out)]).toEqual([0, 0o600]);
  expect(again.stderr).toMatch(/exists already/);
  const rider = await subscriber('transit');
  const { client, service, epoch } = await serve(['--bundle', out]);
  expect(service.serviceId).toBe(auth.service().serviceId);
  expect((await client.login(rider.login(random(), epoch))).outcome).toBe('ok');
});

test('serve names what stops it from starting', async () => {
  const dir = await newServiceDir();
  const { port } = new URL(await listen(() => {}));
  const cases = [
    [['--dir', dir, '--port', port], {}, /EADDRINUSE/],
    [['--dir', tempDir(), '--port', '0'], {}, /seed.json.*anonpass init/],
    [['--dir', dir, '--port', '0'], { ANONPASS_ADMIN_TOKEN: 'a'.repeat(32) }, /--admin-port/],
  ];
  for (const [args, env, message] of cases) {
    const result = await runCli(['serve', ...args], env);
    expect(result).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  }
});
