import fc from 'fast-check';
import Fastify from 'fastify';
import { Registry } from 'prom-client';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { BINARY_TYPE, JSON_TYPE, PROBLEM_TYPE, ROUTES } from '../../common/src/http.ts';
import { cleanUp } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { httpClient, random, spoil, tally } from './support/device.ts';
import { createWorld, listen } from './support/world.ts';

const UNKNOWN_CODE = '0'.repeat(32);
const repeat = async (count, send) => {
  const replies = [];
  while (replies.length < count) replies.push(await send());
  return replies;
};

afterAll(cleanUp);

test('a malformed, oversized or stale message gets its 4xx and writes nothing', async () => {
  const redis = await startRedis();
  const config = { failuresPerMinute: 0 };
  const { auth, clock, epoch, period, device, subscriber } = await createWorld({
    redis: redis.url,
    config,
  });
  const url = await listen(auth.handle);
  const [pass, { code }] = [await subscriber(), await auth.vouchers.mint()];
  const login = Buffer.from(pass.login(random(), epoch));
  const registration = device().registration(code, [period]);
  const json = (changes) => JSON.stringify({ ...registration, ...changes });
  const writes = async () => /changes_since_last_save:\d+/.exec(await redis.call('info'))[0];
  const before = await writes();

  const binary = [ROUTES.login, BINARY_TYPE];
  const register = [ROUTES.register, JSON_TYPE];
  for (const [[path, type], body, status, expected] of [
    [binary, '', 400, 'malformed_message'],
    [binary, login.subarray(0, 60), 400, 'malformed_message'],
    [binary, login.subarray(0, -1), 400, 'malformed_message'],
    [binary, Buffer.concat([login, Buffer.of(0)]), 400, 'malformed_message'],
    [binary, Buffer.concat([Buffer.of(2), login.subarray(1)]), 400, 'unsupported_version'],
    [binary, Buffer.from(login).fill(7, 3, 35), 400, 'key_unknown'],
    [binary, pass.login(random(), epoch - 1), 400, 'epoch_out_of_range'],
    [binary, spoil(login), 403, 'proof_invalid'],
    [binary, Buffer.alloc(4097), 413, 'message_too_large'],
    [[ROUTES.login, 'text/plain'], login, 415, 'unsupported_media_type'],
    [[ROUTES.reup, BINARY_TYPE], pass.reup(random(), epoch), 409, 'session_unknown'],
    [register, `{"code":"${code}"`, 400, 'malformed_message'],
    [register, 'null', 400, 'malformed_message'],
    [register, '['.repeat(30_000), 400, 'malformed_message'],
    [register, json({ seat: code }), 400, 'malformed_message'],
    [register, json({ requests: ['AQ'] }), 400, 'malformed_message'],
    [register, json({ version: 2 }), 400, 'unsupported_version'],
    [register, json({ code: 'not a code' }), 400, 'voucher_malformed'],
    [register, json({ code: UNKNOWN_CODE }), 404, 'voucher_unknown'],
    [register, json({ padding: ' '.repeat(33_000) }), 413, 'message_too_large'],
    [[ROUTES.register, 'application/json'], json({}), 415, 'unsupported_media_type'],
  ]) {
    const reply = await fetch(url + path, {
      method: 'POST',
      headers: { 'content-type': type },
      body,
    });
    const problem = await reply.json();
    expect([reply.status, problem.code]).toEqual([status, expected]);
    expect(problem.detail).not.toContain(code);
    expect(reply.headers.get('content-type')).toContain(PROBLEM_TYPE);
    expect(reply.headers.get('anonpass-time')).toBe(`${clock.time}`);
  }
  for (const [path, outcome] of [
    ['/elsewhere', 'not_found'],
    [ROUTES.login, 'not_found'],
    ['/%zz', 'malformed_message'],
  ]) {
    expect((await httpClient(url).call(path)).outcome).toBe(outcome);
  }
  expect(await writes()).toBe(before);
  await httpClient(url).login(login);
  expect(await writes()).not.toBe(before);
});

test("only the wallet's frame may read a login's reply, or send it with no type", async () => {
  const wallet = 'https://wallet.news.example';
  const { auth, epoch, subscriber } = await createWorld({ config: { inPage: { origin: wallet } } });
  const url = await listen(auth.handle);
  const body = (await subscriber()).login(random(), epoch);
  for (const [headers, status, allowed = null] of [
    [{ origin: wallet }, 200, wallet],
    [{ origin: wallet, 'content-type': 'text/plain' }, 415, wallet],
    [{ origin: 'https://news.example' }, 415],
    [{}, 415],
  ]) {
    const reply = await fetch(url + ROUTES.login, { method: 'POST', headers, body });
    expect(reply.status).toBe(status);
    expect(reply.headers.get('access-control-allow-origin')).toBe(allowed);
  }
  const preflight = { method: 'OPTIONS', headers: { origin: wallet } };
  expect((await fetch(url + ROUTES.register, preflight)).status).toBe(204);
});

test.each(['student', 'transit'])('no damage to a %s message gets past a 4xx', async (plan) => {
  const { client, epoch, subscriber, logger } = await createWorld();
  const attributes = plan === 'student' ? { age: 'adult', region: 'north' } : undefined;
  const [pass, session] = [await subscriber(plan, attributes), random()];
  const options = { disclose: attributes ? [1] : [] };
  const messages = {
    login: pass.login(session, epoch, 2, options),
    reup: pass.reup(session, epoch, 2, options),
  };
  await client.login(messages.login);
  const damage = [fc.constantFrom('login', 'reup'), fc.nat(), fc.integer({ min: 1, max: 255 })];
  const property = fc.asyncProperty(...damage, fc.boolean(), async (kind, at, mask, cut) => {
    const message = Buffer.from(messages[kind]);
    message[at % message.length] ^= mask;
    const { status } = await client[kind](cut ? message.subarray(0, at % message.length) : message);
    return status >= 400 && status < 500;
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  expect((await client.reup(messages.reup)).outcome).toBe('ok');
  expect(logger.lines).toEqual([]);
});

test("replies carry the server's time, and no cache may keep them", async () => {
  const { auth, client, clock, device, epoch, period } = await createWorld();
  const [phone, session, { code }] = [device(), random(), await auth.vouchers.mint()];
  const replies = [
    await client.call(ROUTES.time),
    await phone.entitlements(client, code),
    await phone.register(client, code, [period]),
    await client.login(phone.login(session, epoch)),
    await client.reup(phone.reup(session, epoch)),
    await client.login(phone.login(random(), epoch)),
  ];
  expect(tally(replies)).toEqual({ ok: 5, pass_in_use: 1 });
  for (const { headers } of replies) {
    expect(headers).toMatchObject({
      'anonpass-time': `${clock.time}`,
      'cache-control': 'no-store',
    });
  }
  expect((await client.call(ROUTES.directory)).headers['cache-control']).toBe('no-store');
});

test('an address that keeps failing gets 429 for a minute, unless its request is good', async () => {
  const { auth, client, clock, device, epoch, from, period, subscriber } = await createWorld();
  const [pass, session, { code }] = [await subscriber(), random(), await auth.vouchers.mint()];
  const guess = (source) => device().entitlements(source, UNKNOWN_CODE);
  const guesses = await repeat(32, () => guess(client));
  expect(tally(guesses)).toEqual({ voucher_unknown: 30, too_many_attempts: 2 });
  expect(guesses.at(-1)).toMatchObject({ status: 429, headers: { 'retry-after': '60' } });
  expect((await client.login(spoil(pass.login(session, epoch)))).status).toBe(429);
  expect((await guess(from('192.0.2.2'))).outcome).toBe('voucher_unknown');

  const honest = [
    await device().register(client, code, [period]),
    await client.login(pass.login(session, epoch)),
    await client.reup(pass.reup(session, epoch)),
  ];
  expect(tally(honest)).toEqual({ ok: 3 });
  clock.time += 60_000;
  expect((await guess(client)).outcome).toBe('voucher_unknown');
});

test('past the limit, a re-up of no session is refused without checking its proof', async () => {
  const metrics = new Registry();
  const { client, epoch, subscriber } = await createWorld({ metrics });
  const reup = (await subscriber()).reup(random(), epoch);
  expect(tally(await repeat(50, () => client.reup(reup)))).toEqual({ session_unknown: 50 });
  const scraped = await metrics.metrics();
  expect(scraped).toContain('anonpass_auth_reup_batch_size_sum 30\n');
  expect(scraped).toContain('{route="reup",outcome="session_unknown"} 50\n');
});

test.each([
  [[], 'too_many_attempts'],
  [['loopback'], 'voucher_unknown'],
])('with trustProxy %j, a second forwarded address gets %s', async (trustProxy, outcome) => {
  const { auth, device } = await createWorld({ config: { trustProxy, failuresPerMinute: 1 } });
  const client = httpClient(await listen(auth.handle));
  const guess = (address) =>
    device().register(client, UNKNOWN_CODE, [], { 'x-forwarded-for': address });
  await guess('192.0.2.1');
  expect((await guess('192.0.2.1')).outcome).toBe('too_many_attempts');
  expect((await guess('192.0.2.2')).outcome).toBe(outcome);
});

test("in a publisher's app it keeps out of the request log, and leaves the app's routes alone", async () => {
  const { auth, epoch, subscriber } = await createWorld();
  let log = '';
  const app = Fastify({ logger: { stream: { write: (line) => (log += line) } } });
  app.setErrorHandler((_error, _request, reply) => reply.code(418).send());
  await app.register(auth.plugin);
  app.post('/comments', async ({ body }) => body);
  onTestFinished(() => app.close());
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const login = (await subscriber()).login(random(), epoch);
  log = '';
  const replies = [await httpClient(url).login(login), await httpClient(url).login(spoil(login))];
  expect([tally(replies), log]).toEqual([{ ok: 1, proof_invalid: 1 }, '']);
  expect((await app.inject({ method: 'POST', url: '/comments', body: [1] })).json()).toEqual([1]);
  expect(log).toContain('/comments');
});

test('a fault in the server is logged, and the caller learns nothing of it', async () => {
  const { auth, client, epoch, logger, subscriber } = await createWorld();
  auth.onGrant(() => Promise.reject(new Error('a private detail')));
  const reply = await client.login((await subscriber()).login(random(), epoch));
  expect(reply).toMatchObject({ status: 500, outcome: 'internal_error' });
  expect(reply.text).not.toContain('private');
  expect(logger.lines.join()).toContain('a private detail');
});

test('the OpenAPI document describes every route, with its body', async () => {
  const { client } = await createWorld();
  const { paths } = (await client.call(`${ROUTES.directory}/openapi.json`)).json;
  const { subscribe, ticket, ...served } = ROUTES;
  expect(Object.keys(paths).sort()).toEqual(Object.values(served).sort());
  expect(paths[ROUTES.login].post.requestBody.content).toHaveProperty([BINARY_TYPE]);
  const { requestBody, responses } = paths[ROUTES.register].post;
  expect(requestBody.content[JSON_TYPE].schema.required).toEqual(['version', 'seat', 'requests']);
  expect(responses.default.content[PROBLEM_TYPE].schema.required).toContain('code');
});
