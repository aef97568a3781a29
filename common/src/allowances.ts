// An allowance is a quota of single requests that a subscriber may make in a period, none of which
// can be linked to another. A spend is the proof that pays for one. This is what clients, gateways
// and the auth server agree on about them.

import { sha256 } from '@noble/hashes/sha2.js';
import * as v from 'valibot';
import {
  base64url,
  between,
  distinct,
  fromBase64url,
  id,
  slug,
  toBase64url,
  wholeNumber,
} from './schemas.ts';

const MAX_COUNT = 100_000;
const MAX_PER_PLAN = 4;

const entries = { name: slug, count: between(1, MAX_COUNT) };

/** As a plan declares them in the config. */
export const PlanAllowances = v.pipe(
  v.array(v.strictObject(entries)),
  v.maxLength(MAX_PER_PLAN),
  v.check((all) => distinct(all, ({ name }) => name), 'An allowance is listed twice'),
);

/**
 * The directory lists allowances apart from the plans. Wallets store their plan, which must not
 * change when a count does.
 */
export const PublishedAllowances = v.pipe(
  v.array(v.object({ plan: slug, period: wholeNumber, ...entries })),
  v.maxLength(256),
  v.check(
    (all) => distinct(all, ({ plan, period, name }) => `${plan} ${period} ${name}`),
    'An allowance has two counts in one period',
  ),
);
export type PublishedAllowance = v.InferOutput<typeof PublishedAllowances>[number];

/**
 * A spend is bound to this hash, so that it can't pay for any other request. `target` is the path
 * and query, exactly as in the request line.
 */
export function requestHash(method: string, origin: string, target: string): Uint8Array {
  return sha256(new TextEncoder().encode(`anonpass/1/request\n${method}\n${origin}\n${target}`));
}

/** The value of the request's `Authorization` header. */
export function formatSpend(spend: Uint8Array): string {
  return `AnonPass ${toBase64url(spend)}`;
}

/** Undefined if the header holds no spend that can be decoded. */
export function parseSpend(authorization: string): Uint8Array | undefined {
  const encoded = /^AnonPass +(\S+)$/i.exec(authorization)?.[1];
  return v.is(base64url, encoded) ? fromBase64url(encoded) : undefined;
}

/** A gateway posts 32 fresh random bytes and then the spend to `ROUTES.spend`, as `BINARY_TYPE`. */
export const NONCE_BYTES = 32;

/** The answer: a ticket key of the directory, and its signature from `Signer.signReceipt`. */
export const ReceiptReply = v.object({ key: id, signature: base64url });
export type ReceiptReply = v.InferOutput<typeof ReceiptReply>;
