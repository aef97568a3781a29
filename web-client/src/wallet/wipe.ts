// Wipes (clears) the site's cookies, so that they can't link an anonymous session to an account or
// to an earlier visit. Afterwards the browser is either `anonymous`, which the gateway records in
// the marker cookie, or `named`, which means free to sign in to an account. `here` is the page's
// origin. The device's `identity` is the start of the secret of the session that the cookies belong
// to, or empty if they belong to none.

import { type BrowserMode, type CookieState, IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { isLockHeld, readDevice, TYPED_LOCK, writeDevice } from '../device.ts';
import { frameWindow, postToGate } from '../frame-side.ts';
import { cookieStep } from '../policy/cookies.ts';
import { agent, subscriptionAt } from './agent.ts';
import { otherHosts } from './cookie.ts';
import { ClientError } from './faults.ts';

const LOCK = 'anonpass-cookies';
/** A tab that holds the lock for longer than this is taken to be frozen, and is not waited for. */
const LOCK_WAIT_MS = 8000;
/** A host that is not in view must not hold the reader up for longer. */
const OTHER_HOST_MS = 3000;
/** Time for the other pages to be replaced. The gateway flags any cookie that reaches them later. */
const LEAVING_MS = 300;

/** Without the lock, one tab's wipe could remove the marker cookie that another has just set. */
async function withCookieLock(work: () => Promise<void>): Promise<void> {
  const signal = AbortSignal.timeout(LOCK_WAIT_MS);
  await navigator.locks.request(LOCK, { signal }, work).catch((error: unknown) => {
    if (error !== signal.reason) throw error;
    return work();
  });
}

async function readState(asked: Promise<Response | undefined>): Promise<CookieState | undefined> {
  const response = await asked;
  return response?.ok ? response.json().catch(() => undefined) : undefined;
}

/**
 * Clears the cookies on every host, and then restores those that the site may keep. Only a failure
 * on the current host is an error.
 */
async function wipe(here: string, origins: readonly string[], mode: BrowserMode): Promise<void> {
  const post = (origin: string, route: string, text: string) =>
    postToGate(origin + route, text, origin === here ? undefined : OTHER_HOST_MS);
  const hosts = [here, ...otherHosts(here, origins)];
  // Chromium wipes sibling hosts too, so nothing is restored until every host has been wiped.
  const wiped = await Promise.all(hosts.map((origin) => post(origin, IN_PAGE_ROUTES.wipe, mode)));
  const [state] = await Promise.all(
    hosts.map(async (origin, index) => {
      const reply = wiped[index];
      if (!reply?.ok) return undefined;
      return readState(post(origin, IN_PAGE_ROUTES.restore, await reply.text()));
    }),
  );
  if (!state) throw new ClientError('network_error');
  writeDevice({ identity: '' });
  if (mode === 'anonymous' && !state.mayLogIn) throw new ClientError('wipe_required');
}

/** Reuses the reply that the frame prefetched at its start, unless another tab may have wiped since. */
async function fetchCookieState(here: string): Promise<CookieState> {
  const start = frameWindow.anonpassStart;
  const asked = start?.cookieState;
  if (start) start.cookieState = undefined;
  const prefetched = asked && (await readState(asked));
  const isStillValid =
    prefetched && (!prefetched.needsWipe || (prefetched.mayLogIn && readDevice().identity !== ''));
  const state = isStillValid
    ? prefetched
    : await readState(postToGate(here + IN_PAGE_ROUTES.state));
  if (!state) throw new ClientError('network_error');
  return state;
}

/**
 * Wipes before a login if that is needed, but throws if the cookies may hold a sign-in, so that the
 * reader is asked. Taking the pass over from another device counts as a new identity.
 */
export function prepareCookies(
  here: string,
  origins: readonly string[],
  takesOver: boolean,
): Promise<void> {
  return withCookieLock(async () => {
    const beginsIdentity = takesOver || readDevice().liveUntil <= Date.now();
    const others = (beginsIdentity ? otherHosts(here, origins) : []).map((origin) =>
      readState(postToGate(origin + IN_PAGE_ROUTES.state, '', OTHER_HOST_MS)),
    );
    const state = await fetchCookieState(here);
    const step = cookieStep(state, beginsIdentity);
    if (step === 'ask') throw new ClientError('account_cookies');
    if (step === 'wipe' || (await Promise.all(others)).some((other) => other?.needsWipe))
      await wipe(here, origins, 'anonymous');
    else if (beginsIdentity) writeDevice({ identity: '' });
    // Only a further request shows whether the browser has kept the marker.
    if (!state.marker && !(await fetchCookieState(here)).marker)
      throw new ClientError(here.startsWith('http:') ? 'needs_https' : 'cookies_refused');
  });
}

export async function refuseIfTextWouldBeLost(): Promise<void> {
  if (await isLockHeld(TYPED_LOCK)) throw new ClientError('unsaved_text');
}

/**
 * Ends the session and wipes. It first raises `generation`, which makes the site's other open pages
 * replace themselves with a placeholder. Returns the device time from which a new session can
 * begin, or 0 with no subscription.
 */
export async function switchIdentity(here: string, mode: BrowserMode): Promise<number> {
  const subscription = await subscriptionAt(here);
  const { generation, usingAccount, identity } = readDevice();
  // No login starts while the wipe to `named` is under way, or if the one to `anonymous` fails.
  writeDevice({
    generation: generation + 1,
    liveUntil: 0,
    usingAccount: usingAccount || mode === 'named',
  });
  await new Promise((left) => setTimeout(left, LEAVING_MS));
  const session = subscription && agent.session(subscription.serviceId);
  // If there was no session since the last switch, the next one need not wait.
  const lastContact = identity ? Date.now() : 0;
  await session?.end(lastContact);
  await withCookieLock(() => wipe(here, subscription?.origins ?? [], mode));
  writeDevice({ usingAccount: mode === 'named' });
  return session?.leave(lastContact) ?? 0;
}
