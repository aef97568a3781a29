// Derives a wallet's values for one service: the seed of its passes, and its seat id. Changing a
// label here would break stored wallets.

import { hmac } from '@noble/hashes/hmac.js';
import { sha256 } from '@noble/hashes/sha2.js';
import { concatBytes, utf8ToBytes } from '@noble/hashes/utils.js';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';

export const SEED_BYTES = 32;
export const SALT_NAME_BYTES = 4;
export const SALT_BYTES = 16;

export interface Seeds {
  seed: string;
  /** A salt for each removed service, so that a later purchase there derives a different seed. */
  salts: Record<string, string>;
}

function derive(seed: string, label: string, input: string): Uint8Array {
  const message = concatBytes(utf8ToBytes(`anonpass/1/${label}`), fromBase64url(input));
  return hmac(sha256, fromBase64url(seed), message);
}

/** The key of a service's entry in `salts`. It is short because it goes into the recovery code. */
export function saltName({ seed }: Seeds, serviceId: string): string {
  return toBase64url(derive(seed, 'salt-name', serviceId).subarray(0, SALT_NAME_BYTES));
}

/** The wallet's own seed or, if the service was once removed, one derived with its salt. */
export function seedFor(seeds: Seeds, serviceId: string): string {
  const salt = seeds.salts[saltName(seeds, serviceId)];
  return salt ? toBase64url(derive(seeds.seed, 'salted-seed', salt)) : seeds.seed;
}

/** The id by which the service knows this wallet. It differs for each service. */
export function seatId(seed: string, serviceId: string): string {
  return toBase64url(derive(seed, 'seat', serviceId));
}

/**
 * The key of a service's entry in the wallet's `shown`. Without the seed it does not reveal which
 * service that is.
 */
export function tokensName(seeds: Seeds, serviceId: string): string {
  return toBase64url(derive(seedFor(seeds, serviceId), 'shown', serviceId));
}
