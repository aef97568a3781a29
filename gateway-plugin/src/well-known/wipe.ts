// A wipe clears the site's cookies when a reader changes identity, so that they can't link the old
// one to the new. It leaves the browser `anonymous`, or `named` (free to sign in to an account). It
// takes two requests, because `Clear-Site-Data` also removes the cookies that its own reply sets,
// and Firefox spares a parent domain's cookies and partitioned ones.
//
// The gate's own cookies record the state:
//   marker      the browser is in anonymous mode
//   namedFlag   the site's cookies may hold a sign-in
//   visitFlag   the site has set a cookie during an anonymous session
//   unwiped     the wipe failed, so the gate withholds the site's cookies from it

import { isIP } from 'node:net';
import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { type BrowserMode, IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import {
  Cookies,
  cookieStateOf,
  keptCookies,
  LASTING_SECONDS,
  nameOf,
  setGateCookie,
  setSessionCookie,
} from '../gate/cookies.ts';
import type { Gate } from '../gate/gate.ts';
import { isHostOf, type Reply } from '../gate/request.ts';
import { switchingPage } from '../pages/account.ts';
import { pageHeaders } from '../pages/layout.ts';
import { type InPageHandler, jsonReply, type RouteRequest } from './route.ts';

/** By default nginx takes no more than 4 kB of a reply's headers. */
const MAX_EXPIRY_BYTES = 2200;
/** Browsers follow 20 redirects. */
const MAX_ROUNDS = 16;
const MAX_RESTORE_BYTES = 16 * 1024;
const VALID_HEADER_VALUE = /^[\x20-\x7e\x80-\xff]*$/;

function parseMode(text: string | null): BrowserMode {
  if (text === 'anonymous' || text === 'named') return text;
  throw new AnonPassError('malformed_message');
}

/**
 * Returns the first step's headers, and the parameters that the client passes to the second step.
 */
function beginWipe(request: RouteRequest, gate: Gate, service: Service, mode: BrowserMode) {
  const cookies = new Cookies(request.headers.cookie);
  const keep = keptCookies(cookies, gate.keepCookies).join(';');
  // Expire the visible cookies now, or those that Firefox spares would be sent with no marker until
  // the second step.
  const expired = expiryLinesThatFit(cookies.site, domainsOf(request, service));
  const own = (['marker', 'namedFlag', 'visitFlag'] as const).map((each) => setGateCookie(each, 0));
  // This one survives only in a browser that ignores `Clear-Site-Data`.
  const probe = setGateCookie('unwiped', mode === 'anonymous' ? LASTING_SECONDS : 0);
  // Never "storage", which could take the wallet with it.
  const headers = {
    'clear-site-data': '"cookies"',
    'set-cookie': [...expired, setSessionCookie('', 0), ...own, probe],
  };
  return { headers, params: new URLSearchParams({ mode, keep }) };
}

/** The host itself and its parents. Browsers ignore those that are public suffixes. */
function domainsOf({ headers }: RouteRequest, { origins }: Service): string[] {
  const origin = origins.find((each) => isHostOf(each, headers)) ?? (origins[0] as string);
  const { hostname } = new URL(origin);
  const labels = isIP(hostname) ? [] : hostname.split('.');
  return labels.slice(0, -1).map((_, i) => labels.slice(i).join('.'));
}

/** A request does not say which domain or partition a cookie has, so each is tried. */
function expiryLines(pair: string, domains: readonly string[]): string[] {
  const line = `${nameOf(pair)}=; Max-Age=0; Path=/; Secure; SameSite=None`;
  const scoped = [line, ...domains.map((domain) => `${line}; Domain=${domain}`)];
  return scoped.flatMap((each) => [each, `${each}; Partitioned`]);
}

/** Returns the expiry lines for as many cookies as fit in one reply, and always for the first. */
function expiryLinesThatFit(pairs: readonly string[], domains: readonly string[]): string[] {
  const lines: string[] = [];
  for (const pair of pairs) {
    const more = expiryLines(pair, domains);
    const size = [...lines, ...more].join('\r\nset-cookie: ').length;
    if (lines.length > 0 && size > MAX_EXPIRY_BYTES) break;
    lines.push(...more);
  }
  return lines;
}

/**
 * Expires some of the request's cookies, and redirects to itself for the rest. Returns undefined
 * once none is left, or after `MAX_ROUNDS`.
 */
function expireSome(request: RouteRequest, service: Service, { site }: Cookies): Reply | undefined {
  const round = Number(request.query.get('round')) || 0;
  if (site.length === 0 || round >= MAX_ROUNDS) return undefined;
  // Odd rounds start from the end, so that cookies which cannot be expired don't block the others.
  const lines = expiryLinesThatFit(
    round % 2 ? site.toReversed() : site,
    domainsOf(request, service),
  );
  const query = new URLSearchParams(request.query);
  query.set('round', `${round + 1}`);
  const headers = { location: `${request.path}?${query}`, 'cache-control': 'no-store' };
  return { status: 307, headers: { ...headers, 'set-cookie': lines } };
}

/** Returns the last reply's Set-Cookie lines, and the browser's state after them. */
function finishWipe(gate: Gate, remaining: Cookies, mode: BrowserMode, keep: string | null) {
  const kept = keptCookies(new Cookies(keep ?? ''), gate.keepCookies).filter((each) =>
    VALID_HEADER_VALUE.test(each),
  );
  const lines = kept.map(
    (pair) => `${pair.trim()}; Max-Age=${LASTING_SECONDS}; Path=/; Secure; SameSite=Lax`,
  );
  const after = { ...remaining };
  const cookiesSurvived = remaining.site.length > keptCookies(remaining, gate.keepCookies).length;
  // With the named flag, a wallet asks before it goes anonymous again.
  const own =
    mode === 'named'
      ? (['namedFlag'] as const)
      : (['marker', ...(cookiesSurvived ? (['unwiped'] as const) : [])] as const);
  for (const cookie of own) {
    lines.push(setGateCookie(cookie));
    after[cookie] = true;
  }
  return { lines, state: cookieStateOf(after, gate.keepCookies) };
}

/** Step one. The client sends this reply's text back as the body of step two. */
export const wipeReply: InPageHandler = async (request, gate, service) => {
  const { headers, params } = beginWipe(
    request,
    gate,
    service,
    parseMode(`${await request.body(16)}`),
  );
  return { status: 200, headers: { ...headers, 'content-type': 'text/plain' }, body: `${params}` };
};

/** Step two: expires the cookies that survived, and puts back those that the site may keep. */
export const restoreReply: InPageHandler = async (request, gate, service) => {
  const params = new URLSearchParams(`${await request.body(MAX_RESTORE_BYTES)}`);
  const mode = parseMode(params.get('mode'));
  const cookies = new Cookies(request.headers.cookie);
  const redirect = expireSome(request, service, cookies);
  if (redirect) return redirect;
  const { lines, state } = finishWipe(gate, cookies, mode, params.get('keep'));
  return jsonReply(200, state, { 'set-cookie': lines });
};

/**
 * The path to open afterwards. Anything but a local path becomes `/`, to avoid an open redirect.
 */
function destinationOf({ query }: RouteRequest): string {
  const to = query.get('to') ?? '';
  return /^\/(?![/\\])[\x21-\x7e]*$/.test(to) ? to : '/';
}

/**
 * Step one for the "Use my account" form, which needs no script. The reply is a page that moves on
 * by itself, because browsers can't be relied on to obey `Clear-Site-Data` on a redirect.
 */
export const useAccountReply: InPageHandler = (request, gate, service) => {
  const { 'sec-fetch-site': from, origin = '' } = request.headers;
  if (from ? from !== 'same-origin' : !service.origins.includes(origin)) {
    throw new AnonPassError('malformed_message', "Only the site's own page may send this form.");
  }
  const { headers, params } = beginWipe(request, gate, service, 'named');
  params.set('to', destinationOf(request));
  const context = gate.pageContext(request.headers);
  const next = `${IN_PAGE_ROUTES.useAccount}?${params}`;
  return {
    status: 200,
    headers: {
      ...pageHeaders(context),
      ...headers,
      refresh: `0; url=${next}`,
      'cache-control': 'no-store',
    },
    body: switchingPage(context, { next }),
  };
};

/** The form's second step. Anyone can link here, so it acts only on a browser that was just wiped. */
export const finishUseAccountReply: InPageHandler = (request, gate, service) => {
  const cookies = new Cookies(request.headers.cookie);
  const { marker, namedFlag, visitFlag, unwiped } = cookies;
  const headers = { location: destinationOf(request), 'cache-control': 'no-store' };
  const isFromOtherOrigin = request.headers['sec-fetch-site']?.endsWith('-site');
  if (isFromOtherOrigin || marker || namedFlag || visitFlag || unwiped)
    return { status: 303, headers };
  const redirect = expireSome(request, service, cookies);
  if (redirect) return redirect;
  const { lines } = finishWipe(gate, cookies, 'named', request.query.get('keep'));
  return { status: 303, headers: { ...headers, 'set-cookie': lines } };
};
