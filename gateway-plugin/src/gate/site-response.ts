// What the gate does to the headers of the site's reply: so that no cookie outlives its visit unseen,
// no cache gives one visitor another's page, and an agent learns when a login would open more.

import { type Challenge, formatChallenge } from '../../../common/src/http.ts';
import { challengeTiming } from '../../../common/src/in-page.ts';
import { setGateCookie } from './cookies.ts';
import { isRead } from './request.ts';

/**
 * Called as the reply's headers are written. Returns `drop` to remove the site's cookies, or the
 * flag cookie to set beside them.
 */
export type CookiePolicy = () => 'drop' | 'namedFlag' | 'visitFlag';

export interface ResponseHeaderPolicy {
  /**
   * `site` leaves it as the site said. `private` keeps it from shared caches, `revalidated` also has
   * the browser ask before each use, and `no-store` keeps it from both unless the site says otherwise.
   */
  readonly caching: 'site' | 'private' | 'revalidated' | 'no-store';
  /** Whether the address has both a teaser and a subscriber's page. */
  readonly varies?: boolean;
  /** The login that would get the subscriber's page at such an address. */
  readonly challenge?: Challenge;
  /** The version of the wallet's frame, which the in-page client loads to answer the challenge. */
  readonly frameVersion?: string;
  /** Whether the reply counts as a teaser when the site does not say. */
  readonly teaser?: boolean;
}

/** The part of `Headers` that is needed. Names are in lower case. */
export interface ReplyHeaders {
  keys(): Iterable<string>;
  get(name: string): string | null | undefined;
  set(name: string, value: string): void;
  append(name: string, value: string): void;
  delete(name: string): void;
}

/**
 * The site sets this header to `no` on a free page. On a teaser it may say `any`, or list the plans
 * that would open the page.
 */
const TEASER_HEADER = 'anonpass-teaser';
/** Some shared caches obey these, and any `…-cache-control` header, in place of Cache-Control. */
const OVERRIDES = ['surrogate-control', 'edge-control', 'x-accel-expires', 'expires'];
/** The directives that still mean something to the subscriber's own browser. */
const BROWSER_DIRECTIVES =
  /^(?:max-age=\d+|no-cache|no-store|no-transform|must-revalidate|immutable)$/;
const FRESHNESS = /^(?:max-age=|immutable|no-cache)/;

/**
 * A site may give a teaser and its whole page one date or tag. Asked with these, it would tell a
 * subscriber's browser, or a cache on the way, to go on showing the teaser.
 */
export const REVALIDATION_HEADERS = ['if-none-match', 'if-modified-since'] as const;

export function mustSkipRevalidation(
  { varies, caching }: ResponseHeaderPolicy,
  method?: string,
): boolean {
  return varies === true && caching !== 'site' && isRead(method);
}

/** For a request that has passed two guards. The later policy wins, but `varies` is kept. */
export function combinePolicies(
  earlier: ResponseHeaderPolicy | undefined,
  later: ResponseHeaderPolicy,
): ResponseHeaderPolicy {
  return earlier?.varies ? { ...later, varies: true } : later;
}

export function applyCookiePolicy(headers: ReplyHeaders, policy: CookiePolicy): void {
  const cookies = headers.get('set-cookie');
  if (!cookies) return;
  const action = policy();
  if (action === 'drop') {
    headers.delete('set-cookie');
    // Without its cookie the reply would become cacheable. A shared cache could then serve it to a
    // named visitor, who may need that cookie.
    applyHeaderPolicy(headers, { caching: 'private' });
    return;
  }
  const flag = setGateCookie(action);
  if (!cookies.includes(flag)) headers.append('set-cookie', flag);
}

export function applyHeaderPolicy(headers: ReplyHeaders, policy: ResponseHeaderPolicy): void {
  let { caching } = policy;
  if (policy.varies) {
    const vary = headers.get('vary') ?? '';
    if (!/(?:^|,)\s*(?:cookie|\*)\s*(?:,|$)/i.test(vary)) addTo(headers, 'vary', 'Cookie');
    // The session may log in with another plan under the same cookie, so a teaser must be
    // revalidated.
    if (addChallenge(headers, policy) && caching === 'private') caching = 'revalidated';
  }
  if (caching === 'site') return;
  // With these validators, a browser could get a 304 and keep showing the paid page after the
  // session. A file that accepts ranges keeps them, so that a download can be resumed.
  if (policy.varies && !/bytes/i.test(headers.get('accept-ranges') ?? '')) {
    headers.delete('etag');
    headers.delete('last-modified');
  }
  for (const name of [...headers.keys()]) {
    if (name.endsWith('-cache-control') || OVERRIDES.includes(name)) headers.delete(name);
  }
  headers.set('cache-control', privateDirectives(headers.get('cache-control'), caching));
}

function addTo(headers: ReplyHeaders, name: string, value: string): void {
  const before = headers.get(name);
  headers.set(name, before ? `${before}, ${value}` : value);
}

/** Adds the challenge to a teaser, and returns whether the reply is one. */
function addChallenge(
  headers: ReplyHeaders,
  { challenge, frameVersion, teaser }: ResponseHeaderPolicy,
): boolean {
  const declared = headers.get(TEASER_HEADER)?.trim();
  headers.delete(TEASER_HEADER);
  if (!challenge || declared === 'no' || !(declared || teaser)) return false;
  if (/\bAnonPass service=/.test(headers.get('www-authenticate') ?? '')) return true;
  const listed = declared === 'any' ? [] : (declared?.match(/[\w-]+/g) ?? []);
  const fitting = listed.filter(
    (plan) => !challenge.plans.length || challenge.plans.includes(plan),
  );
  const plans = fitting.length > 0 ? fitting : challenge.plans;
  const text = formatChallenge({ ...challenge, plans });
  addTo(headers, 'www-authenticate', text);
  addTo(headers, 'server-timing', challengeTiming(200, text, frameVersion));
  return true;
}

function privateDirectives(
  given: string | null | undefined,
  caching: ResponseHeaderPolicy['caching'],
): string {
  // Unlike `no-store`, `no-cache` lets the browser's Back keep the reader's place.
  const fallback = caching === 'no-store' ? 'private, no-store' : 'private, no-cache';
  if (!given) return fallback;
  const directives = given.toLowerCase().split(',');
  let kept = directives.map((each) => each.trim()).filter((each) => BROWSER_DIRECTIVES.test(each));
  if (caching === 'revalidated') kept = ['no-cache', ...kept.filter((one) => !FRESHNESS.test(one))];
  return kept.length > 0 ? ['private', ...kept].join(', ') : fallback;
}

/** The only headers of the site's answer to a CORS preflight that are sent to the client. */
export const PREFLIGHT_HEADERS = /^(?:access-control-.+|allow|vary)$/;
