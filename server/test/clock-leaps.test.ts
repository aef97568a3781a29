// The embedded store under a wall clock that leaps, while the monotonic one runs on.

import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { MemoryHeldTokens } from '../src/held-tokens/memory.ts';
import { random } from './support/device.ts';
import { createWorld, EPOCH_MS } from './support/world.ts';

const HOUR = 3_600_000;

beforeEach(
  () => void vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'performance'] }),
);
afterEach(() => void vi.useRealTimers());

function wait(clock, seconds) {
  for (let second = 0; second < seconds; second++) {
    clock.time += 1000;
    vi.advanceTimersByTime(1000);
  }
}

test.each([HOUR, -HOUR])('a clock wrong by %i ms for 2 s loses nothing', async (error) => {
  const { client, clock, epoch, logger, subscriber } = await createWorld();
  const [pass, other, session] = [await subscriber(), await subscriber(), random()];
  await client.login(pass.login(session, epoch));
  clock.time += error;
  wait(clock, 2);
  clock.time -= error;
  wait(clock, 2);

  expect((await client.login(other.login(random(), epoch))).outcome).toBe('ok');
  expect((await client.reup(pass.reup(session, epoch))).outcome).toBe('ok');
  expect((await client.login(pass.login(random(), epoch))).outcome).toBe('pass_in_use');
  expect(logger.lines.join()).toMatch(`The clock has leapt 3600 s ${error > 0 ? 'ahead' : 'back'}`);
});

test('a clock set back cannot claim an epoch whose records are gone', async () => {
  const { client, clock, epoch, subscriber } = await createWorld();
  const pass = await subscriber();
  await client.login(pass.login(random(), epoch));
  wait(clock, (3 * EPOCH_MS) / 1000);
  await client.login(pass.login(random(), epoch + 3));
  clock.toEpoch(epoch);
  expect((await client.login(pass.login(random(), epoch))).outcome).toBe('epoch_out_of_range');
});

test('records go on time, and after a leap once it has lasted', async () => {
  const terms = { serviceId: 'id', epochSeconds: EPOCH_MS / 1000, periodEpochs: 9000, maxAhead: 4 };
  const [clock, logger] = [{ time: 0 }, recordingLogger()];
  const store = new MemoryHeldTokens(terms, () => clock.time, logger);
  // Only a clock that is set back can show whether a record is still there.
  const isKept = async (firstEpoch) => {
    const time = clock.time;
    clock.time = 0;
    const { status } = await store.claim({ holder: 'b', firstEpoch, tokens: ['token'] });
    clock.time = time;
    return status === 'taken';
  };
  for (const firstEpoch of [0, 2])
    await store.claim({ holder: 'a', firstEpoch, tokens: ['token'] });

  wait(clock, 24);
  expect(await isKept(0)).toBe(true);
  wait(clock, 1);
  expect([await isKept(0), logger.lines]).toEqual([false, []]);
  clock.time += HOUR;
  wait(clock, 20);
  expect(await isKept(2)).toBe(true);
  await store.claim({ holder: 'a', firstEpoch: 244, tokens: ['token'] });
  wait(clock, 120);
  expect([await isKept(2), await isKept(244), logger.lines.length]).toEqual([false, false, 1]);
});
