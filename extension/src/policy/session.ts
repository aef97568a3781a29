// Decides when to log in, and follows the session that the agent (the wallet's code) reports. A
// login needs a recent user action, unless the visit's session is still live. Most logins yield:
// they fail if another device has a session. Only a login for content that was refused, or for "Try
// again", may displace that session.

import { isDisputed, mayStartLogin } from '../../../agent/src/client-rules.ts';
import { blocksAllLogins, type Failure, isDirectoryFailure, type SessionFacts } from '../model.ts';
import { learnAccountPaths } from './account-paths.ts';
import type { PolicyContext } from './context.ts';
import { markIdentityUsed, markLinkedToPrevious } from './identity.ts';
import { isStrict, type Needs, originsOf, type Site } from './state.ts';

export function recordUserAction({ site, browserState }: PolicyContext): void {
  site.visit.userActionAt = site.visit.activeAt = browserState.now;
}

export function hasLiveSession({ site, browserState }: PolicyContext): boolean {
  const { session } = site.visit;
  return session.status === 'live' && session.until > browserState.now;
}

export function isLoggingIn({ site }: PolicyContext): boolean {
  return site.visit.login !== undefined;
}

/** Whether a login can work now, and a recent user action or a live session allows it. */
export function mayLogIn(context: PolicyContext): boolean {
  const { site, browserState, settings } = context;
  if (site.usingAccount || site.identity.stage === 'wiping') return false;
  if (browserState.lacksAccess.includes(site.serviceId)) return false;
  if (isStrict(site) && !browserState.privateAllowed) return false;
  const { userActionAt, failure } = site.visit;
  const actedRecently = browserState.now - userActionAt < settings.idleMinutes * 60_000;
  const live = hasLiveSession(context);
  return mayStartLogin({
    now: browserState.now,
    askedAt: actedRecently ? userActionAt : undefined,
    live,
    failure,
  });
}

/** Whether the session may be used at this origin. Any may, until the service's list is known. */
export function sessionAllowedAt({ visit }: Site, origin: string | undefined): boolean {
  return !origin || (visit.origins?.includes(origin) ?? true);
}

interface Login {
  readonly origin?: string;
  readonly needs?: Needs;
  readonly takeOver?: boolean;
  readonly yields?: boolean;
}

/**
 * Starts a login, which yields to another device unless `yields` is false. Its number lets
 * `recordLoginResult` ignore the result of an earlier attempt.
 */
export function logIn(
  context: PolicyContext,
  { origin, needs, takeOver = false, yields = true }: Login = {},
): void {
  const { site, browserState, effects } = context;
  const { visit, serviceId } = site;
  markIdentityUsed(context);
  visit.login = { attempt: ++site.attempts, since: browserState.now, yields };
  visit.failure = visit.left = visit.passUsedElsewhere = undefined;
  visit.needs = needs ?? visit.needs;
  // Prefer the origin being visited. A service could give each buyer another list of origins, and
  // recognise them by the stored one that they contact.
  visit.origin = origin ?? visit.origin ?? (originsOf(site)[0] as string);
  effects.push({
    type: 'logIn',
    serviceId,
    attempt: site.attempts,
    demand: { origin: visit.origin, ...needs },
    approved: site.origins,
    takeOver,
    yields,
  });
}

/**
 * Logs in ahead of need, so that the first click on anything guarded works. It does not in the mode
 * with one identity per page, once another device is known to have the pass, or after a failure
 * that would only repeat.
 */
export function logInEarly(context: PolicyContext, origin?: string): void {
  const { mode, visit, serviceId } = context.site;
  if (mode === 'page' || hasLiveSession(context) || isLoggingIn(context) || visit.passUsedElsewhere)
    return;
  const failedOnOtherHost = isDirectoryFailure(visit.failure) && origin && origin !== visit.origin;
  if (
    !sessionAllowedAt(context.site, origin) ||
    (blocksAllLogins(visit.failure) && !failedOnOtherHost)
  )
    return;
  // Show all attributes that the person agreed to now, since adding one later means a wait.
  const attributes = context.browserState.consent[serviceId] ?? [];
  if (mayLogIn(context)) logIn(context, { origin, needs: { plans: [], attributes } });
}

/** Records the result of a login, unless a later one has started. */
export function recordLoginResult(
  { site: { visit } }: PolicyContext,
  attempt: number,
  failure?: Failure,
): void {
  if (attempt !== visit.login?.attempt) return;
  const { yields } = visit.login;
  visit.login = undefined;
  visit.failures = failure ? (visit.failures ?? 0) + 1 : 0;
  if (yields && failure?.code === 'pass_in_use') visit.passUsedElsewhere = true;
  // A login that a sleep or a new identity interrupted is not shown as a failure.
  else if (failure?.code !== 'session_ended') visit.failure ??= failure;
}

/** Copies the agent's latest session state into the visit, with any failure that needs a notice. */
export function recordSessionState(
  context: PolicyContext,
  session: SessionFacts,
  failure?: Failure,
): void {
  const { site } = context;
  const { visit } = site;
  if (site.identity.stage === 'wiping') return;
  // `recordLoginResult` handles a refused login. Of other failures, only a stop or another device's claim to
  // the pass needs the person.
  const isLoginRefusal = failure?.code === 'pass_in_use' && visit.session.status !== 'live';
  if (failure?.stopped || (isDisputed(failure) && !isLoginRefusal)) visit.failure = failure;
  visit.session = session;
  if (session.status !== 'live') return;
  visit.origins = session.origins;
  learnAccountPaths(context, session.accountPaths);
  // The agent resumed an earlier visit's session, so the site can link the two visits.
  if (session.resumed && !visit.hadSession) markLinkedToPrevious(context);
  visit.hadSession = true;
}

/**
 * The failure to show to the person. A host that the service does not list need not serve its
 * directory, so a failure to find one there is not shown, unless it has stopped all logins.
 */
export function shownFailure({ origins, visit }: Site): Failure | undefined {
  const isUnlistedHost = isDirectoryFailure(visit.failure) && !origins.includes(visit.origin ?? '');
  return isUnlistedHost && !visit.failure?.stopped ? undefined : visit.failure;
}

/** Stops renewing the session. The agent answers with the time when a new identity can begin. */
export function leaveSession({ site, effects }: PolicyContext): void {
  const { visit, serviceId } = site;
  const { contactAt } = visit;
  visit.left = { contactAt };
  visit.session = { status: 'idle' };
  visit.login = undefined;
  effects.push({ type: 'leave', serviceId, contactAt });
}
