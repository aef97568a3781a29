// Chromium picks a proxy by a request's host alone, so ordinary windows can route only the sites'
// own domains. Private windows have a setting of their own, which routes everything.
//
// Chromium reuses connections and TLS sessions by the proxy's name, which would link two anonymous
// identities. Every `*.localhost` is this computer, so each identity reaches the same proxy under a
// name of its own.

import { domainOf } from '../../domains.ts';
import type { Routing } from '../routing.ts';
import { confineWebRtc } from '../webrtc.ts';

const PRIVATE = { scope: 'incognito_persistent' } as const;

/** Hosts that the extension's own requests go to, such as an auth server or a mirror. */
const agentHosts = new Set<string>();
/** By host: a random proxy name that replaces the identity's for one request. */
const oneTimeRoutes = new Map<string, string>();
let routing: Routing = { proxyPort: null, sites: [] };
let appliedScript: string | undefined;

/** The proxy's port if a Strict site needs all private windows to use the proxy, or else null. */
const privatePort = () =>
  routing.sites.some(({ level }) => level === 'strict') ? routing.proxyPort : null;

/** A proxy auto-config script that sends the subscribed sites' hosts to the SOCKS proxy. */
function pacScript(port: number): string {
  const routes = (hostOf: (origin: string) => string) =>
    routing.sites.flatMap(({ origins, identityId }) =>
      origins.map((origin) => [hostOf(origin), identityId]),
    );
  // The first match wins, so a service's own hosts come before the rest of its domain.
  const table = [
    ...oneTimeRoutes,
    ...routes((origin) => new URL(origin).hostname),
    ...routes(domainOf),
    ...[...agentHosts].map((host) => [host, 'agent']),
  ];
  // With no DIRECT after the proxy, a request fails when the proxy is down.
  return `function FindProxyForURL(url, host) {
    var table = ${JSON.stringify(table)};
    for (var i = 0; i < table.length; i++) {
      if (host === table[i][0] || dnsDomainIs(host, '.' + table[i][0])) {
        return 'SOCKS5 id-' + table[i][1] + '.localhost:${port}';
      }
    }
    return 'DIRECT';
  }`;
}

async function routeOrdinaryWindows(): Promise<void> {
  const data = routing.proxyPort === null ? '' : pacScript(routing.proxyPort);
  if (data === appliedScript) return;
  await (data
    ? chrome.proxy.settings.set({
        value: { mode: 'pac_script', pacScript: { data, mandatory: true } },
      })
    : chrome.proxy.settings.clear({}));
  appliedScript = data;
}

async function routePrivateWindows(): Promise<void> {
  if (!(await chrome.extension.isAllowedIncognitoAccess())) return;
  const port = privatePort();
  await confineWebRtc(port === null ? undefined : 'disable_non_proxied_udp', PRIVATE);
  if (port === null) return chrome.proxy.settings.clear(PRIVATE);
  // `<-loopback>` removes the built-in exception for this computer and its local link.
  const rules: chrome.proxy.ProxyRules = {
    singleProxy: { scheme: 'socks5', host: '127.0.0.1', port },
    bypassList: ['<-loopback>'],
  };
  await chrome.proxy.settings.set({ ...PRIVATE, value: { mode: 'fixed_servers', rules } });
}

export async function applyProxy(next: Routing): Promise<void> {
  routing = next;
  await Promise.all([routeOrdinaryWindows(), routePrivateWindows()]);
}

/** Whether a company policy or another extension has taken the proxy setting from this one. */
export async function proxyIsOverruled(): Promise<boolean> {
  if (routing.proxyPort === null) return false;
  const alsoPrivate = privatePort() !== null && (await chrome.extension.isAllowedIncognitoAccess());
  const settings = await Promise.all(
    [false, alsoPrivate].map((incognito) => chrome.proxy.settings.get({ incognito })),
  );
  return settings.some(({ levelOfControl }) => levelOfControl !== 'controlled_by_this_extension');
}

/**
 * Adds the host of one of the extension's own requests to the proxy's routes. Throws if the request
 * would bypass the proxy. Call it only after `applyProxy`.
 */
export async function routeThroughProxy(url: string): Promise<void> {
  agentHosts.add(new URL(url).hostname);
  await routeOrdinaryWindows();
  if (await proxyIsOverruled()) throw new Error('The proxy setting is overruled.');
}

/**
 * Runs `request`. If a proxy is set, that goes over connections that no identity uses, and is
 * skipped if it would bypass the proxy.
 */
export async function withOneTimeRoute(url: string, request: () => Promise<void>): Promise<void> {
  const { hostname } = new URL(url);
  oneTimeRoutes.set(hostname, crypto.randomUUID());
  try {
    await routeOrdinaryWindows();
    if (!(await proxyIsOverruled())) await request();
  } finally {
    oneTimeRoutes.delete(hostname);
    await routeOrdinaryWindows();
  }
}
