// Resumes after the background worker, or the whole browser, has restarted. An identity is the
// site's cookies and storage between two wipes, and a visit is one identity's time on the site.

import { hasIdentityStorage, isSiteUrl, type PolicyContext, tabOf } from './context.ts';
import type { FoundTab } from './events.ts';
import {
  adoptTabAsLinked,
  closeTab,
  rotateIdentityNow,
  rotateIdentitySilently,
} from './identity.ts';
import { hasLiveSession, logIn, recordUserAction } from './session.ts';
import { isStrict } from './state.ts';

const UUID_LENGTH = 36;

/** The previous worker's pending logins, look-ups and held pages ended with it, so reset them. */
export function resumeAfterWorker(context: PolicyContext): void {
  const { site } = context;
  const { visit } = site;
  // A session that has not expired still has the pass, so resuming it displaces no other device.
  const hadLiveSession = hasLiveSession(context) && !visit.failure;
  const { activeAt } = visit;
  site.held = [];
  Object.assign(visit, { session: { status: 'idle' }, login: undefined });
  if (visit.lookUp === 'running') visit.lookUp = undefined;
  if (visit.left?.readyAt === undefined) visit.left = undefined;
  if (visit.wipe?.closesTabs) rotateIdentityNow(context);
  if (site.visit.wipe) Object.assign(site.visit.wipe, { closing: [], running: false });
  if (!hadLiveSession) return;
  logIn(context);
  // The login counts as activity, but a restart must not postpone the idle limit.
  visit.activeAt = activeAt;
}

/**
 * Continues the visit if one of its pages is still loaded or, in Firefox, was restored to its
 * container. Everyday's `manual` mode always continues. Otherwise it replaces a used identity,
 * unless the person is using their account.
 */
export function resumeAfterBrowser(context: PolicyContext, found: readonly FoundTab[]): void {
  const { site, browserState, effects } = context;
  // An update of the extension looks like a restart, but leaves private windows and their data.
  site.inPrivate = true;
  if (!browserState.hasContainers || isStrict(site)) assignTabsToEarlierIdentity(context);
  if (site.identity.stage === 'wiping') rotateIdentityNow(context);
  if (site.identity.stage === 'wiping' || site.usingAccount) return;

  const tabs = found.flatMap(({ id, url, page }) => {
    const tab = tabOf(context, id);
    return tab && isSiteUrl(site, url) ? [{ ...tab, url, page }] : [];
  });
  const identityTabs = tabs.filter((tab) => hasIdentityStorage(context, tab));
  // Chromium can wipe under a tab that has yet to load, but a tab can't change its container.
  const visitContinues =
    (site.mode === 'manual' && !isStrict(site)) ||
    identityTabs.some(
      ({ page }) => page === 'alive' || (page === 'unloaded' && browserState.hasContainers),
    );
  if (visitContinues) {
    for (const tab of identityTabs) adoptTabAsLinked(context, tab);
    return;
  }
  // A link that launched the browser loaded before any rule could stop it, so it opens again in a
  // new tab after a wipe.
  const launchLinks = tabs.filter(({ page, isPrivate }) => page === 'escaped' && !isPrivate);
  if (site.identity.stage !== 'fresh' || launchLinks.length > 0) rotateIdentitySilently(context);
  for (const { id, url } of launchLinks) {
    recordUserAction(context);
    effects.push({ type: 'openTab', page: url, beside: id });
    closeTab(context, id);
  }
}

/** With no container to go by, any open tab may have shown the site before the restart. */
function assignTabsToEarlierIdentity({ site, browserState }: PolicyContext): void {
  // A resumed identity has this prefix already, and it must not pile up over many restarts.
  const identity = `before-${site.identity.id.slice(-UUID_LENGTH)}`;
  for (const { id } of browserState.tabs)
    site.tabs[id] = { identity, role: 'reader', pages: [], pageTries: 0 };
}
