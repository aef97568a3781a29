// A page can read its zoom, which browsers keep for each host and pass on to private windows. It
// can be reset only through a tab that is at that host, so needless resets are avoided.

import { isOwnTab } from './own-tabs.ts';
import { ignoreIfClosed } from './tasks.ts';

const ZOOM_TOLERANCE = 0.001;

const keyOf = (url: string) => `zoomed ${new URL(url).hostname}`;

/**
 * Records which sites the person has zoomed, so that their zoom can be reset later. Browsers report
 * a tab's zoom when it changes, and when the tab comes to a zoomed host.
 */
export function listenForZoom(isSite: (url: string) => Promise<boolean>): void {
  chrome.tabs.onZoomChange.addListener(async ({ tabId, newZoomFactor }) => {
    // Chromium reports every navigation, and leaves the default out of the event.
    const defaultZoom =
      (await ignoreIfClosed(chrome.tabs.getZoomSettings(tabId)))?.defaultZoomFactor ?? 1;
    if (isOwnTab(tabId) || Math.abs(newZoomFactor - defaultZoom) < ZOOM_TOLERANCE) return;
    const { url, incognito } = (await ignoreIfClosed(chrome.tabs.get(tabId))) ?? {};
    // The browser forgets a zoom set in a private window when that closes, so it needs no reset.
    if (url && !incognito && (await isSite(url)))
      await chrome.storage.local.set({ [keyOf(url)]: true });
  });
}

/** Undefined for a host that has been neither reset nor seen zoomed. */
export async function isZoomed(origin: string): Promise<boolean | undefined> {
  const key = keyOf(origin);
  return (await chrome.storage.local.get<Record<string, boolean | undefined>>(key))[key];
}

/** The tab must be at the origin's host. A zoom of 0 stands for the browser's default. */
export async function resetZoom(origin: string, tabId: number): Promise<void> {
  await chrome.tabs.setZoom(tabId, 0);
  await chrome.storage.local.set({ [keyOf(origin)]: false });
}
