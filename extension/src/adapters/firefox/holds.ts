// Holds (delays) each request to a subscribed site until the policy has decided on it. Firefox lets
// a blocking listener take as long as it likes.

import type { WebRequest } from 'webextension-polyfill';
import { COOKIE_NAME } from '../../../../common/src/http.ts';
import { isVoucherLink, originOf } from '../../addresses.ts';
import { domainOf } from '../../domains.ts';
import { isAccountPathWhileAnonymous } from '../../policy/account-paths.ts';
import type { Site } from '../../policy/state.ts';
import { sessionCookieFor } from '../cookie.ts';
import { isOwnTab } from '../own-tabs.ts';
import { isEmptyTab, showPage } from '../tabs.ts';
import type { Policy } from '../types.ts';
import { browser } from './api.ts';

type Request = WebRequest.OnBeforeRequestDetailsType;

const EVERYWHERE = { urls: ['<all_urls>'] };

async function mayPass(policy: Policy, request: Request): Promise<boolean> {
  const { tabId, url, method, originUrl, type } = request;
  await policy.ready;
  const site = policy.siteAt(url);
  if (!site || isOwnTab(tabId)) return true;
  if (type !== 'main_frame' || tabId < 0) return !wouldIdentifyVisit(site, request);
  const initiator = originOf(originUrl);
  const bySite = policy.siteAt(initiator) === site;
  // Firefox reports Back like the navigation that first led to the page, so this is true for
  // every request that may be Back, including each link within the site.
  const back = bySite || initiator === undefined;
  const fromBrowserUi = originUrl === undefined;
  const emptyTab = await isEmptyTab(tabId, fromBrowserUi);
  const decision = await policy.ask(site.serviceId, { tabId, url, method, back, bySite, emptyTab });
  if (decision.kind === 'show') void showPage(tabId, decision.page);
  return decision.kind === 'proceed';
}

/** Whether an anonymous visit asks for a voucher link, or a page where people give their name. */
function wouldIdentifyVisit(site: Site, { url, cookieStoreId, incognito }: Request): boolean {
  const isInAnonymousStore =
    site.level === 'strict' ? incognito : cookieStoreId === site.identity.container;
  if (site.usingAccount || !isInAnonymousStore) return false;
  return isVoucherLink(url) || isAccountPathWhileAnonymous(site, url);
}

/**
 * Recognises a subscribed site by its host permission, for when the policy has failed. The
 * permission for all hosts, which the proxy needs, does not count.
 */
async function hasExplicitHostAccess(url: string): Promise<boolean> {
  const { origins = [] } = await browser.permissions.getAll();
  const domain = domainOf(url);
  return origins.some(
    (pattern) => pattern.endsWith(`.${domain}/*`) || pattern.endsWith(`/${domain}/*`),
  );
}

/** Firefox picks a request's cookies before the hold, and so before the login has set this one. */
function addSessionCookie(request: WebRequest.OnBeforeSendHeadersDetailsType) {
  const { url, method, cookieStoreId, requestHeaders = [] } = request;
  const session = method === 'GET' && sessionCookieFor(url, cookieStoreId);
  if (!session) return {};
  const isCookie = ({ name }: { name: string }) => name.toLowerCase() === 'cookie';
  const others = (requestHeaders.find(isCookie)?.value ?? '')
    .split('; ')
    .filter((pair) => pair && !pair.startsWith(`${COOKIE_NAME}=`));
  const value = [...others, `${COOKIE_NAME}=${session}`].join('; ');
  const rest = requestHeaders.filter((header) => !isCookie(header));
  return { requestHeaders: [...rest, { name: 'Cookie', value }] };
}

export function listenForHolds(policy: Policy): void {
  browser.webRequest.onBeforeRequest.addListener(
    // Firefox would send the request if this listener threw, so an error blocks a subscribed site.
    async (request) => ({
      cancel: await mayPass(policy, request).then(
        (passes) => !passes,
        () => hasExplicitHostAccess(request.url).catch(() => true),
      ),
    }),
    EVERYWHERE,
    ['blocking'],
  );
  browser.webRequest.onBeforeSendHeaders.addListener(
    addSessionCookie,
    { ...EVERYWHERE, types: ['main_frame'] },
    ['blocking', 'requestHeaders'],
  );
}
