// What a subscription has to tell the person, in the popup and in the settings.

import { accessWanted } from '../access.ts';
import type { Settings, SiteView } from '../model.ts';
import { call } from './background.ts';
import { button, requestAccess } from './controls.ts';
import { type Child, h, t } from './dom.ts';
import { failureTitle, notice, remedy } from './remedies.ts';
import { strictObstacle } from './strict.ts';

export function failureNotice(site: SiteView): Child {
  return site.failure && notice(failureTitle(site.failure), ...remedy(site, site.failure));
}

export function notices(site: SiteView): Child[] {
  const { serviceId, offeredPlans, obstacle, named } = site;
  const offers = offeredPlans.map(({ id, name }) =>
    notice(
      t('planOffered', name),
      h('p', {}, t('planOfferedHint')),
      button(t('acceptPlan'), () => call('acceptPlan', serviceId, id), { id: `accept-${id}` }),
    ),
  );
  return [
    failureNotice(site),
    obstacle && h('div', { className: 'notice', role: 'alert' }, ...strictObstacle(site, 'strong')),
    named && notice(t('namedTitle'), h('p', {}, t('namedLead'))),
    ...offers,
  ];
}

/** The optional permissions, which the person may refuse and still read. */
export function moreAccess(site: SiteView, { proxyPort }: Settings): Child {
  const allow = async () => {
    await requestAccess(accessWanted(site, proxyPort !== null));
    return t('moreAccessGiven');
  };
  return (
    !site.fullAccess &&
    h(
      'div',
      { className: 'field' },
      button(t('moreAccess'), allow, { id: `more-${site.serviceId}` }),
      h('p', { className: 'hint' }, t('moreAccessHint')),
    )
  );
}
