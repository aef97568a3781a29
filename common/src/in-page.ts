// What the servers agree on with the in-page client: the script that logs a reader in with nothing
// installed. It keeps the reader's passes in a wallet, which runs in an iframe (the wallet's
// frame).
//
// A browser is either anonymous, which the marker cookie shows, or named, which means that the site
// may know who it is. A wipe clears the site's cookies on every change between the two, and between
// anonymous visits. A re-up is the message that extends a session by one epoch.

import type { Directory } from './directory.ts';
import { COOKIE_NAME, ROUTES, TIME_HEADER } from './http.ts';

const FOLDER = `${ROUTES.directory}/in-page`;

/**
 * Only the wallet's frame may call `cookie`, `state`, `wipe` and `restore`. It calls them on each of
 * the service's hosts with POST, `credentials: 'include'` and a body that has no type, so that no
 * preflight is needed.
 */
export const IN_PAGE_ROUTES = {
  script: `${ROUTES.directory}/client.js`,
  folder: FOLDER,
  frame: `${FOLDER}/frame.html`,
  /** The client's texts as JSON, in the reader's language. */
  texts: `${FOLDER}/texts`,
  /** The page that stands in for the site's other open pages during a switch. */
  placeholder: `${FOLDER}/placeholder`,
  /**
   * The body is a session's secret and the seconds that it has left. The reply is 204, sets the
   * session cookie and renews the marker. The client may send only the secret, in parallel with its
   * login. The cookie is then set only if that login is accepted, and otherwise the reply is 409.
   * If `mayLogIn` is false the reply is `WIPE_REQUIRED_STATUS`, with the `CookieState`. An empty
   * body clears the session cookie, and always works.
   */
  cookie: `${FOLDER}/cookie`,
  /** Answers with the `CookieState`, and changes nothing. */
  state: `${FOLDER}/state`,
  /**
   * The first request of a wipe. The body is a `BrowserMode`: what the browser is to be afterwards.
   * The reply has `Clear-Site-Data: "cookies"`, and its text is the body for `restore`.
   */
  wipe: `${FOLDER}/wipe`,
  /**
   * The second request of a wipe. It expires by name what is left, for which it may redirect to
   * itself, and restores the `keepCookies`. For `anonymous` it sets the marker. It answers with the
   * new `CookieState`. Chromium wipes sibling hosts too, so finish `wipe` on every host first.
   */
  restore: `${FOLDER}/restore`,
  /**
   * "Use my account" with no script and no wallet: a form on the same origin posts here, with the
   * path to open afterwards in the query parameter `to`. It wipes this host to `named`.
   */
  useAccount: `${FOLDER}/use-account`,
} as const;

/**
 * Redeeming, a new identity and "Go anonymous again" wipe to `anonymous`. "Use my account" and
 * removing the wallet wipe to `named`.
 */
export type BrowserMode = 'anonymous' | 'named';

/** What the gate sees of one host's cookies. */
export interface CookieState {
  /** Without the marker, a wallet never logs in before a wipe. */
  readonly marker: boolean;
  /**
   * The site has cookies other than `keepCookies`, or the reader chose "Use my account". A wallet
   * that finds these and no marker asks before it wipes.
   */
  readonly siteCookies: boolean;
  /**
   * False without the marker, and if a slow reply from before the last wipe has since set an
   * account's cookie. The gate then honours no session, even a live one, until the next wipe.
   */
  readonly mayLogIn: boolean;
  /** Whether a new identity must begin with a wipe. It is true whenever `mayLogIn` is false. */
  readonly needsWipe: boolean;
}

export const WIPE_REQUIRED_STATUS = 428;

/**
 * A gateway in the auth server's process can renew the session cookie in the reply to a re-up, which
 * saves the client a request in each epoch. The `cookie` route offers that with this header. The
 * client then sends its re-ups to that origin with cookies, and a reply that renews has the header too.
 */
export const RENEWAL_HEADER = 'anonpass-renewal';

/** The gate's own cookies, beside the session's. Each is HttpOnly, and has the value 1. */
export const GATE_COOKIES = {
  /** The browser is anonymous. The site gets it with every session, so that page caches can skip those. */
  marker: `${COOKIE_NAME}-marker`,
  // The flag has two names, so that a slow reply of one kind can't overwrite the other's.
  /** The site has set a cookie in a named reply. */
  namedFlag: `${COOKIE_NAME}-named`,
  /** The site has set a cookie in a session of the in-page client. */
  visitFlag: `${COOKIE_NAME}-visit`,
  /** The browser could not wipe, so the site gets only `keepCookies`, even in a session. */
  unwiped: `${COOKIE_NAME}-unwiped`,
} as const;

/**
 * An anonymous browser that asks for an account path's HTML gets the gate's own page, with this
 * status and header. So does a router such as Turbo or htmx, and the client then opens that address
 * as a whole page. Other requests reach the site with no session and only `keepCookies`.
 */
export const ACCOUNT_PAGE = { status: 409, header: 'anonpass-account' } as const;

/**
 * The name of the `Server-Timing` entry that repeats the challenge. A script can read no other
 * header of its own page.
 */
export const CHALLENGE_TIMING = 'anonpass';
/**
 * The name of the `Server-Timing` entry with the frame's version, which the client puts in the
 * frame's URL so that it can be cached.
 */
export const FRAME_TIMING = 'anonpass-frame';

/**
 * Builds the `Server-Timing` value that tells a page's script that the page was a paywall or a
 * teaser. `challenge` is the `WWW-Authenticate` value, which names the plans that would open it.
 */
export function challengeTiming(status: number, challenge: string, frameVersion?: string): string {
  const entry = `${CHALLENGE_TIMING};desc=${JSON.stringify(`${status}, ${challenge}`)}`;
  return frameVersion ? `${entry}, ${FRAME_TIMING};desc=${frameVersion}` : entry;
}

/** Whether the wallet's frame runs on this origin. */
export function isWalletOrigin(
  service: Pick<Directory, 'inPage' | 'origins'> | undefined,
  origin: string | null | undefined,
): origin is string {
  if (!service?.inPage || !origin) return false;
  const { inPage, origins } = service;
  return inPage.origin ? origin === inPage.origin : origins.includes(origin);
}

/** Lets the wallet's frame, and no other page, call a route from its origin. */
export function corsHeaders(walletOrigin: string): Record<string, string> {
  return {
    'access-control-allow-origin': walletOrigin,
    'access-control-allow-headers': 'content-type',
    'access-control-allow-credentials': 'true',
    'access-control-expose-headers': `${TIME_HEADER}, ${RENEWAL_HEADER}`,
    'access-control-max-age': '86400',
  };
}
