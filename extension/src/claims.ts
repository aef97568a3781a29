// The one list of what is hidden from a site. The tracking test checks each row, and the popup and
// the threat model's table are made from it.

import type { Level } from './model.ts';

export type Browser = 'chromium' | 'firefox';

/**
 * What a mark's hiding can depend on. `more` is the access that "Hide more" asks for. `laterVisit`
 * is for what a checkout leaves before the extension may watch it, which the first visit finds.
 */
export type Need = 'more' | 'proxy' | 'uniform' | 'laterVisit';

export interface Setup extends Readonly<Record<Need, boolean>> {
  readonly browser: Browser;
  readonly level: Level;
}

/** Everything that it needs, or `false` where nothing hides it. */
export type Cover = readonly Need[] | false;

export interface Claim extends Readonly<Record<Level, Readonly<Record<Browser, Cover>>>> {
  readonly words: string;
  /** It shows in every visit, rather than being left by one for the next. */
  readonly isTrait?: true;
}

const each = (chromium: Cover, firefox: Cover = chromium) => ({ chromium, firefox });
const ALWAYS = each([]);
const NEVER = each(false);

const hidden = (words: string, everyday: Claim['everyday'], strict = ALWAYS): Claim => ({
  words,
  everyday,
  strict,
});
const trait = (words: string, everyday: Claim['everyday'], strict = everyday): Claim => ({
  ...hidden(words, everyday, strict),
  isTrait: true,
});

export const CLAIMS = {
  storage: hidden('Cookies, storage and service workers', ALWAYS),
  cache: hidden('Cached files', ALWAYS),
  tab: hidden('What a tab remembers, or writes as it closes', ALWAYS),
  agent: hidden('The connection of earlier logins', ALWAYS),
  connection: hidden('The connection of earlier pages', each(['proxy'], [])),
  altSvc: hidden('Alternative servers (Alt-Svc)', each(['proxy'], [])),
  unlisted: hidden('Data under unlisted subdomains', each(['more', 'laterVisit'], [])),
  lateCookie: hidden('Late cookies from unlisted subdomains', each(['more', 'laterVisit'], [])),
  windows: hidden('Windows that its pages opened', each(['more', 'laterVisit'], [])),
  popup: hidden('Its popups on other sites', each(['more', 'laterVisit'], ['laterVisit'])),
  partners: hidden(
    'Embedded sites’ cached files and partitioned cookies',
    each(['more', 'proxy', 'laterVisit'], []),
  ),
  thirdParty: hidden('Third-party cookies', each(false, [])),
  favicon: hidden('Cached site icons', each(['more'], [])),
  outliving: hidden('Workers and scripts that contrive to outlive their page', each(false, [])),
  buckets: hidden('Names of storage buckets', each(false, [])),
  visited: hidden('Visited links', each(['more'])),
  zoom: hidden('Zoom level', each(['laterVisit'], [])),
  savedLogin: hidden('A saved password and its user name', NEVER),
  hsts: hidden('HTTPS-only flags (HSTS)', NEVER),
  granted: hidden('Permissions that you granted', NEVER),
  refused: hidden(
    'A refusal of the camera, microphone, location, clipboard or notifications',
    NEVER,
    each(['more'], []),
  ),
  address: trait('Your IP address, in requests to it', each(['proxy'])),
  webSocket: trait('Your IP address, by WebSocket', each(['proxy'], ['more', 'proxy'])),
  sideDoors: trait(
    'Your IP address, by WebRTC or embedded sites',
    each(false, ['more', 'proxy']),
    each(['more', 'proxy']),
  ),
  headers: trait('Browser name and language headers', each(['more', 'uniform'])),
} satisfies Record<string, Claim>;

export type Mark = keyof typeof CLAIMS;

/** What no level hides, so that there is nothing to test. */
export const NEVER_HIDDEN = [
  'Your plan, and when you visit: on a small site, timing links visits',
  'A refusal to log in or to show something, which is itself a signal',
  'Device traits that scripts read, such as screen and fonts',
  'A visit that you go Back to, which continues',
  'In Chromium, any other permission that you refused it',
  'In Firefox under Strict, a cookie for a request that a page contrives to send after it has closed',
  'An address that only you were given',
  'In Chromium, the storage and cache that a page finds when a link to it starts the browser',
];

export function isHidden(claim: Claim, setup: Setup): boolean {
  const cover = claim[setup.level][setup.browser];
  return cover !== false && cover.every((need) => setup[need]);
}
