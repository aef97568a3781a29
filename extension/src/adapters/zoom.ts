// A page can read its zoom, which browsers keep for each host and pass on to private windows. It
// can be reset only through a tab that is at that host, so that is done only when there is cause.

const LOAD_TIMEOUT_MS = 5000;
const BLANK = 'about:blank';

const ownTabs = new Set<number>();
const keyOf = (url: string) => `zoomed ${new URL(url).hostname}`;

/** Such a tab is no visit, whatever its address: leave it alone. */
export const isZoomTab = (tabId: number): boolean => ownTabs.has(tabId);

/** Browsers report a tab's zoom when it changes, and when the tab comes to a zoomed host. */
export function listenForZoom(isSite: (url: string) => Promise<boolean>): void {
  chrome.tabs.onZoomChange.addListener(async ({ tabId, newZoomFactor, zoomSettings }) => {
    if (isZoomTab(tabId) || newZoomFactor === zoomSettings.defaultZoomFactor) return;
    const url = (await chrome.tabs.get(tabId).catch(() => undefined))?.url;
    if (url && (await isSite(url))) await chrome.storage.local.set({ [keyOf(url)]: true });
  });
}

/** Undefined for a host that has been neither reset nor seen zoomed. */
export async function isZoomed(origin: string): Promise<boolean | undefined> {
  const key = keyOf(origin);
  return (await chrome.storage.local.get<Record<string, boolean | undefined>>(key))[key];
}

async function load(tabId: number, url: string): Promise<void> {
  const { promise, resolve } = Promise.withResolvers<void>();
  const onUpdated = (id: number, { status }: chrome.tabs.OnUpdatedInfo, tab: chrome.tabs.Tab) => {
    if (id === tabId && status === 'complete' && tab.url !== BLANK && !tab.pendingUrl) resolve();
  };
  const timeout = setTimeout(resolve, LOAD_TIMEOUT_MS);
  chrome.tabs.onUpdated.addListener(onUpdated);
  try {
    await Promise.all([promise, chrome.tabs.update(tabId, { url })]);
  } finally {
    clearTimeout(timeout);
    chrome.tabs.onUpdated.removeListener(onUpdated);
  }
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
    await load(tabId, await prepare(tabId));
    await chrome.tabs.setZoom(tabId, 0);
    await chrome.storage.local.set({ [keyOf(origin)]: false });
    await chrome.tabs.remove(tabId);
  } catch {
    // The person closed the tab, or the browser won't zoom it. The next wipe tries again.
    await chrome.tabs.remove(tabId).catch(() => undefined);
  }
}
