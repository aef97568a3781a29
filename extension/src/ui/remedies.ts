// Each failure with its explanation and the button that deals with it.

import { isDisputed } from '../../../agent/src/client-rules.ts';
import { standardAccess } from '../access.ts';
import { type Failure, needsPermission, needsPurchase, type SiteView } from '../model.ts';
import { call, failureMessage } from './background.ts';
import { button, requestAccess } from './controls.ts';
import { type Child, h, t } from './dom.ts';
import { terms } from './site-parts.ts';

export function failureTitle({ code }: Failure): string {
  return t.lookUp(`failure_${code}`) ?? t('failure_other');
}

/** Asks whether the site may see the attributes that it wants (`site.asked`), such as a region. */
function consentRequest(site: SiteView, refuseButton: Child): Child[] {
  const attributeValues = Object.assign({}, ...site.plans.map(({ attributes }) => attributes));
  const asked = site.asked.filter(
    (name) => Object.hasOwn(attributeValues, name) && !site.consent.includes(name),
  );
  const agree = async () => {
    await call('setConsent', site.serviceId, [...site.consent, ...asked]);
    await call('retry', site.serviceId, false);
  };
  return [
    h('p', {}, t('consentIntro', { name: site.name })),
    h(
      'ul',
      {},
      ...asked.map((name) => h('li', {}, h('strong', {}, `${name}: ${attributeValues[name]}`))),
    ),
    h('p', { className: 'hint' }, t('consentHint')),
    h(
      'div',
      { className: 'row' },
      button(t('consentAgree'), agree, { primary: true }),
      refuseButton,
    ),
  ];
}

/** Explains a failure, with the button that fixes it. `alternative` is a second button to offer. */
export function remedy(site: SiteView, failure: Failure, alternative?: Child): Child[] {
  const { serviceId } = site;
  const options = { id: `remedy-${serviceId}`, primary: true };
  const explanation = h('p', {}, failureMessage(failure));
  const retry = (takeOver: boolean) => call('retry', serviceId, takeOver);
  // Another device is using the subscription.
  if (isDisputed(failure)) {
    const what = t(failure.code === 'pass_in_use' ? 'disputedHere' : 'disputedThere');
    return [h('p', {}, what), button(t('continueHere'), () => retry(true), options)];
  }
  if (failure.code === 'consent_required') return consentRequest(site, alternative);
  if (failure.code === 'access_needed') {
    const allow = () => requestAccess(standardAccess(site));
    return [explanation, button(t('allowAccess'), allow, options)];
  }
  if (needsPermission(failure)) {
    const service = { ...site, origins: failure.origins ?? site.origins };
    // Send the command first, since the permission prompt closes the popup and ends this script.
    const setUp = () =>
      Promise.all([
        call('setUp', serviceId, service.origins),
        requestAccess(standardAccess(service)),
      ]);
    return [
      explanation,
      terms(service),
      h('div', { className: 'row' }, button(t('setUp'), setUp, options), alternative),
    ];
  }
  if (failure.code === 'site_refuses') return [explanation];
  // A top-up fetches new passes, which helps after a renewal or a change of the service's keys.
  const topUpHelps = needsPurchase(failure) || failure.code === 'key_mismatch';
  const topUp = () => call('topUp', site.site).then(() => retry(false));
  return [
    explanation,
    failure.stopped && h('p', { className: 'hint' }, t('stopHint')),
    h(
      'div',
      { className: 'row' },
      button(t('tryAgain'), () => retry(false), options),
      topUpHelps && button(t('topUp'), topUp, { id: `top-up-now-${serviceId}` }),
      alternative,
    ),
    topUpHelps && h('p', { className: 'hint' }, t('topUpNowHint')),
  ];
}

export function notice(title: string, ...children: Child[]): HTMLElement {
  return h('div', { className: 'notice', role: 'alert' }, h('strong', {}, title), ...children);
}
