import { describe, expect, test } from 'vitest';
import { AT_SITE, createWorld, EPOCH, linkingTokens, START, sleepDevice } from './support/world.ts';

const MINUTE = 60_000;

/** A device that has read for a while, and the states that it publishes from here on. */
async function reader(options) {
  const world = await createWorld({ periodSeconds: 604_800 });
  const device = await world.subscriber({}, options);
  const first = await device.open();
  await world.time.advance(EPOCH);
  const states = [];
  device.session.onChange(({ status }) => states.push(status));
  const goTo = (time) => world.time.advance(time - device.wallError - world.time.now);
  return { world, device, first, states, goTo };
}

describe.each([0, 7 * MINUTE, -7 * MINUTE])('with a clock that is off by %i ms', (wallError) => {
  test('a reader who is back too soon goes on at once, though the session lapsed', async () => {
    const { world, device, first, states, goTo } = await reader({ wallError });
    const { until } = device.session.state;
    const readyAt = await device.session.leave();
    const sent = device.sent.length;
    await goTo(readyAt - 1);
    expect(readyAt).toBeGreaterThan(until + 1);
    expect(device.sent).toHaveLength(sent);
    expect((await world.read(first.cookie)).statusCode).toBe(401);

    const restarted = world.createDevice({ storage: device.storage, wallError });
    const backAt = world.time.now;
    expect(first.resumed).toBe(false);
    expect(await restarted.open()).toMatchObject({ cookie: first.cookie, resumed: true });
    expect(world.time.now).toBe(backAt);
    expect((await world.read(first.cookie)).statusCode).toBe(200);
    expect(states).toEqual(['idle']);
  });

  test.each(['left', 'left and ended'])(
    'a site %s long enough ago sees a new session at once',
    async (how) => {
      const { world, device, first, states, goTo } = await reader({ wallError });
      const lastContact = world.time.now + wallError;
      await goTo(await device.session.leave(lastContact));
      if (how === 'left and ended') await device.session.end(lastContact);
      const second = await device.open();
      expect(second.cookie).not.toBe(first.cookie);
      expect(second.resumed).toBe(false);
      expect(states).toEqual(['idle', 'connecting', 'live']);
      expect(linkingTokens(device.shown())).toEqual([]);
    },
  );
});

test('the delay is drawn once for each departure, evenly over a whole epoch', async () => {
  const { device, goTo } = await reader();
  const thirds = [0, 0, 0];
  for (let i = 0; i < 45; i++) {
    const { until } = device.session.state;
    const readyAt = await device.session.leave();
    expect(await device.session.leave()).toBe(readyAt);
    thirds[Math.floor(((readyAt - until) * 3) / (EPOCH + 1))]++;
    await goTo(readyAt);
    await device.open();
  }
  expect(thirds).toHaveLength(3);
  for (const count of thirds) expect(count).toBeGreaterThan(7);
});

test('a contact after the last epoch counts, and ending then waits it out', async () => {
  const { world, device, first, states } = await reader();
  device.session.suspend();
  await world.time.advance(10 * EPOCH);
  const readyAt = await device.session.leave();
  expect(readyAt).toBeGreaterThan(world.time.now);
  await device.session.end();
  expect((await device.open()).cookie).not.toBe(first.cookie);
  expect(states).toContain('waiting');
  expect(world.time.now).toBe(readyAt);
});

test('leaving works with no session and no network, and costs the next login no wait', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  device.sent.length = 0;
  const readyAt = await device.session.leave();
  expect(readyAt).toBeGreaterThan(START);
  expect(readyAt).toBeLessThanOrEqual(START + EPOCH);
  expect(device.sent).toEqual([]);
  await device.open();
  expect(world.time.now).toBe(START);
});

test('leaving does not undo an end', async () => {
  const { device, first, states } = await reader();
  await device.session.end();
  await device.session.leave();
  expect((await device.open()).cookie).not.toBe(first.cookie);
  expect(states).toContain('waiting');
});

test('a short sleep costs no wait', async () => {
  const { world, device, first, states } = await reader();
  sleepDevice(world, device, 6000);
  expect(await device.open()).toMatchObject({ cookie: first.cookie, resumed: true });
  expect(states).not.toContain('waiting');
});

test('a login that stalls past its own epoch is made again, and its caller sees no failure', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  let stalls = 1;
  world.tap = async ({ route }, forward) => {
    const reply = await forward();
    if (route === 'login' && stalls-- > 0) await world.time.wait(EPOCH + 2000);
    return reply;
  };
  expect((await world.read((await device.open()).cookie)).statusCode).toBe(200);
});

test('a contested session is not taken up again past the epochs that it holds', async () => {
  const world = await createWorld();
  const device = await world.subscriber();
  const rival = await device.copy();
  const { cookie } = await device.open();
  await expect(rival.open()).rejects.toMatchObject({ code: 'pass_in_use' });
  await world.time.advance(EPOCH);
  expect((await world.createDevice({ storage: device.storage }).open()).cookie).not.toBe(cookie);
});

describe('a false time, told once', () => {
  test.each([0, 3 * MINUTE, -3 * MINUTE])(
    'is waited out before connecting (device off by %i ms)',
    async (wallError) => {
      const { world, device, goTo } = await reader({ wallError });
      await goTo(await device.session.leave());
      world.tellTime(10 * MINUTE);
      await device.open();
      const [{ firstEpoch, tokens }] = device.shown().slice(-1);
      const shownUntil = (firstEpoch + tokens.length) * EPOCH;
      expect(shownUntil).toBeGreaterThan(world.time.now + 9 * MINUTE);
      world.tellTime(0);
      await device.session.leave();
      const sent = device.sent.length;

      expect((await device.open()).status).toBe('live');
      expect(device.sent[sent].at).toBeGreaterThanOrEqual(shownUntil);
      expect(world.time.now).toBeLessThanOrEqual(shownUntil + EPOCH);
      expect(device.sent.slice(sent).filter(({ route }) => route === 'directory')).toHaveLength(1);
    },
  );

  test('does not lengthen the time in which a return is the same reader', async () => {
    const { world, device, goTo } = await reader();
    await goTo(await device.session.leave());
    world.tellTime(10 * MINUTE);
    await device.open();
    expect(await device.session.leave()).toBeLessThan(world.time.now + 3 * EPOCH);
  });

  test.each([10, -10])('of %i minutes costs nothing if it drew out no token', async (minutes) => {
    const { world, device, states, goTo } = await reader();
    await device.session.leave();
    await world.time.advance(20 * MINUTE);
    world.tellTime(minutes * MINUTE);
    await expect(device.open({ ...AT_SITE, plans: ['gold'] })).rejects.toMatchObject({
      code: 'plan_required',
    });
    world.tellTime(0);
    await goTo(await device.session.leave());
    for (let visit = 0; visit < 2; visit++) {
      await device.open();
      await goTo(await device.session.leave());
    }
    expect(states).not.toContain('waiting');
  });

  test('of half an epoch leaves the next identity to start anywhere in its epoch', async () => {
    const { world, device } = await reader();
    const thirds = [0, 0, 0];
    for (let i = 0; i < 36; i++) {
      await device.session.end();
      // Any sooner, the false time could fall in the last session's epoch, which is a stop.
      await world.time.advance(3 * EPOCH);
      world.tellTime(-EPOCH / 2);
      await device.open();
      await device.session.end();
      world.tellTime(0);
      await device.open();
      thirds[Math.floor(((world.time.now % EPOCH) * 3) / EPOCH)]++;
      await world.time.advance(EPOCH);
    }
    for (const count of thirds) expect(count).toBeGreaterThan(5);
  });
});

describe('after clocks were an hour ahead for a moment', () => {
  async function glitch() {
    const visit = await reader();
    const { world, device } = visit;
    await visit.goTo(await device.session.leave());
    world.serverSkew = device.wallError = 60 * MINUTE;
    await device.open();
    await world.time.advance(2000);
    await device.session.leave();
    world.serverSkew = device.wallError = 0;
    // The server's own recovery is tested with its stores.
    await world.restart();
    return visit;
  }

  test('the reader is back at once', async () => {
    const { world, device } = await glitch();
    const backAt = world.time.now;
    expect((await world.read((await device.open()).cookie)).statusCode).toBe(200);
    expect(world.time.now).toBe(backAt);
  });

  test('the token that was shown early is not shown again when its epoch comes', async () => {
    const { world, device, goTo } = await glitch();
    const early = device.shown().at(-1).firstEpoch * EPOCH;
    await device.open();
    await device.session.end();
    await goTo(early - 3 * EPOCH);
    await device.open();
    await goTo(early + 1000);
    expect((await world.read((await device.open()).cookie)).statusCode).toBe(200);
    expect(world.time.now).toBeLessThan(early + 4 * EPOCH);
    expect(linkingTokens(device.shown())).toEqual([]);
  });

  test('on the service alone, the fault is named and leaves no trace', async () => {
    const { world, device, states, goTo } = await reader();
    await goTo(await device.session.leave());
    world.tellTime(60 * MINUTE);
    await expect(device.open()).rejects.toMatchObject({ code: 'clock_wrong' });
    world.tellTime(0);
    await device.session.clearStop();
    await device.open();
    expect(states).not.toContain('waiting');
  });
});

test('a device whose clock has lost some seconds since its last visit never waits', async () => {
  const { world, device, states, goTo } = await reader();
  await device.session.leave();
  await world.time.advance(20 * MINUTE);
  device.wallError = -9000;
  const { cookie } = await device.open();
  await device.session.leave();
  expect((await device.open()).cookie).toBe(cookie);
  await goTo(await device.session.leave());
  expect((await device.open()).cookie).not.toBe(cookie);
  expect(states).not.toContain('waiting');
});
