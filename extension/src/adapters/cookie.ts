// Keeps each service's session cookie in the browser while that session is live.

import type { LiveState } from '../../../agent/src/types.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { domainOf, schemefulSiteOf } from '../domains.ts';

/** Where a session's cookie belongs. With no store, that is the ordinary profile's. */
export interface Jar {
  readonly origins: readonly string[];
  readonly storeId?: string;
}

interface Placement {
  readonly jar: Jar;
  readonly live: LiveState;
}

/** By service id. `isSet` is false until the browser has taken the cookie. */
const placements = new Map<string, Placement & { isSet: boolean }>();

/**
 * The session cookie's value for a page at `url`, until the session lapses. It comes from memory,
 * because Firefox won't return a Secure cookie of http://localhost.
 */
export function sessionCookieFor(url: string, storeId?: string): string | undefined {
  const { origin } = new URL(url);
  const live = [...placements.values()].find(
    ({ jar }) => jar.storeId === storeId && jar.origins.includes(origin),
  )?.live;
  return live && live.until > Date.now() ? live.cookie : undefined;
}

/**
 * Lists each copy of the cookie that the jar needs. Each origin gets a same-site copy. An origin on
 * another domain, such as a CDN, also gets a partitioned copy for use within the service's pages.
 */
function cookieKeysIn({ origins, storeId }: Jar) {
  const topLevelSites = [...new Set(origins.map(schemefulSiteOf))];
  return origins.flatMap((origin) =>
    topLevelSites.flatMap((topLevelSite) => {
      const base = { url: `${origin}/`, name: COOKIE_NAME, storeId };
      const crossSite = topLevelSite !== schemefulSiteOf(origin);
      const withoutIsolation = { ...base, ...(crossSite && { partitionKey: { topLevelSite } }) };
      // Firefox sends one or the other, as first-party isolation is off or on.
      const keys = FIREFOX
        ? [
            { ...withoutIsolation, firstPartyDomain: '' },
            { ...base, firstPartyDomain: domainOf(topLevelSite) },
          ]
        : [withoutIsolation];
      return keys.map((key) => ({ key, crossSite }));
    }),
  );
}

/** The cookie expires with the session, so it is never sent late, even if this worker dies. */
async function setCookie({ jar, live }: Placement): Promise<void> {
  const { cookie, until } = live;
  await Promise.all(
    cookieKeysIn(jar).map(({ key, crossSite }) =>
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

/** Failures are ignored: if access was withdrawn or the store is gone, the cookie soon expires. */
async function removeCookie(jar: Jar): Promise<void> {
  await Promise.allSettled(cookieKeysIn(jar).map(({ key }) => chrome.cookies.remove(key)));
}

/** Makes the next `syncCookie` set the service's cookie even if its session has not changed. */
export function markCookieStale(serviceId: string): void {
  const placement = placements.get(serviceId);
  if (placement) placement.isSet = false;
}

/** Sets, moves or removes the service's cookie, so that the browser has it only where wanted. */
export async function syncCookie(serviceId: string, wanted: Placement | undefined): Promise<void> {
  const before = placements.get(serviceId);
  const leavesJar = before && JSON.stringify(before.jar) !== JSON.stringify(wanted?.jar);
  if (leavesJar) {
    placements.delete(serviceId);
    await removeCookie(before.jar);
  }
  const isUpToDate = !leavesJar && before?.isSet && before.live === wanted?.live;
  if (!wanted || isUpToDate) return;
  const placement = { ...wanted, isSet: false };
  placements.set(serviceId, placement);
  await setCookie(wanted);
  placement.isSet = true;
}
