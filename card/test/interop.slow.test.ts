// Three implementations of Show against three of ShowVerify, and the forgeries that all must refuse.

import { afterAll, describe, expect, test } from 'vitest';
import { loadCardCore, simulatorCard } from '../src/index.ts';
import { closedAfterTest, credentialFrom, fresh, hex, termsOf, withBytes } from './fixtures.ts';
import { identityForgery, ORDER, reference, scalar } from './reference.ts';

const rust = [await loadCardCore({ backend: 'native' }), await loadCardCore({ backend: 'wasm' })];
const cores = [...rust, reference];

const terms = termsOf(5);
const seed = new Uint8Array(32).fill(1);
const positions = [0, 1, 255, 256, 299];
const keys = cores.map((core) => core.issuer(terms, seed));
const credential = credentialFrom(cores[0], terms, keys[0], positions);

const applet = await simulatorCard();
await applet.personalize(credential);
afterAll(() => applet.close());

const holders = [
  { name: 'the applet', show: (request) => applet.show(request) },
  ...cores.map((core) => ({
    name: core.backend,
    show: async (request) => core.show(credential, request, fresh()),
  })),
];

test('all derive one key and one request, and obtain one credential from any issuer', () => {
  expect(cores.map((core) => core.backend)).toEqual(['native', 'wasm', 'noble']);
  for (const key of keys) {
    expect(hex(key.publicKey)).toBe(hex(keys[0].publicKey));
    expect(hex(key.request(seed, [1, 4]))).toBe(hex(keys[0].request(seed, [1, 4])));
    for (const core of cores) {
      expect(hex(credentialFrom(core, terms, key, positions))).toBe(hex(credential));
    }
  }
});

describe.each(holders)('a proof from $name', ({ show }) => {
  test('verifies in every implementation, for all 32 subsets of five attributes', async () => {
    for (let subset = 0; subset < 32; subset++) {
      const disclose = [0, 1, 2, 3, 4].filter((i) => subset & (1 << i));
      const request = keys[0].request(fresh(), disclose);
      const presentation = await show(request);
      for (const key of keys) {
        expect(key.showVerify(request, presentation)).toEqual(disclose.map((i) => positions[i]));
      }
    }
  });

  test('shares no field with another for the same request, but what it discloses', async () => {
    const request = keys[0].request(fresh(), [1]);
    const [first, second] = [await show(request), await show(request)];
    const starts = [2, 35, 67, 99, 131, 163, 195, 227];
    const field = (bytes, at) => hex(bytes.subarray(at, at + 32));
    expect(starts.filter((at) => field(first, at) === field(second, at))).toEqual([131]);
    for (const at of starts.filter((start) => start !== 131)) {
      expect(hex(credential)).not.toContain(field(first, at));
    }
  });
});

test.each([1, 4, 10])('the applet shows a card of %i attributes', async (count) => {
  const terms = termsOf(count);
  const positions = terms.attributes.map((_, i) => 299 - i);
  const keys = cores.map((core) => core.issuer(terms, seed));
  const card = closedAfterTest(await simulatorCard());
  await card.personalize(credentialFrom(cores[1], terms, keys[1], positions));
  for (const disclose of [[], [count - 1], [...positions.keys()]]) {
    const request = keys[0].request(fresh(), disclose);
    const presentation = await card.show(request);
    for (const key of keys) {
      expect(key.showVerify(request, presentation)).toEqual(disclose.map((i) => positions[i]));
    }
  }
});

describe.each(cores)('$backend refuses', (core) => {
  const key = core.issuer(terms, seed);
  const request = key.request(fresh(), [1]);
  const presentation = reference.show(credential, request);
  const refuses = (step, code, noble = /./) =>
    expect(step).toThrow(core === reference ? noble : expect.objectContaining({ code }));
  const doesNotVerify = (step) => refuses(step, 'does_not_verify', /not valid/);
  const doesNotDecode = (bytes) => refuses(() => key.showVerify(request, bytes), 'does_not_decode');

  test('a wrong attribute, swapped into the proof or into the card', () => {
    expect(key.showVerify(request, presentation)).toEqual([1]);
    doesNotVerify(() => key.showVerify(request, withBytes(presentation, 131, scalar(3n))));
    for (const index of [1, 2]) {
      const altered = withBytes(credential, 133 + 97 * index + 65, scalar(3n));
      doesNotVerify(() => key.showVerify(request, reference.show(altered, request)));
    }
  });

  test('a proof made for another nonce or other attributes', () => {
    doesNotVerify(() => key.showVerify(key.request(fresh(), [1]), presentation));
    doesNotVerify(() => key.showVerify(key.request(request.subarray(33, 65), []), presentation));
  });

  test('the identity as σ̂, in either spelling', () => {
    doesNotDecode(identityForgery(new Uint8Array(33), 5));
    doesNotDecode(identityForgery(new Uint8Array(1), 5));
  });

  test('a point off the curve, an unreduced scalar, another version and another length', () => {
    // No point of P-256 has x = 1.
    for (const at of [2, 35]) doesNotDecode(withBytes(presentation, at, scalar(1n)));
    doesNotDecode(withBytes(presentation, 131, scalar(ORDER + 2n)));
    doesNotDecode(withBytes(presentation, 0, [2]));
    doesNotDecode(Uint8Array.of(...presentation, 0));
    doesNotDecode(presentation.subarray(0, -1));
    doesNotDecode(new Uint8Array(1_000_000));
  });

  test("another issuer's card that claims this key's id", () => {
    const theirs = credentialFrom(core, terms, core.issuer(terms, fresh()), positions);
    const posing = withBytes(theirs, 33, request.subarray(1, 33));
    doesNotVerify(() => key.showVerify(request, reference.show(posing, request)));
  });

  test('an issuer that tags a card with a key of its own, or signs other attributes', () => {
    const cheat = reference.issuer(terms, seed);
    const tagged = cheat.issue(positions, fresh(), 1n);
    doesNotVerify(() => core.obtain(terms, key.publicKey, tagged, positions));
    const other = cheat.issue(positions.with(0, 9), fresh());
    doesNotVerify(() => core.obtain(terms, key.publicKey, other, positions));
  });
});

test.each(rust)('$backend refuses arguments that would be cut to fit', (core) => {
  const key = core.issuer(terms, seed);
  const invalid = expect.objectContaining({ code: 'invalid_argument' });
  for (const position of [-1, 0.5, 300, 65_536, '1']) {
    expect(() => key.issue(positions.with(0, position), fresh())).toThrow(invalid);
  }
  for (const disclose of [[1, 1], [2, 1], [5], [256]]) {
    expect(() => key.request(fresh(), disclose)).toThrow(invalid);
  }
  expect(() => key.request(new Uint8Array(31), [])).toThrow(invalid);
  expect(() => core.issuer({ ...terms, serviceId: new Uint8Array(31) }, seed)).toThrow(invalid);
  key.free();
  expect(() => key.issue(positions, fresh())).toThrow(invalid);
});
