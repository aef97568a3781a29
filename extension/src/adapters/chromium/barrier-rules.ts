// Turns a site's barrier (which requests to allow, block or hold) into declarativeNetRequest rules.
// A hold redirects a page to an address of the extension, which answers once the page may load. The
// block that guards a restart is a persistent rule and its exceptions are session rules, so a
// restored tab can't load before the extension has started.

import { allAccountPaths } from '../../../../common/src/account-paths.ts';
import { ROUTES } from '../../../../common/src/http.ts';
import {
  ESCAPED_LETTER_PATTERN,
  ODD_PATH_PATTERN,
  prefixPattern,
} from '../../../../common/src/paths/patterns.ts';
import { HELD_PREFIX, isDomain, type Scope } from '../../addresses.ts';
import type { Barrier } from '../../policy/barriers.ts';
import { HEADER_PRIORITY, type Rule } from '../rules.ts';

type Condition = Rule['condition'];

/** Some of a site's addresses: a condition that selects them, and a regex for their origin. */
interface ScopePart {
  readonly filter: Condition;
  readonly originPattern: string;
}

/** Where several rules match a request, the highest number wins. */
const PRIORITY = {
  restart: 1,
  subresources: 2,
  ownSubresources: 3,
  holdPages: 4,
  allowedPages: 5,
  accountPaths: 6,
  admittedPages: 7,
  foreignTabs: 8,
  closedSite: 9,
};
const PAGES: Condition = { resourceTypes: ['main_frame'] };
/** Chromium refuses a pattern that takes over 2 kB once compiled. */
const LONGEST_PATH = 40;

const escapeRegex = (text: string) => text.replace(/[^\w/:%-]/g, '\\$&');

/** One part for all of a site's domains, to keep the rules few, and one for each lone origin. */
function partsOf(scope: Scope): ScopePart[] {
  const requestDomains = scope.filter(isDomain);
  const origins = scope.filter((entry) => !isDomain(entry));
  return [
    ...(requestDomains.length > 0
      ? [{ filter: { requestDomains }, originPattern: '^[^/]+//[^/]+' }]
      : []),
    ...origins.map((origin) => ({
      filter: { urlFilter: `|${origin}/` },
      originPattern: `^${escapeRegex(origin)}`,
    })),
  ];
}

function pathCondition(
  { filter: { requestDomains }, originPattern }: ScopePart,
  pattern: string,
): Condition {
  return { ...(requestDomains && { requestDomains }), regexFilter: originPattern + pattern };
}

/** A long path is matched by its beginning only. The policy admits a page held in error. */
function accountPathPattern(path: string): string {
  const pattern = prefixPattern(path);
  const { pathname } = new URL(`http://host${path}`);
  return pathname.length > LONGEST_PATH
    ? `${escapeRegex(pathname.slice(0, LONGEST_PATH))}.*`
    : pattern;
}

/**
 * Regexes for the paths that must never get the session cookie: voucher links, and account paths,
 * where people give their name. With no `accountPaths`, the person is using their account, and only
 * voucher links match. `possible` matches unusual spellings that may be such a path.
 */
export function pathPatterns({ accountPaths, strict }: Pick<Barrier, 'accountPaths' | 'strict'>) {
  const certain = [
    `${escapeRegex(ROUTES.subscribe)}.*`,
    ...(accountPaths
      ? [...allAccountPaths(accountPaths).map(accountPathPattern), ESCAPED_LETTER_PATTERN]
      : []),
  ];
  // Ordinary links match `possible` too, and under Strict each hold would show an error page.
  const possible = accountPaths?.length && !strict ? [ODD_PATH_PATTERN] : [];
  return { certain, possible };
}

function rule(type: 'allow' | 'block', priority: number, condition: Condition): Rule {
  return { priority, action: { type }, condition };
}

/** Lists every type, because a rule that names none does not apply to pages. */
function allResourceTypes(filter: Condition): Condition {
  return { ...filter, resourceTypes: Object.values(chrome.declarativeNetRequest.ResourceType) };
}

/** Returns no rule for no tabs, as Chromium refuses a rule with an empty list. */
function allowInTabs(tabs: readonly number[], priority: number, filter: Condition): Rule[] {
  const condition = { ...allResourceTypes(filter), tabIds: [...tabs] };
  return tabs.length > 0 ? [rule('allow', priority, condition)] : [];
}

/** Redirects matching pages to the extension, with the page's own address (`\0`) at the end. */
function holdRule(priority: number, filter: Condition): Rule {
  const regexSubstitution = `${chrome.runtime.getURL(HELD_PREFIX)}\\0`;
  const condition = { ...filter, ...PAGES };
  return { priority, action: { type: 'redirect', redirect: { regexSubstitution } }, condition };
}

/** Matches what a page loads, but neither pages themselves nor the extension's own requests. */
function subresources(filter: Condition): Condition {
  const excludedInitiatorDomains = [location.hostname];
  return { ...filter, excludedResourceTypes: ['main_frame'], excludedInitiatorDomains };
}

/** The browser would retry a failed report to these endpoints with the next visit's cookies. */
function dropReporting(filter: Condition): Rule {
  const responseHeaders = ['report-to', 'reporting-endpoints'].map((header) => ({
    header,
    operation: 'remove' as const,
  }));
  const action = { type: 'modifyHeaders' as const, responseHeaders };
  return { priority: HEADER_PRIORITY, action, condition: allResourceTypes(filter) };
}

function blockRules(priority: number, { scope }: Barrier): Rule[] {
  return partsOf(scope).flatMap(({ filter }) => [
    rule('block', priority, subresources(filter)),
    rule('block', priority, { ...filter, ...PAGES }),
  ]);
}

export function persistentRules(barrier: Barrier): Rule[] {
  return barrier.guardsRestart ? blockRules(PRIORITY.restart, barrier) : [];
}

/** Blocks the whole site. These rules use no regex, so Chromium has no reason to refuse them. */
export function closedRules(barrier: Barrier): Rule[] {
  return blockRules(PRIORITY.closedSite, barrier);
}

/** Holds every page by default, and then adds the exceptions that the barrier allows. */
function rulesForPart(barrier: Barrier, part: ScopePart): Rule[] {
  const { scope, sealed, strict, openTabs, openToOwnPages, foreignTabs } = barrier;
  const { filter } = part;
  const { certain, possible } = pathPatterns(barrier);
  const rules = [
    rule(sealed || strict ? 'block' : 'allow', PRIORITY.subresources, subresources(filter)),
    holdRule(PRIORITY.holdPages, pathCondition(part, '/.*')),
    ...allowInTabs(openTabs, PRIORITY.allowedPages, filter),
    ...certain.flatMap((pattern) => [
      holdRule(PRIORITY.accountPaths, pathCondition(part, pattern)),
      rule('block', PRIORITY.accountPaths, subresources(pathCondition(part, pattern))),
    ]),
    ...possible.map((pattern) =>
      holdRule(PRIORITY.accountPaths, { ...pathCondition(part, pattern), requestMethods: ['get'] }),
    ),
    ...allowInTabs(foreignTabs, PRIORITY.foreignTabs, filter),
    dropReporting(filter),
  ];
  // A sealed site is being wiped, or is at the Strict level with no access to private windows. Not
  // even its own pages may reach it.
  if (sealed) return rules;
  const initiatorDomains = scope.map((each) => (isDomain(each) ? each : new URL(each).hostname));
  // The site's own forms always pass, because a hold would remove their cookie and `Origin`.
  const methods: Condition = openToOwnPages ? {} : { excludedRequestMethods: ['get'] };
  return [
    ...rules,
    rule('allow', PRIORITY.ownSubresources, { ...subresources(filter), initiatorDomains }),
    rule('allow', PRIORITY.allowedPages, { ...filter, ...PAGES, ...methods, initiatorDomains }),
  ];
}

/** All of a site's rules that last only while the browser runs. */
export function sessionRules(barrier: Barrier): Rule[] {
  // The policy has approved these exact pages, so they pass even if they look like account paths.
  const admitted = barrier.admitted.map(({ tabId, url }) =>
    rule('allow', PRIORITY.admittedPages, {
      ...PAGES,
      tabIds: [tabId],
      // In a filter, `*` would match anything, and `^` matches one punctuation mark.
      urlFilter: `|${url.replaceAll('*', '^')}|`,
    }),
  );
  return [...partsOf(barrier.scope).flatMap((part) => rulesForPart(barrier, part)), ...admitted];
}
