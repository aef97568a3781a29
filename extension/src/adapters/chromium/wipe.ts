import { domainOf } from '../../domains.ts';
import { forgetVisitedLinks, ownOrigins, type WipeRequest } from '../levers.ts';
import { isZoomed } from '../zoom.ts';
import { resetZoomOf } from './zoom.ts';

async function remove([first, ...rest]: readonly string[], kinds: chrome.browsingData.DataTypeSet) {
  if (!first) return;
  const originTypes = { unprotectedWeb: true, protectedWeb: true };
  await chrome.browsingData.remove({ origins: [first, ...rest], originTypes }, kinds);
}

/** What other sites' frames set within the site's pages. Only hosts that we may access show. */
async function removePartitionedCookies(origins: readonly string[]): Promise<void> {
  const sites = origins.map((origin) => `${new URL(origin).protocol}//${domainOf(origin)}`);
  for (const topLevelSite of new Set(sites)) {
    const cookies = await chrome.cookies.getAll({ partitionKey: { topLevelSite } });
    // `cookies.remove` would take the host's unpartitioned cookie of that name too.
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

async function removeData(request: WipeRequest): Promise<void> {
  await Promise.all([
    remove(request.embeds, { cache: true }),
    // Cookies go for the whole of each registrable domain.
    remove(ownOrigins(request), {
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

/** Removes what a site left in the ordinary profile. None of its pages may be open. */
export async function wipe(request: WipeRequest): Promise<void> {
  await removeData(request);
  for (const origin of ownOrigins(request)) {
    // Right after a checkout, the request would open a connection that an Everyday visit then used.
    const inDoubt = request.level === 'strict' && request.origins.includes(origin);
    if (!((await isZoomed(origin)) ?? inDoubt)) continue;
    await resetZoomOf(origin);
    await remove([origin], { cache: true });
  }
}
