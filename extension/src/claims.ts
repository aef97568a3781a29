// The one list of what is hidden from a site, for each level of protection and each browser. The
// tracking test checks each row, and the popup and the threat model's table are made from it.

import type { Level } from './model.ts';

export type Browser = 'chromium' | 'firefox';

/**
 * A condition for hiding something. `fullAccess`: the optional permissions are granted (the button
 * "Hide more"). `proxy` and `uniform`: those settings are on. `laterVisit`: this is not the first
 * visit after the checkout, which can leave data before the extension may watch the site.
 */
export type Requirement = 'fullAccess' | 'proxy' | 'uniform' | 'laterVisit';

export interface Setup extends Readonly<Record<Requirement, boolean>> {
  readonly browser: Browser;
  readonly level: Level;
}

/** Everything that hiding the mark requires, or `false` if nothing hides it. */
export type Requirements = readonly Requirement[] | false;

export interface PrivacyClaim
  extends Readonly<Record<Level, Readonly<Record<Browser, Requirements>>>> {
  readonly isTrait?: true;
}

const perBrowser = (chromium: Requirements, firefox: Requirements = chromium) => ({
  chromium,
  firefox,
});
const ALWAYS = perBrowser([]);
const NEVER = perBrowser(false);

/** A claim about data that one visit leaves for the next. By default, Strict hides it. */
const leftover = (everyday: PrivacyClaim['everyday'], strict = ALWAYS): PrivacyClaim => ({
  everyday,
  strict,
});
/** A claim about something that shows in every visit, such as the IP address. */
const trait = (everyday: PrivacyClaim['everyday'], strict = everyday): PrivacyClaim => ({
  ...leftover(everyday, strict),
  isTrait: true,
});

export const CLAIMS = {
  storage: leftover(ALWAYS),
  cache: leftover(ALWAYS),
  tab: leftover(ALWAYS),
  agent: leftover(ALWAYS),
  connection: leftover(perBrowser(['proxy'], [])),
  altSvc: leftover(perBrowser(['proxy'], [])),
  unlisted: leftover(perBrowser(['laterVisit'], [])),
  lateCookie: leftover(perBrowser(['laterVisit'], [])),
  // Firefox tells an extension nothing of a request that comes after its private window has closed.
  lateRequest: leftover(perBrowser(false, []), perBrowser([], false)),
  windows: leftover(perBrowser(['fullAccess', 'laterVisit'], [])),
  popup: leftover(perBrowser(['fullAccess', 'laterVisit'], ['laterVisit'])),
  partners: leftover(perBrowser(['fullAccess', 'proxy', 'laterVisit'], [])),
  thirdParty: leftover(perBrowser(false, [])),
  favicon: leftover(perBrowser(['fullAccess'], [])),
  outliving: leftover(perBrowser(false, [])),
  buckets: leftover(ALWAYS),
  partnerBuckets: leftover(perBrowser(false, [])),
  reports: leftover(perBrowser(['laterVisit'], [])),
  downloads: leftover(perBrowser(['fullAccess'], [])),
  visited: leftover(perBrowser(['fullAccess'])),
  zoom: leftover(ALWAYS),
  savedLogin: leftover(NEVER),
  hsts: leftover(NEVER),
  granted: leftover(NEVER),
  refused: leftover(NEVER, perBrowser(['fullAccess'], [])),
  address: trait(perBrowser(['proxy'])),
  webSocket: trait(perBrowser(['proxy'], ['fullAccess', 'proxy'])),
  sideDoors: trait(perBrowser(false, ['fullAccess', 'proxy']), perBrowser(['fullAccess', 'proxy'])),
  circuit: trait(perBrowser(false, ['proxy'])),
  headers: trait(perBrowser(['fullAccess', 'uniform'])),
} satisfies Record<string, PrivacyClaim>;

/** Something by which a site could recognise a browser, such as its cache or its IP address. */
export type Mark = keyof typeof CLAIMS;

const GAPS = ['timing', 'refusal', 'device', 'back', 'address'] as const;

/** What no level hides, so that there is nothing to test. */
export const NEVER_HIDDEN = {
  chromium: [...GAPS, 'permissions', 'start'],
  firefox: GAPS,
} as const;

export function isHidden(claim: PrivacyClaim, setup: Setup): boolean {
  const requirements = claim[setup.level][setup.browser];
  return requirements !== false && requirements.every((need) => setup[need]);
}
