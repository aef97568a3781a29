// Chromium can't ask the extension before each request, so it needs rules in advance. A barrier
// says which requests to one site to allow, to block, or to hold (delay until the policy decides).
// An identity is the site's cookies and storage between two wipes. It is `fresh` until it contacts
// the site, and `spent` once it may load no further page.

import type { Scope } from '../addresses.ts';
import { blocksAllLogins } from '../model.ts';
import { awaitsAdmittedPage, currentTabRecord, type SiteSnapshot } from './context.ts';
import type { Tab } from './events.ts';
import { isStrict, scopeOf } from './state.ts';

export interface Barrier {
  readonly scope: Scope;
  /** No request may reach the site. */
  readonly sealed: boolean;
  /** Whether requests must be blocked after a restart, until the policy has run. */
  readonly guardsRestart: boolean;
  /** Only the site's own pages and private tabs may reach it. */
  readonly strict: boolean;
  /** Tabs that may load pages without waiting for the policy's decision. */
  readonly openTabs: readonly number[];
  /** Whether the site's pages may open new tabs without waiting for the policy. */
  readonly openToOwnPages: boolean;
  /** Tabs that have nothing to do with the identity, and are exempt from every barrier. */
  readonly foreignTabs: readonly number[];
  /** Absent while the person is using their account. */
  readonly accountPaths?: readonly string[];
  /** Pages that were let in, and pass though their address looks like an account path. */
  readonly admitted: readonly { tabId: number; url: string }[];
}

export function barrierOf(snapshot: SiteSnapshot): Barrier {
  const { site, browserState } = snapshot;
  const { identity, visit, usingAccount, mode } = site;
  const strict = isStrict(site);
  const sealed = identity.stage === 'wiping' || (strict && !browserState.privateAllowed);
  const acceptsNewPages = !sealed && identity.stage !== 'spent';
  const mustWipeAfterRestart = identity.stage !== 'fresh' && mode !== 'manual' && !usingAccount;
  const privateTabs = browserState.tabs.filter(({ isPrivate }) => isPrivate).map(({ id }) => id);
  const openTabs = sealed
    ? []
    : browserState.tabs.filter((tab) => mayLoadWithoutHold(snapshot, tab, acceptsNewPages));
  const admitted = openTabs.flatMap(({ id: tabId }) => {
    const record = currentTabRecord(snapshot, tabId);
    const url = record?.expectedUrl;
    return url && awaitsAdmittedPage(record, browserState.now) ? [{ tabId, url }] : [];
  });
  return {
    scope: scopeOf(site),
    sealed,
    guardsRestart: strict || mustWipeAfterRestart,
    strict,
    openTabs: openTabs.map(({ id }) => id),
    openToOwnPages: strict && acceptsNewPages,
    foreignTabs: strict ? [] : privateTabs,
    accountPaths: usingAccount ? undefined : (visit.accountPaths ?? []),
    admitted,
  };
}

/** Whether the policy would have no reason to delay this tab's next page. */
function mayLoadWithoutHold(snapshot: SiteSnapshot, tab: Tab, acceptsNewPages: boolean): boolean {
  const { site, browserState } = snapshot;
  const { usingAccount, visit } = site;
  const strict = isStrict(site);
  const record = currentTabRecord(snapshot, tab.id);
  const isInWrongWindow = tab.isPrivate !== strict;
  // With `why: 'gate'`, the extension is reloading the tab to put its gate page there, which takes
  // a hold.
  if (isInWrongWindow || record?.reloading?.why === 'gate') return false;
  if (awaitsAdmittedPage(record, browserState.now)) return true;
  // A hold in a private window shows an error page. So there the page loads at once, and the login
  // starts when the site refuses the page.
  if (strict) return acceptsNewPages;
  const noLoginToWaitFor =
    usingAccount ||
    visit.session.status === 'live' ||
    visit.passUsedElsewhere ||
    blocksAllLogins(visit.failure);
  return acceptsNewPages && record !== undefined && noLoginToWaitFor;
}
