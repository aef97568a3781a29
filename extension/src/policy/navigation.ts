// Decides, for each page that a tab asks for, when it may load, in which tab and under which
// identity (the site's cookies and storage between two wipes). A request is held, that is delayed,
// until then. A long wait shows the extension's gate page, which polls with `navigation.gate` set.
// The `parked` page is a placeholder for an address that is not safe to load. A tab's record has
// `reloading` while the extension itself reloads a page that the site refused: its `why` is `retry`
// to ask again, or `gate` to put the gate page in its place.

import { isDisputed } from '../../../agent/src/client-rules.ts';
import { isVoucherLink, originOf, withoutFragment } from '../addresses.ts';
import { isExplainedBySite, type Wait } from '../model.ts';
import { isAccountPathWhileAnonymous, lookUpAccountPaths } from './account-paths.ts';
import {
  addTabToIdentity,
  awaitsAdmittedPage,
  currentTabRecord,
  hasIdentityStorage,
  isSiteUrl,
  isUsableByIdentity,
  type PolicyContext,
  servedOtherIdentity,
  tabOf,
  tabsWithTypedText,
} from './context.ts';
import type { Navigation, NavigationDecision, Tab } from './events.ts';
import {
  adoptTabAsLinked,
  applyPerPageMode,
  awaitsPrivateTabs,
  closeTab,
  markIdentityUsed,
  resumeEarlierIdentity,
  rotateIdentityNow,
} from './identity.ts';
import {
  hasLiveSession,
  isLoggingIn,
  logIn,
  logInEarly,
  mayLogIn,
  recordUserAction,
} from './session.ts';
import { isStrict } from './state.ts';

/** A page is held this long with nothing shown. Then the gate page says what it waits for. */
export const SILENT_HOLD_MS = 4000;
/** How long a page that was let in has to arrive. */
const EXPECTED_MS = 10_000;
const BRIEF_WAITS: readonly Wait[] = ['wipe', 'login'];

const PROCEED = { kind: 'proceed' } as const;
const STOP = { kind: 'stop' } as const;

/** Queues a request for `releaseHeld`, and notes whether the person made it. */
export function holdNavigation(context: PolicyContext, navigation: Navigation): void {
  const { site, browserState, effects } = context;
  const { tabId, gate, bySite } = navigation;
  // A tab loads one page at a time, so the new request cancels any earlier one.
  for (const { id } of site.held.filter((earlier) => earlier.tabId === tabId)) {
    effects.push({ type: 'release', id, decision: STOP });
  }
  site.held = site.held.filter((earlier) => earlier.tabId !== tabId);
  site.held.push({ ...navigation, since: browserState.now });
  // An empty tab that never showed the site remembers nothing of it, so any identity may use it.
  const { role, pages } = site.tabs[tabId] ?? {};
  if (navigation.emptyTab && !gate && role !== 'popup' && !pages?.length) delete site.tabs[tabId];
  const record = currentTabRecord(context, tabId);
  if (record?.reloading && record.reloading.url !== withoutFragment(navigation.url)) {
    record.reloading = undefined;
  }
  const isAutomatic = gate || bySite || record?.reloading;
  if (isAutomatic) return;
  recordUserAction(context);
  // A wipe that failed is tried again for each page that the person asks for.
  if (site.visit.wipe) site.visit.failure = undefined;
}

/** Answers each held request that can be answered now, and keeps the others. */
export function releaseHeld(context: PolicyContext): void {
  const { site, effects } = context;
  site.held = site.held.filter((navigation) => {
    const decision = answerHeld(context, navigation);
    if (decision) effects.push({ type: 'release', id: navigation.id, decision });
    return !decision;
  });
}

/** Returns undefined while the request should stay held, with nothing shown to the person. */
function answerHeld(
  context: PolicyContext,
  navigation: Navigation & { since: number },
): NavigationDecision | undefined {
  const { tabId, url, gate, since } = navigation;
  const tab = tabOf(context, tabId);
  const decisionOrWait = tab ? decideNavigation(context, tab, navigation) : STOP;
  if (typeof decisionOrWait !== 'string') return decisionOrWait;
  const reason = decisionOrWait;
  if (gate) return { kind: 'wait', reason };
  if (BRIEF_WAITS.includes(reason) && context.browserState.now - since < SILENT_HOLD_MS)
    return undefined;
  const login = currentTabRecord(context, tabId)?.reloading?.why === 'gate';
  return { kind: 'show', page: { name: 'gate', url, login } };
}

/** Returns what to do with the request, or the name of what it must wait for. */
function decideNavigation(
  context: PolicyContext,
  tab: Tab,
  navigation: Navigation,
): NavigationDecision | Wait {
  const { site, browserState } = context;
  const { url } = navigation;
  // Under Everyday, private windows have separate storage and get no session.
  if (tab.isPrivate && !isStrict(site)) return PROCEED;
  // An anonymous identity that fetched a voucher link would be tied to the purchase.
  if (isVoucherLink(url)) return { kind: 'show', page: { name: 'subscribe', url } };
  if (mayIdentifyEarlierVisit(context, tab, navigation)) {
    const { role, pages } = site.tabs[tab.id] ?? {};
    const fromOldTab = role !== 'popup' && pages?.length === 0;
    return { kind: 'show', page: { name: 'parked', url, fromOldTab } };
  }
  if (isStrict(site) && !browserState.privateAllowed) return 'private_access';
  if (site.identity.stage === 'wiping') return awaitsPrivateTabs(context) ? 'private_tabs' : 'wipe';
  if (isAccountPathWhileAnonymous(site, url)) return 'account';
  if (needsOwnIdentity(context, navigation)) {
    if (!tab.active) return 'background_tab';
    // Another device has the pass. A new identity would forget that, and displace its session.
    if (navigation.gate && isDisputed(site.visit.failure)) return 'failure';
    if (site.identity.stage === 'spent') return newIdentityForNextPage(context, tab, navigation);
  }
  if (navigation.back && servedOtherIdentity(context, tab))
    resumeEarlierIdentity(context, tab, url);

  const tabIsUsable = isUsableByIdentity(context, tab);
  // The gate page can't be shown in a private window, so Strict logs in before it moves the page.
  if (!tabIsUsable && !isStrict(site)) return moveToNewTab(context, tab, navigation);
  const wait = logInAndGetWait(context, tab, navigation);
  if (wait) return wait;
  const mayWait = navigation.method === 'GET' && navigation.gate?.login !== 'skipped';
  if (mayWait && lookUpAccountPaths(context, new URL(url).origin)) return 'login';
  if (!tabIsUsable) return moveToNewTab(context, tab, navigation);
  admitPage(context, tab, navigation);
  return PROCEED;
}

/** Records that the page is about to load in this tab, under the current identity. */
function admitPage(context: PolicyContext, tab: Tab, navigation: Navigation): void {
  const { browserState } = context;
  const { url } = navigation;
  // A tab that the browser brought back has the history of the visit that it was closed in.
  if (navigation.back && !currentTabRecord(context, tab.id) && !browserState.hasContainers)
    adoptTabAsLinked(context, { ...tab, url });
  const record = addTabToIdentity(context, tab.id, url);
  Object.assign(record, {
    expectedUntil: browserState.now + EXPECTED_MS,
    expectedUrl: url,
    requestSeen: true,
  });
  if (record.reloading) record.reloading.why = 'retry';
  markIdentityUsed(context);
  applyPerPageMode(context);
}

/**
 * Whether a page of an earlier identity may have chosen this address, and put a tracking id in it.
 * Loading it would then link that identity to the current one.
 */
function mayIdentifyEarlierVisit(
  context: PolicyContext,
  tab: Tab,
  { gate, emptyTab, back, method, url }: Navigation,
): boolean {
  const { site, browserState } = context;
  const record = site.tabs[tab.id];
  const isEarlierTab =
    servedOtherIdentity(context, tab) || (record && site.identity.stage === 'wiping');
  if (gate || emptyTab || !isEarlierTab) return false;
  // Only its container ties this tab to an earlier identity. A reload is all that is safe there.
  if (!record) return tab.url !== url;
  // The tab was open before the extension could watch it, so the checkout may have opened it.
  if (isStrict(site) && record.pages.length === 0) return true;
  // A form can't be moved to another tab, and only a container keeps it apart in this one.
  if (method !== 'GET' && !browserState.hasContainers) return true;
  // The person ended this tab's identity, so going back to one of its pages must not resume it.
  if (record.role === 'barred')
    return back && (!browserState.hasContainers || includesPage(record.pages, url));
  return record.role === 'popup';
}

function includesPage(pages: readonly string[], url: string): boolean {
  return pages.includes(withoutFragment(url));
}

/**
 * In the mode "for each page", every GET needs an identity of its own, even the person's reload.
 * The exceptions are the extension's own retries of this tab's page, and a request that comes while
 * an admitted page is still loading, which is taken for that page's redirect.
 */
function needsOwnIdentity(
  context: PolicyContext,
  { tabId, url, method, gate }: Navigation,
): boolean {
  const { site, browserState } = context;
  if (site.mode !== 'page' || site.usingAccount || method !== 'GET') return false;
  const record = currentTabRecord(context, tabId);
  const mayBeRedirect = awaitsAdmittedPage(record, browserState.now);
  const isOwnRetry = record?.reloading || (gate && record && includesPage(record.pages, url));
  return !mayBeRedirect && !isOwnRetry;
}

/**
 * Changes identity, and has the page wait at a gate page in a new tab. If the change would lose
 * typed text, the gate page asks the person first.
 */
function newIdentityForNextPage(
  context: PolicyContext,
  tab: Tab,
  navigation: Navigation,
): NavigationDecision | Wait {
  const page = { name: 'gate', url: navigation.url, login: false } as const;
  // Without containers, the change closes all of the site's pages, with any text typed in them.
  const drafts = context.browserState.hasContainers ? [] : tabsWithTypedText(context);
  if (drafts.length > 0) {
    // The question must not replace the page that holds the text, so that page gets a second tab.
    if (!drafts.includes(tab)) return 'drafts';
    context.effects.push({ type: 'openTab', page, beside: tab.id });
    return STOP;
  }
  rotateIdentityNow(context);
  recordUserAction(context);
  if (navigation.gate) return { kind: 'wait', reason: 'wipe' };
  context.effects.push({ type: 'openTab', page, beside: tab.id });
  if (mayCloseTab(context, tab, navigation)) closeTab(context, tab.id);
  return STOP;
}

/** Only an empty tab, or one of the site's with no typed text, may be closed after its page moves. */
function mayCloseTab({ site }: PolicyContext, tab: Tab, { emptyTab }: Navigation): boolean {
  return emptyTab || (isSiteUrl(site, tab.url) && site.tabs[tab.id]?.input !== 'typed');
}

/** Opens the page in a new tab with the current identity's storage, and cancels this request. */
function moveToNewTab(
  context: PolicyContext,
  tab: Tab,
  navigation: Navigation,
): NavigationDecision {
  const { site, effects } = context;
  const { url, method } = navigation;
  // A form is sent from the tab that it is in, with no session, as moving would lose its data.
  if (method !== 'GET' && context.browserState.hasContainers && !isStrict(site)) return PROCEED;
  if (isStrict(site)) effects.push({ type: 'openPrivateTab', url });
  else effects.push({ type: 'openTab', page: url, beside: tab.id, store: site.identity.container });
  if (mayCloseTab(context, tab, navigation)) closeTab(context, tab.id);
  return STOP;
}

/** Starts a login if the page needs one. Returns what the page must wait for, if anything. */
function logInAndGetWait(
  context: PolicyContext,
  tab: Tab,
  { url, method, gate }: Navigation,
): Wait | undefined {
  const { site, browserState } = context;
  const { visit } = site;
  const record = currentTabRecord(context, tab.id);
  const wasAdmitted = !gate && awaitsAdmittedPage(record, browserState.now);
  if (site.usingAccount || wasAdmitted || gate?.login === 'skipped') return undefined;
  // A login is required once the site has refused the page. Any other page may be free.
  const required = gate?.login === 'required' || record?.reloading?.why === 'gate';
  // A gate page in the active tab counts as a user action, but only for the visit's first login.
  if (gate && tab.active && !visit.failure && !visit.hadSession) recordUserAction(context);
  if (!required) logInEarly(context, originOf(url));
  else if (
    !hasLiveSession(context) &&
    !isLoggingIn(context) &&
    !visit.failure &&
    mayLogIn(context)
  ) {
    // Only a tab in view may take the pass from another device. The first login `yields`: it leaves
    // such a device alone, and sets `passUsedElsewhere`.
    if (visit.passUsedElsewhere && !tab.active) return 'login';
    logIn(context, { origin: originOf(url), needs: visit.needs, yields: !visit.passUsedElsewhere });
  }
  // A form never waits, because the gate page could not send it again.
  if (method !== 'GET') return undefined;
  if (required && visit.failure) return isExplainedBySite(visit.failure) ? undefined : 'failure';
  if (!isLoggingIn(context) || (hasLiveSession(context) && !required)) return undefined;
  return visit.session.status === 'waiting' ? 'countdown' : 'login';
}

/**
 * Records a page that a tab shows, whether or not its request came to `decideNavigation`. It
 * ignores a page during a wipe, and one that does not have the identity's storage.
 */
export function recordPageShown(
  context: PolicyContext,
  tabId: number,
  url: string,
  back: boolean,
): void {
  const { site, browserState } = context;
  const tab = tabOf(context, tabId);
  if (!tab || site.identity.stage === 'wiping') return;
  if (back && servedOtherIdentity(context, tab)) resumeEarlierIdentity(context, tab, url);
  if (!hasIdentityStorage(context, tab)) return;
  const known = currentTabRecord(context, tabId);
  const isRestoredTab = back && !known && !browserState.hasContainers;
  if (servedOtherIdentity(context, tab) || isRestoredTab) adoptTabAsLinked(context, tab);
  // A tab that is new to the identity, or a step back, is the person's doing.
  if (back || !known) recordUserAction(context);
  const record = addTabToIdentity(context, tabId, url);
  // These fields described the tab's previous page, or the wait for this one.
  record.expectedUntil = record.answeredAt = record.input = undefined;
  record.resources = record.pressedAt = undefined;
  if (record.refusal) record.refusal.shown = true;
  markIdentityUsed(context);
  applyPerPageMode(context);
  logInEarly(context, originOf(url));
  lookUpAccountPaths(context, new URL(url).origin);
}
