// The gateway beside nginx, Caddy or Traefik, which asks it about each request and then serves that
// request itself. The question carries the client's own headers, so none of them can be believed
// unless the proxy surely overwrites it.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../../../common/src/errors.ts';
import { formatChallenge } from '../../../common/src/http.ts';
import { challengeTiming } from '../../../common/src/in-page.ts';
import { withoutSessionCookie } from '../gate/cookie.ts';
import { REVALIDATION_HEADERS } from '../gate/marks.ts';
import type { Verdict } from '../gate/verdict.ts';
import { isReserved, VISITOR_HEADERS, visitorHeaders } from '../gate/visitor-headers.ts';

/** Outside the well-known routes, which the proxy makes public: the answer quotes HttpOnly cookies. */
const ASK_ROUTE = '/forward-auth';
/** nginx drops the body of a refusal, so it asks again here and shows the client that answer. */
const REFUSAL_ROUTE = `${ASK_ROUTE}/refusal`;

/** Caddy appends the client's query. */
const routeOf = ({ url = '' }: IncomingMessage) => url.split('?', 1)[0];

/**
 * The path and query that the client sent to the proxy. nginx sets one header and the others set
 * another, and each passes on a client's copy of the one that it does not set. So both count.
 */
export function askedAbout(request: IncomingMessage): string[] {
  const route = routeOf(request);
  if (route !== ASK_ROUTE && route !== REFUSAL_ROUTE) throw new AnonPassError('not_found');
  // The proxy would replace Anonpass-Plan but pass on Anonpass_Plan, which PHP takes for the same.
  if (Object.keys(request.headers).some((name) => isReserved(name) && /[^a-z\d-]/.test(name))) {
    throw new AnonPassError('malformed_message', "A header imitates one of the gateway's.");
  }
  const { 'x-original-uri': original = [], 'x-forwarded-uri': forwarded = [] } =
    request.headersDistinct;
  const targets = [...original, ...forwarded];
  if (targets.length > 0 && targets.length <= 2) return targets;
  throw new AnonPassError('malformed_message', 'Set X-Original-URI or X-Forwarded-Uri, once.');
}

/** It decides only whether a teaser is challenged, so a client gains nothing by faking it. */
export function methodAskedAbout({ headers, method }: IncomingMessage): string | undefined {
  return headers['x-forwarded-method']?.toString() ?? method;
}

export function vouch(
  request: IncomingMessage,
  response: ServerResponse,
  verdict: Verdict | undefined,
  siteSecret: string | undefined,
): void {
  if (routeOf(request) === REFUSAL_ROUTE) {
    throw new AnonPassError('overloaded', 'The request was refused a moment ago.');
  }
  const { marks, permit } = verdict ?? {};
  const challenge = marks?.teaser && marks.challenge ? formatChallenge(marks.challenge) : '';
  const cookies = withoutSessionCookie(request.headers.cookie);
  // Each is sent even when empty: where one is missing, Caddy keeps the client's or makes one up.
  const headers: Record<string, string> = {
    ...Object.fromEntries(VISITOR_HEADERS.map((name) => [name, ''])),
    ...(permit && visitorHeaders(permit.visitor, siteSecret)),
    'anonpass-challenge': challenge,
    'anonpass-timing': challenge && challengeTiming(200, challenge, marks?.frameVersion),
    'anonpass-caching': marks && marks.caching !== 'site' ? 'private, no-cache' : '',
    'anonpass-vary': marks?.varies ? 'Cookie' : '',
    'cache-control': 'no-store',
  };
  if ('x-original-uri' in request.headers) headers['anonpass-cookie'] = cookies;
  // Traefik puts these in place of the client's, and can copy a header under its own name alone.
  if ('x-forwarded-uri' in request.headers && cookies) headers.cookie = cookies;
  for (const name of REVALIDATION_HEADERS) {
    const left = request.headers[name];
    if (left) headers[name] = left;
  }
  response.writeHead(204, headers).end();
}
