import { setImmediate as turn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { VerifyQueue } from '../src/sessions/verify-queue.ts';
import { core, many, random, spoil, suites, tally } from './support/device.ts';
import { createWorld } from './support/world.ts';

/** Threads that finish when the test says so. A message is its own verdict. */
function start(threads) {
  const state = { time: 0, running: [], batches: [] };
  const queue = new VerifyQueue({ threads, monotonic: () => state.time });
  const newKey = (suite = 'keyed') => ({
    plan: { suite },
    verifier: {
      verifyAsync(messages) {
        state.batches.push(messages);
        return new Promise((resolve, reject) =>
          state.running.push((error) => (error ? reject(error) : resolve(messages))),
        );
      },
    },
  });
  const usual = newKey();
  return Object.assign(state, {
    queue,
    newKey,
    add: (lane, message, key = usual) => queue.verify(lane, key, message).catch((error) => error),
    async finishOne(error?) {
      state.running.shift()(error);
      await turn();
      await turn();
    },
  });
}

test('an idle server starts on a lone re-up in the same turn of the event loop', async () => {
  const { add, batches } = start(2);
  add('reup', 'only');
  await turn();
  expect(batches).toEqual([['only']]);
});

test('re-ups that arrive while the threads are busy go in batches, each to its verdict', async () => {
  const { add, batches, finishOne } = start(1);
  add('reup', 'first');
  await turn();
  const verdicts = many(70, (i) => add('reup', i));
  for (let i = 0; i < 3; i++) await finishOne();
  expect(batches.map(({ length }) => length)).toEqual([1, 64, 6]);
  expect(await Promise.all(verdicts)).toEqual(many(70, Number));
});

test('a batch is under one key, and the oldest job goes first', async () => {
  const { add, batches, finishOne, newKey } = start(1);
  const keys = [newKey(), newKey()];
  many(5, (i) => add('reup', i, keys[i % 2]));
  await turn();
  await finishOne();
  expect(batches).toEqual([
    [0, 2, 4],
    [1, 3],
  ]);
});

test('logins are spread over every thread', async () => {
  const { add, batches } = start(4);
  many(8, (i) => add('login', i));
  await turn();
  expect(batches.map(({ length }) => length)).toEqual([2, 2, 2, 2]);
});

test.each([
  ['login', 'keyed', 100, 50],
  ['login', 'keyed', 3000, 256],
  ['login', 'public', 3000, 32],
  ['suspect', 'keyed', 3000, 64],
  ['reup', 'keyed', 3000, 1024],
])(
  'a batch grows with the backlog, up to a bound: %s, %s, %i',
  async (lane, suite, count, size) => {
    const { add, batches, newKey } = start(1);
    const key = newKey(suite);
    many(count, (i) => add(lane, i, key));
    await turn();
    expect(batches.map(({ length }) => length)).toEqual([size]);
  },
);

test('logins give way to re-ups that have waited, and suspect ones to all other logins', async () => {
  const state = start(1);
  const { add, batches, finishOne } = state;
  many(65, () => add('reup', 'reup'));
  state.time = 251;
  for (const lane of ['suspect', 'login']) add(lane, lane);
  await turn();
  expect(batches).toHaveLength(1);
  for (let i = 0; i < 3; i++) await finishOne();
  expect(batches.map(([lane]) => lane)).toEqual(['reup', 'reup', 'login', 'suspect']);
});

test('logins do not wait for re-ups that have only just come', async () => {
  const { add, batches } = start(1);
  add('login', 'login');
  many(65, () => add('reup', 'reup'));
  await turn();
  expect(batches.map(([lane]) => lane)).toEqual(['reup', 'login']);
});

test('a backlog that has waited too long is refused a few in each turn', async () => {
  const state = start(1);
  const { add, queue } = state;
  add('login', 'running');
  await turn();
  many(40, (i) => add('login', i));
  state.time = 2001;
  const lengths = [];
  for (let i = 0; i < 3; i++) lengths.push(await turn().then(() => queue.length));
  expect(lengths).toEqual([24, 8, 0]);
});

test('a re-up in every turn does not keep logins from the only thread', async () => {
  const { add, batches } = start(1);
  for (const lane of ['login', 'reup']) add(lane, lane);
  await turn();
  expect(batches).toEqual([['reup'], ['login']]);
});

test('a proof that has waited two seconds is refused, and a newer one is not', async () => {
  const state = start(1);
  const { add, finishOne, queue } = state;
  add('login', 'running');
  await turn();
  const starved = add('login', 'starved');
  state.time = 2001;
  const late = add('login', 'valid');
  expect(await starved).toMatchObject({ code: 'overloaded' });
  await finishOne();
  await finishOne();
  expect([await late, queue.length]).toEqual(['valid', 0]);
});

test('a full lane refuses at once, and leaves the others open', async () => {
  const { add, queue } = start(1);
  many(65_536, (i) => add('login', i));
  const refused = add('login', 'one more');
  add('reup', 'welcome');
  expect(queue.length).toBe(65_537);
  expect(await refused).toMatchObject({ code: 'overloaded' });
});

test('a batch that throws fails its own jobs and frees its thread', async () => {
  const { add, batches, finishOne } = start(1);
  const [failed, error] = [add('login', 1), new Error('core')];
  await turn();
  add('login', 2);
  await finishOne(error);
  expect([await failed, batches]).toEqual([error, [[1], [2]]]);
});

test('a flood of logins gets 503 with Retry-After, while a re-up behind it succeeds', async () => {
  const { client, epoch, subscriber } = await createWorld();
  const [pass, session] = [await subscriber(), random()];
  const [login, reup] = [pass.login(session, epoch), pass.reup(session, epoch)];
  await client.login(login);
  // Time races, so that the logins which find the threads busy have waited too long.
  let time = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (time += 10));
  onTestFinished(() => clock.mockRestore());
  const flood = Promise.all(many(600, () => client.login(login)));
  expect((await client.reup(reup)).outcome).toBe('ok');
  const replies = await flood;
  expect(Object.keys(tally(replies)).sort()).toEqual(['ok', 'overloaded']);
  expect(replies.find(({ outcome }) => outcome === 'overloaded')).toMatchObject({
    status: 503,
    headers: { 'retry-after': '1' },
  });
});

test('in a batch of real re-ups only the bad ones are refused', async () => {
  const { client, epoch, subscriber } = await createWorld();
  const [pass, session] = [await subscriber(), random()];
  await client.login(pass.login(session, epoch));
  const isBad = (i) => i % 9 === 4;
  const reups = many(28, (i) => (isBad(i) ? spoil : Buffer.from)(pass.reup(session, epoch)));
  const replies = await Promise.all(reups.map((message) => client.reup(message)));
  expect(replies.map(({ outcome }) => outcome)).toEqual(
    many(28, (i) => (isBad(i) ? 'proof_invalid' : 'ok')),
  );
});

test('the addon verifies off the event loop, where WASM cannot', async () => {
  const { epoch, period, subscriber } = await createWorld();
  const pass = await subscriber('transit');
  const verifier = suites.public.verifier(...pass.published(period));
  const verdict = new VerifyQueue().verify(
    'login',
    { verifier, plan: { suite: 'public' } },
    pass.login(random(), epoch),
  );
  const first = await Promise.race([verdict, turn('the event loop')]);
  expect([first, await verdict]).toEqual([
    core.backend === 'wasm' ? 'valid' : 'the event loop',
    'valid',
  ]);
});
