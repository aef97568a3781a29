// What an order's grants add up to at any moment: its plan, seats, end and status. A grant is a
// span of time from one source (billing, import, api or support). Support's grant may also have
// `extraMs`, time that follows the end of the others, and `lasting`, terms that were set by hand.

import { AnonPassError } from '../../../common/src/errors.ts';
import type { Voucher } from './orders.ts';
import type { OrderRecord, StoredGrant, StoredTerms } from './record.ts';

/** Later than any valid time. It is used as the end of a gift that is not redeemed yet. */
export const NEVER = 2e14;

export type Status = Voucher['status'];

export interface Terms {
  readonly plan: string;
  readonly attributes: Record<string, string>;
  readonly seats: number;
}

/** A span of time that is granted on one plan. */
export interface PlanSpan {
  readonly plan: string;
  readonly from: number;
  until: number;
}

export const grantsOf = (record: OrderRecord): StoredGrant[] => Object.values(record.grants);

/** The grant of a gift that is not redeemed yet, if the order has one. */
export const unredeemedGift = (record: OrderRecord): StoredGrant | undefined =>
  grantsOf(record).find(({ giftMs }) => giftMs);

const isNotCancelled = (grant: StoredGrant): boolean => grant.cancelledAt === undefined;
const startOfGrant = (grant: StoredGrant): number => grant.startsAt ?? 0;
const endOfGrant = (grant: StoredGrant): number => (grant.giftMs ? NEVER : (grant.endsAt ?? 0));
const covers = (grant: StoredGrant, time: number): boolean =>
  isNotCancelled(grant) && startOfGrant(grant) <= time && time < endOfGrant(grant);

export function startOf(record: OrderRecord): number {
  return Math.min(...grantsOf(record).map(({ startsAt = NEVER }) => startsAt));
}

/**
 * When the last grant other than support's ends or was cancelled. Support's extra days start then.
 */
export function endWithoutSupport({ grants: { support, ...others } }: OrderRecord): number {
  return Math.max(0, ...Object.values(others).map((one) => one.cancelledAt ?? endOfGrant(one)));
}

/**
 * The end of the time that is granted, leaving out grants that were cancelled. It ignores a
 * cancellation of the whole order, and is `NEVER` for a gift that is not redeemed yet.
 */
export function endOf(record: OrderRecord): number {
  const extraMs = record.grants.support?.extraMs;
  const ends = grantsOf(record).filter(isNotCancelled).map(endOfGrant);
  return Math.max(extraMs ? endWithoutSupport(record) + extraMs : 0, ...ends);
}

/** When the order stops or stopped being active, and the status that it has from then on. */
export function endingOf(record: OrderRecord): { status: Status; time: number } {
  if (record.cancelled) return { status: 'cancelled', time: record.cancelled.at };
  const end = endOf(record);
  const cancellations = grantsOf(record).flatMap(({ cancelledAt }) => cancelledAt ?? []);
  if (cancellations.length === 0) return { status: 'expired', time: end };
  return { status: 'cancelled', time: Math.max(end, ...cancellations) };
}

export function statusOf(record: OrderRecord, time: number): Status {
  return !record.cancelled && time < endOf(record) ? 'active' : endingOf(record).status;
}

export function requireActive(record: OrderRecord, time: number): void {
  const status = statusOf(record, time);
  if (status !== 'active') throw new AnonPassError(`voucher_${status}`);
}

/**
 * The terms at `time`: the most seats, and the plan with the highest `rank`, among the grants in
 * force and the `lasting` terms. A plan that was chosen later ranks higher, except that an import's
 * ranks lowest. If no grant is in force, the nearest one counts.
 */
export function termsAt(record: OrderRecord, time: number): Terms {
  const grants = grantsOf(record);
  const inForce: StoredTerms[] = grants.filter((grant) => covers(grant, time) && grant.plan);
  if (inForce.length === 0) inForce.push(nearestGrant(grants, time));
  const lasting = record.grants.support?.lasting;
  if (lasting) inForce.push(lasting);
  const chosen = inForce
    .filter(({ plan }) => plan)
    .reduce((best, one) => ((one.rank ?? 0) > (best.rank ?? 0) ? one : best));
  return {
    plan: chosen.plan as string,
    attributes: chosen.attributes ?? {},
    seats: Math.max(...inForce.map(({ seats = 1 }) => seats)),
  };
}

/**
 * The grant whose terms apply while none is in force: the next to start, or else the last to end.
 */
function nearestGrant(grants: StoredGrant[], time: number): StoredGrant {
  const withPlan = grants.filter(({ plan }) => plan);
  const [next] = withPlan
    .filter((grant) => isNotCancelled(grant) && startOfGrant(grant) > time)
    .sort((a, b) => startOfGrant(a) - startOfGrant(b));
  const stoppedAt = (grant: StoredGrant): number => grant.cancelledAt ?? endOfGrant(grant);
  return next ?? withPlan.reduce((last, one) => (stoppedAt(one) > stoppedAt(last) ? one : last));
}

/** The moments at which the terms may change, in order. The last is the order's end. */
export function boundariesOf(record: OrderRecord): number[] {
  const end = endOf(record);
  const edges = grantsOf(record).flatMap((grant) => [startOfGrant(grant), endOfGrant(grant)]);
  const all = new Set([0, ...edges, endWithoutSupport(record)].filter((time) => time < end));
  return [...all, end].sort((a, b) => a - b);
}

/**
 * All the time that is granted, in order. Gaps between grants are left out. Adjacent spans of one
 * plan are merged, even if their attributes differ.
 */
export function planSpansOf(record: OrderRecord): PlanSpan[] {
  const boundaries = boundariesOf(record);
  const extraFrom = record.grants.support?.extraMs ? endWithoutSupport(record) : NEVER;
  const spans: PlanSpan[] = [];
  for (const [i, until] of boundaries.slice(1).entries()) {
    const from = boundaries[i] as number;
    if (from < extraFrom && !grantsOf(record).some((grant) => covers(grant, from))) continue;
    const { plan } = termsAt(record, from);
    const last = spans.at(-1);
    if (last?.until === from && last.plan === plan) last.until = until;
    else spans.push({ from, until, plan });
  }
  return spans;
}

export function startGift(record: OrderRecord, time: number): void {
  for (const grant of grantsOf(record)) {
    if (!grant.giftMs) continue;
    Object.assign(grant, { startsAt: time, endsAt: time + grant.giftMs, giftMs: undefined });
  }
}
