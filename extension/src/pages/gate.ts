// Stands in for a site's page while that has to wait, and says what for.

import { type OwnPage, originOf, pageOf, pathOf } from '../addresses.ts';
import type { Failure, Overview, SiteView, Wait } from '../model.ts';
import { adviceFor, call, ownTabId, watchOverview } from '../ui/background.ts';
import { button } from '../ui/controls.ts';
import { type Child, h, redrawOnChange, startPage, t } from '../ui/dom.ts';
import { failureTitle, remedy } from '../ui/remedies.ts';
import { sessionLine } from '../ui/site-parts.ts';
import { strictObstacle } from '../ui/strict.ts';

/** After this long, a login that has had no answer is called slow. */
const SLOW_MS = 3000;

const page = pageOf(location.href) as Extract<OwnPage, { name: 'gate' }> | undefined;
const url = page?.url ?? '';
const origin = originOf(url) ?? '';
const main = startPage(t('gateTab', url.replace(/^https?:\/\//, '')));
let login: 'required' | 'wanted' | 'skipped' = page?.login ? 'required' : 'wanted';
let leaving = false;

function goTo(address: string): void {
  leaving = true;
  location.replace(address);
}

/** Asks whether the page may open, and gives what it still waits for. */
async function knock(): Promise<Wait | undefined> {
  const verdict = await call('enter', url, await ownTabId(), { login }, history.length === 1);
  if (verdict.kind === 'wait') return verdict.reason;
  leaving = true;
  if (verdict.kind === 'proceed') goTo(url);
  else if (verdict.kind === 'show') goTo(pathOf(verdict.page));
  // It has opened in another tab.
  else history.back();
  return undefined;
}

const useAccount = async ({ serviceId }: SiteView, address?: string) =>
  call('useAccount', serviceId, await ownTabId(), address);
const toFrontPage = async () => goTo(`${origin}/`);

function failurePanel(site: SiteView, failure: Failure): Child[] {
  const alternative =
    failure.code === 'consent_required' && button(t('consentRefuse'), toFrontPage);
  return [
    h('h1', {}, failureTitle(failure)),
    h('div', { className: 'stack', role: 'alert' }, ...remedy(site, failure, alternative)),
  ];
}

function accountPanel(site: SiteView): Child[] {
  const stay = async () => (history.length > 1 ? history.back() : toFrontPage());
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

function waitingPanel(site: SiteView, wait: Wait | undefined, slow: boolean): Child[] {
  const session = site.session.status === 'waiting' ? site.session : undefined;
  const skip = async () => {
    login = 'skipped';
  };
  const stuck = slow && !session;
  return [
    h('h1', {}, t('gateTitle')),
    h(
      'div',
      { className: 'waiting-room', role: 'status' },
      sessionLine({ session: session ?? { status: 'connecting' } }),
    ),
    session && h('p', { className: 'hint' }, t(`why_${session.reason}`)),
    stuck && h('p', { className: 'hint' }, t(wait === 'wipe' ? 'slowWipe' : 'slowLogin')),
    stuck && wait === 'login' && button(t('skipLogin'), skip),
  ];
}

function panel(site: SiteView, wait: Wait | undefined, slow: boolean): Child[] {
  if (site.obstacle) return strictObstacle(site, 'h1');
  if (wait === 'account') return accountPanel(site);
  if (wait === 'unseen') return [h('h1', {}, t('unseenTitle')), h('p', {}, t('unseenLead'))];
  const blocked = wait === 'failure' || wait === 'wipe';
  return blocked && site.failure
    ? failurePanel(site, site.failure)
    : waitingPanel(site, wait, slow);
}

type View = { site?: SiteView; wait?: Wait; slow: boolean } & Pick<Overview, 'failure'>;

const redraw = redrawOnChange(main, ({ site, wait, slow, failure }: View) =>
  site
    ? [h('p', { className: 'eyebrow' }, site.name), ...panel(site, wait, slow)]
    : [h('h1', {}, t('noSubscriptionHere')), failure && h('p', {}, adviceFor(failure))],
);

void watchOverview(async ({ sites, failure }) => {
  const site = sites.findLast(({ origins }) => origins.includes(origin));
  // If the worker was stopped meanwhile, the next poll knocks again.
  const wait = leaving || failure ? undefined : await knock().catch(() => undefined);
  if (!leaving) redraw({ site, wait, failure, slow: performance.now() > SLOW_MS });
});
