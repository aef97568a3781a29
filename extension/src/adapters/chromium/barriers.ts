// The policy's barriers as rules. A page that must wait is redirected to the gate page's address,
// which `holds.ts` answers. The block that guards a restart is a lasting rule and the exceptions
// to it are not, so that no restored tab gets ahead of the policy.

import { ROUTES } from '../../../../common/src/http.ts';
import { HELD_PREFIX } from '../../addresses.ts';
import type { Barrier } from '../../policy/barriers.ts';
import { everyRequestTo, type Rule, replaceRules } from '../rules.ts';
import { whenChanged } from '../tasks.ts';

type Condition = Rule['condition'];

const PRIORITY = {
  restart: 1,
  parts: 2,
  ownParts: 3,
  hold: 4,
  open: 5,
  path: 6,
  foreign: 7,
  off: 8,
};

const literal = (text: string) => text.replace(/[^\w/:%-]/g, '\\$&');

function rule(type: 'allow' | 'block', priority: number, condition: Condition): Rule {
  return { priority, action: { type }, condition };
}

/** A rule with an empty list of tabs would be refused. */
function allowIn(tabs: readonly number[], priority: number, condition: Condition): Rule[] {
  return tabs.length > 0 ? [rule('allow', priority, { ...condition, tabIds: [...tabs] })] : [];
}

function hold(priority: number, regexFilter: string): Rule {
  const regexSubstitution = `${chrome.runtime.getURL(HELD_PREFIX)}\\0`;
  const condition: Condition = { regexFilter, resourceTypes: ['main_frame'] };
  return { priority, action: { type: 'redirect', redirect: { regexSubstitution } }, condition };
}

/** Whatever a page loads. The agent's own requests pass every barrier. */
function parts(filter: Condition): Condition {
  const excludedInitiatorDomains = [location.hostname];
  return { ...filter, excludedResourceTypes: ['main_frame'], excludedInitiatorDomains };
}

function lastingRules({ guardsRestart }: Barrier, origin: string): Rule[] {
  const urlFilter = `|${origin}/`;
  const conditions: Condition[] = [
    parts({ urlFilter }),
    { urlFilter, resourceTypes: ['main_frame'] },
  ];
  return guardsRestart ? conditions.map((each) => rule('block', PRIORITY.restart, each)) : [];
}

function sessionRules(barrier: Barrier, origin: string): Rule[] {
  const { sealed, strict, openTabs, openToOwnPages, foreignTabs, accountPaths } = barrier;
  const urlFilter = `|${origin}/`;
  const pages: Condition = { urlFilter, resourceTypes: ['main_frame'] };
  const initiatorDomains = barrier.origins.map((each) => new URL(each).hostname);
  const start = `^${literal(origin)}`;
  const keptApart = [
    `${start}${literal(ROUTES.subscribe)}.*`,
    ...accountPaths.map((path) => {
      const plain = new URL(path, origin).pathname.replace(/\/+$/, '');
      return `${start}${literal(plain)}(?:[/?#].*)?$`;
    }),
  ];
  const rules = [
    rule(sealed || strict ? 'block' : 'allow', PRIORITY.parts, parts({ urlFilter })),
    hold(PRIORITY.hold, `${start}/.*`),
    ...allowIn(openTabs, PRIORITY.open, everyRequestTo(origin)),
    ...keptApart.map((pattern) => hold(PRIORITY.path, pattern)),
    ...keptApart.map((regexFilter) => rule('block', PRIORITY.path, parts({ regexFilter }))),
    ...allowIn(foreignTabs, PRIORITY.foreign, everyRequestTo(origin)),
  ];
  if (sealed) return rules;
  // A hold would take the cookie and the `Origin` off a form that the site's own page sends.
  const methods: Partial<Condition> = openToOwnPages ? {} : { excludedRequestMethods: ['get'] };
  return [
    ...rules,
    rule('allow', PRIORITY.ownParts, { ...parts({ urlFilter }), initiatorDomains }),
    rule('allow', PRIORITY.open, { ...pages, ...methods, initiatorDomains }),
  ];
}

const applyForSession = /* @__PURE__ */ whenChanged((rules: Rule[]) =>
  replaceRules('session', 'hold', rules),
);
const applyForGood = /* @__PURE__ */ whenChanged((rules: Rule[]) =>
  replaceRules('dynamic', 'hold', rules),
);

/** `switchedOff` blocks the sites altogether. */
export async function applyBarriers(barriers: readonly Barrier[], switchedOff: boolean) {
  const forEachOrigin = (rules: (barrier: Barrier, origin: string) => Rule[]) =>
    barriers.flatMap((barrier) => barrier.origins.flatMap((origin) => rules(barrier, origin)));
  const blocked = (_: Barrier, origin: string) => [
    rule('block', PRIORITY.off, everyRequestTo(origin)),
  ];
  await applyForSession(forEachOrigin(switchedOff ? blocked : sessionRules));
  await applyForGood(forEachOrigin(lastingRules));
}
