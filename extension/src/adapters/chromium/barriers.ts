// Installs the rules that allow, delay or block each site's requests (its barrier). Chromium
// accepts or refuses a set of rules as a whole. When it refuses, the sites are tried one by one,
// and only a site whose rules fail is closed, that is, blocked entirely.

import type { Barrier } from '../../policy/barriers.ts';
import { type Rule, replaceRules } from '../rules.ts';
import { skipIfUnchanged } from '../tasks.ts';
import { closedRules, persistentRules, sessionRules } from './barrier-rules.ts';

const applyForSession = /* @__PURE__ */ skipIfUnchanged((rules: Rule[]) =>
  replaceRules('session', 'hold', rules),
);
const applyPersistently = /* @__PURE__ */ skipIfUnchanged((rules: Rule[]) =>
  replaceRules('dynamic', 'hold', rules),
);

interface SiteRules {
  readonly id: string;
  /** The inputs that decide whether Chromium accepts `wanted`. */
  readonly key: string;
  readonly wanted: Rule[];
  readonly whenClosed: Rule[];
  isClosed: boolean;
}

/** By service id: the `key` with which Chromium last refused the site's rules. */
let refusedKeys = new Map<string, string>();

function applySites(sites: readonly SiteRules[]): Promise<void> {
  return applyForSession(sites.flatMap((site) => (site.isClosed ? site.whenClosed : site.wanted)));
}

function tryApplySites(sites: readonly SiteRules[]): Promise<boolean> {
  return applySites(sites).then(
    () => true,
    () => false,
  );
}

/** Closes all sites, and then opens each one whose rules Chromium accepts. */
async function openOneByOne(sites: readonly SiteRules[]): Promise<void> {
  for (const site of sites) site.isClosed = true;
  // The sites with the fewest rules come first, so that a large one can't use up Chromium's limit.
  for (const site of sites.toSorted((a, b) => a.wanted.length - b.wanted.length)) {
    site.isClosed = false;
    if (!(await tryApplySites(sites))) site.isClosed = true;
  }
  await applySites(sites);
}

/** Takes barriers by service id, and returns the ids of the sites that it had to close. */
export async function applyBarriers(barriers: ReadonlyMap<string, Barrier>, closeAll: boolean) {
  const sites = [...barriers].map(([id, barrier]): SiteRules => {
    const key = JSON.stringify([barrier.scope, barrier.accountPaths, [...barriers.keys()]]);
    // Refused rules are not tried again, as each try closes the other sites for a moment.
    const isClosed = closeAll || refusedKeys.get(id) === key;
    return { id, key, wanted: sessionRules(barrier), whenClosed: closedRules(barrier), isClosed };
  });
  if (!(await tryApplySites(sites))) await openOneByOne(sites);
  await applyPersistently([...barriers.values()].flatMap(persistentRules));
  const closed = sites.filter(({ isClosed }) => isClosed);
  refusedKeys = new Map(closeAll ? [] : closed.map(({ id, key }) => [id, key]));
  return closed.map(({ id }) => id);
}
