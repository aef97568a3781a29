// A second implementation on noble, written from docs/developers/card-protocol.md and sharing no code with
// the core.

import { randomBytes } from 'node:crypto';
import { p256 } from '@noble/curves/nist.js';
import { bytesToNumberBE, concatBytes, numberToBytesBE } from '@noble/curves/utils.js';
import { sha512 } from '@noble/hashes/sha2.js';

const { Point } = p256;
const { BASE: G, Fn } = Point;
export const ORDER = Fn.ORDER;

const VERSION = Uint8Array.of(1);
const utf8 = (text) => new TextEncoder().encode(text);
const counted = (bytes) => Uint8Array.of(bytes.length, ...bytes);
const short = (value) => numberToBytesBE(value, 2);
export const scalar = (value) => numberToBytesBE(value, 32);
const compressed = (point) => point.toBytes(true);
const mod = (value) => Fn.create(value);
const random = () => mod(bytesToNumberBE(randomBytes(64)));
const times = (point, k) => point.multiplyUnsafe(mod(k));
const same = (a, b) => Buffer.compare(a, b) === 0;

function hash(kind, ...fields) {
  const all = [utf8(`anonpass/1/card/${kind}`), ...fields];
  return sha512(concatBytes(...all.flatMap((field) => [short(field.length), field])));
}

const hashToScalar = (kind, ...fields) => mod(bytesToNumberBE(hash(kind, ...fields)));

/** Reads a whole message, or throws. */
function read(bytes, fields) {
  let at = 1;
  const take = (length) => {
    at += length;
    if (at > bytes.length) throw new Error('too short');
    return bytes.subarray(at - length, at);
  };
  const value = fields({
    take,
    point: (length = 33) => Point.fromBytes(take(length)),
    scalar: () => Fn.fromBytes(take(32)),
  });
  if (bytes[0] !== 1 || at !== bytes.length) throw new Error('does not decode');
  return value;
}

function encodeTerms({ serviceId, attributes }) {
  const each = attributes.flatMap(({ name, disclosable, values }) => [
    counted(utf8(name)),
    Uint8Array.of(Number(disclosable)),
    short(values.length),
    ...values.map((value) => counted(utf8(value))),
  ]);
  return concatBytes(VERSION, serviceId, Uint8Array.of(attributes.length), ...each);
}

const keyIdOf = (terms, publicKey) => hash('key-id', encodeTerms(terms), publicKey).slice(0, 32);
const attributesAt = (positions) => positions.map((position) => BigInt(position + 1));

function issueChallenge(terms, publicKey, m, points) {
  const keyId = keyIdOf(terms, publicKey);
  return hashToScalar('issue', terms.serviceId, keyId, ...m.map(scalar), ...points.map(compressed));
}

function readRequest(request) {
  return read(request, ({ take }) => ({
    keyId: take(32),
    nonce: take(32),
    disclosed: [...take(take(1)[0])],
  }));
}

function showChallenge(serviceId, { keyId, nonce, disclosed }, slots, sigmaHat, t) {
  const values = disclosed.map((i) => scalar(slots[i]));
  const fields = [serviceId, keyId, nonce, Uint8Array.from(disclosed), ...values];
  return hashToScalar('show', ...fields, compressed(sigmaHat), compressed(t));
}

export const reference = {
  backend: 'noble',

  issuer(terms, seed) {
    const x = Array.from({ length: terms.attributes.length + 1 }, (_, i) =>
      hashToScalar('key', seed, encodeTerms(terms), numberToBytesBE(i, 4)),
    );
    const publicKey = concatBytes(VERSION, ...x.map((xi) => compressed(times(G, xi))));
    const keyId = keyIdOf(terms, publicKey);
    return {
      publicKey,
      /** `tag` makes a cheat: it is added to `x_1` for this one card. */
      issue(positions, _entropy, tag = 0n) {
        const key = x.with(1, mod(x[1] + tag));
        const m = attributesAt(positions);
        const sigma = times(
          G,
          Fn.inv(mod(m.reduce((sum, mi, i) => sum + mi * key[i + 1], key[0]))),
        );
        const points = [sigma, ...key.map((xi) => times(sigma, xi))];
        const nonces = key.map(random);
        const commitments = nonces.flatMap((n) => [times(sigma, n), times(G, n)]);
        const c = issueChallenge(terms, publicKey, m, [...points, ...commitments]);
        const responses = nonces.map((n, i) => scalar(mod(n + c * key[i])));
        return concatBytes(VERSION, ...points.map(compressed), scalar(c), ...responses);
      },
      request: (nonce, disclose) => concatBytes(VERSION, keyId, nonce, counted(disclose)),
      showVerify(request, presentation) {
        const asked = readRequest(request);
        const { sigmaHat, t, sr, slots } = read(presentation, (next) => ({
          sigmaHat: next.point(),
          t: next.point(),
          sr: next.scalar(),
          slots: terms.attributes.map(next.scalar),
        }));
        const c = showChallenge(terms.serviceId, { ...asked, keyId }, slots, sigmaHat, t);
        const exponent = slots.reduce(
          (sum, slot, i) => sum + x[i + 1] * (asked.disclosed.includes(i) ? -c * slot : slot),
          -c * x[0],
        );
        if (!times(G, sr).add(times(sigmaHat, exponent)).equals(t)) throw new Error('not valid');
        return asked.disclosed.map((i) => Number(slots[i]) - 1);
      },
    };
  },

  obtain(terms, publicKey, response, positions) {
    const m = attributesAt(positions);
    const each = (item) => [0, ...m].map(() => item());
    const X = read(publicKey, (next) => each(next.point));
    const { sigma, powers, c, s } = read(response, (next) => ({
      sigma: next.point(),
      powers: each(next.point),
      c: next.scalar(),
      s: each(next.scalar),
    }));
    const sum = m.reduce((total, mi, i) => total.add(times(powers[i + 1], mi)), powers[0]);
    const commitments = s.flatMap((si, i) => [
      times(sigma, si).subtract(times(powers[i], c)),
      times(G, si).subtract(times(X[i], c)),
    ]);
    const proven = c === issueChallenge(terms, publicKey, m, [sigma, ...powers, ...commitments]);
    if (!sum.equals(G) || !proven) throw new Error('not valid');
    const mask = terms.attributes.reduce((bits, a, i) => bits | (Number(a.disclosable) << i), 0);
    return concatBytes(
      VERSION,
      terms.serviceId,
      keyIdOf(terms, publicKey),
      Uint8Array.of(m.length),
      short(mask),
      sigma.toBytes(false),
      ...m.flatMap((mi, i) => [powers[i + 1].toBytes(false), scalar(mi)]),
    );
  },

  show(credential, request) {
    const { serviceId, keyId, sigma, records } = read(credential, (next) => {
      const [serviceId, keyId, [length]] = [next.take(32), next.take(32), next.take(3)];
      const sigma = next.point(65);
      const records = Array.from({ length }, () => ({ power: next.point(65), m: next.scalar() }));
      return { serviceId, keyId, sigma, records };
    });
    const asked = readRequest(request);
    if (!same(asked.keyId, keyId)) throw new Error('other issuer');
    const [r, rhoR, rho] = [random(), random(), records.map(random)];
    const hidden = (i) => !asked.disclosed.includes(i);
    const sigmaHat = times(sigma, r);
    const t = records.reduce(
      (sum, { power }, i) => (hidden(i) ? sum.add(times(power, rho[i] * r)) : sum),
      times(G, rhoR),
    );
    const m = records.map((record) => record.m);
    const c = showChallenge(serviceId, asked, m, sigmaHat, t);
    const slots = m.map((mi, i) => (hidden(i) ? mod(rho[i] - c * mi) : mi));
    const scalars = [mod(rhoR + c * r), ...slots].map(scalar);
    return concatBytes(VERSION, compressed(sigmaHat), compressed(t), ...scalars);
  },
};

/** Satisfies the paper's equation for any attributes and any challenge, with no card at all. */
export function identityForgery(identity, count) {
  const slots = Array.from({ length: count }, () => scalar(1n));
  return concatBytes(VERSION, identity, compressed(G), scalar(1n), ...slots);
}
