// Arithmetic that is wrong on one processor would make keys that no other replica has, or accept
// what it should not. So a build that the tests may never have run on is tried before it is used.

import { createHash } from 'node:crypto';
import type { Signatures, Suite } from './core.ts';

/** What `exercise` gives on every backend. */
const KNOWN_DIGEST = '47d21e3221d6c6a09e063ca11603867165d4de5ac53cefd3f73a87695149d08b';
/** Enough points for the method that curve25519-dalek keeps for long sums. */
const LONG_BATCH = 64;

const filled = (byte: number): Uint8Array => new Uint8Array(32).fill(byte);

/** Makes each kind of message from fixed inputs, and judges it both whole and damaged. */
function exercise(keyed: Suite, signatures: Signatures): string {
  const [serviceId, seed, sessionId, entropy] = [filled(1), filled(2), filled(3), filled(4)];
  const epochs = { firstEpoch: 1000, lastEpoch: 2000 };
  const attributes = ['shown', 'hidden'].map((name) => ({ name, values: ['no', 'yes'] }));
  const terms = { serviceId, plan: 'plan', ...epochs, epochSeconds: 15, attributes };
  const issuer = keyed.issuer(terms, seed);
  const key = keyed.issuerKey(terms, issuer.publicKey);
  const response = issuer.issue(key.requestPass(seed, entropy), [1, 0], entropy);
  const pass = key.openPass(seed, response);
  const claim = { sessionId, firstEpoch: epochs.firstEpoch, tokenCount: 2, disclose: [0] };
  const [login, reup] = [pass.login(claim, entropy), pass.reup(claim, entropy)];
  const damaged = [login, reup].map((message) => message.with(-2, (message.at(-2) as number) ^ 1));
  const verdicts = [
    issuer.verify([login, reup, ...damaged], entropy),
    issuer.verify(new Array(LONG_BATCH).fill(reup), entropy),
  ];
  const signer = signatures.signer(seed);
  const ticket = signer.signTicket(serviceId, {
    sessionId,
    plan: 'plan',
    attributes: {},
    ...epochs,
  });
  const { signerKey } = signatures.openTicket(serviceId, ticket);
  for (const handle of [issuer, key, pass, signer]) handle.free();

  const digest = createHash('sha256');
  for (const part of [response, login, reup, ticket, signerKey, `${verdicts}`]) digest.update(part);
  return digest.digest('hex');
}

export function requireKnownAnswers(keyed: Suite, signatures: Signatures): void {
  if (exercise(keyed, signatures) !== KNOWN_DIGEST) {
    throw new Error('It does not reproduce the known answers.');
  }
}
