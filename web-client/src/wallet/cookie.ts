// Has each of the service's hosts set the session's cookie, which no script can then read.
//
// A re-up is the message that extends the session by one epoch, after which the cookie must be
// extended too. To wipe is to clear the site's cookies, so that they can't link two sessions.

import type { LiveState } from '../../../agent/src/types.ts';
import { ROUTES } from '../../../common/src/http.ts';
import {
  IN_PAGE_ROUTES,
  RENEWAL_HEADER,
  WIPE_REQUIRED_STATUS,
} from '../../../common/src/in-page.ts';
import { readDevice, writeDevice } from '../device.ts';
import { secondsUntil } from '../dom.ts';
import { postToGate } from '../frame-side.ts';
import { ClientError } from './faults.ts';

/** Enough of a secret to tell two sessions apart, and too little to use one. */
const IDENTITY_LENGTH = 8;

/** The origins that have offered to renew the cookie in their replies to re-ups. */
const renewingOrigins = new Set<string>();
/** The origin whose reply to the latest re-up renewed the cookie, until `setCookie` has seen it. */
let renewedOrigin: string | undefined;

/**
 * A `fetch` for the agent. It sends cookies with a re-up, so that the reply can renew the session's
 * cookie. A login never has them, since the last visit's cookies would link it to that visit.
 */
export async function fetchAndRenew(url: string, init: RequestInit): Promise<Response> {
  const origin = [...renewingOrigins].find((each) => url === each + ROUTES.reup);
  if (!origin) return fetch(url, init);
  const response = await fetch(url, { ...init, credentials: 'include' });
  if (response.headers.has(RENEWAL_HEADER)) renewedOrigin = origin;
  return response;
}

/** One origin for each host but the current one. Cookies ignore ports, so one is enough. */
export function otherHosts(here: string, origins: readonly string[]): string[] {
  const byHost = new Map([...origins, here].map((origin) => [new URL(origin).hostname, origin]));
  return [...byHost.values()].filter((origin) => origin !== here);
}

/**
 * Records which session the site's cookies belong to. If the agent has begun another session by
 * itself, as after a sleep, this throws so that the cookies are wiped first.
 */
function claimCookies(secret: string): void {
  const identity = secret.slice(0, IDENTITY_LENGTH);
  if (![identity, ''].includes(readDevice().identity)) {
    writeDevice({ liveUntil: 0 });
    throw new ClientError('wipe_required');
  }
  writeDevice({ identity });
}

/** Also notes whether that host renews the cookie in its reply to each re-up. */
async function askToSetCookie(origin: string, text: string): Promise<void> {
  const response = await postToGate(origin + IN_PAGE_ROUTES.cookie, text);
  if (response?.status === WIPE_REQUIRED_STATUS) throw new ClientError('wipe_required');
  if (!response?.ok) throw new ClientError('network_error');
  if (response.headers.has(RENEWAL_HEADER)) renewingOrigins.add(origin);
}

/**
 * Sets the cookie on every host, but waits only for the current one. The cookie expires with the
 * session, because otherwise the next visit's first request would carry it and link the two.
 * With `afterReup`, it leaves out the host whose reply to that re-up has renewed the cookie.
 */
export async function setCookie(
  here: string,
  { origins, cookie, until }: LiveState,
  afterReup: boolean,
): Promise<void> {
  const renewed = afterReup ? renewedOrigin : undefined;
  renewedOrigin = undefined;
  claimCookies(cookie);
  writeDevice({ liveUntil: until });
  const text = `${cookie} ${secondsUntil(until)}`;
  for (const origin of otherHosts(here, origins)) {
    if (origin !== renewed) askToSetCookie(origin, text).catch(() => {});
  }
  if (here !== renewed) await askToSetCookie(here, text);
}

/**
 * Requests the cookie in parallel with the login, which saves a round trip on a visit's first page.
 * The gateway sets it only if it has seen the login succeed. On `false`, wait for `setCookie`.
 */
export async function setCookieIfAccepted(here: string, secret: string): Promise<boolean> {
  // The site's cookies belong to some session, and only `setCookie` checks that it is this one.
  if (readDevice().identity !== '') return false;
  return askToSetCookie(here, secret).then(
    () => true,
    () => false,
  );
}
