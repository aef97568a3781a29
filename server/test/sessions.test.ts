import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { AnonPassError } from '../../common/src/errors.ts';
import { cleanUp } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { readKey } from '../../wasm-core/test/reference/key.ts';
import { keyed } from '../../wasm-core/test/reference/keyed.ts';
import { present } from '../../wasm-core/test/reference/presentations.ts';
import { passSecrets } from '../../wasm-core/test/reference/registration.ts';
import { KINDS } from '../../wasm-core/test/reference/wire.ts';
import { grantIn, random, spoil, tally } from './support/device.ts';
import { createWorld, EPOCH_MS } from './support/world.ts';

afterAll(cleanUp);

describe.each(['memory', 'redis'])('held tokens in %s', (store) => {
  let redis: string | undefined;
  beforeAll(async () => {
    if (store === 'redis') redis = (await startRedis()).url;
  });

  async function start(plan = 'standard', options = {}) {
    const world = await createWorld({ redis, ...options });
    const attributes = plan === 'student' ? { age: 'adult', region: 'south' } : undefined;
    const pass = await world.subscriber(plan, attributes);
    const outcomeOf =
      (kind) =>
      async (...args) =>
        (await world.client[kind](pass[kind](...args))).outcome;
    const [login, reup] = [outcomeOf('login'), outcomeOf('reup')];
    return { ...world, pass, login, reup, t: world.epoch, a: random(), b: random() };
  }

  test.each(['standard', 'transit'])(
    'a %s session gets tickets for what it holds',
    async (plan) => {
      const { auth, client, pass, t, a } = await start(plan);
      const login = grantIn(await client.login(pass.login(a, t, 2)), auth.service()).grant;
      const reup = grantIn(await client.reup(pass.reup(a, t + 1, 3)), auth.service()).grant;
      const session = { sessionId: new Uint8Array(a), plan, attributes: {} };
      expect(login).toEqual({ ...session, firstEpoch: t, lastEpoch: t + 1 });
      expect(reup).toEqual({ ...session, firstEpoch: t + 1, lastEpoch: t + 3 });
    },
  );

  test('a ticket names only the disclosed attributes', async () => {
    const { auth, client, pass, t, a } = await start('student');
    const reply = await client.login(pass.login(a, t, 1, { disclose: [1] }));
    expect(grantIn(reply, auth.service()).grant.attributes).toEqual({ region: 'south' });
  });

  test('a proof that fails claims nothing and contests nobody', async () => {
    const { client, pass, login, reup, t, a, b } = await start();
    expect((await client.login(spoil(pass.login(b, t)))).outcome).toBe('proof_invalid');
    expect(await login(a, t)).toBe('ok');
    expect((await client.login(spoil(pass.login(b, t)))).outcome).toBe('proof_invalid');
    expect((await client.reup(spoil(pass.reup(a, t, 3)))).outcome).toBe('proof_invalid');
    expect(await reup(a, t)).toBe('ok');
    const { outcome } = await client.login(pass.login(b, t + 1));
    expect(outcome).toBe('pass_in_use');
  });

  test('a re-up that fails leaves its later tokens free', async () => {
    const { client, pass, login, t, a, b } = await start();
    await login(a, t);
    await client.reup(spoil(pass.reup(a, t)));
    expect(await login(b, t + 1)).toBe('ok');
  });

  test('a login starts at the current epoch or the next', async () => {
    const { login, t, a } = await start();
    expect(await login(a, t - 1, 2)).toBe('epoch_out_of_range');
    expect(await login(a, t + 2)).toBe('epoch_out_of_range');
    expect(await login(a, t + 1)).toBe('ok');
    expect(await login(a, t)).toBe('ok');
  });

  test("the previous epoch is allowed for 1.5 s, for another replica's clock", async () => {
    const { clock, login, reup, t, a } = await start();
    clock.toEpoch(t + 1, 1499);
    expect([await login(a, t), await reup(a, t)]).toEqual(['ok', 'ok']);
    clock.toEpoch(t + 1, 1500);
    expect([await login(a, t), await reup(a, t)]).toEqual(Array(2).fill('epoch_out_of_range'));
  });

  test('no message reaches past maxAhead', async () => {
    const { login, reup, t, a } = await start();
    expect(await login(a, t, 6)).toBe('epoch_out_of_range');
    expect(await login(a, t, 5)).toBe('ok');
    expect(await reup(a, t + 4)).toBe('epoch_out_of_range');
  });

  test('a pass ends with its period, and the next pass carries the session on', async () => {
    const { clock, login, reup, period, lastEpoch, a } = await start();
    clock.toEpoch(lastEpoch);
    expect(await login(a, lastEpoch, 2)).toBe('epoch_out_of_range');
    expect(await login(a, lastEpoch, 1, { period: period + 1 })).toBe('epoch_out_of_range');
    expect(await login(a, lastEpoch)).toBe('ok');
    expect(await reup(a, lastEpoch)).toBe('epoch_out_of_range');
    expect(await login(a, lastEpoch + 1)).toBe('ok');
    clock.toEpoch(lastEpoch + 1);
    expect(await reup(a, lastEpoch + 1)).toBe('ok');
    expect(await login(random(), lastEpoch + 1, 1, { period })).toBe('epoch_out_of_range');
  });

  test('a re-up with no login gets nothing and claims nothing', async () => {
    const { login, reup, t, a, b } = await start();
    expect(await reup(a, t)).toBe('session_unknown');
    expect(await login(b, t, 2)).toBe('ok');
    expect(await reup(a, t)).toBe('session_unknown');
  });

  test('a re-up cannot start from an epoch that is over', async () => {
    const { clock, login, reup, t, a } = await start();
    await login(a, t);
    clock.toEpoch(t + 1);
    expect(await reup(a, t)).toBe('epoch_out_of_range');
    expect(await reup(a, t + 1)).toBe('session_unknown');
  });

  test('a re-up cannot change what the login disclosed', async () => {
    const { login, reup, t, a } = await start('student');
    await login(a, t, 1, { disclose: [0] });
    expect(await reup(a, t, 2, { disclose: [0, 1] })).toBe('session_unknown');
    expect(await reup(a, t, 2, { disclose: [] })).toBe('session_unknown');
    expect(await reup(a, t, 2, { disclose: [0] })).toBe('ok');
  });

  test('a re-up cannot claim another plan or attribute value, though its proof is valid', async () => {
    const { client, pass, login, period, t, a } = await start('student');
    const keyOf = (plan) => readKey(keyed, ...pass.published(period, plan));
    const secrets = passSecrets(keyOf('student'), pass.seed);
    const reupAs = async (plan, firstEpoch, attributes) => {
      const claimed = { secrets, signature: { attributes }, response: random() };
      const run = { sessionId: a, firstEpoch, tokenCount: 2, disclose: [...attributes.keys()] };
      return (await client.reup(present(keyOf(plan), claimed, KINDS.reup, run, random()))).outcome;
    };
    await login(a, t);
    expect(await reupAs('standard', t, [])).toBe('session_unknown');
    await login(a, t + 1, 1, { disclose: [0] });
    expect(await reupAs('student', t + 1, [0])).toBe('session_unknown');
    expect(await reupAs('student', t + 1, [1])).toBe('ok');
  });

  test('of racing logins one gets a ticket', async () => {
    const { client, pass, t } = await start();
    const logins = Array.from({ length: 50 }, () => pass.login(random(), t, 2));
    const replies = await Promise.all(logins.map((message) => client.login(message)));
    expect(tally(replies)).toEqual({ ok: 1, pass_in_use: 49 });
  });

  test('a login gets no ticket unless it has every token, and stops at the first held', async () => {
    const { clock, login, t, a, b } = await start();
    await login(a, t + 1);
    expect(await login(b, t, 3)).toBe('pass_in_use');
    clock.toEpoch(t + 1);
    expect(await login(random(), t + 2)).toBe('ok');
  });

  test('a login or re-up sent twice succeeds twice and contests nothing', async () => {
    const { client, pass, reup, t, a } = await start();
    const [first, second] = [pass.login(a, t), pass.reup(a, t)];
    const replies = [await client.login(first), await client.login(first)];
    replies.push(await client.reup(second), await client.reup(second));
    expect(tally(replies)).toEqual({ ok: 4 });
    expect(await reup(a, t + 1)).toBe('ok');
  });

  test('a second device is refused, stops the re-ups of the first, and gets in after it', async () => {
    const { clock, login, reup, t, a, b } = await start();
    await login(a, t, 2);
    expect(await login(b, t)).toBe('pass_in_use');
    expect(await login(a, t, 2)).toBe('ok');
    clock.toEpoch(t + 1);
    expect(await reup(a, t + 1)).toBe('session_contested');
    expect(await login(b, t + 2)).toBe('ok');
    expect(await reup(b, t + 2)).toBe('ok');
  });

  test('a contest is over once the session has lapsed and logs in again', async () => {
    const { clock, login, reup, t, a, b } = await start();
    await login(a, t);
    await login(b, t);
    clock.toEpoch(t + 1);
    expect([await login(a, t + 1), await reup(a, t + 1)]).toEqual(['ok', 'ok']);
  });

  test('a re-up that meets another session marks nobody', async () => {
    const { login, reup, t, a, b } = await start();
    await login(a, t);
    await login(b, t + 1);
    expect(await reup(a, t)).toBe('session_contested');
    expect(await reup(b, t + 1)).toBe('ok');
  });

  test('a session never contests itself, and discloses more only after its last epoch', async () => {
    const { clock, login, reup, t, a } = await start('student');
    await login(a, t);
    expect(await login(a, t, 1, { disclose: [0] })).toBe('pass_in_use');
    expect(await reup(a, t)).toBe('ok');
    expect(await login(a, t + 1, 1, { disclose: [0] })).toBe('pass_in_use');
    clock.toEpoch(t + 1);
    expect(await login(a, t + 2, 1, { disclose: [0] })).toBe('ok');
  });

  test('each route takes only its own kind of message', async () => {
    const { client, pass, t, a } = await start('transit');
    const replies = [
      await client.login(pass.reup(a, t)),
      await client.login(pass.scan(t)),
      await client.reup(pass.login(a, t, 2)),
    ];
    expect(tally(replies)).toEqual({ malformed_message: 3 });
  });
});

describe('in one process', () => {
  test("another service's pass is refused", async () => {
    const [here, there] = [await createWorld(), await createWorld()];
    const login = (await there.subscriber()).login(random(), there.epoch);
    expect((await here.client.login(login)).outcome).toBe('key_unknown');
  });

  test('a grant counts as delivered only when the gateway took it', async () => {
    const { auth, client, epoch, subscriber } = await createWorld();
    const login = (await subscriber()).login(random(), epoch);
    expect((await client.login(login)).json.delivered).toBe(false);
    const taken = [];
    auth.onGrant(async (grant) => {
      if (taken.push(grant) === 1) throw new AnonPassError('store_unavailable');
    });
    expect((await client.login(login)).status).toBe(503);
    expect((await client.login(login)).json.delivered).toBe(true);
    expect(taken[1]).toMatchObject({ plan: 'standard', firstEpoch: epoch });
  });

  test('an observer sees what the server sees, and no value on both sides', async () => {
    const records = [];
    const world = await createWorld({ observe: (record) => records.push(record) });
    const { client, clock, epoch, period } = world;
    const pass = await world.subscriber();
    const session = random();
    await client.login(pass.login(session, epoch));
    await client.login(pass.login(random(), epoch));
    clock.time += EPOCH_MS;
    await client.login(pass.login(random(), epoch + 1));

    const [registration, first, refused, later] = records;
    const [{ orderId }] = await world.auth.vouchers.list();
    expect(registration).toMatchObject({ orderId, passes: [{ period }, { period: period + 1 }] });
    expect(first).toMatchObject({ outcome: 'accepted', sessionId: session.toString('base64url') });
    expect(refused).toMatchObject({ outcome: 'pass_in_use', tokens: first.tokens });
    const values = [registration, first, later].flatMap((record) =>
      JSON.stringify(record).match(/[\w-]{40,}/g),
    );
    expect(new Set(values).size).toBe(values.length);
  });
});
