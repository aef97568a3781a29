import type { LiveState } from '../../../agent/src/types.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { domainOf } from '../domains.ts';

/** Where a session's cookie belongs. With no store, that is the ordinary profile's. */
export interface Jar {
  readonly origins: readonly string[];
  readonly storeId?: string;
}

const placed = new Map<string, LiveState>();
const keyOf = (origin: string, storeId?: string) => `${storeId} ${origin}`;

/** The cookie that a page at `url` gets. Firefox won't read back a Secure one of http://localhost. */
export function cookieFor(url: string, storeId?: string): string | undefined {
  const live = placed.get(keyOf(new URL(url).origin, storeId));
  return live && live.until > Date.now() ? live.cookie : undefined;
}

function siteOf(origin: string): string {
  return `${new URL(origin).protocol}//${domainOf(origin)}`;
}

/**
 * Each origin gets a same-site cookie. One on another domain, as a CDN may be, also gets a
 * partitioned cookie that is sent only from within the service's own pages.
 */
function placesIn({ origins, storeId }: Jar) {
  const topLevelSites = [...new Set(origins.map(siteOf))];
  return origins.flatMap((origin) =>
    topLevelSites.flatMap((topLevelSite) => {
      const place = { url: `${origin}/`, name: COOKIE_NAME, storeId };
      const crossSite = topLevelSite !== siteOf(origin);
      const usual = { ...place, ...(crossSite && { partitionKey: { topLevelSite } }) };
      // Firefox sends one or the other, as first-party isolation is off or on.
      const keys = FIREFOX
        ? [
            { ...usual, firstPartyDomain: '' },
            { ...place, firstPartyDomain: domainOf(topLevelSite) },
          ]
        : [usual];
      return keys.map((key) => ({ key, crossSite }));
    }),
  );
}

/** It expires with the session, so it is never sent late, even if this worker dies. */
export async function setCookie(jar: Jar, live: LiveState): Promise<void> {
  const { cookie, until } = live;
  for (const origin of jar.origins) placed.set(keyOf(origin, jar.storeId), live);
  await Promise.all(
    placesIn(jar).map(({ key, crossSite }) =>
      chrome.cookies.set({
        ...key,
        value: cookie,
        path: '/',
        secure: true,
        httpOnly: true,
        sameSite: crossSite ? 'no_restriction' : 'lax',
        expirationDate: until / 1000,
      }),
    ),
  );
}

/** Where access was withdrawn or the store has gone this fails, and the cookie is left to expire. */
export async function removeCookie(jar: Jar): Promise<void> {
  for (const origin of jar.origins) placed.delete(keyOf(origin, jar.storeId));
  await Promise.allSettled(placesIn(jar).map(({ key }) => chrome.cookies.remove(key)));
}
