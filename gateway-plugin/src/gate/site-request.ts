// What the site may see of a request: its cookies, Referer, address, User-Agent and query.

import type { Service } from '../../../common/src/directory.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { GATE_COOKIES } from '../../../common/src/in-page.ts';
import { isAccountUrl, type Sender } from './classify.ts';
import { keptCookies } from './cookies.ts';
import { holdsAddress, kindOfHeader } from './header-kinds.ts';
import { withoutRecipientIds } from './recipient-ids.ts';
import { type GateRequest, isHostOf } from './request.ts';
import { commonUserAgent } from './user-agent.ts';

/** New values for headers that the request has, by lower-case name. An empty one removes it. */
export type HeaderEdits = Map<string, string>;

/** Removes tracking ids, unless the sender is `named`: an ordinary visitor, not anonymous. */
export function siteTarget({ target }: GateRequest, { kind }: Sender): string {
  return kind === 'named' ? target : withoutRecipientIds(target);
}

/** `keep` lists the site's cookies that may pass. Without it, all do. */
export function siteHeaders(
  request: GateRequest,
  sender: Sender,
  service: Service | undefined,
  keep: readonly string[] | undefined,
): HeaderEdits {
  const { headers } = request;
  const anonymous = sender.kind !== 'named';
  const edits: HeaderEdits = new Map();
  const set = (name: string, value: string) => value === headers[name] || edits.set(name, value);
  for (const name in headers) {
    const kind = kindOfHeader(name);
    if (kind === 'plain') continue;
    const value = `${headers[name]}`;
    if (kind === 'referer') set(name, siteReferer(value, request, sender, service));
    else if (kind === 'reserved') edits.set(name, '');
    else if (
      anonymous
        ? kind !== 'other' || holdsAddress(value)
        : kind === 'address' && request.untrustedPeer
    ) {
      edits.set(name, '');
    }
  }
  if (headers.cookie && (anonymous || headers.cookie.includes(COOKIE_NAME))) {
    // Set it even if the value is unchanged, to merge a header that came as several lines.
    edits.set('cookie', siteCookies(sender, keep));
  }
  if (anonymous && headers['user-agent']) set('user-agent', commonUserAgent(headers['user-agent']));
  if (sender.kind === 'spend') edits.set('authorization', '');
  return edits;
}

/**
 * Builds the Cookie header for the site. The session cookie stays for later guards in the same app,
 * and the reverse proxy removes it. With a session, the marker cookie (which means anonymous mode)
 * is added too, so that a page cache can be told to bypass these requests.
 */
function siteCookies({ cookies, secret }: Sender, keep: readonly string[] | undefined): string {
  const site = (keep ? keptCookies(cookies, keep) : cookies.site).join(';').trim();
  if (!secret) return site;
  return `${site && `${site}; `}${GATE_COOKIES.marker}=1; ${COOKIE_NAME}=${secret}`;
}

/** Cuts the Referer to its origin where it would link an account page with a page that was read. */
function siteReferer(
  referer: string,
  { headers }: GateRequest,
  { kind, onAccountPath }: Sender,
  service: Service | undefined,
): string {
  if (kind === 'named' && !onAccountPath) return referer;
  const cleaned = kind === 'named' ? referer : withoutRecipientIds(referer);
  const fromAccountPath = isAccountUrl(service, referer);
  const mayPass = fromAccountPath ? kind === 'named' : !onAccountPath;
  if (mayPass || !URL.canParse(referer)) return cleaned;
  const { origin } = new URL(referer);
  return service?.origins.includes(origin) || isHostOf(origin, headers) ? `${origin}/` : cleaned;
}
