// Tells the policy what subscribed sites' pages request, and how they are answered. An embed is an
// origin that a site's pages load from, which the next wipe of the site's data must cover.

import { type Challenge, parseChallenge } from '../../../common/src/http.ts';
import { originOf, withoutFragment } from '../addresses.ts';
import { isOnDomains } from '../domains.ts';
import { isSiteUrl } from '../policy/context.ts';
import type { Site } from '../policy/state.ts';
import { isOwnTab } from './own-tabs.ts';
import { delay } from './tasks.ts';
import { requestAnswered, requestEnded, requestStarted } from './traffic.ts';
import type { Policy } from './types.ts';
import { observe } from './web-requests.ts';

type Request = chrome.webRequest.OnBeforeRequestDetails & {
  originUrl?: string;
  cookieStoreId?: string;
};
type Reply = chrome.webRequest.OnHeadersReceivedDetails;

const REDIRECTS = [301, 302, 303, 307, 308];
/** Refused requests are collected for this long, so that they cost one login and one retry. */
const GATHER_MS = 150;

/** The refused URLs collected so far, by site, tab, status and challenge. */
const refusedUrls = new Map<string, string[]>();
/** By service id: origins to report once the policy has handled the previous batch. */
const pendingEmbeds = new Map<string, Set<string>>();

function initiatorOf({ initiator, originUrl }: Request): string {
  return initiator ?? originUrl ?? '';
}

function isFromExtension(request: Request): boolean {
  const isFromAgent =
    request.type !== 'main_frame' && initiatorOf(request).startsWith(location.origin);
  return isFromAgent || isOwnTab(request.tabId);
}

/** Reports in batches: a page may use thousands of origins, and each event delays every site. */
async function reportEmbed(policy: Policy, serviceId: string, origin: string): Promise<void> {
  const waiting = pendingEmbeds.get(serviceId);
  if (waiting) return void waiting.add(origin);
  const batch = new Set([origin]);
  pendingEmbeds.set(serviceId, batch);
  while (batch.size > 0) {
    const origins = [...batch];
    batch.clear();
    await policy.dispatch({ type: 'embeds', serviceId, origins }).catch(reportError);
  }
  pendingEmbeds.delete(serviceId);
}

function onRequest(policy: Policy, request: Request): void {
  const { requestId, url, type, cookieStoreId = '' } = request;
  const origin = originOf(url);
  if (!origin || isFromExtension(request)) return;
  for (const site of policy.state().sites) {
    const { serviceId, identity } = site;
    const { contactsSite, mayStoreData } = relationToSite(site, request);
    if (contactsSite) {
      const inContainer = [identity.container, ...site.retired].includes(cookieStoreId);
      requestStarted(serviceId, requestId, type, inContainer);
    }
    const isKnown = site.origins.includes(origin) || identity.embeds.includes(origin);
    if (mayStoreData && !isKnown) void reportEmbed(policy, serviceId, origin);
  }
}

/**
 * `contactsSite`: the request is part of a visit, and goes to the site's servers. `mayStoreData`:
 * the site could use the request to store a tracking id at its origin.
 */
function relationToSite(site: Site, request: Request) {
  const { url, type, tabId } = request;
  const inSiteTab = site.tabs[tabId]?.identity === site.identity.id;
  const startedBySite = isOnDomains(site.origins, initiatorOf(request));
  const toSiteDomain = isOnDomains(site.origins, url);
  const isInFrame = 'parentDocumentId' in request;
  const fromSitePage = startedBySite || (inSiteTab && (isInFrame || toSiteDomain));
  if (type === 'main_frame') {
    const toSite = isSiteUrl(site, url);
    return { contactsSite: toSite, mayStoreData: toSite || (fromSitePage && toSiteDomain) };
  }
  return { contactsSite: toSiteDomain && (startedBySite || inSiteTab), mayStoreData: fromSitePage };
}

/** The reply's demand for an Anon-Pass session, if it makes one. */
function challengeIn({ responseHeaders = [] }: Reply): Challenge | undefined {
  const offered = responseHeaders.filter(({ name }) => name.toLowerCase() === 'www-authenticate');
  return parseChallenge(offered.map(({ value }) => value).join(', '));
}

/**
 * Reports a site's reply to a page, and its other replies only if they demand a session. Redirects,
 * prerendered pages and the extension's own requests are left out.
 */
async function onReply(policy: Policy, reply: Reply): Promise<void> {
  const { tabId, requestId, url, method, type, statusCode: status } = reply;
  requestAnswered(requestId);
  const serviceId = policy.siteAt(url)?.serviceId;
  if (!serviceId || isFromExtension(reply) || REDIRECTS.includes(status)) return;
  const summary = { serviceId, tabId, status, challenge: challengeIn(reply) };
  if (type === 'main_frame') {
    if ('documentLifecycle' in reply && reply.documentLifecycle === 'prerender') return;
    return policy.dispatch({
      type: 'pageAnswered',
      ...summary,
      url,
      method,
      fromBrowserUi: !initiatorOf(reply),
    });
  }
  if (!summary.challenge) return;
  const key = JSON.stringify(summary);
  const collecting = refusedUrls.get(key);
  if (collecting) return void collecting.push(withoutFragment(url));
  const urls = [withoutFragment(url)];
  refusedUrls.set(key, urls);
  await delay(GATHER_MS);
  refusedUrls.delete(key);
  await policy.dispatch({ type: 'resourcesRefused', ...summary, urls });
}

export function listenToRequests(policy: Policy): void {
  const whenReady =
    <Details>(handler: (policy: Policy, details: Details) => unknown) =>
    (details: Details): undefined =>
      void policy.ready.then(() => handler(policy, details));
  const onEnd = whenReady((_, { requestId }: Request) => requestEnded(requestId));
  observe(chrome.webRequest.onBeforeRequest, whenReady(onRequest));
  observe(chrome.webRequest.onHeadersReceived, whenReady(onReply), { headers: true });
  // After a redirect to another site, we hear no more of a request.
  observe(chrome.webRequest.onBeforeRedirect, onEnd);
  observe(chrome.webRequest.onCompleted, onEnd);
  observe(chrome.webRequest.onErrorOccurred, onEnd);
}
