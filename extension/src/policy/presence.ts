// Stops sessions that nobody is using, and changes the identity (wipes the site's data) once the
// person has left the site. The change waits until some time after the site last heard from the
// browser, or the site could link the two identities by their timing. `visit.left` records that the
// agent was told of that last contact, and then its answer: when the next identity can begin.

import { isDisputed, isIdle, retryDelay } from '../../../agent/src/client-rules.ts';
import { originOf } from '../addresses.ts';
import {
  awaitsAdmittedPage,
  currentTabRecord,
  gatePageTabs,
  type PolicyContext,
  type SiteSnapshot,
  siteTabs,
  tabOf,
} from './context.ts';
import type { SiteEvent, Tab } from './events.ts';
import { isKnownToSite, rotateIdentityNow, rotateIdentitySilently } from './identity.ts';
import { isLoggingIn, leaveSession, logInEarly, recordUserAction } from './session.ts';
import { isStrict, type Site } from './state.ts';

/** A page counts as loaded, and a site as left, after this long with no contact. */
const QUIET_MS = 3000;

/**
 * Records input on one of the site's pages, and starts a login if `logInEarly` allows one. `seen`
 * is a mouse move or a look, `touched` a click or key, and `named` typing in a password, e-mail or
 * card field.
 */
export function recordInput(
  context: PolicyContext,
  { tabId, input }: Extract<SiteEvent, { type: 'input' }>,
) {
  const { site, browserState } = context;
  const { visit } = site;
  const record = currentTabRecord(context, tabId);
  const tab = tabOf(context, tabId);
  if (!record || !tab || !siteTabs(context).includes(tab)) return;
  if (input === 'named') site.identity.named = !site.usingAccount;
  if (input === 'touched') record.pressedAt = browserState.now;
  if (input === 'typed' || input === 'named') record.input = 'typed';
  else if (input === 'touched') record.input ??= 'touched';
  // A temporary failure is forgotten after a delay, so that this input starts another login.
  const delayMs = visit.failure && retryDelay(visit.failure, visit.failures ?? 1);
  if (delayMs !== undefined && browserState.now - visit.userActionAt > delayMs)
    visit.failure = undefined;
  // A moving mouse must not keep restarting that delay.
  if (!visit.failure || input !== 'seen') recordUserAction(context);
  logInEarly(context, originOf(tab.url));
}

function isPageLoading(snapshot: SiteSnapshot): boolean {
  const { site, browserState } = snapshot;
  if (site.held.length > 0 || browserState.traffic[site.serviceId]?.loading) return true;
  return browserState.tabs.some(({ id }) => {
    const record = currentTabRecord(snapshot, id);
    if (!record) return false;
    const wasJustAnswered = (record.answeredAt ?? -Infinity) + QUIET_MS > browserState.now;
    return awaitsAdmittedPage(record, browserState.now) || wasJustAnswered;
  });
}

function hasAnonymousVisit({ usingAccount, identity }: Site): boolean {
  return !usingAccount && (identity.stage === 'used' || identity.stage === 'spent');
}

/** Stops the session if the person is idle or has left, and changes identity once that is safe. */
export function reviewPresence(context: PolicyContext): void {
  const { site, browserState } = context;
  const { visit } = site;
  if (!hasAnonymousVisit(site)) return;
  if (hasLostPrivateWindow(context)) {
    visit.contactAt = browserState.now;
    rotateIdentityNow(context);
    return;
  }
  const tabs = siteTabs(context);
  const { idle, playing } = updateActivity(context, tabs);
  updateLastContact(context, tabs, { idle, playing });

  const quiet = !visit.inContact && browserState.now - visit.contactAt >= QUIET_MS;
  const sessionRunning = visit.session.status !== 'idle' || isLoggingIn(context);
  const agentKnowsLastContact = visit.left?.contactAt === visit.contactAt;
  if (sessionRunning && (idle || browserState.lacksAccess.includes(site.serviceId)))
    leaveSession(context);
  else if (quiet && !agentKnowsLastContact) suspendVisit(context, tabs);
  const nextIdentityReady = (visit.left?.readyAt ?? Infinity) <= browserState.now;
  if (quiet && nextIdentityReady && isVisitOver(context)) rotateIdentitySilently(context);
}

interface Activity {
  readonly idle: boolean;
  readonly playing: boolean;
}

/** Records whether the person is reading, listening or downloading in the site's `tabs`. */
function updateActivity(context: PolicyContext, tabs: readonly Tab[]): Activity {
  const { site, browserState, settings } = context;
  const { visit } = site;
  const { now } = browserState;
  const playing = tabs.some(({ audible }) => audible);
  if (playing) recordUserAction(context);
  const loading = browserState.traffic[site.serviceId]?.loading;
  if (loading || isLoggingIn(context) || tabs.some(({ watched }) => watched)) visit.activeAt = now;
  const idle = isIdle({ now, activeAt: visit.activeAt, playing }, settings.idleMinutes * 60_000);
  return { idle, playing };
}

/** Records the latest time at which the site may have heard from this identity. */
function updateLastContact(
  context: PolicyContext,
  tabs: readonly Tab[],
  { idle, playing }: Activity,
): void {
  const { site, browserState } = context;
  const { visit } = site;
  const busy = playing || isLoggingIn(context) || isPageLoading(context);
  // Typed text keeps the session open, because Back restores the text only if no login delays it.
  const hasDraft =
    !idle && browserState.tabs.some(({ id }) => currentTabRecord(context, id)?.input === 'typed');
  const perPage = site.mode === 'page';
  // An open page can contact its site without our noticing, and may send a request as it closes.
  const inContact = busy || hasDraft || (tabs.length > 0 && !perPage);
  if (isKnownToSite(site)) {
    const lastRequestAt = browserState.traffic[site.serviceId]?.lastAt ?? 0;
    visit.contactAt =
      inContact || visit.inContact ? browserState.now : Math.max(visit.contactAt, lastRequestAt);
  }
  visit.inContact = inContact;
  if (visit.hadPage && !busy && tabs.length === 0 && !perPage) visit.away = true;
}

/**
 * Whether a Strict visit has ended with its last private window. The visit goes on while a gate
 * page asks the person whether to take the pass from another device.
 */
function hasLostPrivateWindow(snapshot: SiteSnapshot): boolean {
  const { site, browserState } = snapshot;
  if (!isStrict(site) || !site.visit.hadPage) return false;
  const awaitsPerson = isDisputed(site.visit.failure) && gatePageTabs(snapshot).length > 0;
  return !awaitsPerson && !browserState.tabs.some(({ isPrivate }) => isPrivate);
}

/** Stops the session, and prepares the pages that are still open for a change of identity. */
function suspendVisit(context: PolicyContext, tabs: readonly Tab[]): void {
  leaveSession(context);
  // A service worker would fetch the next page under this identity, and could not be delayed.
  for (const { id: tabId } of tabs) context.effects.push({ type: 'unregisterWorkers', tabId });
}

/**
 * Whether the identity may change automatically: none of the site's pages is open or waiting. It
 * never does in `manual` mode, nor under Strict while a private window may hold the site's data.
 */
function isVisitOver(snapshot: SiteSnapshot): boolean {
  const { site } = snapshot;
  if (site.mode === 'manual' || (isStrict(site) && site.inPrivate)) return false;
  return siteTabs(snapshot).length === 0 && gatePageTabs(snapshot).length === 0;
}

/** Whether time alone can change anything, so that the worker must stay awake and poll. */
export function needsClock(snapshot: SiteSnapshot): boolean {
  const { site } = snapshot;
  const { visit } = site;
  if (site.held.length > 0 || visit.wipe?.running) return true;
  if (!hasAnonymousVisit(site)) return false;
  if (visit.session.status !== 'idle' || visit.login) return true;
  // An open tab sends an event when it closes, but a download or a draft can end with none.
  if (visit.inContact) return siteTabs(snapshot).length === 0;
  // Two steps wait for a time: telling the agent that the site was left, and the next identity.
  return !visit.left || isVisitOver(snapshot);
}
