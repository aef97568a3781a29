// Verifies tickets. A ticket is the auth server's signed statement that a session may read during
// certain epochs, and the grant is what it states.

import type { Service } from '../../../common/src/directory.ts';
import { epochAt, periodOf } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { fromBase64url, toBase64url } from '../../../common/src/schemas.ts';
import { CoreError, type Grant } from '../../../wasm-core/src/core.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { SKEW_MS } from './admission.ts';

/**
 * `now` is in Unix milliseconds. `refresh` fetches a newer directory, which may list a key that
 * `service` lacks.
 */
export async function verifyTicket(
  ticket: Uint8Array,
  service: Service,
  now: number,
  refresh: (() => Promise<Service>) | undefined,
): Promise<Grant> {
  const { grant, signerKey } = await checkSignature(ticket, service);
  const furthest = epochAt(service, now + SKEW_MS) + service.maxAhead;
  // A ticket that has only just expired is accepted. It admits nobody, but an error would stop an
  // honest agent.
  if (grant.lastEpoch < epochAt(service, now - SKEW_MS) || grant.lastEpoch > furthest) {
    throw new AnonPassError('ticket_invalid', "Its epochs are not near this gateway's clock.");
  }
  const key = toBase64url(signerKey);
  if (listsTicketKey(service, key, grant)) return grant;
  if (refresh && listsTicketKey(await refresh(), key, grant)) return grant;
  throw new AnonPassError('ticket_invalid', 'The directory does not list its key.');
}

async function checkSignature(ticket: Uint8Array, { serviceId }: Service) {
  const core = await loadCore();
  try {
    return core.openTicket(fromBase64url(serviceId), ticket);
  } catch (error) {
    if (!(error instanceof CoreError)) throw error;
    const forged = error.code === 'does_not_verify';
    throw new AnonPassError(forged ? 'ticket_invalid' : 'malformed_message');
  }
}

/** Each period has its own ticket keys, which may sign only for epochs inside that period. */
function listsTicketKey(service: Service, key: string, { firstEpoch, lastEpoch }: Grant): boolean {
  return service.ticketKeys.some(
    ({ period, publicKey }) =>
      publicKey === key &&
      period === periodOf(service, firstEpoch) &&
      period === periodOf(service, lastEpoch),
  );
}
