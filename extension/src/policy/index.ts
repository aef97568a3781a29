// The policy: a state and an event in, the next state and its effects out. It decides when each
// subscribed site gets a login, and a new identity (a wipe of all that the site could link). It has
// no clock, randomness or browser API. It checks each site against the browser's state after every
// event, so a lost event only delays a decision until the next one.

import { domainOf } from '../domains.ts';
import { learnAccountPaths } from './account-paths.ts';
import {
  answerDrafts,
  changeIdentityOrAsk,
  closePrivateTabs,
  manageSite,
  removeSite,
  retryAfterFailure,
} from './choices.ts';
import {
  addTabToIdentity,
  currentTabRecord,
  isSiteUrl,
  type PolicyContext,
  siteTabs,
  tabOf,
  tabsWithTypedText,
} from './context.ts';
import type { BrowserSnapshot, Effect, Event, SiteEvent } from './events.ts';
import {
  advanceWipe,
  applyPerPageMode,
  finishWipe,
  replaceLostContainer,
  wipeAgain,
} from './identity.ts';
import { holdNavigation, recordPageShown, releaseHeld } from './navigation.ts';
import { needsClock, recordInput, reviewPresence } from './presence.ts';
import {
  handleMissedPage,
  handlePageReply,
  handleRefusedResources,
  retryRefusedRequests,
} from './refusals.ts';
import { resumeAfterBrowser, resumeAfterWorker } from './restart.ts';
import { recordLoginResult, recordSessionState } from './session.ts';
import { isStrict, newSite, type Site, type State } from './state.ts';
import { recordBuckets, recordEmbeds } from './traces.ts';

/** The browser may take this long after its start to bring back the tabs of a container. */
const RESTORE_MS = 30_000;

export interface PolicyResult {
  readonly state: State;
  /** In order, and only after the state has been stored and its barriers are in force. */
  readonly effects: readonly Effect[];
  /** Whether a `refresh` event is due in a moment. */
  readonly needsClock: boolean;
}

export function decide(before: State, event: Event, browserState: BrowserSnapshot): PolicyResult {
  const state = structuredClone(before);
  const effects: Effect[] = [];
  const isManaged = (serviceId: string) =>
    before.sites.some((site) => site.serviceId === serviceId);
  const isNewSite = event.type === 'manage' && !isManaged(event.serviceId);
  if (event.type === 'manage') releaseOrigins(state, event.origins);
  if (isNewSite) state.sites.push(siteAfterCheckout(event.serviceId));
  if (event.type === 'settings') Object.assign(state.settings, event.change);
  if (event.type === 'workerStarted' && event.browserStarted) state.startedAt = browserState.now;
  recordSharedDomains(state, event);

  const contexts = state.sites.map((site) => ({
    site,
    settings: state.settings,
    browserState,
    effects,
  }));
  for (const context of contexts) {
    recordPrivateTabs(context);
    if (!('serviceId' in event)) applyGlobalEvent(context, event);
    else if (event.serviceId !== context.site.serviceId) continue;
    else if (event.type !== 'manage') applySiteEvent(context, event);
    else {
      manageSite(context, event.origins, isNewSite);
      // No script of ours watched the checkout's pages, so assume that they made storage buckets.
      if (event.afterCheckout) recordBuckets(context, event.origins);
    }
  }
  const tabsAreRestored = browserState.now - state.startedAt >= RESTORE_MS;
  for (const context of contexts) {
    reconcile(context);
    if (tabsAreRestored || context.site.removing) removeUnusedContainers(context);
  }

  // The site was removed while this request was on its way, so nothing else would answer it.
  if (event.type === 'navigation' && !isManaged(event.serviceId)) {
    effects.push({ type: 'release', id: event.navigation.id, decision: { kind: 'proceed' } });
  }
  // A site that is being removed stays until its last wipe is done.
  state.sites = state.sites.filter(({ removing, visit }) => !removing || visit.wipe);
  return { state, effects, needsClock: contexts.some(needsClock) };
}

/** Takes these origins from every site, as an origin belongs only to the service approved last. */
function releaseOrigins(state: State, origins: readonly string[]): void {
  for (const site of state.sites) {
    site.origins = site.origins.filter((origin) => !origins.includes(origin));
    if (site.visit.origins?.some((origin) => origins.includes(origin)))
      site.visit.origins = undefined;
  }
}

/** A new site starts with the identity that made the purchase, which must be wiped first. */
function siteAfterCheckout(serviceId: string): Site {
  const identity = { id: 'checkout', embeds: [], stage: 'wiping' as const };
  const choices = { mode: 'visit', level: 'everyday', usingAccount: false } as const;
  return newSite(serviceId, { origins: [], ...choices, identity, retired: [] });
}

/** Records the domains that two sites share. There, each site covers only its own origins. */
function recordSharedDomains({ sites }: State, event: Event): void {
  const domains = sites.map(({ serviceId, origins }) => {
    const getsNewOrigins = event.type === 'manage' && event.serviceId === serviceId;
    return (getsNewOrigins ? event.origins : origins).map(domainOf);
  });
  for (const [index, site] of sites.entries()) {
    const others = domains.toSpliced(index, 1).flat();
    site.sharedDomains = (domains[index] ?? []).filter((domain) => others.includes(domain));
  }
}

function applyGlobalEvent(
  context: PolicyContext,
  event: Exclude<Event, { serviceId: string }>,
): void {
  if (event.type === 'moreAccess') wipeAgain(context);
  if (event.type === 'tabOpened') recordOpener(context, event.tabId, event.openerId);
  if (event.type !== 'workerStarted') return;
  if (event.browserStarted) resumeAfterBrowser(context, event.found);
  else resumeAfterWorker(context);
}

function applySiteEvent(context: PolicyContext, event: SiteEvent): void {
  const { site } = context;
  const { visit, identity } = site;
  switch (event.type) {
    case 'navigation':
      holdNavigation(context, event.navigation);
      break;
    case 'pageAnswered':
      handlePageReply(context, event);
      break;
    case 'pageMissed':
      handleMissedPage(context, event.tabId, event.url);
      break;
    case 'resourcesRefused':
      handleRefusedResources(context, event);
      break;
    case 'pageShown':
      recordPageShown(context, event.tabId, event.url, event.back);
      break;
    case 'input':
      recordInput(context, event);
      break;
    case 'embeds':
      recordEmbeds(context, event.origins);
      break;
    case 'buckets':
      recordBuckets(context, [event.origin]);
      break;
    case 'lookedUp':
      if (event.identity !== identity.id || visit.lookUp !== 'running') break;
      visit.lookUp = 'done';
      if (event.accountPaths && !visit.accountPaths) learnAccountPaths(context, event.accountPaths);
      break;
    case 'session':
      recordSessionState(context, event.session, event.failure);
      break;
    case 'loginEnded':
      recordLoginResult(context, event.attempt, event.failure);
      break;
    case 'left':
      if (visit.left?.contactAt === event.contactAt) visit.left.readyAt = event.readyAt;
      break;
    case 'wiped':
      finishWipe(context, event.identity, event.container);
      break;
    case 'wipeFailed':
      if (visit.wipe) visit.wipe.running = false;
      visit.failure = event.failure;
      break;
    case 'retry':
      retryAfterFailure(context, event.takeOver);
      break;
    case 'newIdentity':
    case 'setLevel':
      changeIdentityOrAsk(context, event);
      break;
    case 'answerDrafts':
      answerDrafts(context, event.discard);
      break;
    case 'setMode':
      site.mode = event.mode;
      applyPerPageMode(context);
      break;
    case 'closePrivateTabs':
      closePrivateTabs(context);
      break;
    case 'remove':
      removeSite(context);
      break;
  }
}

/** Assigns a new window to its opener's identity, since the opener can pass data to it. */
function recordOpener(context: PolicyContext, tabId: number, openerId: number): void {
  const { site } = context;
  const opener = site.tabs[openerId];
  if (!opener || tabId in site.tabs) return;
  // The opener has moved on to another site, so the new window is that site's.
  if (opener.role !== 'popup' && !isSiteUrl(site, tabOf(context, openerId)?.url)) return;
  site.tabs[tabId] = { identity: opener.identity, role: 'popup', pages: [], pageTries: 0 };
}

/** Tracks whether private windows may hold the site's data, which lasts until all are closed. */
function recordPrivateTabs({ site, browserState }: PolicyContext): void {
  const tabs = browserState.tabs.filter(({ isPrivate }) => isPrivate);
  // Only Strict watches private windows. Otherwise, assume that any of them has visited the site.
  const mayHaveVisited = !isStrict(site) || tabs.some(({ url }) => isSiteUrl(site, url));
  site.inPrivate = tabs.length > 0 && (site.inPrivate || mayHaveVisited);
}

/** Runs after every event: updates the site's tab records, and advances whatever was waiting. */
function reconcile(context: PolicyContext): void {
  const { site } = context;
  recordPrivateTabs(context);
  for (const id of Object.keys(site.tabs).map(Number))
    if (!tabOf(context, id)) delete site.tabs[id];
  // A single-page app changes its address with no request.
  for (const { id, url } of siteTabs(context)) {
    if (currentTabRecord(context, id)?.role === 'reader' && isSiteUrl(site, url))
      addTabToIdentity(context, id, url as string);
  }
  if (tabsWithTypedText(context).length === 0) site.visit.pendingChange = undefined;
  replaceLostContainer(context);
  releaseHeld(context);
  retryRefusedRequests(context);
  reviewPresence(context);
  advanceWipe(context);
}

/** Deletes the Firefox containers of past identities that have no open or reopenable tab. */
function removeUnusedContainers({ site, browserState, effects }: PolicyContext): void {
  const unused = site.retired.filter(
    (store) =>
      !site.reopenable.includes(store) && !browserState.tabs.some((tab) => tab.store === store),
  );
  for (const store of unused) effects.push({ type: 'removeContainer', store });
  site.retired = site.retired.filter((store) => !unused.includes(store));
}
