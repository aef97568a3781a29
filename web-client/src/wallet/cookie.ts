// Has each of the service's hosts set the cookie, which no script can then read.

import type { LiveState } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { secondsUntil } from '../dom.ts';

async function post(origin: string, text: string): Promise<void> {
  const response = await fetch(origin + IN_PAGE_ROUTES.cookie, {
    method: 'POST',
    // With no type there is no preflight to wait for, and a site's body parsers leave it alone.
    body: new Blob([text]),
    credentials: 'include',
    referrerPolicy: 'strict-origin',
    signal: AbortSignal.timeout(10_000),
  }).catch(() => undefined);
  if (!response?.ok) throw new AnonPassError('network_error', 'The cookie could not be set.');
}

/** Waits only for the origin in view. Cookies know no ports, so one origin serves for its host. */
function postToAll(here: string, origins: readonly string[], text: string): Promise<void> {
  const byHost = new Map([...origins, here].map((origin) => [new URL(origin).hostname, origin]));
  for (const origin of byHost.values()) if (origin !== here) post(origin, text).catch(() => {});
  return post(here, text);
}

/** It expires as the session lapses, or the next visit would begin by showing it. */
export function setCookie(here: string, { origins, cookie, until }: LiveState): Promise<void> {
  return postToAll(here, origins, `${cookie} ${secondsUntil(until)}`);
}

/** For a login that is on its way. It saves a round trip where the gateway hears of that at once. */
export function setCookieIfAccepted(here: string, cookie: string): Promise<boolean> {
  return post(here, cookie).then(
    () => true,
    () => false,
  );
}

export function clearCookie(here: string, origins: readonly string[]): Promise<void> {
  return postToAll(here, origins, '');
}
