// The gateway beside nginx, Caddy or Traefik, which asks it about each request and then serves that
// request itself. The proxy's subrequest carries the client's own headers, so a header can be
// trusted only if the proxy always overwrites it.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../../../common/src/errors.ts';
import { formatChallenge } from '../../../common/src/http.ts';
import { challengeTiming } from '../../../common/src/in-page.ts';
import { setGateCookie, withoutSessionCookie } from '../gate/cookies.ts';
import type { Forward } from '../gate/handle.ts';
import { kindOfHeader } from '../gate/header-kinds.ts';
import { type GateRequest, pathOf, type RequestHeaders } from '../gate/request.ts';
import { REVALIDATION_HEADERS } from '../gate/site-response.ts';
import { VISITOR_HEADERS, visitorHeaders } from '../gate/visitor-headers.ts';

/**
 * This route must stay internal, because its answer quotes HttpOnly cookies. So it is not among the
 * well-known routes, which the proxy makes public.
 */
const ASK_ROUTE = '/forward-auth';
/** nginx drops the body of a refusal, so it asks again here and shows the client that answer. */
const REFUSAL_ROUTE = `${ASK_ROUTE}/refusal`;

const EDITED_HEADERS = ['cookie', 'user-agent', 'referer'];

/** The route without its query, as Caddy appends the client's. */
const routeOf = ({ url = '' }: IncomingMessage) => pathOf(url);

export const isForwardAuth = (request: IncomingMessage): boolean =>
  [ASK_ROUTE, REFUSAL_ROUTE].includes(routeOf(request));

/**
 * Rebuilds the request that the client sent to the proxy. nginx puts the target in X-Original-URI,
 * while Caddy and Traefik use X-Forwarded-Uri. Each passes on a client's copy of the other header,
 * so the request must meet the guards of both.
 */
export function originalRequestOf(request: IncomingMessage): GateRequest {
  const headers = request.headers as RequestHeaders;
  // The proxy would replace Anonpass-Plan but pass on Anonpass_Plan, which PHP takes for the same.
  if (
    Object.keys(headers).some((name) => kindOfHeader(name) === 'reserved' && /[^a-z\d-]/.test(name))
  ) {
    throw new AnonPassError('malformed_message', "A header imitates one of the gateway's.");
  }
  const { 'x-original-uri': original = [], 'x-forwarded-uri': forwarded = [] } =
    request.headersDistinct;
  const [target, otherTarget, third] = [...forwarded, ...original];
  if (target === undefined || third !== undefined) {
    throw new AnonPassError('malformed_message', 'Set X-Original-URI or X-Forwarded-Uri, once.');
  }
  // A spend is bound to the method, so the proxy must set this header itself.
  const method = headers['x-forwarded-method'] ?? request.method;
  return { method, target, otherTarget, headers, fixedTarget: true };
}

/**
 * Tells the proxy to pass the request on, and what to change in it and in the site's reply. The
 * proxy's config copies each `anonpass-` header to where it belongs.
 */
export function sendForwardAuthReply(
  request: IncomingMessage,
  response: ServerResponse,
  { verdict, edits, cookiePolicy, sender }: Forward,
  siteSecret: string | undefined,
): void {
  // nginx has already refused this request, and cannot pass it on any more.
  if (routeOf(request) === REFUSAL_ROUTE) {
    throw new AnonPassError('overloaded', 'The request was refused a moment ago.');
  }
  const { policy, visitor } = verdict ?? {};
  const challenge = policy?.teaser && policy.challenge ? formatChallenge(policy.challenge) : '';
  // If the site sets a cookie, the proxy must either drop it or add a flag cookie. The flag records
  // that the browser's cookies must be cleared before its next anonymous visit.
  const cookies = cookiePolicy?.();
  const flag = cookies && cookies !== 'drop' ? setGateCookie(cookies) : '';
  // Each is sent even when empty: where one is missing, Caddy keeps the client's or makes one up.
  const headers: Record<string, string> = {
    ...Object.fromEntries(VISITOR_HEADERS.map((name) => [name, ''])),
    ...(visitor && visitorHeaders(visitor, siteSecret)),
    'anonpass-challenge': challenge,
    'anonpass-timing': challenge && challengeTiming(200, challenge, policy?.frameVersion),
    'anonpass-caching': policy && policy.caching !== 'site' ? 'private, no-cache' : '',
    'anonpass-vary': policy?.varies ? 'Cookie' : '',
    // A `named` request is an ordinary one, whose sender the site may know.
    'anonpass-anonymous': sender.kind === 'named' ? '' : 'yes',
    'anonpass-drop-cookies': cookies === 'drop' ? 'yes' : '',
    'anonpass-flag': flag,
    'cache-control': 'no-store',
  };
  for (const name of EDITED_HEADERS) {
    const edited = edits.get(name) ?? (request.headers[name] as string | undefined) ?? '';
    const value = name === 'cookie' ? withoutSessionCookie(edited) : edited;
    headers[`anonpass-${name}`] = value;
    // Traefik can copy a header under its own name alone.
    if (value && 'x-forwarded-uri' in request.headers) headers[name] = value;
  }
  for (const name of REVALIDATION_HEADERS) {
    const value = edits.get(name) ?? request.headers[name];
    if (value) headers[name] = value;
  }
  // Traefik cannot see whether the site sets a cookie, so it flags every reply that no cache keeps.
  if (flag && (cookies === 'visitFlag' || sender.onAccountPath)) headers['set-cookie'] = flag;
  response.writeHead(204, headers).end();
}
