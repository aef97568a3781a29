// The permissions that the extension asks the browser for, in three sizes. A subscription works
// with the smallest, and the larger ones hide more from the site.

import type { ServiceSummary } from '../../agent/src/types.ts';
import { patternsFor, scopePatterns } from './addresses.ts';
import { domainPatterns, scopeFor } from './domains.ts';
import type { Level } from './model.ts';

export interface Access {
  readonly origins: string[];
  readonly permissions?: chrome.runtime.ManifestPermission[];
}

type Service = Pick<ServiceSummary, 'origins' | 'authUrl'>;

/** Access to a host's pages does not cover its WebSockets, so those schemes are listed too. */
const SCHEMES = ['https', 'http', 'wss', 'ws'];

/** A page can load from any host, and only `privacy` keeps WebRTC from bypassing the proxy. */
export const ACCESS_FOR_PROXY = {
  origins: SCHEMES.map((scheme) => `${scheme}://*/*`),
  permissions: ['privacy'],
} satisfies Access;

/** The service's own hosts, without which no session works. */
export function minimumAccess({ origins, authUrl }: Service): Access {
  return { origins: patternsFor([...origins, authUrl]) };
}

/**
 * What subscribing asks for: the service's whole domains. With only the listed hosts, a page could
 * find out which list this buyer was given.
 */
export function standardAccess({ origins, authUrl }: Service): Access {
  const patterns = [...scopePatterns(scopeFor(origins)), ...patternsFor([authUrl])];
  // In Firefox a page moves to a new tab, and `webNavigation` shows whether the old tab is empty.
  return { origins: [...new Set(patterns)], permissions: FIREFOX ? ['webNavigation'] : [] };
}

/**
 * Adds the optional permissions: to see the windows that a site opens, and to wipe visited links
 * and stalled downloads.
 */
export function maximumAccess(service: Service & { level?: Level }, proxied = false): Access {
  const forProxy = proxied ? ACCESS_FOR_PROXY : { origins: [], permissions: [] };
  // Chromium's private windows inherit a site's refused permissions, which this lets us reset.
  const forStrict = service.level === 'strict' ? ['contentSettings' as const] : [];
  const forChromium = FIREFOX ? [] : ['downloads' as const, ...forStrict];
  return {
    origins: [
      ...standardAccess(service).origins,
      ...domainPatterns(service.origins, SCHEMES),
      ...forProxy.origins,
    ],
    permissions: ['history', 'webNavigation', ...forChromium, ...forProxy.permissions],
  };
}
