import { describe, expect, test } from 'vitest';
import {
  AT_SITE,
  createWorld,
  EPOCH,
  linkingTokens,
  MEDIA,
  PERIOD,
  SITE,
  START,
  sleepDevice,
} from './support/world.ts';

const sessionIds = (device) => new Set(device.shown().map(({ sessionId }) => sessionId));
const routes = (device) => device.shown().map(({ route }) => route);

describe.each(['keyed', 'public'])('on the %s suite', (suite) => {
  test("a session lives through epochs and a period's end under one cookie", async () => {
    const world = await createWorld({ plans: [{ id: 'standard', suite }] });
    const device = await world.subscriber();
    await world.time.advance(PERIOD - 5 * EPOCH);
    const { cookie } = await device.open();
    for (let step = 0; step < 30; step++) {
      await world.time.advance(EPOCH / 3);
      expect((await world.read(cookie)).statusCode).toBe(200);
    }
    expect(sessionIds(device).size).toBe(1);
    expect(routes(device).filter((route) => route === 'login')).toHaveLength(2);
  });

  test('a new identity waits for the old one to end, and shares nothing with it', async () => {
    const world = await createWorld({ plans: [{ id: 'standard', suite }] });
    const device = await world.subscriber();
    const first = await device.open();
    await world.time.advance(2 * EPOCH);
    const { until } = device.session.state;
    await device.session.end();
    const before = device.sent.length;
    const states = [];
    device.session.onChange(({ status }) => states.push(status));

    const second = await device.open();
    expect(states).toEqual(['waiting', 'connecting', 'live']);
    expect(second.cookie).not.toBe(first.cookie);
    expect(linkingTokens(device.shown())).toEqual([]);
    const oldChannels = device.sent.slice(0, before).map(({ channel }) => channel);
    for (const { at, channel } of device.sent.slice(before)) {
      expect(at).toBeGreaterThan(until);
      expect(oldChannels).not.toContain(channel);
    }
  });
});

test('five hundred requests at once share one login', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  const opened = Array.from({ length: 500 }, () => device.session.open(AT_SITE));
  const states = await world.time.until(Promise.all(opened));
  expect(new Set(states.map(({ cookie }) => cookie)).size).toBe(1);
  expect(routes(device)).toEqual(['login']);
  expect(device.sent.filter(({ route }) => route === 'ticket')).toHaveLength(1);
});

test('re-ups are spread evenly over the first four fifths of the epoch', async () => {
  const world = await createWorld({ periodSeconds: 604_800 });
  const device = await world.subscriber();
  await device.open();
  await world.time.advance(400 * EPOCH);
  const quarters = [0, 0, 0, 0, 0];
  for (const { at } of device.shown().slice(1))
    quarters[Math.floor(((at % EPOCH) * 5) / (EPOCH + 1))]++;
  expect(quarters.pop()).toBe(0);
  for (const count of quarters) expect(Math.abs(count - 100)).toBeLessThan(30);
});

test('the delay before a new identity differs each time', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  for (let i = 0; i < 8; i++) {
    await device.open();
    await device.session.end();
  }
  expect(new Set(device.shown().map(({ at }) => at % EPOCH)).size).toBe(8);
});

test.each([
  ['early in an epoch covers it alone', EPOCH / 10, 1],
  ['late in an epoch covers the next too', EPOCH - 500, 2],
  ["late in a period's last epoch stays within the period", PERIOD - 500, 1],
])('a login %s', async (_, offset, tokens) => {
  const world = await createWorld();
  const device = await world.subscriber();
  await world.time.advance(offset);
  const { cookie } = await device.open();
  expect(device.shown()[0].tokens).toHaveLength(tokens);
  await world.time.advance(1000);
  expect((await world.read(cookie)).statusCode).toBe(200);
});

test.each(['login', 'reup'])(
  'a lost reply to a %s is retried in the same session',
  async (lost) => {
    const world = await createWorld();
    const device = await world.subscriber();
    let losses = 2;
    world.tap = async ({ route }, forward) => {
      const reply = await forward();
      if (route === lost && losses-- > 0) throw new Error('connection reset');
      return reply;
    };
    const { cookie } = await device.open();
    await world.time.advance(4 * EPOCH);
    expect(losses).toBeLessThan(0);
    expect((await world.read(cookie)).statusCode).toBe(200);
    expect(sessionIds(device).size).toBe(1);
  },
);

test('when the store loses its data, the agent logs in again under the same session id', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  const { cookie } = await device.open();
  await world.restart();
  await world.time.advance(2 * EPOCH);
  expect(routes(device).slice(0, 3)).toEqual(['login', 'reup', 'login']);
  expect(sessionIds(device).size).toBe(1);
  expect((await world.read(cookie)).statusCode).toBe(200);
});

test.each([
  ['proof_invalid', 403],
  ['store_unavailable', 503],
])('after %s the session runs out, and the agent does not log in unasked', async (code, status) => {
  const world = await createWorld();
  const device = await world.subscriber();
  await device.open();
  world.tap = ({ route }, forward) => (route === 'reup' ? world.problem(code, status) : forward());
  await world.time.advance(6 * EPOCH);
  expect(device.session.state).toMatchObject({ status: 'failed', error: { code } });
  expect(device.shown().filter(({ route }) => route === 'login')).toHaveLength(1);
  expect(device.openChannels.size).toBe(0);
});

test.each([
  ['at once', {}, ['directory', 'login']],
  ['with no time', { change: { time: null } }, ['directory', 'time', 'login']],
  ['too slowly to tell the time', { delay: 1001 }, ['directory', 'time', 'login']],
])('the requests of a login whose directory comes %s', async (_, { change, delay = 0 }, routes) => {
  const world = await createWorld({ origins: [AT_SITE.origin] });
  const device = await world.subscriber();
  world.tap = async ({ route }, forward) => {
    if (route !== 'directory') return forward();
    await world.time.wait(delay);
    return { ...(await forward()), ...change };
  };
  device.sent.length = 0;
  await device.open();
  expect(device.sent.map(({ route }) => route).slice(0, routes.length)).toEqual(routes);
});

test('a replica whose clock is a second off refuses nothing for good', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  world.tap = ({ route }, forward) => {
    world.serverSkew = route === 'directory' ? 0 : 1000;
    return forward();
  };
  await world.time.advance(EPOCH - 300);
  const { cookie } = await device.open();
  await world.time.advance(50 * EPOCH);
  expect((await world.read(cookie)).statusCode).toBe(200);
});

test('no stream is lost on a steady link with round trips of two seconds', async () => {
  const world = await createWorld({ periodSeconds: 604_800 });
  const device = await world.subscriber();
  const lastUsed = new Map();
  world.tap = async ({ url, channel, timeoutMs }, forward) => {
    // A connection that has idled is made again, with TCP's and TLS's handshakes.
    const connection = `${channel} ${new URL(url).host}`;
    const handshakes = world.time.now - (lastUsed.get(connection) ?? 0) > 4000 ? 4000 : 0;
    if (timeoutMs <= handshakes + 2000)
      return world.time.wait(timeoutMs).then(() => Promise.reject(new Error('timeout')));
    await world.time.wait(handshakes + 1000);
    const reply = await forward();
    await world.time.wait(1000);
    lastUsed.set(connection, world.time.now);
    return reply;
  };
  const { cookie } = await device.open();
  await world.time.advance(2 * EPOCH);
  for (let epoch = 0; epoch < 40; epoch++) {
    await world.time.advance(EPOCH - (world.time.now % EPOCH));
    expect((await world.read(cookie)).statusCode).toBe(200);
  }
  expect(device.shown().filter(({ at, status }) => !status && at < world.time.now - 6000)).toEqual(
    [],
  );
});

describe('with a copy of the wallet on a second device', () => {
  test('the second is refused, and the first stops and asks', async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = await first.copy();
    const { cookie } = await first.open();
    await expect(second.open()).rejects.toMatchObject({ code: 'pass_in_use' });
    await world.time.advance(EPOCH - 1);
    expect(first.session.state).toMatchObject({
      status: 'live',
      ending: { code: 'session_contested' },
    });
    expect((await world.read(cookie)).statusCode).toBe(200);

    await world.time.advance(3 * EPOCH);
    expect((await world.read(cookie)).statusCode).toBe(401);
    await expect(first.open()).rejects.toMatchObject({ code: 'session_contested' });
    expect(routes(first)).toEqual(['login', 'reup']);
  });

  test('a login that yields leaves the first alone', async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = await first.copy();
    const { cookie } = await first.open();
    await expect(second.open(AT_SITE, { yields: true })).rejects.toMatchObject({
      code: 'pass_in_use',
    });
    await world.time.advance(4 * EPOCH);
    expect((await world.read(cookie)).statusCode).toBe(200);
  });

  test('"continue here" works in both directions, with a countdown', async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = await first.copy();
    await first.open();
    await world.time.advance(0.9 * EPOCH);
    const reasons = [];
    second.session.onChange(({ reason }) => reasons.push(reason));
    expect(
      (await world.read((await second.open(AT_SITE, { takeOver: true })).cookie)).statusCode,
    ).toBe(200);
    expect(reasons).toContain('pass_in_use');
    expect(
      (await world.read((await first.open(AT_SITE, { takeOver: true })).cookie)).statusCode,
    ).toBe(200);
    expect(linkingTokens(second.shown())).toEqual([]);
    expect(linkingTokens(first.shown())).toEqual([]);
  });
});

describe('processes that share a wallet', () => {
  test('share one session, even when they start together', async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = world.createDevice({ storage: first.storage });
    const both = Promise.all([first.session.open(AT_SITE), second.session.open(AT_SITE)]);
    const [a, b] = await world.time.until(both);
    expect(b.cookie).toBe(a.cookie);
    await world.time.advance(3 * EPOCH);
    first.session.suspend();
    await world.time.advance(3 * EPOCH);
    expect((await world.read(a.cookie)).statusCode).toBe(200);
  });

  test('one that wants a fresh identity waits for the others to finish', async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = world.createDevice({ storage: first.storage });
    const { cookie } = await first.open();
    const fresh = second.session.open(AT_SITE, { fresh: true });
    await world.time.advance(5 * EPOCH);
    expect(second.sent).toEqual([]);
    first.session.suspend();
    expect((await world.time.until(fresh)).cookie).not.toBe(cookie);
    expect(linkingTokens([...first.shown(), ...second.shown()])).toEqual([]);
  });

  test.each([50, 150, 250, 350, 450, 550, 650])(
    'three that want a fresh identity %i ms before an epoch ends get one each',
    async (msBeforeEnd) => {
      const world = await createWorld();
      const { storage } = await world.subscriber();
      // The processes take turns at the wallet, and each write takes 50 ms.
      let queue = Promise.resolve();
      const update = (change) => {
        const write = queue.then(() => world.time.wait(50)).then(() => storage.update(change));
        queue = write.catch(() => {});
        return write;
      };
      const processes = [1, 2, 3].map(() =>
        world.createDevice({ storage: { read: () => storage.read(), update } }),
      );
      await world.time.advance(EPOCH - msBeforeEnd);
      const visits = processes.map(async ({ session }) => {
        const { cookie } = await session.open(AT_SITE, { fresh: true });
        const { statusCode } = await world.time.during(() => world.read(cookie));
        await session.leave();
        return { cookie, statusCode };
      });
      const results = await world.time.until(Promise.all(visits));
      expect(results.map(({ statusCode }) => statusCode)).toEqual([200, 200, 200]);
      expect(new Set(results.map(({ cookie }) => cookie)).size).toBe(3);
      expect(linkingTokens(processes.flatMap((each) => each.shown()))).toEqual([]);
    },
  );

  test("one that connected during another's session starts its own on a new connection", async () => {
    const world = await createWorld();
    const first = await world.subscriber();
    const second = world.createDevice({ storage: first.storage });
    world.tap = async ({ at }, forward, device) => {
      if (device === second && at < START + EPOCH) await world.time.wait(START + EPOCH - at);
      return forward();
    };
    await world.time.advance(EPOCH / 2);
    const fresh = second.session.open(AT_SITE, { fresh: true });
    await world.time.settle();
    await first.open();
    await first.session.leave();
    await world.time.until(fresh);
    expect(second.shown()[0].channel).not.toBe(second.sent[0].channel);
    expect(second.shown()[0].at).toBeGreaterThan(START + EPOCH);
  });

  test('no token leaves the device unless the wallet has recorded it', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    const unrecorded = [];
    world.tap = async ({ tokens, firstEpoch }, forward) => {
      const { shown } = JSON.parse(await device.storage.read());
      if (tokens)
        unrecorded.push((firstEpoch + tokens.length) * EPOCH - Object.values(shown).flat(2).at(-1));
      return forward();
    };
    await device.open();
    await world.time.advance(3 * EPOCH);
    expect(unrecorded).toEqual([0, 0, 0, 0]);
  });
});

test('after a sleep nothing of the old session is sent, and the next page starts afresh', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  const { cookie } = await device.open();
  sleepDevice(world, device, 5 * EPOCH);
  await world.time.advance(EPOCH);
  expect(routes(device)).toEqual(['login']);
  expect(device.session.state.status).toBe('idle');
  expect((await device.open()).cookie).not.toBe(cookie);
});

describe('origins', () => {
  test('a session runs on every origin, whichever gateways take its ticket', async () => {
    const world = await createWorld({ origins: [SITE, MEDIA, 'https://other-service.example'] });
    const device = await world.subscriber();
    world.tap = ({ url }, forward) =>
      url.includes('other-service') ? world.problem('ticket_invalid', 403) : forward();
    expect((await device.open()).origins).toEqual([SITE, MEDIA, 'https://other-service.example']);
  });

  test('a gateway that was down gets its ticket when it is back', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    world.tap = ({ url }, forward) =>
      url.startsWith(MEDIA) && world.time.now < START + 2 * EPOCH
        ? Promise.reject(new Error('refused'))
        : forward();
    const delivered = () =>
      device.sent.some(({ url, status }) => url.startsWith(MEDIA) && status < 300);
    await device.open();
    expect(delivered()).toBe(false);
    await world.time.advance(3 * EPOCH);
    expect(delivered()).toBe(true);
  });

  test('a stranger that claims to be the service hears nothing', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    device.sent.length = 0;
    await expect(device.open({ origin: 'https://stranger.example' })).rejects.toMatchObject({
      code: 'origin_not_listed',
    });
    expect(device.sent).toEqual([]);
  });

  test('an origin that the fresh directory no longer lists gets no login', async () => {
    const world = await createWorld();
    const device = await world.subscriber();
    world.tap = async ({ route }, forward) =>
      route === 'directory'
        ? world.resign(await forward(), (directory) => directory.origins.pop())
        : forward();
    await expect(device.open({ origin: MEDIA })).rejects.toMatchObject({
      code: 'origin_not_listed',
    });
    expect(device.shown()).toEqual([]);
  });
});

describe('plans and attributes', () => {
  const attributes = [
    { name: 'age', values: ['minor', 'adult'] },
    { name: 'region', values: ['north', 'south'] },
  ];
  const voucher = { plan: 'gold', attributes: { age: 'adult', region: 'south' } };
  const plans = [{ id: 'basic' }, { id: 'gold', attributes }];

  test('nothing is shown without consent, and with it only what is asked for', async () => {
    const world = await createWorld({ plans });
    const device = await world.subscriber(voucher);
    const demand = { origin: SITE, attributes: ['region'] };
    await expect(device.open(demand)).rejects.toMatchObject({ code: 'consent_required' });
    expect(device.shown()).toEqual([]);
    await device.agent.setConsent(world.serviceId, ['age', 'region']);
    const { cookie } = await device.open(demand);
    expect((await world.read(cookie)).json().attributes).toEqual({ region: 'south' });
  });

  test('an attribute asked for later starts after the last held epoch, with no contest', async () => {
    const world = await createWorld({ plans });
    const device = await world.subscriber(voucher);
    await device.agent.setConsent(world.serviceId, ['age']);
    const { cookie } = await device.open();
    await world.time.advance(0.9 * EPOCH);
    expect((await world.read(cookie)).json().attributes).toEqual({});
    expect(await device.open({ origin: SITE, attributes: ['age'] })).toMatchObject({
      cookie,
      disclosed: { age: 'adult' },
    });
    expect(world.time.now).toBe(START + 2 * EPOCH);
    await world.time.advance(3 * EPOCH);
    expect((await world.read(cookie)).json().attributes).toEqual({ age: 'adult' });
    expect(device.shown().every(({ status }) => status === 200)).toBe(true);
  });

  test('the plan that a page asks for is used, or its lack is named', async () => {
    const world = await createWorld({ plans });
    const device = await world.subscriber({ plan: 'basic' });
    await expect(device.open({ origin: SITE, plans: ['gold'] })).rejects.toMatchObject({
      code: 'plan_required',
    });
    await device.subscribe(await world.mint(voucher));
    expect((await device.open({ origin: SITE, plans: ['basic'] })).plan).toBe('basic');
    expect((await device.open({ origin: SITE, plans: ['gold'] })).plan).toBe('gold');
  });
});
