// An identity is all that a site can link between two wipes of its data. Its stages are `wiping`,
// `fresh` (not used yet), `used`, perhaps `spent` (takes no further page), and `wiping` again. Only
// this file changes the stage. In Firefox each identity has a container, which is retired with it.
// An identity is `named` once the person has typed a password, e-mail address or card number under
// it. A visit is `resumed` if the site can link it to the one before.

import { withoutFragment } from '../addresses.ts';
import {
  addTabToIdentity,
  isHelperWindow,
  isSiteUrl,
  type PolicyContext,
  type SiteSnapshot,
  siteTabs,
} from './context.ts';
import type { Tab, WipeRequest } from './events.ts';
import { isStrict, newVisit, type Site } from './state.ts';

/** The containers of this many past visits are kept, so that their closed tabs can be reopened. */
const REOPENABLE_VISITS = 3;

/** Whether the site has served this identity a page or a session. */
export function isKnownToSite({ visit }: Site): boolean {
  return Boolean(visit.hadPage || visit.hadSession);
}

/** Records that the identity is contacting the site now, so that it needs a wipe afterwards. */
export function markIdentityUsed({ site, browserState }: PolicyContext): void {
  if (site.identity.stage === 'fresh') site.identity.stage = 'used';
  site.visit.activeAt = browserState.now;
  if (isKnownToSite(site)) site.visit.contactAt = browserState.now;
  // The person left the site and came back before a wipe, so the site can link the two visits.
  if (site.visit.away) site.visit.resumed = true;
  site.visit.away = false;
}

/**
 * In the mode with one identity per page, marks a used identity as `spent`, so that the next page
 * gets a new one. In any other mode, or while the person uses their account, undoes that.
 */
export function applyPerPageMode({ site }: PolicyContext): void {
  const { identity, mode, usingAccount } = site;
  if (identity.stage !== 'used' && identity.stage !== 'spent') return;
  identity.stage = mode === 'page' && !usingAccount ? 'spent' : 'used';
}

/** Enters the `wiping` stage, and remembers whether the person gave a name under this identity. */
function retireIdentity({ identity }: Site): void {
  if (identity.stage === 'used' || identity.stage === 'spent')
    identity.followsNamed = identity.named;
  identity.named = false;
  identity.stage = 'wiping';
}

/** Records that the site can link this identity to the previous one, and to any name given then. */
export function markLinkedToPrevious({ site: { identity, visit } }: PolicyContext): void {
  visit.resumed = true;
  identity.named ||= identity.followsNamed;
}

/** Changes identity while the site has no page open, so no tab closes and nobody waits. */
export function rotateIdentitySilently({ site }: PolicyContext): void {
  const { container } = site.identity;
  if (container && site.visit.hadPage) {
    site.reopenable = [...site.reopenable, container].slice(-REOPENABLE_VISITS);
  }
  retireIdentity(site);
  site.visit = { ...newVisit(), wipe: { closesTabs: false, closing: [], running: false } };
}

/**
 * Ends the session and starts a wipe that closes the site's tabs. A wipe that is already running
 * began too early, so it is done again.
 */
export function rotateIdentityNow(context: PolicyContext): void {
  const { site, effects } = context;
  const { contactAt, wipe } = site.visit;
  effects.push({ type: 'endSession', serviceId: site.serviceId, contactAt });
  retireIdentity(site);
  const closing = wipe?.closing ?? [];
  const running = wipe?.running ?? false;
  site.visit = {
    ...newVisit(),
    contactAt,
    wipe: { closesTabs: true, closing, running, again: running },
  };
}

/** Closes a tab and records that, so that the wipe opens no placeholder for it. */
export function closeTab({ site, effects }: PolicyContext, tabId: number): void {
  site.visit.wipe?.closing.push(tabId);
  effects.push({ type: 'closeTab', tabId });
}

/** Whether a wipe must wait, as private windows keep their data until the last one closes. */
export function awaitsPrivateTabs({ site }: SiteSnapshot): boolean {
  return site.identity.stage === 'wiping' && isStrict(site) && site.inPrivate;
}

function wantsContainer({ site, browserState }: SiteSnapshot): boolean {
  return browserState.hasContainers && site.level === 'everyday' && !site.usingAccount;
}

/** The site's tabs and blank popups that must close before its data is wiped. */
function tabsToClose(context: PolicyContext): Tab[] {
  const { site, browserState } = context;
  const { closesTabs, closing } = site.visit.wipe ?? {};
  return browserState.tabs.filter((tab) => {
    if (!isSiteUrl(site, tab.url) && !isHelperWindow(context, tab)) return false;
    if (closing?.includes(tab.id)) return true;
    if (!closesTabs) return false;
    // At the Everyday level, private tabs that no identity has used are the person's own business.
    if (tab.isPrivate) return isStrict(site) || tab.id in site.tabs;
    // With one identity per page, each page has its own container in Firefox, and can stay open.
    const hasOwnContainer =
      browserState.hasContainers && site.mode === 'page' && site.tabs[tab.id]?.role === 'reader';
    return !hasOwnContainer;
  });
}

/**
 * Takes a pending wipe one step further: closes the site's tabs if the wipe calls for that, and
 * starts the wipe once they are gone. A page that was still open could write its data again. After
 * a failure it does nothing until that is cleared.
 */
export function advanceWipe(context: PolicyContext): void {
  const { site, effects } = context;
  const { wipe, failure } = site.visit;
  if (!wipe || wipe.running || failure) return;
  const open = tabsToClose(context);
  for (const { id, url = '', isPrivate } of open.filter(({ id }) => !wipe.closing.includes(id))) {
    // Loading the same page again would link the identities, so a placeholder keeps its address.
    if (!isPrivate && url.startsWith('http')) {
      effects.push({ type: 'openTab', page: { name: 'parked', url }, beside: id });
    }
    closeTab(context, id);
  }
  if (open.length > 0 || awaitsPrivateTabs(context)) return;
  Object.assign(wipe, { running: true, again: false });
  effects.push({
    type: 'wipe',
    serviceId: site.serviceId,
    request: wipeRequestOf(site),
    withContainer: wantsContainer(context),
  });
}

export function wipeRequestOf({ origins, level, identity }: Site): WipeRequest {
  const { embeds, tooManyEmbeds, bucketsAt } = identity;
  return { origins, level, embeds, tooManyEmbeds, bucketsAt };
}

/** Starts the identity `id` after a wipe, unless something changed while the wipe was running. */
export function finishWipe(
  context: PolicyContext,
  id: string,
  container: string | undefined,
): void {
  const { site } = context;
  const { wipe } = site.visit;
  const hasWrongStorage = wantsContainer(context) !== Boolean(container);
  const hasOpenTabs = awaitsPrivateTabs(context) || tabsToClose(context).length > 0;
  if (!wipe || wipe.again || hasWrongStorage || hasOpenTabs) {
    // `advanceWipe` starts the wipe again, and the container made for this attempt is not needed.
    if (wipe) wipe.running = false;
    if (container) site.retired.push(container);
    return;
  }
  if (site.identity.container) site.retired.push(site.identity.container);
  const { followsNamed, outgrewWipe } = site.identity;
  site.identity = { id, container, embeds: [], stage: 'fresh', followsNamed, outgrewWipe };
  site.visit.wipe = undefined;
  // Any page that is open now was restored by the browser, and remembers the previous visit.
  for (const tab of siteTabs(context)) adoptTabAsLinked(context, tab);
}

/** Adds a tab that remembers an earlier visit, and records that the two visits are linked. */
export function adoptTabAsLinked(context: PolicyContext, { id, url = '' }: Tab): void {
  markLinkedToPrevious(context);
  addTabToIdentity(context, id, url);
  markIdentityUsed(context);
}

/**
 * Handles Back to a page of an earlier identity. The site will recognise that page anyway, so if
 * the new identity is still unused, the earlier one replaces it and the tab keeps its history.
 */
export function resumeEarlierIdentity(context: PolicyContext, tab: Tab, url: string): void {
  const { site } = context;
  const record = site.tabs[tab.id];
  const container = site.retired.find((store) => store === tab.store);
  // Firefox reports Back like a link, so there the address must be in the tab's history.
  const isReturning = context.browserState.hasContainers
    ? container && (tab.url === url || record?.pages.includes(withoutFragment(url)))
    : record;
  const tabMayResume = !record || record.role === 'reader';
  const siteMayResume = site.level === 'everyday' && site.mode !== 'page' && !site.usingAccount;
  if (!isReturning || !tabMayResume || !siteMayResume || site.identity.stage !== 'fresh') return;

  site.retired = site.retired.filter((store) => store !== container);
  if (site.identity.container) site.retired.push(site.identity.container);
  site.identity = { ...site.identity, id: record?.identity ?? site.identity.id, container };
  adoptTabAsLinked(context, { ...tab, url });
}

/** Changes identity if its container is gone: the person can delete one, or switch them all off. */
export function replaceLostContainer(context: PolicyContext): void {
  const { container, stage } = context.site.identity;
  const isLost = container && context.browserState.containers?.includes(container) === false;
  if (isLost && stage !== 'wiping') rotateIdentityNow(context);
}

/** Repeats a running wipe, or wipes an unused identity: new permissions let it remove more. */
export function wipeAgain(context: PolicyContext): void {
  const { site } = context;
  if (site.visit.wipe) site.visit.wipe.again = true;
  if (site.identity.stage !== 'fresh') return;
  rotateIdentitySilently(context);
}
