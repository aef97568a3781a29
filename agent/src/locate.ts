// Finds a service that may have moved to another domain, by its directory (its signed list of
// origins and keys). Anonymous sessions never do this, because the addresses that they tried would
// reveal what their wallet has stored.

import type { Service } from '../../common/src/directory.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { ROUTES } from '../../common/src/http.ts';
import type { Platform } from './context.ts';
import { checkDirectory, fetchDirectory, readDirectory, requestDirectory } from './requests.ts';
import type { Channel } from './types.ts';
import type { StoredSubscription } from './wallet-format.ts';

export interface Located {
  /** The origin that answered, which its directory lists. */
  readonly site: string;
  readonly service: Service;
}

/**
 * Fetches the directory, following a redirect from an old domain. With `pinnedId`, the directory
 * must be that service's.
 */
export async function locate(
  context: Platform,
  channel: Channel,
  origin: string,
  pinnedId: string | undefined,
): Promise<Located> {
  const reply = await requestDirectory(channel, origin + ROUTES.directory, {
    followRedirects: true,
  });
  const site = reply.redirectedTo ? new URL(reply.redirectedTo).origin : origin;
  return { site, service: checkDirectory(await readDirectory(context, reply), site, pinnedId) };
}

/** Tries the subscription's stored site and, if that fails, the service's other known origins. */
export async function locateSubscribed(
  context: Platform,
  channel: Channel,
  { site, origins, serviceId }: StoredSubscription,
): Promise<Located> {
  try {
    return await locate(context, channel, site, serviceId);
  } catch (error) {
    if (!(error instanceof AnonPassError)) throw error;
    for (const other of error.origins ?? origins.filter((origin) => origin !== site)) {
      const service = await fetchDirectory(context, channel, other, serviceId).catch(
        () => undefined,
      );
      // If the directory still lists the site, the service has not moved, so report the error.
      if (service?.origins.includes(site)) break;
      if (service) return { site: other, service };
    }
    throw error;
  }
}

/**
 * Confirms that a known service has moved from its stored site. A thief with the root key could
 * serve a signed directory anywhere, so a new address needs confirming by the stored site or, if
 * that fails, another known origin.
 */
export async function confirmMove(
  context: Platform,
  channel: Channel,
  stored: StoredSubscription,
  found: Located,
): Promise<Located> {
  const { origins, authUrl } = found.service;
  const isNew = (origin: string): boolean => !stored.origins.includes(origin);
  if (authUrl === stored.authUrl && !origins.some(isNew)) return found;
  const fromStoredSite = await locateSubscribed(context, channel, stored).catch(() => undefined);
  if (fromStoredSite?.service.origins.includes(found.site)) return fromStoredSite;
  const [from, to] = [stored.site, found.site];
  throw new AnonPassError('service_changed', `${from} does not confirm the address ${to}.`, {
    params: { reason: 'moved', from, to },
  });
}
