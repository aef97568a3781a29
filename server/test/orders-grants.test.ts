import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cleanUp } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { parseConfig } from '../src/config.ts';
import { standalone } from '../src/http/scope.ts';
import { createAdminClient } from '../src/index.ts';
import { SeedKeys } from '../src/keys/seed.ts';
import { memoryLedger } from '../src/ledger/memory.ts';
import { createVouchers } from '../src/vouchers/billing.ts';
import { Device, many, random } from './support/device.ts';
import { createWorld, listen, newServiceDir } from './support/world.ts';

const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;
const PLANS = ['basic', 'plus', 'premium'];
const config = { plans: PLANS.map((id) => ({ id })), periodSeconds: WEEK_MS / 1000 };
const SUPPORT = { by: 'support' };

let redis: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => {
  redis = await startRedis();
});
afterAll(cleanUp);

async function start(options = {}) {
  const world = await createWorld({ config, ...options });
  const { auth, client, clock, period: p } = world;
  const began = clock.time;
  const phone = world.device();
  /** Asks for passes as the one phone, on any plan. */
  const take = async (plan, periods, code?) =>
    (await new Device(auth.service(), plan, phone.seat, phone.seed).register(client, code, periods))
      .outcome;
  const grant = (source, terms, member = { orderId: 'o' }) =>
    auth.vouchers.setGrant(member, { source, ...terms });
  const day = (n) => began + n * DAY_MS;
  return { ...world, vouchers: auth.vouchers, p, phone, take, grant, day };
}

/** The billing functions alone, on a ledger that counts the entries read from it. */
async function bare() {
  const settings = parseConfig({ origins: ['https://news.example'], ...config });
  const keys = await SeedKeys.load({ seed: random(), config: settings });
  const [ledger, clock, reads] = [memoryLedger(), { time: Date.UTC(2030, 0, 9) }, { entries: 0 }];
  const counted = (name) => async (query) => {
    const found = await ledger[name](query);
    reads.entries += found.length;
    return found;
  };
  const watched = { ...ledger, range: counted('range'), readMany: counted('readMany') };
  return { ledger, clock, reads, vouchers: createVouchers(keys, watched, () => clock.time) };
}

describe('a grant that is set only if its preview is accepted', () => {
  const [member, terms] = [{ orderId: 'o' }, { source: 'import', days: 30 }] as const;

  test('writes nothing and gives no link when it is refused', async () => {
    const { vouchers, ledger } = await bare();
    const refused = await vouchers.setGrantIf(member, terms, () => false);
    expect(refused).toEqual({ changed: true, after: expect.objectContaining(member) });
    expect(await ledger.count({ prefix: '' })).toBe(0);
    const { link } = await vouchers.setGrantIf(member, terms, () => true);
    expect(link).toBe((await vouchers.reveal('o')).link);
  });

  test('is judged again if the order changes before the write', async () => {
    const { vouchers } = await bare();
    await vouchers.mint({ orderId: 'o', days: 1 });
    const seen: unknown[] = [];
    const [, result] = await Promise.all([
      vouchers.cancel('o'),
      vouchers.setGrantIf(member, terms, ({ before }) => {
        seen.push(before?.status);
        return before?.status === 'active';
      }),
    ]);
    expect(seen).toEqual(['active', 'cancelled']);
    expect(result.link).toBeUndefined();
    expect((await vouchers.member('o')).grants).toHaveLength(1);
  });
});

describe('one overlap at a time', () => {
  test('a third plan waits for the passes in hand, unless a person forces it', async () => {
    const { vouchers, take, p } = await start();
    await take('basic', [p, p + 1], (await vouchers.mint({ orderId: 'o', days: 90 })).code);
    await vouchers.change('o', { plan: 'plus' });
    expect(await take('plus', [p, p + 1])).toBe('ok');
    expect(await vouchers.change('o', { plan: 'premium' })).toMatchObject({
      plan: 'premium',
      planStartsAt: (p + 2) * WEEK_MS,
    });
    expect(await take('premium', [p])).toBe('period_not_covered');
    expect(await take('premium', [p + 2])).toBe('ok');
    // A wallet that is restored meanwhile can still read.
    expect(await take('plus', [p])).toBe('ok');
    await vouchers.act('o', { kind: 'change', plan: 'premium', force: true }, SUPPORT);
    expect(await take('premium', [p])).toBe('ok');
    expect((await vouchers.history('o'))[0]).toMatchObject({ by: 'support', forced: true });
  });

  test('one paid upgrade starts during an overlap, and a second waits', async () => {
    const { vouchers, take, grant, p } = await start();
    await take('basic', [p], (await grant('billing', { days: 90 })).code);
    await take('basic', [p], (await vouchers.replaceDevice('o')).code);
    await grant('billing', { plan: 'plus', paidUpgrade: true });
    expect(await take('plus', [p])).toBe('ok');
    await grant('billing', { plan: 'premium', paidUpgrade: true });
    expect(await take('premium', [p])).toBe('period_not_covered');
  });

  test('of eight replacements only the first is served, until its overlap ends', async () => {
    const { vouchers, client, clock, device, p } = await start();
    await device().register(client, (await vouchers.mint({ orderId: 'o', days: 90 })).code, [p]);
    const outcomes = [];
    for (let i = 0; i < 8; i++) {
      const { code, message } = await vouchers.replaceDevice('o').catch((error) => error);
      outcomes.push(message ? code : (await device().register(client, code, [p])).outcome);
    }
    expect(outcomes).toEqual(['ok', ...many(7, () => 'overlap_in_force')]);
    const date = new Date((p + 1) * WEEK_MS).toISOString().slice(0, 10);
    await expect(vouchers.preview('o', { kind: 'replaceDevice' })).rejects.toThrow(date);
    clock.time = (p + 1) * WEEK_MS;
    expect((await vouchers.replaceDevice('o')).changed).toBe(true);
  });
});

describe('grants', () => {
  test('no writer undoes another, and an import does not displace a plan', async () => {
    const { vouchers, grant, day } = await start();
    await grant('billing', { plan: 'plus', endsAt: day(30) });
    await vouchers.act('o', { kind: 'change', seats: 3 }, SUPPORT);
    await vouchers.act('o', { kind: 'extend', days: 5 }, SUPPORT);
    await grant('import', { plan: 'basic', endsAt: day(10) });
    const renewed = await grant('billing', { plan: 'plus', seats: 1, endsAt: day(60) });
    expect(renewed).toMatchObject({ plan: 'plus', seats: 3, endsAt: day(65) });
    const refunded = await grant('billing', { cancelled: true });
    expect(refunded).toMatchObject({ status: 'active', plan: 'basic', endsAt: day(15) });
    await vouchers.cancel('o');
    expect((await grant('billing', { endsAt: day(90) })).status).toBe('cancelled');
  });

  test('extra days that were used are not given again after a return', async () => {
    const { vouchers, clock, grant, day } = await start();
    await grant('billing', { endsAt: day(30) });
    await vouchers.extend('o', { days: 5 });
    clock.time = day(40);
    expect((await grant('billing', { endsAt: day(70) })).endsAt).toBe(day(70));
  });

  test('the released functions can lower what any source granted', async () => {
    const { vouchers, grant, day } = await start();
    await grant('import', { seats: 4, plan: 'plus', endsAt: day(90) });
    await vouchers.change('o', { seats: 2, plan: 'basic' });
    expect(await vouchers.setEnd('o', day(3))).toMatchObject({
      seats: 2,
      plan: 'basic',
      endsAt: day(3),
    });
  });

  test('passes follow each grant in turn, and skip the gap between two', async () => {
    const { client, grant, phone, take, p } = await start();
    await grant('api', { plan: 'premium', endsAt: (p + 1) * WEEK_MS });
    const { code } = await grant('import', { startsAt: (p + 3) * WEEK_MS, days: 7 });
    expect((await phone.entitlements(client, code)).json.entitlements).toMatchObject([
      { plan: 'premium', periods: [p] },
      { plan: 'basic', periods: [p + 3] },
    ]);
    expect(await take('premium', [p + 3], code)).toBe('period_not_covered');
    expect(await take('basic', [p + 3], code)).toBe('ok');
  });

  test("a gift's days start when it is redeemed", async () => {
    const { vouchers, client, clock, phone, take, day, p } = await start();
    const { code } = await vouchers.mint({ orderId: 'o', days: 10, gift: true }, SUPPORT);
    await phone.entitlements(client, code);
    clock.time = day(70);
    expect(await vouchers.member('o')).toMatchObject({ status: 'active', giftDays: 10 });
    expect(await take('basic', [p + 10], code)).toBe('ok');
    clock.time = day(80);
    expect(await vouchers.member('o')).toMatchObject({ status: 'expired', endsAt: day(80) });
    expect((await vouchers.count()).plans.basic).toMatchObject({ active: 0, expired: 1 });
  });

  test('two customers with one address get two orders, and only its writer changes an address', async () => {
    const { vouchers, grant } = await start();
    const email = 'zoë@example.com';
    const { orderId } = await grant('import', { days: 5 }, { email });
    expect(orderId).not.toContain('@');
    const pay = (id, email) => grant('billing', { days: 30 }, { orderId: id, email });
    expect((await pay('cus_1', email)).orderId).toBe(orderId);
    expect((await pay('cus_2', email)).orderId).toBe('cus_2');
    expect((await pay('cus_1', 'other@example.com')).email).toBe(email);
    expect((await pay('cus_2', 'new@example.com')).email).toBe('new@example.com');
    expect(await vouchers.search(' ZOË@')).toMatchObject([{ orderId, outsideIds: ['cus_1'] }]);
    await expect(pay('cus_3', 'a@b.example\r\nBcc: c@d.example')).rejects.toThrow(/e-mail address/);
  });
});

test('a preview gives the cost and writes nothing', async () => {
  const { vouchers, take, day, p } = await start();
  await take('basic', [p, p + 1], (await vouchers.mint({ orderId: 'o', days: 90 })).code);
  const { before, after } = await vouchers.preview('o', { kind: 'cancel' });
  expect(before.readsUntil).toBe(Math.ceil(day(90) / WEEK_MS) * WEEK_MS);
  expect(after).toMatchObject({ status: 'cancelled', readsUntil: (p + 2) * WEEK_MS });
  expect(await vouchers.member('o')).toEqual(before);
  expect(await vouchers.history('o')).toHaveLength(1);
});

test('a replaced link says so, under the code that released clients know', async () => {
  const { vouchers, client, phone } = await start();
  const { code } = await vouchers.mint({ orderId: 'o' });
  await vouchers.replaceDevice('o');
  expect((await phone.entitlements(client, code)).json).toMatchObject({
    code: 'voucher_unknown',
    reason: 'replaced',
    detail: expect.stringContaining('This link was replaced'),
  });
});

test('minting again for more time is a conflict, and a late retry is not', async () => {
  const { vouchers, clock, day } = await start();
  const mint = (terms) => vouchers.mint({ orderId: 'o', ...terms }).catch((error) => error.code);
  const first = await mint({ days: 30 });
  expect([await mint({ days: 31 }), await mint({ endsAt: day(365) })]).toEqual(
    many(2, () => 'order_conflict'),
  );
  clock.time = day(0.5);
  expect([await mint({ days: 30 }), await mint({ endsAt: day(30.5) })]).toEqual([first, first]);
});

test('a record and its history stay small, however often the code is replaced', async () => {
  const { vouchers, ledger } = await bare();
  await vouchers.mint({ orderId: 'o' });
  for (let i = 0; i < 500; i++) await vouchers.replaceCode('o', `${i}`.padStart(200, 'r'));
  expect((await ledger.read('order:o')).length).toBeLessThan(11_000);
  expect(await vouchers.history('o')).toHaveLength(200);
});

describe.each(['SQLite', 'Redis'])('in %s', (store) => {
  test('racing imports make one order for each member, with the later end', async () => {
    const options = store === 'Redis' ? { redis: redis.url } : { dir: await newServiceDir(config) };
    const { vouchers, grant, day } = await start(options);
    const importing = (endsAt) =>
      many(40, (i) =>
        grant(
          'import',
          { endsAt, onlyExtend: true },
          i % 2 ? { orderId: `m${i}` } : { email: `${i}@x.example` },
        ),
      );
    const results = await Promise.all([
      ...importing(day(30)),
      ...importing(day(365)),
      ...importing(day(60)),
    ]);
    expect(results.filter(({ created }) => created)).toHaveLength(40);
    expect((await vouchers.list()).map(({ endsAt }) => endsAt)).toEqual(many(40, () => day(365)));
    expect((await vouchers.count()).total).toBe(40);
  });
});

test('a rare status, a count and a search each read a few entries', async () => {
  const { vouchers, clock, reads } = await bare();
  await Promise.all(
    many(2000, (i) => vouchers.mint({ orderId: `m${i}`, email: `m${i}@x.example` })),
  );
  await vouchers.cancel('m999');
  await vouchers.setEnd('m998', ++clock.time);
  reads.entries = 0;
  const first = async (status) => (await vouchers.listPage({ status, limit: 1 })).orders[0].orderId;
  expect([await first('cancelled'), await first('expired')]).toEqual(['m999', 'm998']);
  expect((await vouchers.count()).total).toBe(2000);
  expect(await vouchers.search('m1234@')).toHaveLength(1);
  expect((await vouchers.leftSince(clock.time - 5)).map(({ orderId }) => orderId)).toEqual([
    'm998',
    'm999',
  ]);
  expect(reads.entries).toBeLessThan(100);
});

test('counts, pages and weeks agree with the orders themselves, after any history', async () => {
  const [days, plan] = [fc.integer({ min: 1, max: 20 }), fc.constantFrom(...PLANS)];
  const source = fc.constantFrom('billing', 'import', 'api', 'support');
  const step = fc.record({
    orderId: fc.constantFrom('a', 'b', 'c'),
    wait: fc.constantFrom(0, 0, 1, 70_000, DAY_MS, 4 * DAY_MS),
    call: fc.oneof(
      {
        weight: 4,
        arbitrary: fc.record({
          source,
          plan,
          days,
          cancelled: fc.constantFrom(false, false, true),
        }),
      },
      fc.record({ kind: fc.constantFrom('extend', 'setEnd'), days }),
      fc.record({ kind: fc.constant('change'), plan }),
      fc.record({ kind: fc.constantFrom('cancel', 'resume') }),
      fc.record({ kind: fc.constant('removeGrant'), source }),
    ),
  });
  const property = fc.asyncProperty(
    fc.array(step, { minLength: 20, maxLength: 30 }),
    async (steps) => {
      const { vouchers, clock } = await bare();
      const flow = { joined: 0, left: 0 };
      let active = [];
      async function check() {
        const orders = (await vouchers.list()).sort((a, b) => a.orderId.localeCompare(b.orderId));
        const { plans } = await vouchers.count();
        for (const status of ['active', 'expired', 'cancelled']) {
          for (const plan of PLANS) {
            const expected = orders.filter((one) => one.status === status && one.plan === plan);
            expect(plans[plan][status]).toBe(expected.length);
            if (expected.length)
              expect((await vouchers.listPage({ status, plan })).orders).toEqual(expected);
          }
        }
        const now = orders
          .filter(({ status }) => status === 'active')
          .map(({ orderId }) => orderId);
        flow.joined += now.filter((id) => !active.includes(id)).length;
        flow.left += active.filter((id) => !now.includes(id)).length;
        active = now;
        const weeks = await vouchers.weeks(30);
        const total = (kind) => weeks.reduce((sum, week) => sum + week[kind], 0);
        expect({ joined: total('joined'), left: total('left') }).toEqual(flow);
      }
      for (const { orderId, wait, call } of steps) {
        const { days, ...rest } = call;
        const dated = { ...rest, endsAt: clock.time + (days - 2) * DAY_MS };
        await (call.kind
          ? vouchers.act(orderId, call.kind === 'setEnd' ? dated : call, SUPPORT)
          : vouchers.setGrant({ orderId }, dated)
        ).catch((error) => expect(error.message).toMatch(/No voucher was minted|No other grant/));
        await check();
        clock.time += wait;
        await check();
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 25 });
});

test('the admin client gives what the functions give, and their errors', async () => {
  const { auth, vouchers } = await start();
  const token = random().toString('hex');
  const url = await listen((await standalone(auth.adminPlugin(token))).routing);
  const admin = createAdminClient({ url, token });
  const member = { orderId: 'shop/1', email: 'a@x.example' };
  const grant = () => admin.setGrant(member, { source: 'billing', days: 30 });
  expect(await grant()).toMatchObject({ created: true, changed: true });
  expect(await grant()).toEqual(await vouchers.setGrant(member, { source: 'billing', days: 30 }));
  await admin.mint({ email: 'b@x.example' });
  const changes = [
    await admin.extend('shop/1', { days: 1 }),
    await admin.setEnd('shop/1', 9e12),
    await admin.change('shop/1', { seats: 2 }),
    await admin.cancel('shop/1'),
    await admin.resume('shop/1'),
    await admin.replaceCode('shop/1', 'r'),
    await admin.replaceDevice('shop/1'),
    await admin.erase('shop/1'),
  ];
  expect(changes.filter(({ changed }) => !changed)).toEqual([]);
  const reads = [
    ...['inspect', 'reveal', 'member', 'history'].map((name) => [name, 'shop/1']),
    ['search', 'b@'],
    ['count'],
    ['listPage', { limit: 1, status: 'active' }],
  ];
  for (const [name, given] of reads)
    expect(await admin[name](given)).toEqual(await vouchers[name](given));
  await expect(admin.freeSeat('shop/1', 'x')).rejects.toMatchObject({
    code: 'order_invalid',
    message: expect.stringContaining('No such device'),
  });
});
