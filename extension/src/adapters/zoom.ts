// A page can read its zoom, which browsers keep for each host and pass on to private windows. It
// can be reset only through a tab that is at that host, so that is done only when there is cause.

import { unlessClosed, within } from './tasks.ts';

const LOAD_TIMEOUT_MS = 10_000;
const BLANK = 'about:blank';

const ownTabs = new Set<number>();
const keyOf = (url: string) => `zoomed ${new URL(url).hostname}`;

/** Such a tab is no visit, whatever its address: leave it alone. */
export const isZoomTab = (tabId: number): boolean => ownTabs.has(tabId);

/** Browsers report a tab's zoom when it changes, and when the tab comes to a zoomed host. */
export function listenForZoom(isSite: (url: string) => Promise<boolean>): void {
  chrome.tabs.onZoomChange.addListener(async ({ tabId, newZoomFactor }) => {
    // Chromium reports every navigation, and leaves the default out of the event.
    const usual = (await unlessClosed(chrome.tabs.getZoomSettings(tabId)))?.defaultZoomFactor ?? 1;
    if (isZoomTab(tabId) || Math.abs(newZoomFactor - usual) < 0.001) return;
    const { url, incognito } = (await unlessClosed(chrome.tabs.get(tabId))) ?? {};
    // A private window's own zoom goes with it.
    if (url && !incognito && (await isSite(url)))
      await chrome.storage.local.set({ [keyOf(url)]: true });
  });
}

/** Undefined for a host that has been neither reset nor seen zoomed. */
export async function isZoomed(origin: string): Promise<boolean | undefined> {
  const key = keyOf(origin);
  return (await chrome.storage.local.get<Record<string, boolean | undefined>>(key))[key];
}

/** Fails if the tab is slow, so that a site can't hold up a wipe for long. */
async function loaded(tabId: number, url?: string): Promise<void> {
  const isLoaded = await within(LOAD_TIMEOUT_MS, async () => {
    const tab = await chrome.tabs.get(tabId);
    return tab.status === 'complete' && (!url || tab.url === url);
  });
  if (!isLoaded) throw new Error('The tab did not load.');
}

/** `prepare` readies a blank tab, and gives an address at the origin's host to load there. */
export async function resetZoom(
  origin: string,
  prepare: (tabId: number) => Promise<string>,
): Promise<void> {
  const windows = await chrome.windows.getAll({ windowTypes: ['normal'] });
  const windowId = windows.find(({ incognito }) => !incognito)?.id;
  if (windowId === undefined) return;
  const tabId = (await chrome.tabs.create({ url: BLANK, windowId, active: false })).id as number;
  ownTabs.add(tabId);
  try {
    const url = await prepare(tabId);
    await loaded(tabId);
    await chrome.tabs.update(tabId, { url });
    await loaded(tabId, url);
    await chrome.tabs.setZoom(tabId, 0);
    await chrome.storage.local.set({ [keyOf(origin)]: false });
    await chrome.tabs.remove(tabId);
  } catch {
    // The person closed the tab, or it did not load. The next wipe tries again.
    await unlessClosed(chrome.tabs.remove(tabId));
  }
}
