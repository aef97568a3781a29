// Removes what a site has stored in Chromium's ordinary profile, so that it can't recognise the
// next visit. Embeds are the other origins that the site's pages loaded from.

import { isOnDomains, schemefulSiteOf } from '../../domains.ts';
import { deleteBuckets, runInPage } from '../in-page.ts';
import { forgetVisitedLinks, ownOrigins, type WipeRequest } from '../wipe.ts';
import { isZoomed, resetZoom } from '../zoom.ts';
import { inInertPage } from './inert-page.ts';

/** After this long no further tab is opened, so that slow hosts can't hold up the wipe. */
const TAB_PHASE_MS = 20_000;

async function removeForOrigins(
  [first, ...rest]: readonly string[],
  kinds: chrome.browsingData.DataTypeSet,
) {
  if (!first) return;
  const originTypes = { unprotectedWeb: true, protectedWeb: true };
  await chrome.browsingData.remove({ origins: [first, ...rest], originTypes }, kinds);
}

/** Removes the cookies that other sites' frames set in this site's pages, if we have access. */
async function removePartitionedCookies(origins: readonly string[]): Promise<void> {
  const sites = origins.map(schemefulSiteOf);
  for (const topLevelSite of new Set(sites)) {
    const cookies = await chrome.cookies.getAll({ partitionKey: { topLevelSite } });
    // Each is set to expire, as `cookies.remove` would also delete the unpartitioned one of that
    // name.
    await Promise.all(
      cookies.map(({ domain, hostOnly, name, path, partitionKey }) =>
        chrome.cookies.set({
          url: `https://${domain.replace(/^\./, '')}${path}`,
          domain: hostOnly ? undefined : domain,
          name,
          path,
          partitionKey,
          secure: true,
          expirationDate: 1,
        }),
      ),
    );
  }
}

/** Chromium would resume the site's unfinished downloads with the next visit's cookies. */
async function cancelDownloads({ origins }: WipeRequest): Promise<void> {
  // The API is there only once its optional permission is.
  const downloads = (await chrome.downloads?.search({ limit: 0 })) ?? [];
  for (const { id, url, finalUrl, state, canResume, incognito } of downloads) {
    const mayRepeat = !incognito && (state === 'in_progress' || canResume);
    if (mayRepeat && [url, finalUrl].some((each) => isOnDomains(origins, each))) {
      await chrome.downloads.cancel(id);
    }
  }
}

async function removeData(request: WipeRequest): Promise<void> {
  await Promise.all([
    request.tooManyEmbeds
      ? chrome.browsingData.removeCache({})
      : removeForOrigins(request.embeds, { cache: true }),
    cancelDownloads(request),
    // Cookies go for the whole of each registrable domain.
    removeForOrigins(ownOrigins(request), {
      cache: true,
      cacheStorage: true,
      cookies: true,
      fileSystems: true,
      indexedDB: true,
      localStorage: true,
      serviceWorkers: true,
    }),
    removePartitionedCookies(request.origins),
    forgetVisitedLinks(request),
  ]);
}

/**
 * Only a tab at an origin can clear its zoom and the names of its storage buckets. Origins that are
 * not reached within `TAB_PHASE_MS` keep theirs.
 */
async function clearZoomAndBuckets(request: WipeRequest): Promise<void> {
  const { level, origins, bucketsAt = [] } = request;
  const deadline = Date.now() + TAB_PHASE_MS;
  for (const origin of new Set([...bucketsAt, ...ownOrigins(request)])) {
    // The tab's request shows the site that a wipe is running, so only Strict makes it on a guess.
    const assumeZoomed = level === 'strict' && origins.includes(origin);
    const needsPage = bucketsAt.includes(origin) || ((await isZoomed(origin)) ?? assumeZoomed);
    if (!needsPage || Date.now() > deadline) continue;
    await inInertPage(origin, async (tabId) => {
      await runInPage(tabId, deleteBuckets);
      await resetZoom(origin, tabId);
    });
    await removeForOrigins([origin], { cache: true });
  }
}

/** None of the site's pages may be open, or it could store its data again. */
export async function wipe(request: WipeRequest): Promise<void> {
  await removeData(request);
  await clearZoomAndBuckets(request);
}
