// Carries out the person's choices for a site. An identity is all that the site can link between
// two wipes of its data, so most choices end the current identity and close its pages.

import { originOf } from '../addresses.ts';
import type { Level } from '../model.ts';
import {
  gatePageTabs,
  isSiteUrl,
  type PolicyContext,
  tabOf,
  tabsWithTypedText,
} from './context.ts';
import type { IdentityChange } from './events.ts';
import { closeTab, rotateIdentityNow } from './identity.ts';
import { logIn, mayLogIn, recordUserAction } from './session.ts';
import { originsOf } from './state.ts';

/**
 * Ends the identity so that going Back or reopening one of its tabs can't resume it. Each tab that
 * has shown the site (a `reader`) becomes `barred`: no identity may use it.
 */
function endIdentityPermanently(context: PolicyContext): void {
  rotateIdentityNow(context);
  context.site.reopenable = [];
  for (const record of Object.values(context.site.tabs)) {
    if (record.role === 'reader') record.role = 'barred';
  }
}

/**
 * Starts managing a site, or takes its new origins, with a wipe. Any open private window may have
 * seen the checkout, where the buyer gave their name, so none may serve an anonymous identity. For
 * a new site, the same goes for every open tab.
 */
export function manageSite(
  context: PolicyContext,
  origins: readonly string[],
  isNew: boolean,
): void {
  const { site, browserState } = context;
  Object.assign(site, { origins: [...origins], usingAccount: false, inPrivate: true });
  endIdentityPermanently(context);
  if (!isNew) return;
  for (const { id } of browserState.tabs) {
    site.tabs[id] = { identity: site.identity.id, role: 'barred', pages: [], pageTries: 0 };
  }
}

/**
 * Starts a new identity in a new tab, at `url` or else the site's front page. Loading the page that
 * was open again would link the old identity to the new one.
 */
function restartAtFrontPage(
  context: PolicyContext,
  tabId: number,
  usingAccount: boolean,
  url?: string,
): void {
  const { site, effects } = context;
  const tab = tabOf(context, tabId);
  const onSite = isSiteUrl(site, tab?.url);
  const atGate = gatePageTabs(context).some(({ id }) => id === tabId);
  const frontPage = `${onSite ? originOf(tab?.url) : originsOf(site)[0]}/`;
  site.usingAccount = usingAccount;
  endIdentityPermanently(context);
  recordUserAction(context);
  const page = { name: 'gate', url: url ?? frontPage, login: !usingAccount } as const;
  effects.push({ type: 'openTab', page, beside: tab?.id });
  if (onSite || atGate) closeTab(context, tabId);
}

/** Each level keeps the site's data in another kind of window, so a change needs a new identity. */
function setLevel(context: PolicyContext, level: Level, tabId: number): void {
  const { site } = context;
  if (level === site.level) return;
  site.level = level;
  if (site.usingAccount) return;
  if (isSiteUrl(site, tabOf(context, tabId)?.url)) restartAtFrontPage(context, tabId, false);
  else endIdentityPermanently(context);
}

/** Changing identity closes the site's pages, so ask first if the person has typed in one. */
export function changeIdentityOrAsk(context: PolicyContext, change: IdentityChange): void {
  const { site } = context;
  const keepsPages =
    change.type === 'setLevel' && (site.usingAccount || change.level === site.level);
  if (!keepsPages && tabsWithTypedText(context).length > 0) site.visit.pendingChange = change;
  else if (change.type === 'setLevel') setLevel(context, change.level, change.tabId);
  else restartAtFrontPage(context, change.tabId, change.usingAccount, change.url);
}

/** Takes the person's answer to whether an identity change may discard the text that they typed. */
export function answerDrafts(context: PolicyContext, discard: boolean): void {
  const { visit, tabs } = context.site;
  const { pendingChange } = visit;
  visit.pendingChange = undefined;
  if (!discard) return;
  // With no page marked as `typed`, the change goes ahead without asking again.
  for (const record of Object.values(tabs)) if (record.input) record.input = 'touched';
  if (pendingChange) changeIdentityOrAsk(context, pendingChange);
}

/**
 * Handles "Try again" after a failure. This login does not yield: it asks any other device to give
 * up the pass, and with `takeOver` it also waits until that has happened.
 */
export function retryAfterFailure(context: PolicyContext, takeOver: boolean): void {
  const { site } = context;
  const { failure, needs } = site.visit;
  recordUserAction(context);
  site.visit.failure = undefined;
  // A page with input is never reloaded. Forget clicks, so that only typed text prevents a reload.
  for (const record of Object.values(site.tabs)) {
    if (record.input === 'touched') record.input = undefined;
  }
  if (mayLogIn(context)) logIn(context, { needs, takeOver, yields: false });
  // Keep showing the failure, unless clearing it lets a failed wipe run again.
  else if (!site.visit.wipe) site.visit.failure = failure;
}

export function closePrivateTabs(context: PolicyContext): void {
  for (const { id, isPrivate } of context.browserState.tabs) if (isPrivate) closeTab(context, id);
}

/** Wipes the site one last time. `usingAccount` keeps any login from starting meanwhile. */
export function removeSite(context: PolicyContext): void {
  context.site.usingAccount = context.site.removing = true;
  endIdentityPermanently(context);
}
