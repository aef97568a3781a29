// What the extension asks the browser for. It works with `accessFor` alone, and hides less.

import type { ServiceSummary } from '../../agent/src/types.ts';
import { patternsFor } from './addresses.ts';
import { domainPatterns } from './domains.ts';
import type { Level } from './model.ts';

export interface Access {
  readonly origins: string[];
  readonly permissions?: chrome.runtime.ManifestPermission[];
}

type Service = Pick<ServiceSummary, 'origins' | 'authUrl'>;

/** Access to a host's pages does not cover its WebSockets. */
const SCHEMES = ['https', 'http', 'wss', 'ws'];

/** A page can load from any host, and only `privacy` keeps WebRTC from going around a proxy. */
export const ACCESS_FOR_PROXY = {
  origins: SCHEMES.map((scheme) => `${scheme}://*/*`),
  permissions: ['privacy'],
} satisfies Access;

/** The least with which a session works. */
export function accessFor({ origins, authUrl }: Service): Access {
  return { origins: patternsFor([...origins, authUrl]) };
}

/** Also what it takes to see unlisted subdomains and opened windows, and to forget visited links. */
export function accessWanted(service: Service & { level?: Level }, proxied = false): Access {
  const forProxy = proxied ? ACCESS_FOR_PROXY : { origins: [], permissions: [] };
  // Chromium's private windows inherit the permissions that a site was refused.
  const forStrict = service.level === 'strict' && !FIREFOX ? ['contentSettings' as const] : [];
  return {
    origins: [
      ...accessFor(service).origins,
      ...domainPatterns(service.origins, SCHEMES),
      ...forProxy.origins,
    ],
    permissions: ['history', 'webNavigation', ...forStrict, ...forProxy.permissions],
  };
}
