// Carries out the policy's session effects with the agent (the wallet's code), reports the results
// back, and keeps the session cookie in the browser.

import type { LiveState, Session, SessionState } from '../../../agent/src/types.ts';
import { type Jar, markCookieStale, syncCookie } from '../adapters/cookie.ts';
import { adapter } from '../adapters/index.ts';
import type { Policy } from '../adapters/types.ts';
import type { SessionFacts } from '../model.ts';
import type { BrowserSnapshot, Effect } from '../policy/events.ts';
import { isStrict, type Site } from '../policy/state.ts';
import { agent } from './agent.ts';
import { toFailure } from './failures.ts';

const watchedServices = new Set<string>();

/** The session as the policy stores it: with no secret, and with a failure reported separately. */
function withoutCookie(state: SessionState): SessionFacts {
  if (state.status === 'failed') return { status: 'idle' };
  if (state.status !== 'live') return state;
  const { cookie: _, ending: __, ...facts } = state;
  return facts;
}

/** Returns the service's session. The first call starts reporting its changes to the policy. */
function watchedSession(policy: Policy, serviceId: string): Session {
  const session = agent.session(serviceId);
  if (watchedServices.has(serviceId)) return session;
  watchedServices.add(serviceId);
  session.onChange((state) => {
    // `ending` is the error with which a session that is still live is about to fail.
    const error = state.status === 'live' ? state.ending : 'error' in state && state.error;
    const failure = error ? toFailure(error) : undefined;
    void policy.dispatch({ type: 'session', serviceId, session: withoutCookie(state), failure });
  });
  return session;
}

/**
 * Runs a login and reports its result. If another device has the pass, a login that `yields` fails
 * and leaves that device's session running, and one with `takeOver` waits until it has ended.
 */
export async function logIn(
  policy: Policy,
  effect: Extract<Effect, { type: 'logIn' }>,
): Promise<void> {
  const { serviceId, attempt, demand, approved, takeOver, yields } = effect;
  const session = watchedSession(policy, serviceId);
  const failure = await session
    .open(demand, { approved, takeOver, yields, sameSite: true })
    .then(() => undefined, toFailure);
  // The person may have cleared their cookies, so it is set again even if nothing has changed.
  markCookieStale(serviceId);
  void policy.dispatch({ type: 'session', serviceId, session: withoutCookie(session.state) });
  await policy.dispatch({ type: 'loginEnded', serviceId, attempt, failure });
}

/** Fetches the site's account paths, where people give their name, without logging in. */
export async function lookUp(policy: Policy, effect: Extract<Effect, { type: 'lookUp' }>) {
  const { serviceId, identity, origin } = effect;
  const found = await agent.lookUp(origin).catch(() => undefined);
  const accountPaths = found?.serviceId === serviceId ? found.accountPaths : undefined;
  await policy.dispatch({ type: 'lookedUp', serviceId, identity, accountPaths });
}

/**
 * Stops renewing the session, and tells the policy when a new identity can begin. `contactAt` is
 * when the site last heard from this identity, by the device's clock.
 */
export async function leave(policy: Policy, serviceId: string, contactAt: number): Promise<void> {
  // If the wallet can't be read, no session can follow either, so there is nothing to wait for.
  const readyAt = await agent
    .session(serviceId)
    .leave(contactAt)
    .catch(() => contactAt);
  await policy.dispatch({ type: 'left', serviceId, contactAt, readyAt });
}

/** Where the cookie goes: the origins that the person approved, in the identity's cookie store. */
function cookieJarOf(site: Site, browserState: BrowserSnapshot, live: LiveState): Jar | undefined {
  const origins = live.origins.filter((origin) => site.origins.includes(origin));
  if (!isStrict(site)) return { origins, storeId: site.identity.container };
  // With no private window open, Firefox would keep the cookie for the next one.
  const hasWindow = browserState.tabs.some(({ isPrivate }) => isPrivate);
  return hasWindow ? { origins, storeId: adapter.privateStore } : undefined;
}

/** Sets the site's session cookie while its session is live, and removes it afterwards. */
export async function placeCookie(site: Site, browserState: BrowserSnapshot): Promise<void> {
  const { serviceId, visit } = site;
  const { state } = agent.session(serviceId);
  const live = state.status === 'live' && visit.session.status === 'live' ? state : undefined;
  // While a restarted worker resumes the session, the cookie that was set before stays in place.
  if (!live && visit.login && visit.session.status !== 'waiting') return;
  const jar = live && cookieJarOf(site, browserState, live);
  await syncCookie(serviceId, live && jar && { jar, live });
}
