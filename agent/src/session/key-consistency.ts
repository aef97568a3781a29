// A service could recognise a subscriber by giving them a key, plan or auth URL that nobody else
// gets. These checks refuse such a directory. They look only at the pass that is about to be shown:
// if they checked others, the service could change those keys and see who objects.

import { keyTerms, type Plan, type Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { fromBase64url, toBase64url } from '../../../common/src/schemas.ts';
import type { Suite } from '../../../wasm-core/src/core.ts';
import { findSlot } from '../slots.ts';
import { Stop } from '../stop.ts';
import type { PassInfo } from './view.ts';

/**
 * Checks that the public directory lists the pass's key. The key's id is computed again, because
 * the directory could list a false one.
 */
export function checkPassIsPublished(
  suite: Suite,
  service: Service,
  plan: Plan,
  pass: PassInfo,
): void {
  const published =
    findSlot(service.issuerKeys, pass)?.publicKey === pass.publicKey &&
    toBase64url(suite.keyId(keyTerms(service, plan, pass.period), fromBase64url(pass.publicKey)));
  if (published !== pass.keyId)
    throw new Stop('key_mismatch', "Your pass's key is not the one that others are shown.");
}

/**
 * Checks the directory's addresses against a mirror: a copy on an independent host. The lists must
 * be in the same order too.
 */
export function checkAddressesAreMirrored(service: Service, mirror: Service): void {
  const addresses = ({ serviceId, authUrl, origins, accountPaths }: Service): string =>
    JSON.stringify([serviceId, authUrl, origins, accountPaths]);
  if (addresses(service) !== addresses(mirror)) throw new Stop('mirror_mismatch');
}

/** Checks the pass's key against the mirror. A missing key means only that it is out of date. */
export function checkPassIsMirrored(mirror: Service, pass: PassInfo): void {
  const key = findSlot(mirror.issuerKeys, pass);
  if (!key) {
    throw new AnonPassError('mirror_unavailable', 'Its copy is out of date.', {
      params: { reason: 'outdated' },
    });
  }
  if (key.id !== pass.keyId) throw new Stop('mirror_mismatch');
}
