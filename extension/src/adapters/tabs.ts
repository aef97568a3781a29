// Opening tabs, and telling what is in them.

import { type OwnPage, ownPagePath } from '../addresses.ts';
import { emptyPage, runInPage } from './in-page.ts';
import { delay, ignoreIfClosed, pollUntil } from './tasks.ts';

export type BrowserTab = chrome.tabs.Tab & { id: number; cookieStoreId?: string };

const NEW_TAB_MS = 2000;
const HUNG_PAGE_MS = 5000;
const EMPTY_PAGE = /^(?:|about:(?:blank|newtab|home|privatebrowsing)|chrome:\/\/new-?tab.*)$/;

/** When each tab was made, until it has loaded something. */
const blankSince = new Map<number | undefined, number>();

export function listenForNewTabs(): void {
  chrome.tabs.onCreated.addListener(({ id }) => blankSince.set(id, Date.now()));
  chrome.tabs.onRemoved.addListener((id) => blankSince.delete(id));
  chrome.tabs.onUpdated.addListener((id, { status }) => {
    if (status === 'complete') blankSince.delete(id);
  });
}

export async function getTab(tabId = -1): Promise<BrowserTab | undefined> {
  return tabId < 0 ? undefined : ((await ignoreIfClosed(chrome.tabs.get(tabId))) as BrowserTab);
}

/** Reads the address even without access to the tab's host, if `webNavigation` is granted. */
export async function addressOf(tabId: number): Promise<string | undefined> {
  const frame = chrome.webNavigation?.getFrame({ tabId, frameId: 0 });
  return frame && (await ignoreIfClosed(frame))?.url;
}

/**
 * Whether the tab shows nothing yet. Without `webNavigation` it guesses, and with care, since an
 * empty tab may get closed: the tab must never have finished a load, and must be new or be loading
 * an address that no page asked for (`fromBrowserUi`).
 */
export async function isEmptyTab(tabId: number, fromBrowserUi: boolean): Promise<boolean> {
  const since = blankSince.get(tabId);
  const address = await addressOf(tabId);
  if (address !== undefined) return EMPTY_PAGE.test(address);
  return since !== undefined && (fromBrowserUi || Date.now() - since < NEW_TAB_MS);
}

export function urlOf(page: string | OwnPage): string {
  return typeof page === 'string' ? page : `${location.origin}/${ownPagePath(page)}`;
}

/** The id of the focused, or else the last, window that is private or ordinary as asked. */
export async function findWindow(isPrivate: boolean): Promise<number | undefined> {
  const windows = await chrome.windows.getAll({ windowTypes: ['normal'] });
  const candidates = windows.filter(({ incognito }) => incognito === isPrivate);
  return (candidates.find(({ focused }) => focused) ?? candidates.at(-1))?.id;
}

/**
 * Opens a tab after the tab `besideId` if it can, and in the Firefox container `store` if given.
 * The window is always an ordinary one, since Chromium shows our pages in no private window.
 */
export async function openTab(page: string | OwnPage, besideId?: number, store?: string) {
  const url = urlOf(page);
  const container = store && { cookieStoreId: store };
  const beside = await getTab(besideId);
  if (beside && !beside.incognito) {
    const { windowId, index, active } = beside;
    const pinned = beside.pinned && typeof page !== 'string';
    const tab = { url, windowId, index: index + 1, active, pinned, ...container };
    // A popup window takes no second tab.
    if (await ignoreIfClosed(chrome.tabs.create(tab))) return;
  }
  const windowId = await findWindow(false);
  if (windowId === undefined) return void (await chrome.windows.create({ url, ...container }));
  await chrome.tabs.create({ url, windowId, ...container });
  await chrome.windows.update(windowId, { focused: true });
}

/** Opens a blank tab, because the session's cookie can be set only once a private window exists. */
export async function openPrivateTab(): Promise<number> {
  const url = 'about:blank';
  const windowId = await findWindow(true);
  if (windowId === undefined) {
    return (await chrome.windows.create({ url, incognito: true }))?.tabs?.[0]?.id as number;
  }
  await chrome.windows.update(windowId, { focused: true });
  return (await chrome.tabs.create({ url, windowId })).id as number;
}

/** Waits first, since Chromium can lose a page that loads while its tab is being made. */
export async function loadInNewTab(tabId: number, url: string): Promise<void> {
  await pollUntil(NEW_TAB_MS, async () => (await getTab(tabId))?.status === 'complete');
  await ignoreIfClosed(chrome.tabs.update(tabId, { url }));
}

/**
 * Empties the page first. Browsers close a tab without waiting for a slow `pagehide` listener,
 * which could then store data after the site was wiped.
 */
export async function closeTab(tabId: number): Promise<void> {
  // Firefox lets only a page's own scripts call `document.open()`.
  const emptied = runInPage(tabId, emptyPage, { world: FIREFOX ? 'MAIN' : 'ISOLATED' });
  await Promise.race([emptied, delay(HUNG_PAGE_MS)]);
  await ignoreIfClosed(chrome.tabs.remove(tabId));
}

/** Shows one of our pages in this tab or, if the tab is private, in an ordinary window. */
export async function showPage(tabId: number, page: OwnPage): Promise<void> {
  const tab = await getTab(tabId);
  if (tab?.incognito) return openTab(page);
  // When our page replaces the site's paywall, it should add no step to the history.
  const replace = FIREFOX && { loadReplace: tab?.url === page.url };
  await ignoreIfClosed(chrome.tabs.update(tabId, { url: urlOf(page), ...replace }));
}
