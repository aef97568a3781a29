import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import { parseVoucherCode } from '../../common/src/typed-codes.ts';
import { cleanUp } from '../../common/test/support/process.ts';
import { startRedis, startRelay } from '../../common/test/support/redis.ts';
import { Keyring } from '../src/keys/keyring.ts';
import { SeedKeys } from '../src/keys/seed.ts';
import { memoryLedger } from '../src/ledger/memory.ts';
import { loadService } from '../src/service-dir.ts';
import { createVouchers } from '../src/vouchers/billing.ts';
import { Registration } from '../src/vouchers/registration.ts';
import { Device, random, spoil, tally } from './support/device.ts';
import { createWorld, newServiceDir, PERIOD_MS } from './support/world.ts';

const span = (first, count) => Array.from({ length: count }, (_, i) => first + i);
const periodsOf = async (reply) => (await reply).json.entitlements[0].periods;
const outcome = async (reply) => (await reply).outcome;

let redisServer: Awaited<ReturnType<typeof startRedis>>;
beforeAll(async () => {
  redisServer = await startRedis();
});
afterAll(cleanUp);

describe.each(['SQLite', 'Redis'])('the ledger in %s', (store) => {
  async function start(order = {}) {
    const dir = await newServiceDir();
    const options = { dir, redis: store === 'Redis' ? redisServer.url : undefined };
    const world = await createWorld(options);
    const { vouchers } = world.auth;
    const { code } = await vouchers.mint({ orderId: 'order-1', ...order });
    const restart = () => createWorld({ ...options, clock: world.clock });
    return {
      ...world,
      dir,
      vouchers,
      code,
      restart,
      p: world.period,
      phone: world.device(order.plan),
    };
  }

  test('a seat gets passes from this period to four ahead', async () => {
    const { client, code, phone, p } = await start();
    expect(await periodsOf(phone.entitlements(client, code))).toEqual(span(p, 5));
    expect(await outcome(phone.register(client, code, [p - 1]))).toBe('period_not_covered');
    expect(await outcome(phone.register(client, code, [p + 5]))).toBe('period_not_covered');
    expect(await outcome(phone.register(client, code, span(p, 5)))).toBe('ok');
  });

  test("a seat gets passes only for the voucher's plan and the periods it touches", async () => {
    const { client, vouchers, device, phone, p } = await start();
    const { code } = await vouchers.mint({
      startsAt: (p + 2) * PERIOD_MS - 1,
      endsAt: (p + 3) * PERIOD_MS,
    });
    expect(await periodsOf(phone.entitlements(client, code))).toEqual([p + 1, p + 2]);
    const refused = [
      await phone.register(client, code, [p]),
      await phone.register(client, code, [p + 3]),
      await device('transit').register(client, code, [p + 1]),
    ];
    expect(tally(refused)).toEqual({ period_not_covered: 3 });
  });

  test('asking, or failing a proof, takes no seat', async () => {
    const { client, code, device, phone, p } = await start();
    await phone.entitlements(client, code);
    const body = phone.registration(code, [p, p + 1]);
    body.requests[1] = toBase64url(spoil(fromBase64url(body.requests[1])));
    expect(await outcome(client.call(ROUTES.register, body))).toBe('proof_invalid');
    expect(await outcome(phone.entitlements(client))).toBe('voucher_unknown');
    expect(await outcome(device().register(client, code, [p]))).toBe('ok');
  });

  test('racing devices never exceed the seats, before or after a restart', async () => {
    const { client, code, device, restart, p } = await start({ seats: 3 });
    const other = await restart();
    const racers = span(0, 30).map((i) =>
      device().register(i % 2 ? client : other.client, code, [p]),
    );
    expect(tally(await Promise.all(racers))).toEqual({ ok: 3, no_seats_left: 27 });
    expect(await outcome(device().entitlements((await restart()).client, code))).toBe(
      'no_seats_left',
    );
  });

  test('a seat gets one commitment signed in a period, however requests race', async () => {
    const { auth, client, code, phone, restart, p } = await start();
    const twin = () => new Device(auth.service(), 'standard', phone.seat);
    const racers = span(0, 20).map(() => twin().register(client, code, [p]));
    expect(tally(await Promise.all(racers))).toEqual({ ok: 1, pass_already_issued: 19 });
    expect(await outcome(twin().register((await restart()).client, code, [p]))).toBe(
      'pass_already_issued',
    );
    const both = { ...phone.registration(code, [p + 1]) };
    both.requests.push(...twin().registration(code, [p + 1]).requests);
    expect(await outcome(client.call(ROUTES.register, both))).toBe('malformed_message');
  });

  test('the same seed is signed again, freshly, with or without the code', async () => {
    const { client, code, vouchers, phone, p } = await start();
    const replies = [
      await phone.register(client, code, [p]),
      await phone.register(client, code, [p]),
    ];
    replies.push(await phone.register(client, undefined, [p]));
    expect(new Set(replies.map(({ json }) => json.passes[0])).size).toBe(3);
    expect((await vouchers.inspect('order-1')).devices).toMatchObject([{ periods: [p] }]);
  });

  test('a seat tops up as periods pass, and the record does not grow', async () => {
    const { auth, client, clock, code, vouchers, phone, p } = await start();
    await phone.register(client, code, span(p, 5));
    clock.time += 6 * PERIOD_MS;
    phone.service = auth.service();
    expect(await outcome(phone.register(client, undefined, span(p + 6, 5)))).toBe('ok');
    expect((await vouchers.inspect('order-1')).devices[0].periods).toEqual(span(p + 6, 5));
    clock.time -= 6 * PERIOD_MS;
    const twin = new Device(auth.service(), 'standard', phone.seat);
    expect(await outcome(twin.register(client, code, [p]))).toBe('period_not_covered');
  });

  test('a top-up draws on all the vouchers that a seat is on', async () => {
    const { client, vouchers, phone, p } = await start();
    const edge = (p + 2) * PERIOD_MS;
    for (const order of [{ endsAt: edge }, { startsAt: edge }]) {
      await phone.register(client, (await vouchers.mint(order)).code, []);
    }
    const { entitlements } = (await phone.entitlements(client)).json;
    expect(entitlements.map(({ periods }) => periods)).toEqual([span(p + 2, 3), span(p, 2)]);
    expect((await phone.register(client, undefined, span(p, 5))).json.passes).toHaveLength(5);
  });

  test("a pass carries the voucher's attributes", async () => {
    const order = { plan: 'student', attributes: { region: 'north', age: 'adult' } };
    const { client, code, phone, p } = await start(order);
    await phone.register(client, code, [p]);
    expect([...phone.passes.get(p).attributes]).toEqual([1, 0]);
  });

  test("a later grant's attributes reach the passes of its periods", async () => {
    const { client, vouchers, phone, p } = await start();
    const grant = (source, region, startsAt, endsAt) =>
      vouchers.setGrant(
        { orderId: 'moves' },
        { source, plan: 'student', attributes: { region, age: 'adult' }, startsAt, endsAt },
      );
    await grant('import', 'north', undefined, (p + 3) * PERIOD_MS);
    await grant('billing', 'south', (p + 2) * PERIOD_MS, (p + 9) * PERIOD_MS);
    const { code } = await vouchers.replaceCode('moves', 'first');
    const student = new Device(phone.service, 'student');
    await student.register(client, code, span(p, 4));
    const regions = span(p, 4).map((period) => student.passes.get(period).attributes[1]);
    expect(regions).toEqual([0, 0, 1, 1]);
  });

  test('a code is accepted as people type and paste it', async () => {
    const { client, code, phone } = await start();
    const link = `https://news.example${ROUTES.subscribe}#${code}`;
    const typed = [
      code.toLowerCase(),
      code.replaceAll('-', ''),
      ` ${code.replace('-', '\r\n')} `,
      link,
    ];
    expect(tally(await Promise.all(typed.map((text) => phone.entitlements(client, text))))).toEqual(
      { ok: 4 },
    );
    expect(await outcome(phone.entitlements(client, code.slice(1)))).toBe('voucher_malformed');
    expect(await outcome(phone.entitlements(client, '0'.repeat(32)))).toBe('voucher_unknown');
  });

  test('minting again gives the same voucher, and other terms are refused', async () => {
    const { clock, code, vouchers, restart } = await start();
    const { endsAt } = await vouchers.inspect('order-1');
    clock.time += 5000;
    const again = (await restart()).auth.vouchers;
    expect(await again.mint({ orderId: 'order-1', days: 30 })).toMatchObject({ code, endsAt });
    await expect(again.mint({ orderId: 'order-1', seats: 2 })).rejects.toMatchObject({
      code: 'order_conflict',
    });
    const raced = await Promise.all(span(0, 10).map(() => vouchers.mint({ orderId: 'order-2' })));
    expect(new Set([code, ...raced.map((voucher) => voucher.code)]).size).toBe(2);
    expect((await vouchers.list()).map(({ orderId }) => orderId)).toEqual(['order-2', 'order-1']);
  });

  test('a voucher expires at its end, and comes back when the end moves', async () => {
    const { client, clock, code, vouchers, phone, p } = await start();
    await phone.register(client, code, [p]);
    await vouchers.setEnd('order-1', clock.time);
    expect(await outcome(phone.entitlements(client))).toBe('voucher_expired');
    expect(await outcome(phone.register(client, code, [p]))).toBe('voucher_expired');
    await vouchers.setEnd('order-1', clock.time + PERIOD_MS);
    expect(await periodsOf(phone.entitlements(client))).toEqual([p, p + 1]);
  });

  test('cancelling outlasts a new end or mint, and leaves issued passes working', async () => {
    const { client, clock, code, vouchers, phone, epoch, p } = await start();
    await phone.register(client, code, [p]);
    await vouchers.cancel('order-1');
    await vouchers.cancel('order-1');
    await vouchers.setEnd('order-1', clock.time + PERIOD_MS);
    expect((await vouchers.mint({ orderId: 'order-1' })).status).toBe('cancelled');
    expect(await outcome(phone.register(client, undefined, [p + 1]))).toBe('voucher_cancelled');
    expect(await outcome(client.login(phone.login(random(), epoch)))).toBe('ok');
  });

  test('a freed seat passes to another device from its first unissued period', async () => {
    const { client, code, vouchers, device, phone, p } = await start();
    await phone.register(client, code, [p, p + 1]);
    const [{ id }] = (await vouchers.inspect('order-1')).devices;
    await vouchers.freeSeat('order-1', id);
    expect(await outcome(phone.entitlements(client))).toBe('voucher_unknown');
    const next = device();
    expect(await outcome(next.register(client, code, [p + 1]))).toBe('period_not_covered');
    expect(await outcome(next.register(client, code, span(p + 2, 3)))).toBe('ok');
    expect((await vouchers.freeSeat('order-1', id)).devices).toHaveLength(1);
    await expect(vouchers.freeSeat('order-1', 'mistyped')).rejects.toMatchObject({
      code: 'order_invalid',
    });
  });

  test('a replaced code stops working, once for each request, and devices stay', async () => {
    const { client, code, vouchers, device, phone, p } = await start({ seats: 2 });
    await phone.register(client, code, [p]);
    const fresh = (await vouchers.replaceCode('order-1', 'ticket-7')).code;
    expect((await vouchers.replaceCode('order-1', 'ticket-7')).code).toBe(fresh);
    expect(await outcome(device().register(client, code, [p]))).toBe('voucher_unknown');
    expect(await outcome(device().register(client, fresh, [p]))).toBe('ok');
    expect(await outcome(phone.register(client, undefined, [p + 1]))).toBe('ok');
    expect((await vouchers.replaceCode('order-1', 'ticket-8')).code).not.toBe(fresh);
  });

  test('neither a code nor a seat id is stored', async () => {
    const { client, code, dir, phone, p } = await start();
    await phone.register(client, code, [p]);
    const keys = await redisServer.call('keys', '*');
    const stored =
      store === 'Redis'
        ? JSON.stringify(
            await Promise.all(
              keys
                .filter((key) => key.endsWith(':values'))
                .map((key) => redisServer.call('hgetall', key)),
            ),
          )
        : readdirSync(dir)
            .map((name) => readFileSync(join(dir, name), 'latin1'))
            .join();
    expect(stored).toContain('order-1');
    for (const secret of [
      code,
      code.replaceAll('-', ''),
      toBase64url(parseVoucherCode(code)),
      phone.seat,
    ]) {
      expect(stored).not.toContain(secret);
    }
  });
});

test('a ledger write that Redis is sent twice counts once', async () => {
  const relay = await startRelay(redisServer.port);
  onTestFinished(relay.close);
  const { auth, client, device, period } = await createWorld({
    redis: `redis://127.0.0.1:${relay.port}`,
  });
  const losing = (call) => {
    relay.loseReplyTo(/codeVersion/);
    return call();
  };
  const { code } = await losing(() => auth.vouchers.mint({ orderId: 'o' }));
  expect(await outcome(losing(() => device().register(client, code, [period])))).toBe('ok');
  const replaced = await losing(() => auth.vouchers.replaceCode('o', 'r'));
  expect(relay.repliesLost).toBe(3);
  expect(replaced.devices).toHaveLength(1);
  expect((await auth.vouchers.mint({ orderId: 'o' })).code).toBe(replaced.code);
});

test.each([
  ['cancelled', (vouchers) => vouchers.cancel('o'), 'voucher_cancelled'],
  ['shortened', (vouchers, time) => vouchers.setEnd('o', time + 1), 'period_not_covered'],
  ['given a new code', (vouchers) => vouchers.replaceCode('o', 'r'), 'voucher_unknown'],
])('a voucher %s while its pass is being signed gives none', async (_, change, code) => {
  const { clock, device, period, settings } = await createWorld();
  const keys = await SeedKeys.load(await loadService(settings));
  const ledger = memoryLedger();
  const vouchers = createVouchers(keys, ledger, clock.now);
  const write = async (changes) => {
    await change(vouchers, clock.time);
    return ledger.write(changes);
  };
  const slow = new Registration(
    keys,
    new Keyring(keys, clock.time),
    { ...ledger, write },
    clock.now,
  );
  const request = device().registration((await vouchers.mint({ orderId: 'o' })).code, [period + 1]);
  await expect(slow.register(request)).rejects.toMatchObject({ code });
  expect((await vouchers.inspect('o')).devices).toEqual([]);
});

test('a replica honours the periods that another, a second away, has offered', async () => {
  const { auth, client, clock, device, period } = await createWorld();
  const [{ code }, phone] = [await auth.vouchers.mint(), device()];
  clock.time = (period + 1) * PERIOD_MS - 1000;
  expect(await outcome(phone.register(client, code, [period + 5]))).toBe('ok');
  clock.time += 2000;
  expect(await outcome(phone.register(client, code, [period]))).toBe('ok');
});

test.each([
  [{ plan: 'gold' }, /plan: Expected one of standard, student, transit/],
  [
    { plan: 'student', attributes: { age: 'adult' } },
    /attributes.region: Expected one of north, south/,
  ],
  [{ attributes: { age: 'adult' } }, /not an attribute of the plan standard/],
  [{ endsAt: 1_900_000_000 }, /endsAt: Expected Unix time in milliseconds/],
  [{ endsAt: 1e12 }, /Must follow the start/],
  [{ endsAt: 9e12, days: 3 }, /not both/],
  [{ seats: 0 }, /seats/],
  [{ seat: 2 }, /seat: Unknown setting/],
  [{ orderId: '' }, /orderId/],
])('the order %j is refused and mints nothing', async (order, message) => {
  const { vouchers } = (await createWorld()).auth;
  await expect(vouchers.mint(order)).rejects.toThrow(message);
  expect(await vouchers.list()).toEqual([]);
});
