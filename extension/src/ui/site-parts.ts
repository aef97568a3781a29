// Pieces that describe a subscription, shared by the popup and the full pages.

import { hex } from '@scure/base';
import type { ServiceSummary } from '../../../agent/src/types.ts';
import { fromBase64url } from '../../../common/src/schemas.ts';
import { IDENTITY_MODES, type IdentityMode, type SiteView } from '../model.ts';
import { call } from './background.ts';
import { countdown, savedField, select } from './controls.ts';
import { h, t } from './dom.ts';

export function planList({ plans }: SiteView): HTMLElement {
  const lines = plans.map(({ name, endsAt }) =>
    h('li', {}, t(endsAt > Date.now() ? 'planUntil' : 'planEnded', { plan: name, end: endsAt })),
  );
  return h('ul', { className: 'plans' }, ...lines);
}

/** The service's id in groups of four hex digits, to compare with a published one. */
export function fingerprint({ serviceId }: ServiceSummary): HTMLElement {
  const groups = hex.encode(fromBase64url(serviceId)).replace(/(.{4})(?=.)/g, '$1 ');
  return h(
    'div',
    { className: 'field' },
    h('span', { className: 'label' }, t('fingerprint')),
    h('code', { className: 'fingerprint' }, groups),
    h('p', { className: 'hint' }, t('fingerprintHint')),
  );
}

/** What the person agrees to when the extension takes over a site. */
export function terms({ origins }: ServiceSummary): HTMLElement {
  return h(
    'div',
    { className: 'terms' },
    h('p', {}, t('termsAccess')),
    h('ul', {}, ...origins.map((origin) => h('li', {}, h('code', {}, new URL(origin).host)))),
    h('p', {}, t('termsWipe')),
  );
}

export function sessionLine({ session }: Pick<SiteView, 'session'>): HTMLElement {
  const waiting = session.status === 'waiting';
  return h(
    'p',
    { className: `session ${session.status}` },
    h('span', {}, waiting ? t(`waiting_${session.reason}`) : t(`session_${session.status}`)),
    waiting && countdown(session.until),
  );
}

export function modeField({ serviceId, mode }: SiteView): HTMLElement {
  const options = IDENTITY_MODES.map((each): [string, string] => [each, t(`mode_${each}`)]);
  const control = select(`mode-${serviceId}`, options, mode);
  const save = () => call('setMode', serviceId, control.value as IdentityMode);
  return savedField(t('mode'), control, save, t(`modeHint_${mode}`));
}
