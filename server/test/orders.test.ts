import { Registry } from 'prom-client';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cleanUp } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { Device, many, random } from './support/device.ts';
import { createWorld, newServiceDir, PERIOD_MS } from './support/world.ts';

const DAY_MS = 86_400_000;
const outcome = async (reply) => (await reply).outcome;
const offer = async (reply) => (await reply).json.entitlements[0];

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(cleanUp);

async function start(order = {}, options = {}) {
  const world = await createWorld(options);
  const { auth, client, device, period: p } = world;
  const { code, endsAt } = await auth.vouchers.mint({ orderId: 'o', ...order });
  const laptop = device();
  await laptop.register(client, code, [p, p + 1]);
  const onPlan = (plan, seed = laptop.seed) => new Device(auth.service(), plan, laptop.seat, seed);
  return { ...world, vouchers: auth.vouchers, code, endsAt, laptop, onPlan, p };
}

describe.each(['SQLite', 'Redis'])('in %s', (store) => {
  const options = async () =>
    store === 'Redis' ? { redis: redis.url } : { dir: await newServiceDir() };

  test('of racing renewals the latest end wins, and added days all count', async () => {
    const { vouchers, endsAt } = await start({}, await options());
    await Promise.all([9, 3, 12, 1, 7].map((n) => vouchers.extend('o', { endsAt: endsAt + n })));
    expect(await vouchers.extend('o', { endsAt })).toMatchObject({
      endsAt: endsAt + 12,
      changed: false,
    });
    await Promise.all(many(6, (i) => vouchers.extend('o', { days: 1, requestId: `${i % 3}` })));
    expect((await vouchers.inspect('o')).endsAt).toBe(endsAt + 12 + 3 * DAY_MS);
  });

  test('pages, counts and the metric cover every order once', async () => {
    const metrics = new Registry();
    const { vouchers, clock } = await start({ days: 1 }, { ...(await options()), metrics });
    await Promise.all(many(600, (i) => vouchers.mint({ orderId: `t${i}`, plan: 'transit' })));
    await Promise.all(many(30, (i) => vouchers.cancel(`t${i}`)));
    clock.time += DAY_MS;
    const walk = async (query) => {
      const ids = [];
      let page = {};
      do {
        page = await vouchers.listPage({ ...query, after: page.next });
        expect(page.orders.length).toBeLessThanOrEqual(query.limit);
        ids.push(...page.orders.map(({ orderId }) => orderId));
      } while (page.next);
      return ids.sort();
    };
    expect(await walk({ limit: 250 })).toEqual(['o', ...many(600, (i) => `t${i}`)].sort());
    expect(await walk({ limit: 20, status: 'cancelled' })).toEqual(many(30, (i) => `t${i}`).sort());
    expect(await walk({ limit: 100, plan: 'standard' })).toEqual(['o']);
    expect(await vouchers.count()).toEqual({
      total: 601,
      plans: {
        standard: { active: 0, expired: 1, cancelled: 0 },
        student: { active: 0, expired: 0, cancelled: 0 },
        transit: { active: 570, expired: 0, cancelled: 30 },
      },
    });
    await expect
      .poll(() => metrics.metrics(), { timeout: 30_000 })
      .toContain('anonpass_orders{plan="transit",status="active"} 570');
  });
});

test('a new plan is served at once, and the order shows until when the old one works', async () => {
  const { client, clock, epoch, laptop, onPlan, vouchers, p } = await start();
  expect(await vouchers.change('o', { plan: 'transit' })).toMatchObject({
    changed: true,
    overlapUntil: (p + 2) * PERIOD_MS,
  });
  expect((await vouchers.change('o', { plan: 'transit' })).changed).toBe(false);
  expect(await outcome(onPlan('transit').register(client, undefined, [p]))).toBe('ok');
  expect(await outcome(laptop.register(client, undefined, [p + 2]))).toBe('period_not_covered');
  expect(await outcome(client.login(laptop.login(random(), epoch)))).toBe('ok');
  clock.time = (p + 2) * PERIOD_MS;
  expect(await vouchers.inspect('o')).not.toHaveProperty('overlapUntil');
});

test('without overlap a new plan follows the passes in hand', async () => {
  const { client, laptop, onPlan, vouchers, p } = await start();
  const changed = await vouchers.change('o', { plan: 'transit', overlap: false });
  expect(changed).not.toHaveProperty('overlapUntil');
  expect((await offer(laptop.entitlements(client))).periods).toEqual([p + 2, p + 3, p + 4]);
  expect(await outcome(onPlan('transit').register(client, undefined, [p]))).toBe(
    'period_not_covered',
  );
  expect((await vouchers.change('o', { plan: 'transit' })).changed).toBe(true);
  expect(await outcome(onPlan('transit').register(client, undefined, [p]))).toBe('ok');
});

test('changing plan back and forth, or freeing the seat, yields no second pass', async () => {
  const { client, code, device, laptop, onPlan, vouchers, p } = await start();
  await vouchers.change('o', { plan: 'transit' });
  await vouchers.change('o', { plan: 'standard' });
  const twin = onPlan('standard', random());
  expect(await outcome(twin.register(client, undefined, [p]))).toBe('pass_already_issued');
  expect(await outcome(laptop.register(client, undefined, [p]))).toBe('ok');
  const { devices } = await vouchers.change('o', { plan: 'transit' });
  await vouchers.freeSeat('o', devices[0].id);
  expect((await offer(device().entitlements(client, code))).periods[0]).toBe(p + 2);
});

test("a change needs the new plan's attributes, and drops the old plan's", async () => {
  const { vouchers } = await start();
  await expect(vouchers.change('o', { plan: 'student' })).rejects.toThrow(/attributes.age/);
  await vouchers.change('o', { plan: 'student', attributes: { age: 'minor', region: 'north' } });
  const older = await vouchers.change('o', { attributes: { age: 'adult' } });
  expect(older.attributes).toEqual({ age: 'adult', region: 'north' });
  expect((await vouchers.change('o', { plan: 'standard' })).attributes).toEqual({});
});

test('with fewer seats the last device waits, and goes on when there is one again', async () => {
  const { client, code, device, laptop, vouchers, p } = await start();
  const phone = device();
  await vouchers.change('o', { seats: 2 });
  expect(await outcome(phone.register(client, code, [p]))).toBe('ok');
  const { devices } = await vouchers.change('o', { seats: 1 });
  expect(devices.map(({ waiting }) => waiting)).toEqual([undefined, true]);
  const topUps = () =>
    Promise.all([laptop, phone].map((one) => outcome(one.register(client, undefined, [p + 2]))));
  expect(await topUps()).toEqual(['ok', 'no_seats_left']);
  expect(await outcome(phone.register(client, code, [p + 2]))).toBe('no_seats_left');
  await vouchers.change('o', { seats: 2 });
  expect(await topUps()).toEqual(['ok', 'ok']);

  await vouchers.freeSeat('o', devices[0].id);
  await vouchers.change('o', { seats: 1 });
  expect(await outcome(device().register(client, code, []))).toBe('no_seats_left');
});

test('a resumed order serves its devices again, and old events have no effect', async () => {
  const { client, clock, laptop, vouchers, p } = await start();
  const at = (offset) => ({ asOf: clock.time + offset });
  expect((await vouchers.resume('o', at(1))).changed).toBe(false);
  expect((await vouchers.cancel('o', at(0))).changed).toBe(false);
  expect((await vouchers.cancel('o', at(1))).changed).toBe(true);
  expect((await vouchers.resume('o', at(1))).status).toBe('cancelled');
  expect((await vouchers.resume('o', at(2))).changed).toBe(true);
  expect(await outcome(laptop.register(client, undefined, [p + 2]))).toBe('ok');
  await vouchers.change('o', { seats: 3, ...at(2) });
  expect(await vouchers.change('o', { seats: 2, ...at(1) })).toMatchObject({ seats: 3 });
});

test("a lost device's replacement reads at once, and the lost one gets nothing more", async () => {
  const { client, code, device, epoch, laptop, vouchers, p } = await start();
  const replaced = await vouchers.replaceDevice('o', { requestId: 'case-1' });
  expect(replaced.overlapUntil).toBe((p + 2) * PERIOD_MS);
  expect(await outcome(laptop.register(client, code, [p + 2]))).toBe('voucher_unknown');
  expect(await outcome(laptop.register(client, undefined, [p + 2]))).toBe('voucher_unknown');
  const next = device();
  await next.register(client, replaced.code, [p]);
  expect(await outcome(client.login(next.login(random(), epoch)))).toBe('ok');
  expect(await vouchers.replaceDevice('o', { requestId: 'case-1' })).toMatchObject({
    changed: false,
    code: replaced.code,
    devices: [{ periods: [p] }],
  });
  expect(await outcome(device().register(client, replaced.code, [p]))).toBe('no_seats_left');
});

test('of several devices one must be named, and a seat already freed can be reopened', async () => {
  const { client, code, device, laptop, vouchers, p } = await start({ seats: 2 });
  await device().register(client, code, [p, p + 1]);
  await expect(vouchers.replaceDevice('o')).rejects.toThrow(/Name the one to replace/);
  const { id } = (await vouchers.inspect('o')).devices[1];
  await vouchers.freeSeat('o', id);
  const replaced = await vouchers.replaceDevice('o', { deviceId: id });
  expect(await outcome(device().register(client, replaced.code, [p]))).toBe('ok');
  expect(await outcome(laptop.register(client, undefined, [p + 2]))).toBe('ok');
});
