// What Chromium and Firefox do alike to wipe a site's data.

import { domainOf } from '../domains.ts';
import type { WipeRequest } from '../policy/events.ts';

export type { WipeRequest };

const MAX_HISTORY_ENTRIES = 100_000;

/**
 * The site's listed origins, and the others on its domains that its pages loaded from. Hosts on
 * other domains are left out, since their data belongs to other sites.
 */
export function ownOrigins({ origins, embeds }: WipeRequest): string[] {
  const domains = origins.map(domainOf);
  return [...origins, ...embeds.filter((origin) => domains.includes(domainOf(origin)))];
}

export function hostnamesOf(origins: readonly string[]): string[] {
  return [...new Set(origins.map((origin) => new URL(origin).hostname))];
}

/**
 * Deletes the site's pages from the history, because a page can tell which links are drawn as
 * visited. Strict needs none of this, as private windows draw no link as visited. Does nothing
 * without the optional `history` permission.
 */
export async function forgetVisitedLinks(request: WipeRequest): Promise<void> {
  if (request.level === 'strict') return;
  if (!(await chrome.permissions.contains({ permissions: ['history'] }))) return;
  for (const hostname of hostnamesOf(ownOrigins(request))) {
    const query = { text: hostname, startTime: 0, maxResults: MAX_HISTORY_ENTRIES };
    const urls = (await chrome.history.search(query)).flatMap(({ url }) => url ?? []);
    const own = urls.filter((url) => URL.parse(url)?.hostname === hostname);
    await Promise.all(own.map((url) => chrome.history.deleteUrl({ url })));
  }
}
