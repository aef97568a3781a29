// Holds (delays) a page until the policy has decided on it. Chromium lets no listener delay a
// request. But a rule can redirect a page to an address of the extension, and this worker can take
// its time to answer: with a redirect back, with nothing, or with the gate page, which explains a
// wait. Meanwhile the tab keeps showing what it showed.

import { HELD_PREFIX, originOf, parseOwnPage } from '../../addresses.ts';
import type { FoundTab, Navigation, NavigationDecision } from '../../policy/events.ts';
import { isUnused, runInPage } from '../in-page.ts';
import { isOwnTab } from '../own-tabs.ts';
import { getTab, isEmptyTab, showPage } from '../tabs.ts';
import { ignoreIfClosed, pollUntil } from '../tasks.ts';
import type { Policy } from '../types.ts';
import { observe } from '../web-requests.ts';

interface FetchEvent extends Event {
  readonly request: Request;
  respondWith(response: Promise<Response>): void;
}

interface PageRequest {
  readonly tabId: number;
  readonly url: string;
  readonly method: string;
  readonly initiator?: string;
}

/** How long to wait for a browser event that should follow at once. */
const EVENT_TIMEOUT_MS = 1500;
const REDIRECT_KEPT_MS = 6000;
/** Another extension's block looks like ours, and must not be reloaded for ever. */
const RETRY_PAUSE_MS = 10_000;
const WIPE_TIMEOUT_MS = 60_000;

/** A fetch event names no tab, so it is matched with the redirect that caused it. */
const redirected = new Set<PageRequest>();
const recentlyRetried = new Set<string>();

/** `back` says that the request comes from the tab's history, and so from no page. */
async function askPolicy(
  policy: Policy,
  held: PageRequest,
  back: boolean,
): Promise<NavigationDecision> {
  const { tabId, url, method, initiator } = held;
  await policy.ready;
  const site = policy.siteAt(url);
  if (!site) return { kind: 'proceed' };
  const bySite = !back && policy.siteAt(initiator) === site;
  const emptyTab = !back && (await isEmptyTab(tabId, initiator === undefined));
  const navigation: Omit<Navigation, 'id'> = { tabId, url, method, back, bySite, emptyTab };
  return policy.ask(site.serviceId, navigation);
}

/** Finds and removes the redirect of this address, whose event may come after the fetch event. */
async function takeRedirect(url: string): Promise<PageRequest | undefined> {
  let held: PageRequest | undefined;
  await pollUntil(EVENT_TIMEOUT_MS, () => {
    held = [...redirected].find((each) => each.url === url);
    return held !== undefined && redirected.delete(held);
  });
  return held;
}

async function answerHeldPage(policy: Policy, request: Request, url: string): Promise<Response> {
  const held = await takeRedirect(url);
  // With no known tab, serve the gate page, which knows its own tab and asks the policy itself.
  if (!held) return fetch('gate.html');
  // Chromium loads a page from the history with `force-cache`.
  const decision = await askPolicy(policy, held, request.cache === 'force-cache');
  if (decision.kind === 'proceed') return Response.redirect(url, 307);
  if (decision.kind === 'show') {
    if (decision.page.name === 'gate') return fetch('gate.html');
    void showPage(held.tabId, decision.page);
  }
  // A 204 leaves the tab as it is. With no content type, Chromium would take it for a download.
  return new Response(null, { status: 204, headers: { 'content-type': 'text/html' } });
}

/**
 * Takes a private tab back from the error page that a hold left there, or closes it if it has no
 * history. The extension's own page has opened in an ordinary window instead.
 */
async function leaveErrorPage(tabId: number, url: string): Promise<void> {
  await pollUntil(EVENT_TIMEOUT_MS, async () => (await getTab(tabId))?.status === 'complete');
  const tab = await getTab(tabId);
  const hasMovedOn = tab?.url && tab.url !== url && !parseOwnPage(tab.url);
  if (!tab?.incognito || hasMovedOn) return;
  await chrome.tabs.goBack(tabId).catch(() => ignoreIfClosed(chrome.tabs.remove(tabId)));
}

/** Asks the policy about a page that was blocked, and loads it again or shows one of our pages. */
async function retryBlockedTab(policy: Policy, held: PageRequest, back: boolean): Promise<void> {
  const { tabId, url } = held;
  const key = `${tabId} ${url}`;
  await policy.ready;
  if (recentlyRetried.has(key) || !policy.siteAt(url) || isOwnTab(tabId)) return;
  recentlyRetried.add(key);
  const expiry = setTimeout(() => recentlyRetried.delete(key), RETRY_PAUSE_MS);
  const decision = await askPolicy(policy, held, back);
  if (decision.kind === 'show') {
    await showPage(tabId, decision.page);
    await leaveErrorPage(tabId, url);
    // Nothing was loaded again, so there is no loop, and the person may click the link once more.
    await pollUntil(EVENT_TIMEOUT_MS, async () => (await getTab(tabId))?.status !== 'loading');
    clearTimeout(expiry);
    recentlyRetried.delete(key);
  }
  if (decision.kind !== 'proceed') return;
  const isAtUrl = (await getTab(tabId))?.url === url;
  await ignoreIfClosed<unknown>(
    isAtUrl ? chrome.tabs.reload(tabId) : chrome.tabs.update(tabId, { url }),
  );
}

/**
 * Tells the policy of a page whose request it never saw. While Chromium starts, it sends requests
 * before the extension's rules and listeners are in place.
 */
async function checkLoadedPage(policy: Policy, tabId: number, back = false): Promise<void> {
  await policy.ready;
  const { url = '', status } = (await getTab(tabId)) ?? {};
  const siteIfMissed = () => {
    const site = policy.siteAt(url);
    const record = site?.tabs[tabId];
    const wasSeen = record?.requestSeen && record.identity === site?.identity.id;
    return wasSeen ? undefined : site;
  };
  if (status !== 'complete' || isOwnTab(tabId) || !siteIfMissed()) return;
  const unused = await runInPage(tabId, isUnused);
  // No script runs on the browser's error page, so no answer means that the page was blocked.
  if (unused === undefined) return retryBlockedTab(policy, { tabId, url, method: 'GET' }, back);
  // The policy reloads a missed page, which must not happen to one that the person is using.
  if (!unused) return;
  await pollUntil(WIPE_TIMEOUT_MS, () => siteIfMissed()?.identity.stage !== 'wiping');
  const serviceId = siteIfMissed()?.serviceId;
  if (serviceId && (await getTab(tabId))?.url === url) {
    await policy.dispatch({ type: 'pageMissed', serviceId, tabId, url });
  }
}

/** Checks every tab when the worker starts. A restored tab counts as a step through its history. */
export async function retryMissedTabs(policy: Policy, found: readonly FoundTab[]): Promise<void> {
  for (const { id = -1 } of await chrome.tabs.query({})) {
    const isRestored = found.some((tab) => tab.id === id && tab.page === 'unloaded');
    void checkLoadedPage(policy, id, isRestored);
  }
}

/** Remembers which tab a held page belongs to, for the fetch event that follows. */
async function onRedirect(policy: Policy, held: PageRequest): Promise<void> {
  redirected.add(held);
  setTimeout(() => redirected.delete(held), REDIRECT_KEPT_MS);
  // A private window can't load our address, so no fetch event follows.
  if (!(await getTab(held.tabId))?.incognito) return;
  redirected.delete(held);
  await retryBlockedTab(policy, held, false);
}

export function listenForHolds(policy: Policy): void {
  addEventListener('fetch', (event) => {
    const { request } = event as FetchEvent;
    const url = request.url.includes(`/${HELD_PREFIX}`) && parseOwnPage(request.url)?.url;
    if (url && originOf(url))
      (event as FetchEvent).respondWith(answerHeldPage(policy, request, url));
  });
  chrome.tabs.onUpdated.addListener((tabId, { status }) => {
    if (status === 'complete') void checkLoadedPage(policy, tabId);
  });
  const pages = { types: ['main_frame' as const] };
  observe(
    chrome.webRequest.onBeforeRedirect,
    (details) => {
      const isHold = parseOwnPage(details.redirectUrl) && details.documentLifecycle !== 'prerender';
      if (isHold) void onRedirect(policy, details);
    },
    pages,
  );
  observe(
    chrome.webRequest.onErrorOccurred,
    (details) => {
      if (details.error === 'net::ERR_BLOCKED_BY_CLIENT')
        void retryBlockedTab(policy, details, false);
    },
    pages,
  );
}
