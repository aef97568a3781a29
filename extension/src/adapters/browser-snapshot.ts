// Describes the browser's tabs and windows to the policy, which has no access to browser APIs.

import { isSiteUrl } from '../policy/context.ts';
import type { BrowserSnapshot, FoundTab, Tab, WalletFacts } from '../policy/events.ts';
import type { State } from '../policy/state.ts';
import { blobAddressOf } from './blob-tabs.ts';
import { isJustOpened, runInPage } from './in-page.ts';
import { adapter } from './index.ts';
import { isOwnTab } from './own-tabs.ts';
import { addressOf, type BrowserTab } from './tabs.ts';
import { delay, ignoreIfClosed } from './tasks.ts';
import { trafficNow } from './traffic.ts';

const AWAY_AFTER_SECONDS = 60;
const SCRIPT_TIMEOUT_MS = 1500;

async function allTabs(): Promise<BrowserTab[]> {
  const tabs = (await chrome.tabs.query({})) as BrowserTab[];
  return tabs.filter(({ id }) => !isOwnTab(id));
}

/** The window that has the person's attention, if they are at the device. */
async function watchedWindow(): Promise<number | undefined> {
  const [window, presence] = await Promise.all([
    ignoreIfClosed(chrome.windows.getLastFocused()),
    chrome.idle.queryState(AWAY_AFTER_SECONDS),
  ]);
  return window?.focused && presence === 'active' ? window.id : undefined;
}

export async function snapshotBrowser(state: State, wallet: WalletFacts): Promise<BrowserSnapshot> {
  const [tabs, ownPages, watched, privateAllowed] = await Promise.all([
    allTabs(),
    chrome.runtime.getContexts({ contextTypes: ['TAB'] }),
    watchedWindow(),
    chrome.extension.isAllowedIncognitoAccess(),
  ]);
  const describe = async (tab: BrowserTab): Promise<Tab> => {
    const { id, incognito, cookieStoreId, active, windowId, audible = false, status } = tab;
    const isPopup = state.sites.some((site) => site.tabs[id]?.role === 'popup');
    // The browser hides some addresses, such as those of our own pages and of a site's blank
    // popups.
    const url =
      tab.url ||
      ownPages.find(({ tabId }) => tabId === id)?.documentUrl ||
      (isPopup ? ((await addressOf(id)) ?? (await blobAddressOf(id))) : undefined);
    return {
      id,
      url,
      isPrivate: incognito,
      store: cookieStoreId,
      active,
      watched: active && windowId === watched,
      audible,
      loading: status === 'loading',
    };
  };
  return {
    tabs: await Promise.all(tabs.map(describe)),
    now: Date.now(),
    hasContainers: FIREFOX,
    containers: await adapter.containers?.list(),
    privateAllowed,
    ...wallet,
    traffic: trafficNow(),
  };
}

/**
 * Classifies a tab at start-up. `unloaded`: restored or blocked, with no page yet. `escaped`: a
 * link that launched the browser, and loaded before any rule could stop it. `alive`: any other
 * page.
 */
async function pageStateOf({ id, url, status, discarded }: BrowserTab): Promise<FoundTab['page']> {
  // A tab has no address while its first page is still loading.
  if (!url) return 'escaped';
  if (status === 'unloaded' || discarded) return 'unloaded';
  // Firefox holds every request until the extension has started.
  if (FIREFOX) return 'alive';
  // A page that is too busy to answer has been running, so it counts as `alive`.
  const timeout = delay(SCRIPT_TIMEOUT_MS).then(() => false);
  const justOpened = await Promise.race([runInPage(id, isJustOpened), timeout]);
  // No script runs on an error page.
  if (justOpened === undefined) return 'unloaded';
  return justOpened ? 'escaped' : 'alive';
}

/** The sites' tabs that were there before the extension started. */
export async function findTabs({ sites }: State): Promise<FoundTab[]> {
  const found = (await allTabs()).flatMap((tab) => {
    const url = tab.url || tab.pendingUrl || '';
    if (!sites.some((site) => isSiteUrl(site, url))) return [];
    return pageStateOf(tab).then((page) => ({ id: tab.id, url, page }));
  });
  return Promise.all(found);
}
