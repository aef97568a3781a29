// docs/developers/development.md quotes a long run of the first test. SIMULATION_LOGINS and
// SIMULATION_SEED set it.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { RedisConnection } from '../../common/src/node/redis.ts';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { cleanUp, tempDir } from '../../common/test/support/process.ts';
import { startRedis } from '../../common/test/support/redis.ts';
import { MemoryHeldTokens } from '../src/held-tokens/memory.ts';
import { SeedKeys } from '../src/keys/seed.ts';
import { guardLedger } from '../src/ledger/identity.ts';
import { simulate } from './simulation/simulate.ts';

const { SIMULATION_LOGINS = 5000, SIMULATION_SEED = 1 } = process.env;
const PARTS = { MemoryHeldTokens, SeedKeys, guardLedger };

afterAll(cleanUp);

async function onEmbeddedStores(logins, seed = 1, planted = {}) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'setTimeout', 'performance'] });
  const run = { seed, logins, parts: { ...PARTS, ...planted }, pass: vi.advanceTimersByTime };
  return simulate(run).finally(vi.useRealTimers);
}

/** The server's own module, with one piece of its text replaced. */
async function withBug(module, right, wrong) {
  const source = new URL(`../src/${module}`, import.meta.url);
  const text = readFileSync(source, 'utf8');
  expect(text).toContain(right);
  const absolute = (_, path) => `from ${JSON.stringify(fileURLToPath(new URL(path, source)))}`;
  const file = join(tempDir(), 'planted.ts');
  writeFileSync(file, text.replace(right, wrong).replace(/from '(\.[^']+)'/g, absolute));
  return import(file);
}

test('no pass is doubled, no change is lost, and every paid member reads', {
  timeout: SIMULATION_LOGINS * 30,
}, async () => {
  const { faults, ...counts } = await onEmbeddedStores(
    Number(SIMULATION_LOGINS),
    Number(SIMULATION_SEED),
  );
  if (process.env.SIMULATION_LOGINS) console.log(counts, faults);
  // Each of the six faults has met a read, a write and a claim.
  expect(Object.keys(faults)).toHaveLength(18);
  expect(Object.keys(counts)).toEqual(
    expect.arrayContaining([
      'logins admitted',
      'reups admitted',
      'planned rotations',
      'rotations after a leak',
      'clock steps',
      'second tickets after a loss',
    ]),
  );
});

test('the same holds on Redis', async () => {
  const redis = await RedisConnection.open((await startRedis()).url, recordingLogger());
  onTestFinished(() => redis.close());
  const counts = await simulate({ seed: 2, logins: 1500, parts: PARTS, redis });
  expect(counts['logins admitted']).toBeGreaterThan(100);
});

test('a seed always gives the same run', async () => {
  expect(await onEmbeddedStores(1, 3)).toEqual(await onEmbeddedStores(1, 3));
});

test.each([
  [
    'A pass has two tickets',
    // Only a message's first token is looked up.
    ['held-tokens/memory.ts', 'else if (by !== holder)', 'else if (by !== holder && i === 0)'],
  ],
  [
    'An acknowledged change is lost',
    // A write no longer depends on what was read.
    ['ledger/identity.ts', '...(write.expect ?? [])', ''],
  ],
  [
    'A paid member cannot read',
    // A seat's pass under a new key counts as issued already.
    ['keys/seed.ts', 'return this.#generationFor(period).number', 'return 0'],
  ],
])('a planted bug is found: %s', async (finding, bug) => {
  await expect(onEmbeddedStores(5000, 1, await withBug(...bug))).rejects.toThrow(finding);
});
