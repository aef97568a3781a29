// Apart from `addresses.ts`, so that only the pages that need it load the list of public suffixes.

import { getDomain } from 'tldts';
import { originOf, type Scope } from './addresses.ts';

const registrable = (hostname: string) => getDomain(hostname, { allowPrivateDomains: true });

/**
 * The registrable domain, within which hosts share cookies. A host that has none, such as an IP
 * address or `localhost`, stands for itself.
 */
export function domainOf(url: string): string {
  const { hostname } = new URL(url);
  return registrable(hostname) ?? hostname;
}

/** The scheme and registrable domain, by which browsers partition cookies. */
export function schemefulSiteOf(url: string): string {
  return `${new URL(url).protocol}//${domainOf(url)}`;
}

/** Whether the address is on the web, and on a domain of these origins. */
export function isOnDomains(origins: readonly string[], url: string): boolean {
  if (originOf(url) === undefined) return false;
  const domain = domainOf(url);
  return origins.some((origin) => domainOf(origin) === domain);
}

/**
 * Widens a service's origins to their registrable domains, because a service could recognise a
 * buyer by a unique list of hosts. An origin stays as it is if it has no domain, such as an IP
 * address, or if another subscription shares its domain.
 */
export function scopeFor(origins: readonly string[], sharedDomains: readonly string[] = []): Scope {
  const entries = origins.map((origin) => {
    const domain = registrable(new URL(origin).hostname);
    return domain && !sharedDomains.includes(domain) ? domain : origin;
  });
  return [...new Set(entries)];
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
