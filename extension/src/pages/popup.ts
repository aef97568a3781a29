import { isVoucherLink, originOf, parseOwnPage, subscribePage } from '../addresses.ts';
import { needsPermission, type Overview, type SiteView } from '../model.ts';
import { call, failureMessage, siteAt, watchOverview } from '../ui/background.ts';
import { button } from '../ui/controls.ts';
import { type Child, h, redrawOnChange, startPage, t } from '../ui/dom.ts';
import { circuitHint, exposure, headline } from '../ui/exposure.ts';
import { failureNotice, moreAccess, notices } from '../ui/notices.ts';
import { levelField } from '../ui/obstacles.ts';
import { failureTitle, notice } from '../ui/remedies.ts';
import { modeField, planList, sessionLine } from '../ui/site-parts.ts';

interface ActiveTab {
  readonly tabId: number;
  readonly origin?: string;
  readonly isPrivate: boolean;
}

/** `paused` means that the person is using their named account. A new identity ends that. */
function identityButtons({ serviceId, session }: SiteView, tabId: number): HTMLElement {
  const paused = session.status === 'paused';
  const renew = () => call('newIdentity', serviceId, tabId);
  return h(
    'div',
    { className: 'row' },
    button(t(paused ? 'resume' : 'newIdentity'), renew, { id: 'renew', primary: true }),
    !paused && button(t('useAccount'), () => call('useAccount', serviceId, tabId)),
  );
}

/** `site.resumed` means that the site can link this visit to the one before. */
function sitePanel(site: SiteView, { settings }: Overview, { tabId }: ActiveTab): Child[] {
  const heading = [h('h1', {}, site.name), planList(site)];
  if (needsPermission(site.failure)) return [...heading, failureNotice(site)];
  // The idle text promises a login when a page needs one, which is untrue once logins have stopped.
  const isBlocked = site.session.status === 'idle' && site.failure?.stopped;
  return [
    headline(site, settings),
    ...heading,
    h(
      'div',
      { role: 'status' },
      !isBlocked && sessionLine(site),
      site.resumed && h('p', { className: 'hint' }, t('resumed')),
    ),
    ...notices(site),
    circuitHint(settings),
    identityButtons(site, tabId),
    levelField(site, tabId),
    modeField(site),
    moreAccess(site, settings),
    exposure(site, settings),
  ];
}

/** Also lists subscriptions that lack permissions, since we can't recognise their tabs. */
function noSubscriptionPanel({ sites }: Overview, { origin }: ActiveTab): Child[] {
  const open = (restore: boolean) => async () => {
    await chrome.tabs.create({ url: subscribePage(origin, restore) });
    window.close();
  };
  const unusable = sites.filter(({ failure }) => needsPermission(failure));
  return [
    h('h1', {}, t('noSubscriptionHere')),
    h('p', { className: 'hint' }, t('noSubscriptionHint')),
    button(t('enterCode'), open(false), { primary: true }),
    sites.length > 0 && origin !== undefined && button(t('movedHere'), open(true)),
    ...unusable.flatMap((site) => [h('h2', {}, site.name), failureNotice(site)]),
  ];
}

function draw([overview, activeTab]: [Overview, ActiveTab]): Child[] {
  const { failure, sites } = overview;
  if (failure) {
    return [
      h('h1', {}, t('name')),
      notice(failureTitle(failure), h('p', {}, failureMessage(failure))),
    ];
  }
  const site = siteAt(sites, activeTab.origin);
  // In a private window the extension works only for a site at the Strict level.
  const inStrict = site?.level === 'strict' && site.session.status !== 'paused';
  if (activeTab.isPrivate && !inStrict) {
    return [h('h1', {}, t('privateWindow')), h('p', {}, t('privateWindowHint'))];
  }
  return site ? sitePanel(site, overview, activeTab) : noSubscriptionPanel(overview, activeTab);
}

const redraw = redrawOnChange(startPage(t('name')), draw);
const settingsLink = h(
  'a',
  { href: 'options.html', target: '_blank' },
  t('subscriptionsAndSettings'),
);
document.body.append(h('footer', {}, settingsLink));

void watchOverview(async (overview) => {
  // The click on the toolbar button is what lets us read this tab's address.
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  const { id: tabId = -1, url, incognito: isPrivate = false } = tab ?? {};
  if (isVoucherLink(url) && !isPrivate) {
    await chrome.tabs.update(tabId, { url: subscribePage(url) });
    return window.close();
  }
  // If the tab shows one of our pages, use the site's page that it stands in for.
  const [ownPage] = await chrome.runtime.getContexts({ contextTypes: ['TAB'], tabIds: [tabId] });
  const origin = originOf(parseOwnPage(ownPage?.documentUrl)?.url ?? url);
  redraw([overview, { tabId, origin, isPrivate }]);
});
