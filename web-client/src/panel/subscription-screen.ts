// The panel of a browser that has a subscription.

import type { Subscription } from '../../../agent/src/types.ts';
import { readDevice } from '../device.ts';
import { countdown, h } from '../dom.ts';
import { agent, subscriptionAt } from '../wallet/agent.ts';
import { CAUSE_BY_STANDING, faultOf, isOrderFault, refineFault } from '../wallet/faults.ts';
import { textOf } from '../wallet/localize.ts';
import { switchIdentity } from '../wallet/wipe.ts';
import { remove } from './actions.ts';
import { handOverOffer } from './hand-over.ts';
import {
  button,
  collapsible,
  link,
  newLinkHelp,
  type Part,
  p,
  type Screen,
  voucherForm,
} from './parts.ts';

/**
 * A top-up fetches the passes for the coming periods, and also learns whether the order has ended.
 */
function topUpButton(
  { t, origin, run, showStatus }: Screen,
  label: string,
  className = '',
): HTMLElement {
  const topUp = async (): Promise<void> => {
    try {
      await agent.topUp(origin);
      showStatus(t('panel.toppedUp'));
    } catch (error) {
      // The screen explains a refused order itself. The server's error would blame a voucher code.
      const fault = faultOf(error);
      if (!isOrderFault(fault) || refineFault(fault, await subscriptionAt(origin)) === fault)
        throw error;
      showStatus(t('panel.checked'));
    }
  };
  return button(label, () => run(topUp), className);
}

/** The plans and their end dates, or else why the reader cannot read and what they can do. */
function statusParts(screen: Screen, subscription: Subscription): Part[] {
  const { t, links } = screen;
  const topic = CAUSE_BY_STANDING[subscription.standing];
  if (!topic)
    return subscription.plans.map(({ name, endsAt }) => p(t('panel.plan', { name, end: endsAt })));
  const cause = h('p', { className: 'problem' }, textOf(screen, { topic }));
  if (topic === 'no_pass') return [cause, topUpButton(screen, t('choice.topUp'), 'button')];
  if (topic === 'plan_offered' || topic === 'starts_later') return [cause];
  if (topic === 'seat_lost') {
    // A reader who has just opened a new link must not be told to ask for one.
    return screen.code ? [] : [cause, p(...newLinkHelp(screen, 'mailLink')), voucherForm(screen)];
  }
  const renew = link(screen, links.subscribe ?? links.support ?? '/', t('choice.renew'), 'button');
  return [cause, renew, topUpButton(screen, t('choice.checkAgain'))];
}

/** The button that starts a fresh anonymous identity, which the site can't link to the last one. */
function identityControls(screen: Screen, hasPasses: boolean): Part[] {
  const { t, origin, runSwitch, showStatus } = screen;
  if (readDevice().usingAccount) {
    const goAnonymous = () => runSwitch(() => switchIdentity(origin, 'anonymous'));
    return [p(t('notice.using_account')), button(t('choice.goAnonymous'), goAnonymous)];
  }
  const newIdentity = async (): Promise<void> => {
    const until = await switchIdentity(origin, 'anonymous');
    const waiting = h('span', {}, ...countdown(t.lookUp('panel.countdown') ?? '', until));
    showStatus(waiting);
    setTimeout(() => waiting.replaceWith(t('panel.nextSession')), until - Date.now());
  };
  return [hasPasses && button(t('panel.newIdentity'), () => runSwitch(newIdentity))];
}

/** One checkbox for each attribute on the reader's passes, to allow showing it to the site. */
function consentCheckboxes(
  { t, run }: Screen,
  { serviceId, plans, consent }: Subscription,
): Part[] {
  const attributes: Record<string, string> = Object.assign(
    {},
    ...plans.map((plan) => plan.attributes),
  );
  return Object.entries(attributes).map(([name, value]) => {
    const checked = consent.includes(name);
    const next = checked ? consent.filter((each) => each !== name) : [...consent, name];
    const onchange = () => run(() => agent.setConsent(serviceId, next));
    const box = h('input', { type: 'checkbox', checked, onchange });
    return h('label', {}, box, ' ', t('panel.consent', { name, value }));
  });
}

export function subscriptionScreen(
  screen: Screen,
  subscription: Subscription,
  recoveryCode: string,
): Part[] {
  const { t, code, redeemed, seatTaken, origin, run, runSwitch } = screen;
  const { serviceId, offeredPlans, passesEndAt } = subscription;
  const hasPasskey = readDevice().backup === 'passkey';
  const hasPasses = passesEndAt > Date.now();
  const hasSeat = subscription.standing !== 'seat_lost';
  const recovery = collapsible(
    t('panel.recoveryCode'),
    p(t(hasPasskey ? 'panel.keepSecret' : 'panel.saveCode')),
    h('pre', {}, recoveryCode),
  );
  recovery.open = redeemed && !hasPasskey;
  return [
    h('h2', {}, t(subscription.standing === 'active' ? 'panel.subscribed' : 'basic.title')),
    code !== undefined &&
      !seatTaken &&
      button(t('panel.addVoucher'), () => runSwitch(() => screen.redeem(code)), 'button'),
    ...statusParts(screen, subscription),
    ...offeredPlans.flatMap(({ id, name }) => [
      p(t('panel.planOffer', { name })),
      button(
        t('panel.acceptPlan', { name }),
        () => run(() => agent.acceptPlan(serviceId, id)),
        'button',
      ),
    ]),
    redeemed && p(t('panel.justBought')),
    hasPasses && link(screen, '/', t('panel.read'), 'button'),
    ...identityControls(screen, hasPasses),
    ...consentCheckboxes(screen, subscription),
    recovery,
    hasSeat && handOverOffer(screen, recoveryCode),
    hasPasses &&
      collapsible(
        t('panel.topUp'),
        p(t('panel.passesUntil', { end: passesEndAt }), ' ', t('panel.topUpHow')),
        topUpButton(screen, t('choice.topUp')),
      ),
    collapsible(
      t('panel.remove'),
      p(t('panel.removeHow')),
      button(t('panel.removeButton'), () => runSwitch(() => remove(origin, subscription))),
    ),
  ];
}
