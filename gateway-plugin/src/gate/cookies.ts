// Reads a Cookie header, and writes the gate's own cookies. It uses no cookie library, because the
// site's cookies must pass byte for byte as they were sent.

import { COOKIE_NAME } from '../../../common/src/http.ts';
import { type CookieState, GATE_COOKIES } from '../../../common/src/in-page.ts';

/** The longest that browsers keep a cookie. */
export const LASTING_SECONDS = 400 * 86_400;

const SESSION_PAIR = `; ${COOKIE_NAME}=`;

export type GateCookie = keyof typeof GATE_COOKIES;

const GATE_COOKIE_BY_NAME = new Map<string, GateCookie>(
  Object.entries(GATE_COOKIES).map(([key, name]) => [name, key as GateCookie]),
);

export const nameOf = (pair: string): string =>
  pair.slice(0, Math.max(0, pair.indexOf('='))).trim();

/** A Cookie header, split into the gate's own cookies and the site's. */
export class Cookies implements Record<GateCookie, boolean> {
  /** The session's secret, or an empty string. */
  secret = '';
  /** The browser is in anonymous mode. */
  marker = false;
  /** The site's cookies may hold a sign-in. */
  namedFlag = false;
  /** The site has set a cookie during an anonymous session. */
  visitFlag = false;
  /** The browser failed to wipe (clear) the site's cookies when it changed identity. */
  unwiped = false;
  /** The `name=value` pairs that are not the gate's, each with the space that it came with. */
  readonly site: string[] = [];

  constructor(header: string | undefined) {
    if (!header) return;
    for (let start = 0, end = 0; end >= 0; start = end + 1) {
      end = header.indexOf(';', start);
      const pair = header.slice(start, end < 0 ? undefined : end);
      // The names of all the gate's cookies begin with the session cookie's name.
      const name = pair.includes(COOKIE_NAME) ? nameOf(pair) : '';
      const own = name.length > COOKIE_NAME.length && GATE_COOKIE_BY_NAME.get(name);
      if (own) this[own] = true;
      else if (name === COOKIE_NAME) this.secret ||= pair.slice(pair.indexOf('=') + 1).trim();
      else if (pair.trim()) this.site.push(pair);
    }
  }
}

/** Only for a header that the gate has edited, which puts the session cookie last. */
export function withoutSessionCookie(header: string): string {
  const start = header.lastIndexOf(SESSION_PAIR);
  return start < 0 ? header : header.slice(0, start);
}

export const keptCookies = ({ site }: Cookies, keep: readonly string[]): string[] =>
  site.filter((pair) => keep.includes(nameOf(pair)));

/** The named flag beside the marker means that an account's cookies got past the last wipe. */
export const mayLogIn = ({ marker, namedFlag }: Cookies): boolean => marker && !namedFlag;

export function cookieStateOf(cookies: Cookies, keep: readonly string[]): CookieState {
  const { marker, namedFlag, visitFlag, unwiped, site } = cookies;
  const siteCookies = namedFlag || visitFlag || site.length > keptCookies(cookies, keep).length;
  // A browser that cannot wipe need not try again, as the gate withholds its cookies from the site.
  const needsWipe = !mayLogIn(cookies) || (siteCookies && !unwiped);
  return { marker, siteCookies, mayLogIn: mayLogIn(cookies), needsWipe };
}

/** `SameSite=None` makes the browser send this cookie whenever it sends any of the site's. */
export function setGateCookie(cookie: GateCookie, seconds = LASTING_SECONDS): string {
  const value = seconds > 0 ? '1' : '';
  return `${GATE_COOKIES[cookie]}=${value}; Max-Age=${seconds}; Path=/; Secure; HttpOnly; SameSite=None`;
}

export function setSessionCookie(secret: string, seconds: number): string {
  return `${COOKIE_NAME}=${secret}; Max-Age=${seconds}; Path=/; Secure; HttpOnly; SameSite=Lax`;
}

/** The marker goes with the session cookie, so that a browser never has a session without it. */
export const setInPageSession = (secret: string, seconds: number): string[] => [
  setSessionCookie(secret, seconds),
  setGateCookie('marker'),
];
