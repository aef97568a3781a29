// The gate page stands in for a site's page while that has to wait, as for a login or a wipe, and
// says why. It polls the background until the page may open.

import { type OwnPage, originOf, ownPagePath, parseOwnPage } from '../addresses.ts';
import type { Failure, Overview, SiteView, Wait } from '../model.ts';
import { call, failureMessage, ownTabId, siteAt, watchOverview } from '../ui/background.ts';
import { button } from '../ui/controls.ts';
import { type Child, h, redrawOnChange, startPage, t } from '../ui/dom.ts';
import { planOffers } from '../ui/notices.ts';
import { obstaclePanel } from '../ui/obstacles.ts';
import { failureTitle, remedy } from '../ui/remedies.ts';
import { sessionLine } from '../ui/site-parts.ts';

/** After this long at one step, the page says what is slow. */
const SLOW_MS = 4000;

const page = parseOwnPage(location.href) as Extract<OwnPage, { name: 'gate' }> | undefined;
const url = page?.url ?? '';
const origin = originOf(url) ?? '';
const main = startPage(url.replace(/^https?:\/\//, ''));
let login: 'required' | 'wanted' | 'skipped' = page?.login ? 'required' : 'wanted';
let isLeaving = false;
let currentWait: { wait?: Wait; since: number } = { since: 0 };

function goTo(address: string): void {
  isLeaving = true;
  location.replace(address);
}

/** Leaves this page if the background allows it, and otherwise returns what the wait is for. */
async function askToEnter(): Promise<Wait | undefined> {
  const decision = await call('enter', url, await ownTabId(), { login }, history.length === 1);
  if (decision.kind === 'wait') return decision.reason;
  isLeaving = true;
  if (decision.kind === 'proceed') goTo(url);
  else if (decision.kind === 'show') goTo(ownPagePath(decision.page));
  // The site's page has opened in another tab.
  else history.back();
  return undefined;
}

const useAccount = async ({ serviceId }: SiteView, address?: string) =>
  call('useAccount', serviceId, await ownTabId(), address);
const toFrontPage = async () => goTo(`${origin}/`);
const skipLogin = async () => {
  login = 'skipped';
};

/** Returns the person to where they were, which for a tab of its own is another tab. */
async function goBackOrClose(): Promise<void> {
  isLeaving = true;
  if (history.length > 1) history.back();
  else await chrome.tabs.remove(await ownTabId());
}

function failurePanel(site: SiteView, failure: Failure): Child[] {
  const alternative =
    failure.code === 'consent_required'
      ? button(t('consentRefuse'), toFrontPage)
      : failure.stopped && button(t('skipLogin'), skipLogin);
  return [
    h('h1', {}, failureTitle(failure)),
    h('div', { className: 'stack', role: 'alert' }, ...remedy(site, failure, alternative)),
    ...planOffers(site),
  ];
}

/** Asks before opening a page where people give their name, which would end the anonymous visit. */
function accountPanel(site: SiteView): Child[] {
  // Under Strict, the page with the link is still open in its private window.
  const stay = history.length > 1 || site.level === 'strict' ? goBackOrClose : toFrontPage;
  return [
    h('h1', {}, t('accountTitle')),
    h('p', {}, t('accountLead')),
    h(
      'div',
      { className: 'row' },
      button(t('useAccount'), () => useAccount(site, url), { primary: true }),
      button(t('stayAnonymous'), stay),
    ),
  ];
}

/** Shows any countdown. Otherwise, once the wait is `slow`, says what is taking long. */
function waitingPanel(site: SiteView, wait: Wait | undefined, slow: boolean): Child[] {
  const session = site.session.status === 'waiting' ? site.session : undefined;
  const stuck = slow && !session;
  const slowWipe = site.closingTabs ? 'slowTab' : 'slowWipe';
  return [
    h('h1', {}, t('gateTitle')),
    h(
      'div',
      { className: 'waiting-room', role: 'status' },
      sessionLine({ session: session ?? { status: 'connecting' } }),
    ),
    session && h('p', { className: 'hint' }, t(`why_${session.reason}`)),
    stuck && h('p', { className: 'hint' }, t(wait === 'wipe' ? slowWipe : 'slowLogin')),
    stuck && wait === 'login' && button(t('skipLogin'), skipLogin),
  ];
}

/** Picks the panel that explains the wait. Anything that needs the person's action comes first. */
function panel(site: SiteView, wait: Wait | undefined, slow: boolean): Child[] {
  if (site.obstacle) return obstaclePanel(site, 'h1');
  if (wait === 'drafts') return obstaclePanel({ ...site, obstacle: 'drafts' }, 'h1', goBackOrClose);
  if (wait === 'account') return accountPanel(site);
  if (wait === 'background_tab')
    return [h('h1', {}, t('unseenTitle')), h('p', {}, t('unseenLead'))];
  const blocked = wait === 'failure' || wait === 'wipe';
  return blocked && site.failure
    ? failurePanel(site, site.failure)
    : waitingPanel(site, wait, slow);
}

type View = { site?: SiteView; wait?: Wait; slow: boolean } & Pick<Overview, 'failure'>;

const redraw = redrawOnChange(main, ({ site, wait, slow, failure }: View) =>
  site
    ? [h('p', { className: 'eyebrow' }, site.name), ...panel(site, wait, slow)]
    : [h('h1', {}, t('noSubscriptionHere')), failure && h('p', {}, failureMessage(failure))],
);

void watchOverview(async ({ sites, failure }) => {
  const site = siteAt(sites, origin);
  // If the worker was stopped meanwhile, the next poll asks again.
  const wait = isLeaving || failure ? undefined : await askToEnter().catch(() => undefined);
  const now = performance.now();
  if (wait !== currentWait.wait) currentWait = { wait, since: now };
  if (!isLeaving) redraw({ site, wait, failure, slow: now - currentWait.since > SLOW_MS });
});
