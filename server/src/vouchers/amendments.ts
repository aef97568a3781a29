// What each of the publisher's calls does to an order's record. An order has one grant (a span of
// time with a plan and seats) from each source: billing, import, api and support. A transaction may
// be retried on a record that already has its change, so every amendment must be idempotent.

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import type { Plan } from '../../../common/src/directory.ts';
import {
  endOf,
  endWithoutSupport,
  grantsOf,
  startGift,
  startOf,
  statusOf,
  termsAt,
  unredeemedGift,
} from './grants.ts';
import { type Action, type Actor, Contact, Source } from './members.ts';
import {
  DAY_MS,
  Dated,
  DeviceReplacement,
  Extension,
  MAX_TIME,
  NewEnd,
  OrderChange,
  Replacement,
  throwInvalid,
  validated,
} from './orders.ts';
import type { OrderRecord, StoredGrant, StoredTerms } from './record.ts';
import { REQUEST_IDS_KEPT } from './record-formats.ts';
import { type Context, freeSeat, reopenSeat, startPlan } from './seats.ts';

export type Amendment = (record: OrderRecord, context: Context) => void;

/** Validates the action. Its request id is chosen once here, so that all retries share it. */
export function amendmentFor({ kind, ...fields }: Action, by: Actor): Amendment {
  switch (kind) {
    case 'extend': {
      const { endsAt, days, requestId = randomUUID() } = validated(Extension, fields);
      if ((days === undefined) === (endsAt === undefined))
        throwInvalid('Give either days or endsAt.');
      return (record, { time }) => {
        if (endsAt) extendTo(record, endsAt, by, time);
        else if (recordIfNewRequest(record, 'extensions', requestId)) {
          addTime(record, (days as number) * DAY_MS, by, time);
        }
      };
    }
    case 'setEnd': {
      const { endsAt, asOf } = validated(NewEnd, fields);
      return (record, { time }) => {
        if (recordIfLatest(record, 'end', asOf)) setEnd(record, endsAt, by, time);
      };
    }
    case 'change': {
      const change = validated(OrderChange, fields);
      return (record, context) => {
        if (recordIfLatest(record, 'change', change.asOf)) changeTerms(record, change, by, context);
      };
    }
    case 'cancel':
    case 'resume': {
      const { asOf } = validated(Dated, fields);
      return (record, { time }) => setCancelled(record, kind === 'cancel', time, asOf);
    }
    case 'freeSeat': {
      const { deviceId } = validated(v.object({ deviceId: v.string() }), fields);
      return (record) => freeSeat(record, deviceId);
    }
    case 'replaceCode': {
      const { requestId } = validated(Replacement, fields);
      return (record) => {
        if (recordIfNewRequest(record, 'replacements', requestId)) record.codeVersion++;
      };
    }
    case 'replaceDevice': {
      const { requestId = randomUUID(), ...which } = validated(DeviceReplacement, fields);
      return (record, context) => {
        if (!recordIfNewRequest(record, 'replacements', requestId)) return;
        reopenSeat(record, which, context);
        record.codeVersion++;
      };
    }
    case 'setContact': {
      const contact = validated(Contact, fields);
      return (record) => setContact(record, contact);
    }
    case 'removeGrant': {
      const { source } = validated(v.object({ source: Source }), fields);
      return (record) => {
        delete record.grants[source];
        if (!grantsOf(record).some(({ plan }) => plan)) {
          throwInvalid('source: No other grant names a plan. Cancel the order instead.');
        }
      };
    }
    default:
      return throwInvalid('kind: No such action.');
  }
}

/**
 * Validates a plan and its attributes. The default is the service's first plan. Values in `earlier`
 * carry over for those attributes that the new plan also has.
 */
export function choosePlan(
  plans: readonly Plan[],
  wanted: { plan?: string; attributes?: Record<string, string> },
  earlier: Record<string, string> = {},
): { plan: string; attributes: Record<string, string> } {
  const plan =
    plans.find(({ id }) => wanted.plan === undefined || id === wanted.plan) ??
    throwInvalid(`plan: Expected one of ${plans.map(({ id }) => id).join(', ')}.`);
  const kept = Object.entries(earlier).filter(([name]) =>
    plan.attributes.some((attribute) => attribute.name === name),
  );
  const attributes = { ...Object.fromEntries(kept), ...wanted.attributes };
  for (const { name, values } of plan.attributes) {
    if (!values.includes(attributes[name] as string)) {
      throwInvalid(`attributes.${name}: Expected one of ${values.join(', ')}.`);
    }
  }
  if (Object.keys(attributes).length > plan.attributes.length) {
    throwInvalid(`attributes: One of them is not an attribute of the plan ${plan.id}.`);
  }
  return { plan: plan.id, attributes };
}

function allTerms(record: OrderRecord): StoredTerms[] {
  return grantsOf(record).flatMap((grant) => (grant.lasting ? [grant, grant.lasting] : [grant]));
}

/** A rank above all others. Of the grants in force, the one with the highest sets the plan. */
export function nextRank(record: OrderRecord): number {
  return 1 + Math.max(0, ...allTerms(record).map(({ rank = 0 }) => rank));
}

/**
 * Turns support's extra days into fixed dates once they have begun. Otherwise a later renewal would
 * move them to its own end, and the member would get them twice.
 */
export function pinStartedExtraTime(record: OrderRecord, time: number): void {
  const { support } = record.grants;
  if (!support?.extraMs || endWithoutSupport(record) > time) return;
  const endsAt = Math.max(support.endsAt ?? 0, endWithoutSupport(record) + support.extraMs);
  Object.assign(support, { startsAt: startOf(record), endsAt, extraMs: undefined });
}

/**
 * The grant that a change is written to. An API call changes the `api` grant if that is the order's
 * only one, and is not a placeholder for billing's (`provisional`). Every other change goes into
 * the `support` grant, which is created if it is missing.
 */
function grantToAmend(record: OrderRecord, by: Actor): StoredGrant {
  const { api, billing, import: imported, support } = record.grants;
  const hasOtherGrants = billing || imported || support;
  if (by === 'api' && api && !api.provisional && !hasOtherGrants) return api;
  record.grants.support ??= {};
  return record.grants.support;
}

/** Remembers the request id. Returns false if it is among the latest `REQUEST_IDS_KEPT`. */
function recordIfNewRequest(record: OrderRecord, list: 'extensions' | 'replacements', id: string) {
  const known = record[list] ?? [];
  if (known.includes(id)) return false;
  record[list] = [...known, id].slice(-REQUEST_IDS_KEPT);
  return true;
}

/**
 * Records `asOf`, the time of a billing event. Returns false if a later event of this kind was
 * already applied. A call without `asOf` always counts as the latest.
 */
function recordIfLatest(record: OrderRecord, kind: 'change' | 'end', asOf?: number): boolean {
  if (asOf === undefined) return true;
  if (asOf < (record.asOf?.[kind] ?? 0)) return false;
  record.asOf = { ...record.asOf, [kind]: asOf };
  return true;
}

/**
 * Moves the end forwards only. A gift that is not redeemed yet gets fixed dates from now, unless it
 * would reach `endsAt` if it were redeemed now.
 */
function extendTo(record: OrderRecord, endsAt: number, by: Actor, time: number): void {
  const gift = unredeemedGift(record);
  if (gift?.giftMs && endsAt <= time + gift.giftMs) return;
  startGift(record, time);
  if (endsAt <= endOf(record)) return;
  if (endsAt > MAX_TIME) throwInvalid('days: The order would end too far in the future.');
  const startsAt = startOf(record);
  const grant = grantToAmend(record, by);
  Object.assign(grant, { startsAt: grant.startsAt ?? startsAt, endsAt });
}

/** Lengthens an unredeemed gift, adds extra days after the paid time, or moves the end. */
function addTime(record: OrderRecord, ms: number, by: Actor, time: number): void {
  const gift = unredeemedGift(record);
  const end = endOf(record);
  const { support, billing } = record.grants;
  const othersSetTheEnd = endWithoutSupport(record) > time && end > (support?.endsAt ?? 0);
  const isBilledOrByHand = billing !== undefined || by !== 'api';
  if (gift?.giftMs) {
    gift.giftMs += ms;
  } else if (othersSetTheEnd && isBilledOrByHand && end + ms <= MAX_TIME) {
    // The days are stored as a length that follows the paid time. As a fixed date they would be
    // absorbed by the next renewal, and would not move back after a refund.
    record.grants.support = { ...support, extraMs: (support?.extraMs ?? 0) + ms };
  } else {
    extendTo(record, Math.max(end, time) + ms, by, time);
  }
}

/**
 * Moves the end either way. An earlier end cuts every grant short, and drops extra days. A gift
 * that is not redeemed yet starts now.
 */
function setEnd(record: OrderRecord, endsAt: number, by: Actor, time: number): void {
  startGift(record, time);
  if (endOf(record) > endsAt) {
    for (const grant of grantsOf(record)) {
      grant.extraMs = undefined;
      if (grant.endsAt) grant.endsAt = Math.min(grant.endsAt, endsAt);
    }
  }
  extendTo(record, endsAt, by, time);
}

/** Cancels or resumes. `asOf` is the time of a billing event, which may arrive out of order. */
function setCancelled(record: OrderRecord, cancelled: boolean, time: number, asOf?: number): void {
  if (asOf !== undefined) {
    const { cancel = 0, resume = 0 } = record.asOf ?? {};
    // If a payment and a refund have the same time, the refund wins.
    if (asOf <= cancel || asOf < resume || (asOf === resume && !cancelled)) return;
    record.asOf = { ...record.asOf, [cancelled ? 'cancel' : 'resume']: asOf };
  }
  if (cancelled) {
    record.cancelled ??= { at: time };
    return;
  }
  record.cancelled = undefined;
  if (statusOf(record, time) !== 'cancelled') return;
  // The order is still cancelled through its grants, as after a refund, so resume those too.
  for (const grant of grantsOf(record)) grant.cancelledAt = undefined;
}

/**
 * Changes an order's seats, plan or attributes. If `grantToAmend` picks the `api` grant, that is
 * edited in place. Otherwise the `support` grant stores them as `lasting` terms, which apply while
 * any grant gives time. A new plan gets the highest `rank`, so that it overrides the plans of other
 * grants.
 */
function changeTerms(record: OrderRecord, change: OrderChange, by: Actor, context: Context): void {
  const present = termsAt(record, context.time);
  const set = (terms: StoredTerms): void => {
    const grant = grantToAmend(record, by);
    if (grant === record.grants.api) Object.assign(grant, terms);
    else grant.lasting = { ...grant.lasting, ...terms };
  };
  const { seats = present.seats, plan = present.plan, attributes, overlap = true } = change;
  if (seats !== present.seats) set({ seats });
  if (seats < present.seats) {
    // The order has the most seats of any grant, so every grant must be lowered.
    for (const terms of allTerms(record)) terms.seats &&= Math.min(terms.seats, seats);
  }
  if (change.plan === undefined && attributes === undefined) return;

  const chosen = choosePlan(context.service.plans, { plan, attributes }, present.attributes);
  if (plan !== present.plan || !isDeepStrictEqual(chosen.attributes, present.attributes)) {
    set({ ...chosen, rank: nextRank(record) });
  }
  // `overlap` lets devices get the new plan's passes while their old ones still work.
  if (change.plan !== undefined && overlap) startPlan(record, change, context);
}

/** `null` removes a detail. A change is marked as support's, so that no import overwrites it. */
function setContact(record: OrderRecord, given: Contact): void {
  const contact = { ...record.contact, setBy: record.contact?.setBy ?? 'support' };
  for (const field of ['email', 'name', 'language'] as const) {
    const value = given[field];
    if (value === undefined || (value ?? undefined) === contact[field]) continue;
    contact[field] = value ?? undefined;
    contact.setBy = 'support';
    record.contact = contact;
  }
}
