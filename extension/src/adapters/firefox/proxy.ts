// Firefox asks for each request's proxy, and tells which container or private window it is from.

import type { Proxy as Proxies } from 'webextension-polyfill';
import { domainOf } from '../../domains.ts';
import type { Routing } from '../routing.ts';
import { confineWebRtc } from '../webrtc.ts';
import { browser } from './api.ts';

const PRIVATE_STORE = 'firefox-private';

let routing: Routing = { proxyPort: null, sites: [] };
/** The identities' containers, also past ones, whose closing pages may still send requests. */
const containers = new Set<string | undefined>();

/** Sends requests to or from a subscribed site, and the extension's own, through the proxy. */
function proxyFor({ url, originUrl, cookieStoreId, incognito }: Proxies.OnRequestDetailsType) {
  const { proxyPort, sites } = routing;
  if (proxyPort === null) return undefined;
  const domain = domainOf(url);
  const isDestination = ({ origins }: Routing['sites'][number]) =>
    origins.some((origin) => domainOf(origin) === domain);
  // Any request of a private window may come from the page of a site at the Strict level.
  const strictSites = incognito ? sites.filter(({ level }) => level === 'strict') : [];
  const isFromSite = strictSites.length > 0 || containers.has(cookieStoreId);
  const isFromExtension = originUrl?.startsWith(`${location.origin}/`);
  if (!isFromSite && !isFromExtension && !sites.some(isDestination)) return undefined;
  // All private windows share one cookie store, so there only the identity's id tells visits apart.
  const identity = (strictSites.find(isDestination) ?? strictSites[0])?.identityId ?? cookieStoreId;
  // Tor gives each user name a circuit of its own.
  const login = { username: `${identity} ${domain}`, password: 'anonpass' };
  // The null stops Firefox from falling back to its own settings when the proxy is down.
  return [{ type: 'socks', host: '127.0.0.1', port: proxyPort, proxyDNS: true, ...login }, null];
}

/** Requests wait for `ready`, which must not resolve before the first `applyProxy`. */
export function listenForProxy(ready: Promise<void>): void {
  // If the extension could not start, other sites' requests must still go on.
  const settled = ready.catch(() => undefined);
  browser.proxy.onRequest.addListener((request) => settled.then(() => proxyFor(request)), {
    urls: ['<all_urls>'],
  });
}

export async function applyProxy(next: Routing): Promise<void> {
  routing = next;
  for (const store of next.sites.flatMap(({ stores }) => stores)) {
    if (store !== PRIVATE_STORE) containers.add(store);
  }
  // Firefox has one WebRTC setting for all sites. Its less strict values let a blank frame bypass the proxy.
  await confineWebRtc(next.proxyPort !== null && next.sites.length > 0 ? 'proxy_only' : undefined);
}
