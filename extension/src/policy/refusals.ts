// When a site refuses a page, image or player for lack of a session, this logs in and repeats the
// request, unless that would lose the person's input. A refusal carries a challenge (the
// `WWW-Authenticate` header). Its status is 401 or 403, or 200 for a teaser of a paid page. A tab's
// record has `reloading` from when the extension reloads a refused page until the reply comes, and
// `pageTries` counts those reloads in a row.

import { answerRefusal } from '../../../agent/src/refusal.ts';
import { originOf, withoutFragment } from '../addresses.ts';
import { isExplainedBySite, isPageFailure } from '../model.ts';
import {
  addTabToIdentity,
  currentTabRecord,
  isUsableByIdentity,
  type PolicyContext,
  siteTabs,
  tabOf,
} from './context.ts';
import type { SiteEvent, Tab } from './events.ts';
import { applyPerPageMode, markIdentityUsed } from './identity.ts';
import { recordPageShown, SILENT_HOLD_MS } from './navigation.ts';
import {
  hasLiveSession,
  isLoggingIn,
  logIn,
  mayLogIn,
  recordUserAction,
  sessionAllowedAt,
} from './session.ts';
import type { Needs, TabRecord } from './state.ts';

type Reply<Type> = Extract<SiteEvent, { type: Type }>;

/** A resource's count of retries starts again if it is refused this long after the last one. */
const RESOURCE_RETRY_RESET_MS = 10_000;
/** A resource that is refused this soon after a click or a key counts as requested by the person. */
const PRESS_MS = 10_000;

/** Returns what the login must offer and how long to pause, or undefined if no login would help. */
function planRetry(
  context: PolicyContext,
  { status, challenge }: Reply<'pageAnswered' | 'resourcesRefused'>,
  url: string,
  tries: number,
) {
  const { site } = context;
  if (site.usingAccount || challenge?.serviceId !== site.serviceId) return undefined;
  if (!sessionAllowedAt(site, originOf(url))) return undefined;
  const { session } = site.visit;
  const live = session.status === 'live' ? session : undefined;
  return answerRefusal({ status, challenge, tries }, live);
}

/** Logs in for a refused request. If a login may not start now, keeps `needs` for a later one. */
function logInFor(context: PolicyContext, url: string, needs: Needs): void {
  const { visit } = context.site;
  if (mayLogIn(context) && !visit.passUsedElsewhere)
    logIn(context, { origin: originOf(url), needs });
  else visit.needs = needs;
}

/**
 * Records the reply to a page's request. If it is a refusal that a login could cure, logs in where
 * that is allowed and, for a GET, schedules a reload.
 */
export function handlePageReply(context: PolicyContext, reply: Reply<'pageAnswered'>): void {
  const { site, browserState } = context;
  const { tabId, url, method, status, challenge } = reply;
  const tab = tabOf(context, tabId);
  if (!tab || !isUsableByIdentity(context, tab) || site.identity.stage === 'wiping') return;
  const known = currentTabRecord(context, tabId);
  // A tab that is new to the identity is the person's doing, as is an address that they typed.
  if (!known || (reply.fromBrowserUi && !known.reloading)) recordUserAction(context);
  const record = Object.assign(addTabToIdentity(context, tabId, url), { requestSeen: true });
  markIdentityUsed(context);
  applyPerPageMode(context);
  record.pageTries = record.reloading ? record.pageTries + 1 : 0;
  record.reloading = record.refusal = record.expectedUntil = undefined;
  record.answeredAt = browserState.now;
  // A refusal replaces the page and its input. Any other reply may be a download, which does not.
  if (challenge) record.input = undefined;
  if (!challenge && isPageFailure(site.visit.failure)) {
    site.visit.failure = site.visit.needs = undefined;
  }
  // The login failed and the reloaded page shows the site's own offer, so don't try again.
  if (record.pageTries > 0 && site.visit.failure) return;

  const retry = planRetry(context, reply, url, record.pageTries);
  if (retry) {
    logInFor(context, url, retry.demand);
    // Asking again would send a form again.
    if (method === 'GET')
      record.refusal = { url: withoutFragment(url), notBefore: browserState.now + retry.pauseMs };
  } else if (status === 401 && record.pageTries > 0) {
    site.visit.failure = { code: 'site_refuses' };
  }
}

/** We missed this page's reply and can't tell whether it is a teaser, so treat it as refused. */
export function handleMissedPage(context: PolicyContext, tabId: number, url: string): void {
  if (currentTabRecord(context, tabId)?.requestSeen) return;
  recordPageShown(context, tabId, url, false);
  const { serviceId } = context.site;
  const challenge = { serviceId, plans: [], attributes: [] };
  const reply = { tabId, url, method: 'GET', status: 401, challenge, fromBrowserUi: true };
  handlePageReply(context, { type: 'pageAnswered', serviceId, ...reply });
}

/** Handles refused images, players and scripts' requests: logs in, and queues them for a retry. */
export function handleRefusedResources(
  context: PolicyContext,
  reply: Reply<'resourcesRefused'>,
): void {
  const { tabId, urls } = reply;
  // A service worker's requests have no tab, so they may be for any of the site's tabs.
  const fromWorker = tabId < 0;
  for (const tab of siteTabs(context).filter(({ id }) => fromWorker || id === tabId)) {
    const record = currentTabRecord(context, tab.id);
    if (!record) continue;
    const url = withoutFragment(tab.url ?? '');
    const isInUseOrHandled = record.input || record.refusal || record.reloading;
    // The worker fetched the tab's own address, so the tab is showing that refusal as its page.
    if (fromWorker && urls.includes(url) && !isInUseOrHandled) {
      handlePageReply(context, {
        ...reply,
        type: 'pageAnswered',
        tabId: tab.id,
        url,
        method: 'GET',
      });
    }
    // A file on a path with teasers carries the challenge even when it is free.
    if (reply.status === 200 && hasLiveSession(context)) continue;
    queueResourceRetry(context, record, reply);
  }
}

function queueResourceRetry(
  context: PolicyContext,
  record: TabRecord,
  reply: Reply<'resourcesRefused'>,
): void {
  const { now } = context.browserState;
  const { resources: queued } = record;
  const firstUrl = reply.urls[0] as string;
  const tries = queued && now - queued.notBefore < RESOURCE_RETRY_RESET_MS ? queued.tries : 0;
  const retry = planRetry(context, reply, firstUrl, tries);
  if (!retry) return;
  const urls = [...new Set([...(queued?.urls ?? []), ...reply.urls])];
  const pressed = queued?.pressed || now - (record.pressedAt ?? 0) < PRESS_MS;
  record.resources = { urls, tries, notBefore: now + retry.pauseMs, pressed };
  if (!isLoggingIn(context)) logInFor(context, firstUrl, retry.demand);
}

/** Repeats refused requests after a login, or shows the gate page if the login fails or is slow. */
export function retryRefusedRequests(context: PolicyContext): void {
  const { site, browserState, effects } = context;
  const loggedIn = hasLiveSession(context) && !isLoggingIn(context) && !site.visit.failure;
  for (const tab of siteTabs(context)) {
    const record = currentTabRecord(context, tab.id);
    if (!record) continue;
    takePassIfWanted(context, tab, record);
    const { resources } = record;
    if (loggedIn && resources?.urls.length && resources.notBefore <= browserState.now) {
      effects.push({ type: 'retryResources', tabId: tab.id, urls: resources.urls });
      record.resources = { urls: [], tries: resources.tries + 1, notBefore: browserState.now };
    }
    reloadRefusedPage(context, tab, record, loggedIn);
  }
}

/**
 * Displaces another device's session, with a login that does not yield to it. That is only for
 * content that the person is waiting for: the active tab's page, or a resource that was refused
 * soon after a click or key (`pressed`).
 */
function takePassIfWanted(
  context: PolicyContext,
  { url = '', active }: Tab,
  { refusal, resources }: TabRecord,
): void {
  const { passUsedElsewhere, needs } = context.site.visit;
  const pageWasRefused = refusal?.url === withoutFragment(url);
  const clickWasRefused = resources?.pressed && resources.urls.length > 0;
  if (passUsedElsewhere && active && (pageWasRefused || clickWasRefused) && mayLogIn(context)) {
    logIn(context, { origin: originOf(url), needs, yields: false });
  }
}

/**
 * Reloads a refused page, to get either its content or the extension's gate page in its place. A
 * page that the person has clicked or typed in is left alone.
 */
function reloadRefusedPage(
  context: PolicyContext,
  { id: tabId, url = '', active, loading, isPrivate }: Tab,
  record: TabRecord,
  loggedIn: boolean,
): void {
  const { site, browserState, effects } = context;
  const { refusal } = record;
  // A reply's headers arrive before the tab shows it, and by then the person may have moved on.
  if (refusal?.url !== withoutFragment(url) || (loading && !refusal.shown)) return;
  if (record.input || refusal.notBefore > browserState.now) return;
  // After a stop only the person can allow a login. A private window can't show the gate page that
  // asks them, so it opens in an ordinary window.
  if (isPrivate && active && site.visit.failure?.stopped && !refusal.explained) {
    refusal.explained = true;
    effects.push({ type: 'openTab', page: { name: 'gate', url, login: true } });
  }
  if (!loggedIn && (isPrivate || !needsGatePage(context))) return;
  record.refusal = undefined;
  record.reloading = { url: refusal.url, why: loggedIn ? 'retry' : 'gate' };
  effects.push({ type: 'reload', tabId });
}

/** Whether there is a failure or a long wait that the extension's gate page should explain. */
function needsGatePage({ site, browserState }: PolicyContext): boolean {
  const { failure, session, login } = site.visit;
  if (failure) return !isExplainedBySite(failure);
  const upgrading = session.status === 'live' && session.upgradeAt !== undefined;
  return (
    session.status === 'waiting' ||
    upgrading ||
    browserState.now - (login?.since ?? browserState.now) >= SILENT_HOLD_MS
  );
}
