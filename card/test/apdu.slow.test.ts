// The applet, spoken to as a faulty terminal would.

import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { appletCard } from '../src/applet-card.ts';
import { loadCardCore } from '../src/index.ts';
import { startSimulator } from '../src/simulator-card.ts';
import { closedAfterTest, credentialFrom, fresh, hex, termsOf, withBytes } from './fixtures.ts';
import { ORDER, scalar } from './reference.ts';

const SELECT = '00a404000af0414e4f4e5041535301';
const LOCK = '80120000';
const CONTINUE = '8022000000';

const core = await loadCardCore();
const terms = termsOf(5, [4]);
const key = core.issuer(terms, fresh());
const positions = [10, 11, 12, 13, 14];
const credential = credentialFrom(core, terms, key, positions);

const withLength = (data) => hex([data.length, ...data]);
const store = (at, data) => `8010${at.toString(16).padStart(4, '0')}${withLength(data)}`;
const show = (request) => `80200000${withLength(request)}00`;
const request = key.request(fresh(), []);
const asking = (...indices) => [...request.subarray(0, 65), indices.length, ...indices];

function terminalOn(simulator) {
  const send = async (command) => (await simulator.ask(command)).toLowerCase();
  return {
    send,
    async load(bytes) {
      for (let at = 0; at < bytes.length; at += 128) {
        expect(await send(store(at, bytes.subarray(at, at + 128)))).toBe('9000');
      }
    },
    async expectUsable() {
      const request = key.request(fresh(), [0, 3]);
      const presentation = await appletCard('simulator', simulator).show(request);
      expect(key.showVerify(request, presentation)).toEqual([10, 13]);
    },
  };
}

test('a blank card refuses what is out of order or malformed, and can still be issued', async () => {
  const { send, load, expectUsable } = terminalOn(closedAfterTest(await startSimulator()));
  await send(SELECT);
  for (const early of [show(request), CONTINUE, LOCK, store(128, [1]), store(0x8000, [1])]) {
    expect(await send(early)).toBe('6985');
  }
  expect(await send('80100000')).toBe('6700');
  expect(await send(store(0, new Uint8Array(129)))).toBe('6700');

  await load(new Uint8Array(1103));
  expect(await send(store(1103, [1]))).toBe('6700');

  for (const wrongLength of [credential.subarray(0, -1), Uint8Array.of(...credential, 0)]) {
    await load(wrongLength);
    expect(await send(LOCK)).toBe('6985');
  }
  const lastValue = credential.length - 32;
  const faults = [
    [0, [2]],
    [65, [0]],
    [65, [11]],
    [65, [0x85]],
    [66, [0, 0x20]],
    [66, [0x80, 0]],
    [68, [2]],
    [133, [0]],
    [lastValue, scalar(0n)],
    [lastValue, scalar(ORDER)],
  ];
  for (const [at, bytes] of faults) {
    await load(withBytes(credential, at, bytes));
    expect(await send(LOCK), `byte ${at}`).toBe('6a80');
  }

  // Whoever finds a card pulled before its lock cannot lock it, nor reuse part of what it holds.
  await load(credential);
  expect(await send(show(request))).toBe('6985');
  await send('reset');
  await send(SELECT);
  expect(await send(LOCK)).toBe('6985');
  await load(withBytes(credential, 67, [0x1f]).subarray(0, 128));
  expect(await send(store(credential.length - 1, credential.subarray(-1)))).toBe('6985');
  expect(await send(LOCK)).toBe('6985');

  await load(credential);
  expect(await send('80120100')).toBe('6a86');
  expect(await send('801200000100')).toBe('6700');
  expect(await send(LOCK)).toBe('9000');
  await expectUsable();
});

const simulator = await startSimulator();

describe('an issued card', () => {
  beforeAll(() => appletCard('simulator', simulator).personalize(credential));
  afterAll(() => simulator.close());
  const { send, expectUsable } = terminalOn(simulator);

  test.each([
    ['a second credential', store(0, credential.subarray(0, 128)), '6a89'],
    ['a second lock', LOCK, '6a89'],
    ['another class', show(request).replace(/^80/, '00'), '6e00'],
    ['an unknown instruction', '80ca000000', '6d00'],
    ['parameters', show(request).replace(/^802000/, '802001'), '6a86'],
    ['no request', '8020000000', '6700'],
    ['a short request', show(request.subarray(0, -1)), '6700'],
    ['a trailing byte', show([...request, 0]), '6700'],
    ['a count that is too high', show(withBytes(request, 65, [0xff])), '6700'],
    ['fewer bytes than Lc', show(request).slice(0, -8), '6700'],
    ['an extended length', `802000000000${withLength(request)}`, '6700'],
    ['half a header', '8020', '6700'],
    ['another version', show(withBytes(request, 0, [2])), '6a80'],
    ["another issuer's key id", show(withBytes(request, 1, fresh())), '6a88'],
    ['an index twice', show(asking(1, 1)), '6a80'],
    ['indices out of order', show(asking(2, 1)), '6a80'],
    ['an index past the last', show(asking(5)), '6a80'],
    ['an index that wraps round', show(asking(0x80)), '6a80'],
    ['an attribute that is not disclosable', show(asking(0, 4)), '6982'],
    ['a continuation of nothing', CONTINUE, '6985'],
  ])('answers %s with a bare status, and stays usable', async (_, command, status) => {
    expect(await send(command)).toBe(status);
    await expectUsable();
  });

  test('gives the rest of a proof once, and only to the very next command', async () => {
    for (const between of [[CONTINUE], ['80ca0000'], [SELECT], ['reset', SELECT]]) {
      expect(await send(show(request))).toHaveLength(2 * 242);
      for (const command of between) await send(command);
      expect(await send(CONTINUE)).toBe('6985');
      await expectUsable();
    }
  });

  test('gives out no data for any instruction, or any random command', async () => {
    const byte = fc.integer({ min: 0, max: 255 });
    const parameter = fc.oneof(fc.constant(0), byte);
    const instruction = fc.constantFrom(0x10, 0x12, 0x20, 0x22);
    const command = fc
      .tuple(instruction, parameter, parameter, fc.uint8Array({ maxLength: 200, size: 'max' }))
      .map(([ins, p1, p2, data]) => hex([0x80, ins, p1, p2]) + withLength(data));
    const everyInstruction = Array.from({ length: 256 }, (_, ins) => hex([0x80, ins, 0, 0, 0]));
    for (const each of [...everyInstruction, ...fc.sample(command, { seed: 1, numRuns: 500 })]) {
      expect(await send(each), each).toMatch(/^6[79ade]..$/);
    }
    await expectUsable();
  });

  test('multiplies twice, and once more for each hidden attribute', async () => {
    for (const disclose of [[], [2], [0, 3], [0, 1, 2], [0, 1, 2, 3]]) {
      await send('count');
      await send(show(asking(...disclose)));
      const hidden = 5 - disclose.length;
      expect(await send('count')).toBe(`${hidden + 2} ${hidden}`);
    }
  });

  test('is read under T=0, where data must be fetched and lengths named', async () => {
    let held: Buffer;
    const t0 = {
      async transmit(command) {
        const [, instruction, , , le] = command;
        if (instruction === 0xc0) return le === held.length - 2 ? held : Buffer.of(0x67, 0);
        if (instruction === 0x22 && le !== 19) return Buffer.of(0x6c, 19);
        held = await simulator.transmit(command);
        return instruction === 0x20 ? Buffer.of(0x61, held.length - 2) : held;
      },
    };
    expect(key.showVerify(request, await appletCard('pcsc', t0).show(request))).toEqual([]);
  });
});

test('no two simulators draw the same random numbers', async () => {
  const firstProof = async () => {
    const card = closedAfterTest(appletCard('simulator', await startSimulator()));
    await card.personalize(credential);
    return hex(await card.show(request));
  };
  const [first, second] = await Promise.all([firstProof(), firstProof()]);
  expect(first).not.toBe(second);
});
