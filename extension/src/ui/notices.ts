// What a subscription has to tell the person, in the popup and in the settings.

import { maximumAccess, standardAccess } from '../access.ts';
import { needsPermission, type Settings, type SiteView } from '../model.ts';
import { call } from './background.ts';
import { button, requestAccess } from './controls.ts';
import { type Child, h, t } from './dom.ts';
import { obstaclePanel } from './obstacles.ts';
import { failureTitle, notice, remedy } from './remedies.ts';

export function failureNotice(site: SiteView): Child {
  return site.failure && notice(failureTitle(site.failure), ...remedy(site, site.failure));
}

/** An extra plan needs the person's consent, as an unusual set of plans could identify them. */
export function planOffers({ serviceId, offeredPlans }: SiteView): Child[] {
  return offeredPlans.map(({ id, name }) =>
    notice(
      t('planOffered', { plan: name }),
      h('p', {}, t('planOfferedHint')),
      button(t('acceptPlan'), () => call('acceptPlan', serviceId, id), { id: `accept-${id}` }),
    ),
  );
}

/** Asks for access to the site's whole domains, where only its listed hosts are granted. */
function domainRequest(site: SiteView): HTMLElement {
  const allow = () => requestAccess(standardAccess(site));
  return notice(
    t('domainAccessTitle'),
    h('p', {}, t('domainAccessLead')),
    button(t('allowAccess'), allow, { id: `domain-${site.serviceId}` }),
  );
}

/**
 * `named`: the person typed a password, e-mail address or card number in this anonymous visit.
 * `outgrewWipe`: the site used more hosts than a wipe can list, so some of its data may remain.
 */
export function notices(site: SiteView): Child[] {
  const { obstacle, named, outgrewWipe, domainAccess, failure } = site;
  return [
    failureNotice(site),
    obstacle && h('div', { className: 'notice', role: 'alert' }, ...obstaclePanel(site, 'strong')),
    named && notice(t('namedTitle'), h('p', {}, t('namedLead'))),
    outgrewWipe && notice(t('outgrewWipeTitle'), h('p', {}, t('outgrewWipeLead'))),
    !domainAccess && !needsPermission(failure) && domainRequest(site),
    ...planOffers(site),
  ];
}

/** A button that asks for the optional permissions, unless they are granted already. */
export function moreAccess(site: SiteView, { proxyPort }: Settings): Child {
  const allow = async () => {
    await requestAccess(maximumAccess(site, proxyPort !== null));
    return t('moreAccessGiven');
  };
  return (
    !site.fullAccess &&
    h(
      'div',
      { className: 'field' },
      button(t('moreAccess'), allow, { id: `more-${site.serviceId}` }),
      h('p', { className: 'hint' }, t(FIREFOX ? 'moreAccessHint' : 'moreAccessHintChromium')),
    )
  );
}
