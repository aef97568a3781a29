// What a site can and cannot tell, given the browser and the settings of this moment.

import { CLAIMS, type Claim, isHidden, NEVER_HIDDEN, type Setup } from '../claims.ts';
import type { Settings, SiteView } from '../model.ts';
import { h, t } from './dom.ts';

type Fact = [words: string, hidden: boolean];

const LEVEL_NAMES = { everyday: 'Everyday', strict: 'Strict' };

function setupOf(site: SiteView, { proxyPort, uniformBrowser }: Settings): Setup {
  return {
    browser: FIREFOX ? 'firefox' : 'chromium',
    level: site.level,
    more: site.fullAccess,
    // Browsers send no loopback address through a proxy.
    proxy: proxyPort !== null && site.origins.every((origin) => origin.startsWith('https:')),
    uniform: uniformBrowser,
    laterVisit: false,
  };
}

const isPaused = ({ session }: SiteView) => session.status === 'paused';

/** The biggest gap, and the way to close it. */
function gapOf(site: SiteView, { level, more, proxy }: Setup): string {
  if (site.named) return 'what you typed may name you until you take a new identity';
  if (!proxy) return 'this site sees your IP address until you set a proxy in the settings';
  if (site.mode === 'manual') return 'this site can link your visits until you take a new identity';
  if (!more) return 'this site can get around the proxy until you choose Hide more';
  if (level === 'everyday') return 'a saved password can name you here until you choose Strict';
  return 'scripts can read your screen and fonts, which only a browser made for anonymity hides';
}

export function headline(site: SiteView, settings: Settings): HTMLElement {
  const setup = setupOf(site, settings);
  const sentence = isPaused(site)
    ? 'Protection is off, so this site can tell who you are until you go back to anonymous reading.'
    : `${LEVEL_NAMES[setup.level]} protection is on, but ${gapOf(site, setup)}.`;
  return h('p', { className: 'headline' }, sentence);
}

function factOf(claim: Claim, site: SiteView, setup: Setup): Fact {
  // The account is used in an ordinary window, and with no wipe between visits.
  if (claim.isTrait) {
    return [claim.words, isHidden(claim, isPaused(site) ? { ...setup, level: 'everyday' } : setup)];
  }
  if (isPaused(site) || site.mode === 'manual') return [claim.words, false];
  if (isHidden(claim, setup)) return [claim.words, true];
  const onlyAtFirst = isHidden(claim, { ...setup, laterVisit: true });
  return [onlyAtFirst ? `${claim.words}, if left by your checkout` : claim.words, false];
}

function facts(site: SiteView, settings: Settings): Fact[] {
  const setup = setupOf(site, settings);
  const attributes = new Set(site.plans.flatMap((plan) => Object.keys(plan.attributes)));
  return [
    ['Which purchase your pass came from', !isPaused(site) && !site.named],
    [
      'Which separately loaded pages you read in one visit',
      !isPaused(site) && site.mode === 'page',
    ],
    ['What you read or play without a page load', false],
    ...[...attributes].map((name): Fact => [`Your “${name}”`, !site.consent.includes(name)]),
    ...Object.values(CLAIMS).map((claim) => factOf(claim, site, setup)),
    ...NEVER_HIDDEN.map((words): Fact => [words, false]),
  ];
}

export function exposure(site: SiteView, settings: Settings): HTMLElement {
  const all = facts(site, settings);
  const list = (hidden: boolean) => {
    const label = t(hidden ? 'hiddenFromSite' : 'visibleToSite');
    const items = all.filter((fact) => fact[1] === hidden).map(([text]) => h('li', {}, text));
    if (items.length === 0) return [];
    const className = hidden ? 'facts kept' : 'facts shown';
    return [
      h('p', { className: 'label' }, label),
      h('ul', { className, ariaLabel: label }, ...items),
    ];
  };
  return h(
    'details',
    { id: `exposure-${site.serviceId}` },
    h('summary', {}, t('exposure')),
    ...list(false),
    ...list(true),
  );
}
