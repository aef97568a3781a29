// A service may have onion origins beside its public ones. A client uses one kind at a time: a
// request to the other would leave Tor, or would ask a public resolver for an onion name.

import type { Service } from '../../common/src/directory.ts';
import { isOnionOrigin } from '../../common/src/schemas.ts';

/** Keeps only the service's origins of the same kind as `origin`: onion or public. */
export function asSeenFrom(service: Service, origin: string): Service {
  const origins = service.origins.filter((each) => isOnionOrigin(each) === isOnionOrigin(origin));
  // If the auth server is part of the site, the first onion origin leads to it too.
  const authUrlWasDropped =
    service.origins.includes(service.authUrl) && !origins.includes(service.authUrl);
  const authUrl = authUrlWasDropped && isOnionOrigin(origin) ? origins[0] : undefined;
  return { ...service, origins, authUrl: authUrl ?? service.authUrl };
}
