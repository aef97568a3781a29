// What the person is shown of a stored subscription.

import { periodAt, periodStart } from '../../common/src/epochs.ts';
import { passesEndAt } from './top-up-schedule.ts';
import type { ServiceSummary, Standing, Subscription } from './types.ts';
import { countUsed } from './used-indices.ts';
import type { StoredSubscription } from './wallet-format.ts';

export function summarize({ serviceId, name, origins, authUrl }: ServiceSummary): ServiceSummary {
  return { serviceId, name, origins, authUrl };
}

/** The current period by the service's clock, as last measured. */
const periodNow = (subscription: StoredSubscription, deviceTime: number): number =>
  periodAt(subscription, deviceTime + (subscription.clockOffsets.at(-1) ?? 0));

/**
 * How many single requests each of this period's passes has left. An allowance that is in use keeps
 * the count that it had at its first use.
 */
function allowancesOf(
  subscription: StoredSubscription,
  deviceTime: number,
): Subscription['allowances'] {
  const { passes, allowances = [], usage = [] } = subscription;
  const period = periodNow(subscription, deviceTime);
  const renewsAt = periodStart(subscription, period + 1);
  return passes
    .filter((pass) => pass.period === period)
    .flatMap(({ plan, keyId }) => {
      const spent = usage.filter((each) => each.keyId === keyId);
      const untouched = allowances.filter(
        (each) =>
          each.plan === plan &&
          each.period === period &&
          !spent.some(({ name }) => name === each.name),
      );
      // `used` is a set of bits in base64url, so an empty text means that nothing is used.
      return [...spent, ...untouched.map((each) => ({ ...each, used: '' }))].map(
        ({ name, count, used }) => ({ plan, name, count, left: count - countUsed(used), renewsAt }),
      );
    });
}

/** A cancelled order or a lost seat is reported even while the stored passes still work. */
function standingOf(subscription: StoredSubscription, deviceTime: number): Standing {
  const { topUpRefusal, passes, offers } = subscription;
  if (topUpRefusal === 'voucher_cancelled') return 'cancelled';
  if (topUpRefusal === 'voucher_unknown' || topUpRefusal === 'no_seats_left') return 'seat_lost';
  const current = periodNow(subscription, deviceTime);
  if (passes.some(({ period }) => period === current)) return 'active';
  if (topUpRefusal === 'voucher_expired') return 'ended';
  if (offers.length > 0) return 'plan_offered';
  return passes.some(({ period }) => period > current) ? 'starts_later' : 'top_up_due';
}

export function describeSubscription(
  subscription: StoredSubscription,
  deviceTime: number,
): Subscription {
  const { site, plans, offers, passes, consent, mirror, stop, topUpRefusal } = subscription;
  const lastPassEnd = passesEndAt(subscription);
  return {
    ...summarize(subscription),
    site,
    plans: plans.map(({ plan: { id, name }, endsAt }) => ({
      id,
      name,
      // With no more passes to come, the date on the voucher is no longer true.
      endsAt: topUpRefusal ? Math.min(endsAt, lastPassEnd || deviceTime) : endsAt,
      attributes: passes.findLast((pass) => pass.plan === id)?.attributes ?? {},
    })),
    offeredPlans: offers,
    passesEndAt: lastPassEnd,
    allowances: allowancesOf(subscription, deviceTime),
    standing: standingOf(subscription, deviceTime),
    consent,
    ...(mirror && { mirror }),
    ...(stop && { stop }),
  };
}
