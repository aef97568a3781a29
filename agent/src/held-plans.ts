// Which plans a wallet takes. A site can ask a session for each plan in turn, so a set of plans
// that the service chose would name the buyer.

import { periodStart } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import type { StoredSubscription } from './wallet-format.ts';

export type HeldPlans = StoredSubscription['plans'];

interface Occasion {
  readonly isRedemption: boolean;
  /** The plan that the person agreed to add. */
  readonly accept: string | undefined;
}

const find = (plans: HeldPlans, id: string | undefined): HeldPlans[number] | undefined =>
  plans.find(({ plan }) => plan.id === id);

/** Of the plans that the service lists: those held already, and at most one more. */
export function choosePlans(
  listed: HeldPlans,
  earlier: StoredSubscription | undefined,
  { isRedemption, accept }: Occasion,
): HeldPlans {
  if (accept && !find(listed, accept)) throw new AnonPassError('plan_not_offered');
  const taken = listed.filter(
    ({ plan }) => plan.id === accept || find(earlier?.plans ?? [], plan.id),
  );
  const mayAdd = taken.length === 0 && (isRedemption || !earlier);
  return mayAdd ? listed.slice(0, 1) : taken;
}

/** Sessions prefer the plans that come first: the one just chosen, then those still paid for. */
export function mergePlans(
  subscription: StoredSubscription,
  { listed, taken, isRedemption, accept }: Occasion & { listed: HeldPlans; taken: HeldPlans },
): void {
  const { plans: before, passes } = subscription;
  const chosen = taken.filter(
    ({ plan }) => isRedemption || plan.id === accept || !find(before, plan.id),
  );
  const others = before.filter(({ plan }) => !find(chosen, plan.id));
  if (isRedemption) {
    // A redemption hears of one voucher only, and the plan may have a longer one.
    const longest = chosen.map(({ plan, endsAt }) => ({
      plan,
      endsAt: Math.max(endsAt, find(before, plan.id)?.endsAt ?? 0),
    }));
    subscription.plans = [...longest, ...others];
  } else {
    const paid = others.flatMap(({ plan }) => find(taken, plan.id) ?? []);
    const runningOut = others.flatMap(({ plan, endsAt }) => {
      const last = passes.findLast((pass) => pass.plan === plan.id);
      if (!last || find(taken, plan.id)) return [];
      return { plan, endsAt: Math.min(endsAt, periodStart(subscription, last.period + 1)) };
    });
    subscription.plans = [...chosen, ...paid, ...runningOut];
  }
  const standing = isRedemption ? subscription.offers.filter(({ id }) => !find(listed, id)) : [];
  const offered = listed.map(({ plan: { id, name }, endsAt }) => ({ id, name, endsAt }));
  subscription.offers = [...offered, ...standing].filter(({ id }) => !find(subscription.plans, id));
}
