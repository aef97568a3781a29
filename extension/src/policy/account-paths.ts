// Account paths are the pages where people identify themselves, such as the checkout. An anonymous
// visit must not load one, so it reads the list from the service's directory before its first page
// opens. A visit that has no session does so too.

import { isAccountPath } from '../../../common/src/account-paths.ts';
import { isDirectoryFailure } from '../model.ts';
import { currentTabRecord, type PolicyContext, siteTabs } from './context.ts';
import { markIdentityUsed } from './identity.ts';
import type { Site } from './state.ts';

/** One array for all calls, so that `isAccountPath` can cache its work on the list. */
const NO_PATHS: readonly string[] = [];

/** Whether the address is an account path, and the person is browsing anonymously. */
export function isAccountPathWhileAnonymous({ usingAccount, visit }: Site, url: string): boolean {
  return !usingAccount && isAccountPath(visit.accountPaths ?? NO_PATHS, url);
}

/**
 * Fetches the directory once per visit, unless a login will, a login found none, or the person is
 * using their account. Returns true while it waits.
 */
export function lookUpAccountPaths(context: PolicyContext, origin: string): boolean {
  const { serviceId, usingAccount, identity, visit } = context.site;
  const knownOrComing = visit.accountPaths || visit.login;
  const hostHasNoDirectory = isDirectoryFailure(visit.failure);
  if (usingAccount || knownOrComing || hostHasNoDirectory) return false;
  if (!visit.lookUp) {
    markIdentityUsed(context);
    visit.lookUp = 'running';
    context.effects.push({ type: 'lookUp', serviceId, identity: identity.id, origin });
  }
  return visit.lookUp === 'running';
}

export function learnAccountPaths(context: PolicyContext, paths: readonly string[]): void {
  const { site, effects } = context;
  const wereKnown = site.visit.accountPaths !== undefined;
  site.visit.accountPaths = paths;
  if (wereKnown) return;
  // Chromium can't delay a page in a private window, so an account page may have opened already. A
  // reload makes the extension ask whether the person wants to use their account.
  for (const { id: tabId, url = '' } of siteTabs(context)) {
    if (isAccountPathWhileAnonymous(site, url) && !currentTabRecord(context, tabId)?.input)
      effects.push({ type: 'reload', tabId });
  }
}
