// The mark on the toolbar button, which shows the state of the site in each tab.

import { t } from '../messages/index.ts';
import { hasIdentityStorage, isSiteUrl } from '../policy/context.ts';
import type { BrowserSnapshot } from '../policy/events.ts';
import { shownFailure } from '../policy/session.ts';
import type { Site, State } from '../policy/state.ts';
import { ignoreIfClosed } from './tasks.ts';

const BADGES = {
  none: { text: '', color: '#5b5f70' },
  live: { text: '✓', color: '#17694d' },
  waiting: { text: '…', color: '#5b46d6' },
  paused: { text: '–', color: '#5b5f70' },
  attention: { text: '!', color: '#b3261e' },
};
type Badge = keyof typeof BADGES;

const shown = new Map<number | undefined, Badge>();

/** The browser takes a tab's badge away when the tab goes to another page. */
export function forgetBadge(tabId: number): void {
  shown.delete(tabId);
}

/** With no tab, this is the badge of every tab that has none of its own. */
export function showBadge(badge: Badge, tabId?: number): void {
  if (shown.get(tabId) === badge) return;
  shown.set(tabId, badge);
  const { text, color } = BADGES[badge];
  void ignoreIfClosed(
    Promise.all([
      chrome.action.setBadgeText({ tabId, text }),
      chrome.action.setBadgeBackgroundColor({ tabId, color }),
      chrome.action.setTitle({ tabId, title: t(`badge_${badge}`) }),
    ]),
  );
}

/**
 * `identity.named`: the person typed a password, e-mail address or card number in an anonymous
 * visit.
 */
function badgeFor(site: Site): Badge {
  const { usingAccount, identity, visit } = site;
  if (usingAccount) return 'paused';
  if (shownFailure(site) || identity.named) return 'attention';
  if (visit.session.status === 'live') return 'live';
  return visit.login ? 'waiting' : 'none';
}

/** A site's tab that is outside its anonymous container or window gets the warning badge. */
export function showBadges({ sites }: State, browserState: BrowserSnapshot): void {
  for (const site of sites) {
    for (const tab of browserState.tabs.filter(({ url }) => isSiteUrl(site, url))) {
      showBadge(
        hasIdentityStorage({ site, browserState }, tab) ? badgeFor(site) : 'attention',
        tab.id,
      );
    }
  }
}
