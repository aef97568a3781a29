// Handles the site's redirects that would bypass the gateway, or loop for ever.

import type { ReplyHeaders } from '../gate/site-response.ts';

const ORIGIN = /^(?:https?:)?\/\/[^/\\?#]*/i;
const REFRESH_DELAY = /^[\d.\s]*[;,]\s*(?:url\s*=\s*)?['"]?/i;

/** Makes a redirect to the upstream's own address relative. `host` is the client's Host header. */
export function hideUpstreamAddress(headers: ReplyHeaders, upstream: URL, host: string): void {
  for (const name of ['location', 'refresh']) {
    const value = headers.get(name);
    if (!value) continue;
    const prefix = name === 'refresh' ? (REFRESH_DELAY.exec(value)?.[0] ?? '') : '';
    const path = pathAt(upstream, host, value.slice(prefix.length));
    if (path !== undefined) headers.set(name, prefix + path);
  }
}

function pathAt(upstream: URL, host: string, address: string): string | undefined {
  const [origin] = ORIGIN.exec(address) ?? [];
  if (!origin || !URL.canParse(origin, upstream.href)) return undefined;
  const parsed = new URL(origin, upstream);
  // A site that gets `X-Forwarded-Proto: https` may put `https://` before its upstream address.
  const isUpstream =
    parsed.origin === upstream.origin || (parsed.host === upstream.host && parsed.host !== host);
  if (!isUpstream) return undefined;
  const rest = address.slice(origin.length);
  // Two slashes would name another host.
  if (/^[/\\]\s*[/\\]/.test(rest)) return `/.${rest}`;
  return rest.startsWith('/') ? rest : `/${rest}`;
}

/**
 * Whether the reply is a permanent redirect to the URL that was requested. One that sets a cookie
 * does not count, as the next request may be answered differently.
 */
export function redirectsToItself(
  status: number,
  headers: ReplyHeaders,
  urlOf: () => string,
): boolean {
  const location = headers.get('location');
  if ((status !== 301 && status !== 308) || !location || headers.get('set-cookie')) return false;
  const url = urlOf();
  return URL.canParse(location, url) && new URL(location, url).href === url;
}
