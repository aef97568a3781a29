import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sessionWallet } from '../src/session-wallet.ts';
import { Wallet } from '../src/wallet.ts';
import {
  AT_SITE,
  createWorld,
  EPOCH,
  MEDIA,
  PERIOD,
  SITE,
  START,
  sleepDevice,
} from './support/world.ts';

const MINUTE = 60_000;
const CURRENT = START / PERIOD;
const NEW_HOST = 'https://live.news.example';
const honest = (_sent, forward) => forward();
const stopOf = async ({ agent }) => (await agent.subscriptions())[0].stop?.code;

const changeDirectory = (world, change) => async (sent, forward) =>
  sent.route === 'directory' ? world.resign(await forward(), change) : forward();
const wrongKeyFor = (world, period) =>
  changeDirectory(world, ({ issuerKeys }) => {
    const { id, publicKey } = issuerKeys.find((key) => key.period !== period);
    Object.assign(
      issuerKeys.find((key) => key.period === period),
      { id, publicKey },
    );
  });

describe('the narrow view', () => {
  test('holds only these, and session code imports no other way to the wallet', async () => {
    const world = await createWorld();
    const { storage } = await world.subscriber();
    const view = await sessionWallet({ wallet: new Wallet({ storage }) }, world.serviceId).read();
    expect(Object.keys(view).join(' ')).toBe(
      'serviceId epochSeconds periodEpochs consent mirror latestTime clockOffsets departure ' +
        'session visit stop plansAt passFor approves shownUntil markShown usageOf addUsage',
    );
    const folder = new URL('../src/session/', import.meta.url);
    for (const name of readdirSync(folder)) {
      expect(readFileSync(new URL(name, folder), 'utf8')).not.toMatch(
        /\.\.\/(wallet|passes|session-wallet|seeds)\.ts|\b(Context|StoredSubscription|WalletData)\b/,
      );
    }
  });

  test('a wallet takes no pass for a far period, whatever time it is told', async () => {
    const world = await createWorld();
    const code = await world.mint();
    world.serverSkew = 100 * PERIOD;
    expect((await world.createDevice().subscribe(code)).passesEndAt).toBe(0);
  });

  test("passes that spell a buyer's number cannot be read back, key by key", async () => {
    const world = await createWorld();
    async function answersOf(number) {
      world.tap = async ({ route }, forward) => {
        const reply = await forward();
        if (route !== 'entitlements') return reply;
        const [real] = JSON.parse(reply.text).entitlements;
        const periods = real.periods.filter((_, i) => i === 0 || number & (1 << (i - 1)));
        return { ...reply, text: JSON.stringify({ entitlements: [{ ...real, periods }] }) };
      };
      const device = await world.subscriber();
      const answers = [];
      for (let bit = 1; bit <= 4; bit++) {
        world.tap = wrongKeyFor(world, CURRENT + bit);
        answers.push((await device.open()).status);
        await device.session.end();
      }
      return answers;
    }
    expect(await answersOf(0b0101)).toEqual(Array(4).fill('live'));
    expect(await answersOf(0b1010)).toEqual(Array(4).fill('live'));
  });

  test('a host that only this buyer was shown is asked like any other on the domain', async () => {
    const world = await createWorld();
    world.tap = changeDirectory(world, ({ origins }) => origins.push('https://a.news.example'));
    const device = await world.subscriber();
    const [{ origins: approved }] = await device.agent.subscriptions();
    world.tap = async () => ({ status: 404, time: null, text: '' });
    for (const origin of ['https://a.news.example', 'https://b.news.example']) {
      device.sent.length = 0;
      await expect(device.open({ origin }, { approved, sameSite: true })).rejects.toMatchObject({
        code: 'not_a_service',
      });
      expect(device.sent.map(({ url }) => url)).toEqual([`${origin}/.well-known/anonpass`]);
    }
  });
});

describe('a stop', () => {
  const causes = {
    key_mismatch: (world) => Object.assign(world, { tap: wrongKeyFor(world, CURRENT) }),
    clock_wrong: (world) => world.tellTime(60 * MINUTE),
    async service_changed(world) {
      const text = (await createWorld({}, 'other')).auth.directory();
      world.tap = async () => ({ status: 200, time: null, text });
    },
  };

  test.each(Object.keys(causes))('for %s lasts until the person asks', async (code) => {
    const world = await createWorld();
    const first = await world.subscriber();
    await causes[code](world);
    await expect(first.open()).rejects.toMatchObject({ code, stopped: true });
    world.tap = honest;

    const device = world.createDevice({ storage: first.storage });
    device.agent.keepToppedUp();
    await world.time.advance(PERIOD / 2);
    await device.session.end();
    for (const options of [{}, { fresh: true }, { takeOver: true }])
      await expect(device.open(AT_SITE, options)).rejects.toMatchObject({ code, stopped: true });
    expect(new Set(device.sent.map(({ kind }) => kind))).toEqual(new Set(['account']));
    expect(await stopOf(device)).toBe(code);

    await device.session.clearStop();
    expect((await device.open()).status).toBe('live');
  });

  test("is cleared by the person's top-up, and by a script's only if it was about passes", async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    const topUp = (options) => world.time.until(device.agent.topUp(SITE, options));
    world.tellTime(60 * MINUTE);
    await device.open().catch(() => {});
    world.tellTime(0);
    expect((await topUp({ unattended: true })).stop.code).toBe('clock_wrong');
    expect((await topUp()).stop).toBeUndefined();
    await world.time.advance(6 * PERIOD);
    await expect(device.open()).rejects.toMatchObject({ code: 'no_pass', stopped: true });
    await topUp({ unattended: true });
    expect((await device.open()).status).toBe('live');
  });

  test('is not kept by a client that trusts its publisher', async () => {
    const world = await createWorld();
    const device = await world.subscriber({}, { trustsService: true });
    world.tellTime(60 * MINUTE);
    const error = await device.open().catch((error) => error);
    expect([error.code, error.stopped]).toEqual(['clock_wrong', undefined]);
    world.tellTime(0);
    expect((await device.open()).status).toBe('live');
  });

  test('does not come of a key that changes once this visit has shown its pass', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    const { cookie } = await device.open();
    device.session.suspend();
    await world.time.advance(EPOCH);
    world.tap = wrongKeyFor(world, CURRENT);
    expect((await device.open()).cookie).toBe(cookie);
    expect(device.shown()).toHaveLength(2);
  });

  test('comes of a time that falls in the last session, which is not taken up again', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    await device.open();
    await device.session.leave();
    await world.time.advance(5 * MINUTE);
    world.tellTime(-5 * MINUTE + 5000);
    await expect(device.open()).rejects.toMatchObject({
      code: 'time_ran_backwards',
      stopped: true,
    });
    expect(device.shown()).toHaveLength(1);
  });
});

describe('an honest service stops nobody with', () => {
  const MIRROR = 'https://mirror.example/.well-known/anonpass';

  test.each(
    Object.entries({
      'a new period': (world) => world.time.advance(PERIOD),
      'a new plan': (world) => world.restart({ plans: [{ id: 'standard' }, { id: 'gold' }] }),
      async 'a new plan that the mirror has yet to copy'(world, device) {
        const text = world.auth.directory();
        world.tap = async ({ url }, forward) =>
          url === MIRROR ? { status: 200, time: null, text } : forward();
        await world.time.until(device.agent.setMirror(world.serviceId, MIRROR));
        await world.restart({ plans: [{ id: 'standard' }, { id: 'gold' }] });
      },
      'a restart': (world) => world.restart(),
      'a short sleep': (world, device) => sleepDevice(world, device, 8000),
      'a long sleep': (world, device) => sleepDevice(world, device, 3 * PERIOD),
      async 'an outage'(world, device) {
        world.tap = async () => ({ status: 502, time: null, text: 'Bad Gateway' });
        await world.time.advance(3 * EPOCH);
        await expect(device.open()).rejects.toMatchObject({ code: 'network_error' });
        world.tap = honest;
      },
      'a network that is slow now and then'(world) {
        let requests = 0;
        world.tap = async ({ channel }, forward) => {
          requests++;
          if (channel % 2) await world.time.wait(9000 - (requests % 3) * 500);
          return forward();
        };
      },
    }),
  )('%s', async (_, change) => {
    const world = await createWorld();
    const device = await world.subscriber();
    await device.open();
    await change(world, device);
    for (let visit = 0; visit < 8; visit++) {
      expect((await device.open()).status).toBe('live');
      await device.session.end();
    }
    expect(await stopOf(device)).toBeUndefined();
  });

  test('a plan that is published and bought during a session', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    await device.open();
    await world.restart({ plans: [{ id: 'standard' }, { id: 'gold' }] });
    await device.subscribe(await world.mint({ plan: 'gold' }));
    await world.time.advance(EPOCH);
    expect((await device.open({ ...AT_SITE, plans: ['gold'] })).plan).toBe('gold');
  });

  test('a new origin, but for one question at the next visit', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    const approved = [SITE, MEDIA];
    await device.open(AT_SITE, { approved });
    await world.restart({ origins: [...approved, NEW_HOST] });
    await world.time.advance(PERIOD);
    device.session.suspend();
    expect(await device.open(AT_SITE, { approved })).toMatchObject({ origins: approved });

    await device.session.end();
    const question = await device.open(AT_SITE, { approved }).catch((error) => error);
    expect(question).toMatchObject({ code: 'origins_unapproved', stopped: true });
    await device.session.clearStop();
    for (const origin of [NEW_HOST, SITE]) {
      const { origins } = await device.open({ origin }, { approved: question.origins });
      expect(origins).toEqual([...approved, NEW_HOST]);
      await device.session.end();
    }
  });
});

describe('a known service at a new address', () => {
  const THIEF = 'https://thief.example';

  async function pose(alsoAtHome) {
    const world = await createWorld();
    const device = await world.subscriber();
    const lie = changeDirectory(world, ({ origins }) => origins.push(THIEF));
    world.tap = (sent, forward) =>
      alsoAtHome || sent.url.startsWith(THIEF) ? lie(sent, forward) : forward();
    device.sent.length = 0;
    return { device, topUp: (options) => world.time.until(device.agent.topUp(THIEF, options)) };
  }

  test('gets no seat id until the person has seen both addresses', async () => {
    const { device, topUp } = await pose(false);
    await expect(topUp()).rejects.toMatchObject({
      code: 'service_changed',
      params: { from: SITE, to: THIEF },
    });
    expect(device.sent.filter(({ json }) => json)).toEqual([]);
    expect((await topUp({ acceptMove: true })).origins).toContain(THIEF);
  });

  test('needs no warning if its stored site names it', async () => {
    expect((await (await pose(true)).topUp()).origins).toContain(THIEF);
  });
});
