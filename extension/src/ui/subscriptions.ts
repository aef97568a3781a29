// The settings page's card for each subscription.

import { originOf, patternsFor, subscribePage } from '../addresses.ts';
import type { Overview, Settings, SiteView } from '../model.ts';
import { call, failureMessage } from './background.ts';
import { button, field, form, requestAccess, savedField, textInput } from './controls.ts';
import { type Child, fill, h, t } from './dom.ts';
import { circuitHint, exposure } from './exposure.ts';
import { moreAccess, notices } from './notices.ts';
import { levelField } from './obstacles.ts';
import { failureTitle, notice } from './remedies.ts';
import { fingerprint, modeField, planList, sessionLine } from './site-parts.ts';

/** A checkbox for each attribute on the passes, such as a region, that lets the site see it. */
function consentFields({ serviceId, plans, consent }: SiteView): HTMLElement[] {
  const entries = plans.flatMap(({ attributes }) => Object.entries(attributes));
  const boxes = [...new Set(entries.map(([name]) => name))].map((name) =>
    h('input', {
      type: 'checkbox',
      id: `consent-${serviceId}-${name}`,
      name,
      checked: consent.includes(name),
    }),
  );
  // Reads every box, because `consent` is out of date from one click until the next redraw.
  const save = () =>
    call(
      'setConsent',
      serviceId,
      boxes.filter((box) => box.checked).map((box) => box.name),
    );
  return boxes.map((box) => {
    const values = entries.filter(([name]) => name === box.name).map(([, value]) => value);
    const value = [...new Set(values)].join(', ');
    return savedField(t('consentField', { attribute: box.name, value }), box, save);
  });
}

/** The service's fingerprint, and the address of a mirror: an independent copy of its keys. */
function keysPanel(site: SiteView): HTMLElement {
  const { serviceId, mirror = '' } = site;
  const address = textInput({
    id: `mirror-${serviceId}`,
    type: 'url',
    required: false,
    value: mirror,
  });
  const save = async () => {
    if (originOf(address.value)) await requestAccess({ origins: patternsFor([address.value]) });
    await call('setMirror', serviceId, address.value);
  };
  return h(
    'details',
    { id: `keys-${serviceId}` },
    h('summary', {}, t('keys')),
    fingerprint(site),
    form(t('saveMirror'), save, [
      field(t('mirror'), address, t(mirror ? 'mirrorOn' : 'mirrorHint')),
    ]),
  );
}

/** Asks for confirmation, since only an earlier backup brings a removed subscription back. */
function removeButton({ serviceId, name }: SiteView): HTMLElement {
  const container = h('div', { className: 'stack' });
  const askToConfirm = async () => {
    const remove = button(t('removeConfirm'), () => call('unsubscribe', serviceId));
    const keep = button(t('removeCancel'), showButton, { primary: true });
    const choices = h('div', { className: 'row' }, keep, remove);
    fill(container, notice(t('removeQuestion', { name }), h('p', {}, t('removeHint')), choices));
    keep.querySelector('button')?.focus();
  };
  const showButton = async () =>
    fill(container, button(t('remove'), askToConfirm, { id: `remove-${serviceId}` }));
  void showButton();
  return container;
}

function managePanel(site: SiteView): HTMLElement {
  const { serviceId } = site;
  const topUp = () => call('topUp', site.site).then(() => t('toppedUp'));
  return h(
    'details',
    { id: `manage-${serviceId}` },
    h('summary', {}, t('manage')),
    h('p', { className: 'hint' }, t('topUpHint')),
    button(t('topUp'), topUp, { id: `top-up-${serviceId}` }),
    h('p', {}, h('a', { href: subscribePage(site.site, true) }, t('hasMoved'))),
    removeButton(site),
  );
}

/** Shown while the person uses their named account. Its button returns to anonymous visits. */
function pausedNotice(site: SiteView): HTMLElement {
  const resume = () => call('newIdentity', site.serviceId, chrome.tabs.TAB_ID_NONE);
  return h('div', { className: 'stack' }, sessionLine(site), button(t('resume'), resume));
}

function card(site: SiteView, settings: Settings): HTMLElement {
  const managed = site.failure?.code !== 'setup_needed';
  return h(
    'article',
    { className: 'card' },
    h('h3', {}, site.name),
    h('p', { className: 'hint' }, site.origins.map((origin) => new URL(origin).host).join(' · ')),
    planList(site),
    ...notices(site),
    circuitHint(settings),
    site.session.status === 'paused' && pausedNotice(site),
    managed && levelField(site),
    managed && modeField(site),
    managed && moreAccess(site, settings),
    ...consentFields(site),
    managed && exposure(site, settings),
    keysPanel(site),
    managePanel(site),
  );
}

export function subscriptionCards({ sites, settings, failure }: Overview): Child[] {
  if (failure) return [notice(failureTitle(failure), h('p', {}, failureMessage(failure)))];
  if (sites.length === 0) return [h('p', { className: 'hint' }, t('noSubscriptions'))];
  return sites.map((site) => card(site, settings));
}
