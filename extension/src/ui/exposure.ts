// Shows what a site can and cannot learn about the person, given the browser and the current
// settings. A paused site is one where the person is using their account. `site.named` means that
// they typed a password, e-mail address or card number during an anonymous visit.

import {
  CLAIMS,
  isHidden,
  type Mark,
  NEVER_HIDDEN,
  type PrivacyClaim,
  type Setup,
} from '../claims.ts';
import type { Settings, SiteView } from '../model.ts';
import { type Child, h, t } from './dom.ts';

type Fact = [words: string, hidden: boolean];

function privacySetupOf(site: SiteView, { proxyPort, uniformBrowser }: Settings): Setup {
  return {
    browser: FIREFOX ? 'firefox' : 'chromium',
    level: site.level,
    fullAccess: site.fullAccess,
    // An http origin is always on this computer. Browsers normally bypass the proxy for those, so
    // no protection is claimed for it.
    proxy: proxyPort !== null && site.origins.every((origin) => origin.startsWith('https:')),
    uniform: uniformBrowser,
    // Assume the worst case, the first visit after the checkout.
    laterVisit: false,
  };
}

const isPaused = ({ session }: SiteView) => session.status === 'paused';

/** Names the headline's message: this setup's worst weakness, or its level if it has none. */
function biggestGap(site: SiteView, { level, fullAccess, proxy }: Setup) {
  if (isPaused(site)) return 'paused';
  if (site.named) return 'named';
  if (!proxy) return 'proxy';
  if (site.mode === 'manual') return 'manual';
  return fullAccess ? level : 'more';
}

export function headline(site: SiteView, settings: Settings): HTMLElement {
  const gap = biggestGap(site, privacySetupOf(site, settings));
  const sentence = t(`headline_${gap}`, { level: t(`level_${site.level}`) });
  return h('p', { className: 'headline' }, sentence);
}

/** Warns that visits may share a Tor circuit, as Chromium sends the proxy no user name. */
export function circuitHint({ proxyPort }: Settings): Child {
  return !FIREFOX && proxyPort !== null && h('p', { className: 'hint' }, t('sharedCircuit'));
}

/** Describes one means of recognising a browser, such as its cache, and says if it is hidden. */
function markFact(mark: Mark, site: SiteView, setup: Setup): Fact {
  const claim: PrivacyClaim = CLAIMS[mark];
  const words = t(`claim_${mark}`);
  // A trait, such as the IP address, shows in every visit. Other marks are left by one visit for
  // the next. While paused, the person uses their account in an ordinary window with no wipes, so
  // traits are hidden only as at the everyday level, and other marks are not hidden.
  if (claim.isTrait) {
    return [words, isHidden(claim, isPaused(site) ? { ...setup, level: 'everyday' } : setup)];
  }
  if (isPaused(site) || site.mode === 'manual') return [words, false];
  if (isHidden(claim, setup)) return [words, true];
  // Some marks show only if the checkout left them, before the extension could watch the site.
  const onlyAtFirst = isHidden(claim, { ...setup, laterVisit: true });
  return [onlyAtFirst ? t('fact_fromCheckout', { mark: words }) : words, false];
}

function allFacts(site: SiteView, settings: Settings): Fact[] {
  const setup = privacySetupOf(site, settings);
  const attributes = new Set(site.plans.flatMap((plan) => Object.keys(plan.attributes)));
  return [
    [t('fact_purchase'), !isPaused(site) && !site.named],
    [t('fact_pages'), !isPaused(site) && site.mode === 'page'],
    [t('fact_inPage'), false],
    ...[...attributes].map(
      (attribute): Fact => [t('fact_attribute', { attribute }), !site.consent.includes(attribute)],
    ),
    ...(Object.keys(CLAIMS) as Mark[]).map((mark) => markFact(mark, site, setup)),
    ...NEVER_HIDDEN[setup.browser].map((gap): Fact => [t(`gap_${gap}`), false]),
  ];
}

/** A collapsed panel with two lists: what the site can see, and what is hidden from it. */
export function exposure(site: SiteView, settings: Settings): HTMLElement {
  const all = allFacts(site, settings);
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
