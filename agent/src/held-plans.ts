// Decides which plans a wallet accepts. A site can ask a session for each plan in turn, so a
// service that could add plans freely could give each buyer a unique set.

import { periodStart } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import type { StoredSubscription } from './wallet-format.ts';

export type HeldPlans = StoredSubscription['plans'];

interface PlanRequest {
  readonly isRedemption: boolean;
  /** The plan that the person agreed to add. */
  readonly accept: string | undefined;
}

const findPlan = (plans: HeldPlans, id: string | undefined): HeldPlans[number] | undefined =>
  plans.find(({ plan }) => plan.id === id);

/**
 * Picks, from the plans that the service lists, those that the wallet holds and the one that the
 * person agreed to add. If there are none, a new voucher or a new subscription gets the first
 * listed.
 */
export function choosePlans(
  listed: HeldPlans,
  stored: StoredSubscription | undefined,
  { isRedemption, accept }: PlanRequest,
): HeldPlans {
  if (accept && !findPlan(listed, accept)) throw new AnonPassError('plan_not_offered');
  const accepted = listed.filter(
    ({ plan }) => plan.id === accept || findPlan(stored?.plans ?? [], plan.id),
  );
  const mayAdd = accepted.length === 0 && (isRedemption || !stored);
  return mayAdd ? listed.slice(0, 1) : accepted;
}

/**
 * Updates the subscription's plans after a redemption or top-up, and keeps the other listed plans
 * as offers. Sessions prefer earlier plans, so the order is: just added, still paid for, running
 * out.
 */
export function mergePlans(
  subscription: StoredSubscription,
  {
    listed,
    accepted,
    isRedemption,
    accept,
  }: PlanRequest & { listed: HeldPlans; accepted: HeldPlans },
): void {
  const { plans: before, passes } = subscription;
  const added = accepted.filter(
    ({ plan }) => isRedemption || plan.id === accept || !findPlan(before, plan.id),
  );
  const others = before.filter(({ plan }) => !findPlan(added, plan.id));
  if (isRedemption) {
    // A redemption reports only one voucher, and an earlier voucher for the plan may end later.
    const withLatestEnd = added.map(({ plan, endsAt }) => ({
      plan,
      endsAt: Math.max(endsAt, findPlan(before, plan.id)?.endsAt ?? 0),
    }));
    subscription.plans = [...withLatestEnd, ...others];
  } else {
    const stillPaid = others.flatMap(({ plan }) => findPlan(accepted, plan.id) ?? []);
    // A top-up lists every paid plan, so any other lasts only as long as its last pass.
    const runningOut = others.flatMap(({ plan, endsAt }) => {
      const lastPass = passes.findLast((pass) => pass.plan === plan.id);
      if (!lastPass || findPlan(accepted, plan.id)) return [];
      return { plan, endsAt: Math.min(endsAt, periodStart(subscription, lastPass.period + 1)) };
    });
    subscription.plans = [...added, ...stillPaid, ...runningOut];
  }
  const earlierOffers = isRedemption
    ? subscription.offers.filter(({ id }) => !findPlan(listed, id))
    : [];
  const offered = listed.map(({ plan: { id, name }, endsAt }) => ({ id, name, endsAt }));
  subscription.offers = [...offered, ...earlierOffers].filter(
    ({ id }) => !findPlan(subscription.plans, id),
  );
}
