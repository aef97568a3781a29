// Tells the policy of tabs that come, go and are looked at.

import { isVoucherLink } from '../addresses.ts';
import { forgetBadge } from './badge.ts';
import { listenForBlobTabs } from './blob-tabs.ts';
import { isOwnTab } from './own-tabs.ts';
import { getTab, listenForNewTabs, showPage } from './tabs.ts';
import type { Policy } from './types.ts';

export function listenToTabs(policy: Policy): void {
  const refresh = () => void policy.dispatch({ type: 'refresh' });
  const reportInView = async (tab: chrome.tabs.Tab | undefined) => {
    await policy.ready;
    const serviceId = policy.siteAt(tab?.url)?.serviceId;
    if (!serviceId || !tab?.id) return refresh();
    await policy.dispatch({ type: 'input', serviceId, tabId: tab.id, input: 'seen' });
  };

  listenForNewTabs();
  chrome.tabs.onCreated.addListener(refresh);
  chrome.tabs.onRemoved.addListener((tabId) => {
    forgetBadge(tabId);
    refresh();
  });
  chrome.tabs.onUpdated.addListener((tabId, { url, status, audible }, tab) => {
    if ((!url && !status && audible === undefined) || isOwnTab(tabId)) return;
    forgetBadge(tabId);
    // A voucher link loads unchecked from a service worker, or on a site with no subscription yet.
    if (isVoucherLink(url) && !tab.incognito) void showPage(tabId, { name: 'subscribe', url });
    refresh();
  });
  chrome.tabs.onActivated.addListener(async ({ tabId }) => reportInView(await getTab(tabId)));
  chrome.windows.onFocusChanged.addListener(async (windowId) => {
    if (windowId >= 0) await reportInView((await chrome.tabs.query({ windowId, active: true }))[0]);
  });
  listenForOpeners(
    (tabId, openerId) => void policy.dispatch({ type: 'tabOpened', tabId, openerId }),
  );
}

/** Reports each tab that a page opens, with the tab of that page. */
function listenForOpeners(onOpened: (tabId: number, openerId: number) => void): void {
  if (!FIREFOX) listenForBlobTabs(onOpened);
  type Details = chrome.webNavigation.WebNavigationSourceCallbackDetails;
  const listener = ({ tabId, sourceTabId }: Details) => onOpened(tabId, sourceTabId);
  // The API exists only once its optional permission is granted.
  const listenIfAllowed = () => {
    const event = chrome.webNavigation?.onCreatedNavigationTarget;
    if (event && !event.hasListener(listener)) event.addListener(listener);
  };
  listenIfAllowed();
  chrome.permissions.onAdded.addListener(listenIfAllowed);
}
