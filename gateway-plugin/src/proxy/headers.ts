// What the app behind the gateway is told, and what a client may not tell it.

import type { IncomingHttpHeaders } from 'node:http';
import { withoutSessionCookie } from '../gate/cookie.ts';
import { isReserved } from '../gate/visitor-headers.ts';

const HOP_BY_HOP =
  /^(?:connection|keep-alive|proxy(?:-.+)?|te|trailer|transfer-encoding|upgrade|http2-settings|expect)$/;
const FORWARDING = /^(?:forwarded|x-forwarded-.*|x-real-ip)$/;

export function withoutHopByHop(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  const named = `${headers.connection ?? ''}`.toLowerCase().split(',');
  const listed = new Set(named.map((name) => name.trim()));
  const kept = Object.entries(headers).filter(
    ([name]) => !HOP_BY_HOP.test(name) && !listed.has(name),
  );
  return Object.fromEntries(kept);
}

/** With `trustProxy`, what the proxy in front says of the client is passed on. */
export function fromClient(sent: IncomingHttpHeaders, trustProxy: boolean): IncomingHttpHeaders {
  const { cookie, ...headers } = withoutHopByHop(sent);
  for (const name of Object.keys(headers)) {
    // CGI and its heirs read any punctuation in a name as a dash.
    const read = name.replace(/[^a-z0-9]/g, '-');
    const untrusted = FORWARDING.test(read) && !(trustProxy && read === name);
    if (untrusted || isReserved(name)) delete headers[name];
  }
  const otherCookies = withoutSessionCookie(cookie);
  return otherCookies ? { ...headers, cookie: otherCookies } : headers;
}
