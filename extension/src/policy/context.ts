// What the policy knows while it handles one event for one site, and its shared questions about
// tabs. An identity is all that the site can link between two wipes. It lives in private windows at
// the Strict level, and otherwise in a Firefox container or in Chromium's ordinary profile.

import { isInScope, parseOwnPage, withoutFragment } from '../addresses.ts';
import type { Settings } from '../model.ts';
import type { BrowserSnapshot, Effect, Tab } from './events.ts';
import { isStrict, type Site, scopeOf, type TabRecord } from './state.ts';

const PAGES_KEPT = 20;

export interface SiteSnapshot {
  readonly site: Site;
  readonly browserState: BrowserSnapshot;
}

/** The site is a copy, which the policy's functions change. */
export interface PolicyContext extends SiteSnapshot {
  readonly settings: Settings;
  readonly effects: Effect[];
}

export function tabOf({ browserState }: SiteSnapshot, tabId: number): Tab | undefined {
  return browserState.tabs.find(({ id }) => id === tabId);
}

export function isSiteUrl(site: Site, url: string | undefined): boolean {
  return isInScope(scopeOf(site), url);
}

/**
 * The tab's record, if the tab belongs to the site's current identity and is not `barred`, as are
 * tabs from before the subscription or from an identity that the person ended.
 */
export function currentTabRecord({ site }: SiteSnapshot, tabId: number): TabRecord | undefined {
  const record = site.tabs[tabId];
  return record?.identity === site.identity.id && record.role !== 'barred' ? record : undefined;
}

/** Whether the tab's pages get the present identity's cookies and storage. */
export function hasIdentityStorage(
  { site }: SiteSnapshot,
  { isPrivate, store = '' }: Tab,
): boolean {
  if (isStrict(site) || isPrivate) return isStrict(site) && isPrivate;
  const { container } = site.identity;
  return container ? store === container : !site.retired.includes(store);
}

/** Whether the tab has an earlier identity's container or record, or is `barred`. */
export function servedOtherIdentity(snapshot: SiteSnapshot, { id, store = '' }: Tab): boolean {
  return (
    snapshot.site.retired.includes(store) ||
    (id in snapshot.site.tabs && !currentTabRecord(snapshot, id))
  );
}

/** Whether the current identity can use the tab without being linked to an earlier one. */
export function isUsableByIdentity(snapshot: SiteSnapshot, tab: Tab): boolean {
  return hasIdentityStorage(snapshot, tab) && !servedOtherIdentity(snapshot, tab);
}

/** A window that the site opened at `about:blank` or a `blob:` address. */
export function isHelperWindow({ site }: SiteSnapshot, { id, url = '' }: Tab): boolean {
  return site.tabs[id]?.role === 'popup' && /^(?:about:blank|blob:)/.test(url);
}

/**
 * The tabs that show the site, or a helper window of it, with the present identity's storage. Such
 * a tab may still have an earlier identity's record, or none.
 */
export function siteTabs(snapshot: SiteSnapshot): Tab[] {
  return snapshot.browserState.tabs.filter(
    (tab) =>
      hasIdentityStorage(snapshot, tab) &&
      (isSiteUrl(snapshot.site, tab.url) ||
        (currentTabRecord(snapshot, tab.id) && isHelperWindow(snapshot, tab))),
  );
}

/** The site's pages that hold text which the person typed. */
export function tabsWithTypedText(snapshot: SiteSnapshot): Tab[] {
  return siteTabs(snapshot).filter(({ id }) => currentTabRecord(snapshot, id)?.input === 'typed');
}

/** The tabs where the extension's waiting page (the gate page) stands in for the site's. */
export function gatePageTabs({ site, browserState }: SiteSnapshot): Tab[] {
  return browserState.tabs.filter(({ url }) => {
    const page = parseOwnPage(url);
    return page?.name === 'gate' && isSiteUrl(site, page.url);
  });
}

/** Whether the policy has just let a page load in the tab, and that page has yet to arrive. */
export function awaitsAdmittedPage(record: TabRecord | undefined, now: number): boolean {
  return (record?.expectedUntil ?? 0) > now;
}

/** Records that the tab shows `url` under the current identity, and returns the tab's record. */
export function addTabToIdentity(context: PolicyContext, tabId: number, url: string): TabRecord {
  const { site } = context;
  const identity = site.identity.id;
  const record = currentTabRecord(context, tabId) ?? {
    identity,
    role: 'reader',
    pages: [],
    pageTries: 0,
  };
  const page = withoutFragment(url);
  site.visit.hadPage = true;
  record.role = 'reader';
  record.pages = [...record.pages.filter((each) => each !== page), page].slice(-PAGES_KEPT);
  site.tabs[tabId] = record;
  return record;
}
