// A background tab of the extension's own, for what can be done only from a page of the site.

import { ignoreIfClosed, pollUntil } from './tasks.ts';

const LOAD_TIMEOUT_MS = 10_000;

const ownTabs = new Set<number>();

/** The extension opened this tab itself, so it does not count as a visit to the site. */
export const isOwnTab = (tabId: number): boolean => ownTabs.has(tabId);

/** Fails if the tab is slow, so that a site can't hold up a wipe for long. */
async function waitForLoad(tabId: number, url?: string): Promise<void> {
  const isLoaded = await pollUntil(LOAD_TIMEOUT_MS, async () => {
    const tab = await chrome.tabs.get(tabId);
    return tab.status === 'complete' && (!url || tab.url === url);
  });
  if (!isLoaded) throw new Error('The tab did not load.');
}

/**
 * Opens a blank tab, loads the address that `prepare` returns, runs `work`, and closes the tab.
 * Does nothing if no ordinary window is open.
 */
export async function inOwnTab(
  prepare: (tabId: number) => Promise<string>,
  work: (tabId: number) => Promise<unknown>,
): Promise<void> {
  const windows = await chrome.windows.getAll({ windowTypes: ['normal'] });
  const windowId = windows.find(({ incognito }) => !incognito)?.id;
  if (windowId === undefined) return;
  const tab = await chrome.tabs.create({ url: 'about:blank', windowId, active: false });
  const tabId = tab.id as number;
  ownTabs.add(tabId);
  try {
    const url = await prepare(tabId);
    await waitForLoad(tabId);
    await chrome.tabs.update(tabId, { url });
    await waitForLoad(tabId, url);
    await work(tabId);
  } catch {
    // The person closed the tab, or it did not load. The next wipe tries again.
  }
  await ignoreIfClosed(chrome.tabs.remove(tabId));
}
