import { domainOf } from '../../domains.ts';
import { inOwnTab } from '../own-tabs.ts';
import { forgetVisitedLinks, hostnamesOf, ownOrigins, type WipeRequest } from '../wipe.ts';
import { isZoomed, resetZoom } from '../zoom.ts';
import { browser } from './api.ts';

/** Firefox refuses this port without connecting, and gives its error page the host's zoom. */
const BARRED_PORT = 1;

/** Resets each host's zoom, which containers share and pages can read, with no request to it. */
async function resetZooms(request: WipeRequest): Promise<void> {
  for (const origin of ownOrigins(request)) {
    // If its zoom is unknown, a host that the service lists is reset to be safe.
    const needsReset = (await isZoomed(origin)) ?? request.origins.includes(origin);
    if (!needsReset) continue;
    const prepare = async (tabId: number) => {
      await browser.tabs.hide(tabId);
      // Keep the origin's scheme, or we would have no permission to read the tab's address.
      return Object.assign(new URL(origin), { port: BARRED_PORT }).href;
    };
    await inOwnTab(prepare, (tabId) => resetZoom(origin, tabId));
  }
}

/**
 * Removes what a site left outside its container: an account's cookies and storage, a service
 * worker that could answer a page before we move it to the container, the zoom and the history.
 */
export async function wipe(request: WipeRequest): Promise<void> {
  const hostnames = [...hostnamesOf(ownOrigins(request)), ...request.origins.map(domainOf)];
  if (hostnames.length === 0) return;
  // This adds to the history, so it comes before the history is cleared.
  await resetZooms(request);
  await Promise.all([
    browser.browsingData.remove(
      { hostnames },
      { cookies: true, indexedDB: true, localStorage: true, serviceWorkers: true },
    ),
    forgetVisitedLinks(request),
  ]);
}
