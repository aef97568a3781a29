// Apart from `addresses.ts`, so that only the pages that need it load the list of public suffixes.

import { getDomain } from 'tldts';
import { originOf } from './addresses.ts';

const registrable = (hostname: string) => getDomain(hostname, { allowPrivateDomains: true });

/** The registrable domain, within which hosts share cookies. */
export function domainOf(url: string): string {
  const { hostname } = new URL(url);
  return registrable(hostname) ?? hostname;
}

/** Whether the address is on the web, and on a domain of these origins. */
export function isOnDomains(origins: readonly string[], url: string): boolean {
  if (originOf(url) === undefined) return false;
  const domain = domainOf(url);
  return origins.some((origin) => domainOf(origin) === domain);
}

/** Match patterns for every host of the origins' domains. An IP address has no subdomains. */
export function domainPatterns(origins: readonly string[], schemes: readonly string[]): string[] {
  const hosts = origins.map((origin) => {
    const { hostname } = new URL(origin);
    const domain = registrable(hostname);
    return domain ? `*.${domain}` : hostname;
  });
  return [...new Set(hosts)].flatMap((host) => schemes.map((scheme) => `${scheme}://${host}/*`));
}
