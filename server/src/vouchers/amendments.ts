// What each of the publisher's calls does to a record. The ledger may run one again on its own
// result, so each does no more the second time.

import { isDeepStrictEqual } from 'node:util';
import type { Plan } from '../../../common/src/directory.ts';
import { type Calendar, periodAt, periodStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import {
  checked,
  DAY_MS,
  invalid,
  MAX_SEATS,
  type Order,
  type OrderChange,
  OrderId,
  OrderTerms,
  type Voucher,
} from './orders.ts';
import { formerPlanPeriods, type Seat, servedSeats, type VoucherRecord } from './record.ts';

const DEFAULT_DAYS = 30;
const EXTENSIONS_REMEMBERED = 50;

/** Without an id, the first plan. */
function findPlan(plans: readonly Plan[], planId: string | undefined): Plan {
  return (
    plans.find(({ id }) => planId === undefined || id === planId) ??
    invalid(`plan: Expected one of ${plans.map(({ id }) => id).join(', ')}.`)
  );
}

function checkAttributes(plan: Plan, attributes: Record<string, string>): void {
  for (const { name, values } of plan.attributes) {
    if (!values.includes(attributes[name] as string)) {
      invalid(`attributes.${name}: Expected one of ${values.join(', ')}.`);
    }
  }
  if (Object.keys(attributes).length > plan.attributes.length) {
    invalid(`attributes: One of them is not an attribute of the plan ${plan.id}.`);
  }
}

export function newRecord(order: Order, plans: readonly Plan[], time: number): VoucherRecord {
  const { orderId, ...given } = order;
  const { startsAt = time, days, endsAt, seats, attributes, ...terms } = checked(OrderTerms, given);
  const plan = findPlan(plans, terms.plan);
  if (days !== undefined && endsAt !== undefined) invalid('Give days or endsAt, not both.');
  checkAttributes(plan, attributes);
  return {
    version: 1,
    ...checked(OrderId, { orderId }),
    plan: plan.id,
    createdAt: time,
    startsAt,
    endsAt: endsAt ?? startsAt + (days ?? DEFAULT_DAYS) * DAY_MS,
    cancelled: false,
    attributes,
    maxSeats: seats,
    seats: [],
    freedDevices: [],
    replacements: [],
  };
}

/** Dates are left out: a retry that counts from its own moment has other ones. */
export function requireSameTerms({ plan, seats, attributes }: Voucher, wanted: VoucherRecord) {
  if (
    !isDeepStrictEqual([plan, seats, attributes], [wanted.plan, wanted.maxSeats, wanted.attributes])
  ) {
    throw new AnonPassError('order_conflict');
  }
}

export function addDays(record: VoucherRecord, days: number, requestId: string, time: number) {
  const { extensions = [] } = record;
  if (extensions.includes(requestId)) return;
  record.extensions = [...extensions, requestId].slice(-EXTENSIONS_REMEMBERED);
  record.endsAt = Math.max(record.endsAt, time) + days * DAY_MS;
}

/** False for an event that is older than another of its kind. */
function noteIfLatest(record: VoucherRecord, kind: 'change' | 'end', asOf?: number): boolean {
  if (asOf === undefined) return true;
  if (asOf < (record.asOf?.[kind] ?? 0)) return false;
  record.asOf = { ...record.asOf, [kind]: asOf };
  return true;
}

export function setEnd(record: VoucherRecord, endsAt: number, asOf?: number): void {
  if (noteIfLatest(record, 'end', asOf)) record.endsAt = endsAt;
}

export function setCancelled(record: VoucherRecord, cancelled: boolean, asOf?: number): void {
  if (asOf !== undefined) {
    const { cancel = 0, resume = 0 } = record.asOf ?? {};
    // Of a payment and its refund in the same instant, the refund came second.
    if (asOf <= cancel || asOf < resume || (asOf === resume && !cancelled)) return;
    record.asOf = { ...record.asOf, [cancelled ? 'cancel' : 'resume']: asOf };
  }
  record.cancelled = cancelled;
}

export function changeTerms(
  record: VoucherRecord,
  { plan: planId, seats, attributes, overlap = true, asOf }: OrderChange,
  service: Calendar & { readonly plans: readonly Plan[] },
): void {
  if (!noteIfLatest(record, 'change', asOf)) return;
  record.maxSeats = seats ?? record.maxSeats;
  if (planId === undefined && attributes === undefined) return;

  const plan = findPlan(service.plans, planId ?? record.plan);
  const kept = Object.entries(record.attributes).filter(([name]) =>
    plan.attributes.some((attribute) => attribute.name === name),
  );
  record.attributes = { ...Object.fromEntries(kept), ...attributes };
  checkAttributes(plan, record.attributes);
  const endsWait = planId !== undefined && overlap && record.planWaits;
  if (plan.id === record.plan && !endsWait) return;

  for (const seat of record.seats) {
    const all = new Map(Object.entries({ ...seat.formerPlans, [record.plan]: seat.issued }));
    seat.issued = all.get(plan.id) ?? {};
    all.delete(plan.id);
    seat.formerPlans = Object.fromEntries(all);
    if (overlap) allowOverlap(record, Math.max(-1, ...formerPlanPeriods(seat)), service);
  }
  record.plan = plan.id;
  record.planWaits = overlap ? undefined : true;
}

function allowOverlap(record: VoucherRecord, lastPeriod: number, calendar: Calendar): void {
  record.overlapUntil = Math.max(record.overlapUntil ?? 0, periodStart(calendar, lastPeriod + 1));
}

function vacate(record: VoucherRecord, seat: Seat): void {
  const periods = [...Object.keys(seat.issued).map(Number), ...formerPlanPeriods(seat)];
  record.freedDevices = [...record.freedDevices, seat.device as string].slice(-MAX_SEATS);
  seat.usedThrough = Math.max(seat.usedThrough, ...periods);
  seat.device = null;
  seat.issued = {};
  seat.formerPlans = undefined;
}

export function freeSeat(record: VoucherRecord, deviceId: string): void {
  const seat = record.seats.find(({ device }) => device !== null && device === deviceId);
  if (seat) vacate(record, seat);
  else if (!record.freedDevices.includes(deviceId)) {
    invalid('device: No such device is on this voucher.');
  }
}

/** Leaves one seat that the next device can use from this period on. */
export function reopenSeat(
  record: VoucherRecord,
  deviceId: string | undefined,
  calendar: Calendar,
  time: number,
): void {
  const served = servedSeats(record);
  const named = served.filter(({ device }) => device === (deviceId ?? device));
  const wasFreed = deviceId === undefined || record.freedDevices.includes(deviceId);
  const hasRoom = wasFreed && served.length < record.maxSeats;
  if (named.length > 1 || (named.length === 0 && !hasRoom)) {
    invalid(`device: Name the one to replace: ${served.map(({ device }) => device).join(', ')}.`);
  }
  const seat = named[0] ?? record.seats.find(({ device }) => device === null);
  // A device that waits for a seat would take this one before the replacement could.
  for (const other of record.seats) {
    if (other.device !== null && (other === seat || !served.includes(other))) vacate(record, other);
  }
  if (!seat) return;
  allowOverlap(record, seat.usedThrough, calendar);
  seat.usedThrough = Math.min(seat.usedThrough, periodAt(calendar, time) - 1);
}
