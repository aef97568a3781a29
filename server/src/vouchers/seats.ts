// An order's seats, and the passes that each may have. A seat serves one device, which gets a pass
// for each period (a week by default). A pass can't be revoked, so serving a new plan or device at
// once gives a seat two working passes for a while. That time is an overlap, and an order normally
// has only one at a time.

import { PERIODS_AHEAD, periodAt, periodStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { planSpansOf, termsAt } from './grants.ts';
import { type DeviceReplacement, MAX_SEATS, throwInvalid } from './orders.ts';
import type { IssuedPass, OrderRecord, Seat, ServiceRules } from './record.ts';

/** The service, and the moment of the call. */
export interface Context {
  readonly service: ServiceRules;
  readonly time: number;
}

export interface Offer {
  readonly plan: string;
  /** The attributes that the pass for one of `periods` carries. */
  attributesIn(period: number): Record<string, string>;
  readonly endsAt: number;
  readonly periods: number[];
}

/** With more devices than seats, the first keep theirs. The others wait for a seat to be added. */
export function servedSeats(record: OrderRecord, time: number): Seat[] {
  return record.seats.filter(({ device }) => device !== null).slice(0, termsAt(record, time).seats);
}

export function overlapAt({ overlap }: OrderRecord, time: number): OrderRecord['overlap'] {
  return overlap && overlap.until > time ? overlap : undefined;
}

/** Leaves out passes of past periods, and those whose key a rotation has replaced. */
export function workingPasses({ passes }: Seat, { service, time }: Context): IssuedPass[] {
  return passes.filter(
    ({ period, generation = 0 }) =>
      period >= periodAt(service, time) && generation >= service.generationOf(period),
  );
}

/** The seat's working passes of other plans, in periods for which it has no pass of `plan`. */
function otherPlanPasses(seat: Seat, plan: string, context: Context): IssuedPass[] {
  const passes = workingPasses(seat, context);
  const hasPlanIn = (period: number) =>
    passes.some((one) => one.plan === plan && one.period === period);
  return passes.filter(({ period }) => !hasPlanIn(period));
}

/** The passes that must run out before `plan` is issued, because no overlap allows both. */
function blockingPasses(record: OrderRecord, seat: Seat, plan: string, context: Context) {
  const allowedUntil = record.overlap?.plan === plan ? record.overlap.until : 0;
  return otherPlanPasses(seat, plan, context).filter(
    ({ period }) => periodStart(context.service, period) >= allowedUntil,
  );
}

export function endOfPasses(passes: { period: number }[], { service }: Context): number {
  return Math.max(0, ...passes.map(({ period }) => periodStart(service, period + 1)));
}

/** The time from which every device can get the order's plan, or 0 if all of them can now. */
export function planStartOf(record: OrderRecord, context: Context): number {
  const { plan } = termsAt(record, context.time);
  const current = periodAt(context.service, context.time);
  const blocking = servedSeats(record, context.time)
    .map((seat) => blockingPasses(record, seat, plan, context))
    .filter((passes) => passes.some(({ period }) => period === current));
  return endOfPasses(blocking.flat(), context);
}

/**
 * The passes that a seat may ask for, with the present plan first. `skewMs` widens the range of
 * periods, so that an offer from a replica with a slightly different clock is still honoured.
 */
export function offersTo(
  record: OrderRecord,
  seat: Seat,
  context: Context,
  skewMs: number,
): Offer[] {
  const { service, time } = context;
  const horizon = periodAt(service, time + skewMs) + PERIODS_AHEAD;
  const skewedBack = { service, time: time - skewMs };
  const offers: Offer[] = [];
  // Passes of an earlier plan that the seat already has, in periods where they block the new plan.
  const alreadyIssued: Offer[] = [];
  // Skip the periods for which an earlier device on this seat had passes, as those still work.
  let next = Math.max(periodAt(service, skewedBack.time), seat.usedThrough + 1);
  for (const { from, until, plan } of planSpansOf(record)) {
    if (until <= time) continue;
    const blocking = blockingPasses(record, seat, plan, skewedBack);
    const last = Math.min(horizon, periodAt(service, until - 1));
    const periods: number[] = [];
    for (next = Math.max(next, periodAt(service, from)); next <= last; next++) {
      const pass = blocking.findLast(({ period }) => period === next);
      if (!pass) periods.push(next);
      // A wallet that is restored while its new plan waits must get its old passes again.
      else {
        const endsAt = endOfPasses([pass], context);
        alreadyIssued.push({
          plan: pass.plan,
          attributesIn: () => pass.attributes ?? {},
          endsAt,
          periods: [next],
        });
      }
    }
    // The present plan is always listed, even if none of its passes can be issued yet.
    if (offers.length === 0 || periods.length > 0) {
      const attributesIn = (period: number) =>
        termsAt(record, Math.max(from, time, periodStart(service, period))).attributes;
      offers.push({ plan, attributesIn, endsAt: until, periods });
    }
  }
  return [...offers, ...alreadyIssued];
}

/**
 * If devices hold passes of another plan, starts an overlap so that the order's plan is issued
 * beside them. During another overlap the plan waits instead, unless it is forced or is the first
 * paid upgrade.
 */
export function startPlan(
  record: OrderRecord,
  { force, paidUpgrade }: { force?: boolean; paidUpgrade?: boolean },
  context: Context,
): void {
  const { plan } = termsAt(record, context.time);
  const blocking = record.seats.flatMap((seat) => blockingPasses(record, seat, plan, context));
  if (blocking.length === 0) return;
  const currentOverlap = overlapAt(record, context.time);
  const isFirstPaidUpgrade =
    currentOverlap && !force && paidUpgrade && !currentOverlap.hadPaidUpgrade;
  if (currentOverlap && !force && !isFirstPaidUpgrade) return;
  record.overlap = {
    until: Math.max(currentOverlap?.until ?? 0, endOfPasses(blocking, context)),
    plan,
    hadPaidUpgrade: isFirstPaidUpgrade || currentOverlap?.hadPaidUpgrade,
  };
}

/** Removes the device. Its passes still work, so their periods stay closed to the next device. */
function vacate(record: OrderRecord, seat: Seat): void {
  record.freedDevices = [...record.freedDevices, seat.device as string].slice(-MAX_SEATS);
  seat.usedThrough = Math.max(seat.usedThrough, ...seat.passes.map(({ period }) => period));
  seat.device = null;
  seat.passes = [];
}

/** Freeing a device a second time succeeds, so that the call is safe to repeat. */
export function freeSeat(record: OrderRecord, deviceId: string): void {
  const seat = record.seats.find(({ device }) => device !== null && device === deviceId);
  if (seat) vacate(record, seat);
  else if (!record.freedDevices.includes(deviceId)) {
    throwInvalid('device: No such device is on this voucher.');
  }
}

/**
 * Frees the lost device's seat, and removes any devices that wait for a seat. If the lost device's
 * passes still work, it starts an overlap so that a new device can use the seat at once. During
 * another overlap that needs `force`.
 */
export function reopenSeat(
  record: OrderRecord,
  { deviceId, force }: DeviceReplacement,
  context: Context,
): void {
  const { service, time } = context;
  const served = servedSeats(record, time);
  const candidates = served.filter(({ device }) => deviceId === undefined || device === deviceId);
  const wasFreed = deviceId === undefined || record.freedDevices.includes(deviceId);
  const hasRoom = wasFreed && served.length < termsAt(record, time).seats;
  if (candidates.length > 1 || (candidates.length === 0 && !hasRoom)) {
    throwInvalid(
      `device: Name the one to replace: ${served.map(({ device }) => device).join(', ')}.`,
    );
  }
  const seat = candidates[0] ?? record.seats.find(({ device }) => device === null);
  // A device that waits for a seat would take this one before the replacement could.
  for (const other of record.seats) {
    if (other.device !== null && (other === seat || !served.includes(other))) vacate(record, other);
  }
  const current = periodAt(service, time);
  // No overlap is needed if the lost device's passes have all run out.
  if (!seat || seat.usedThrough < current) return;

  const currentOverlap = overlapAt(record, time);
  if (currentOverlap && !force) {
    const date = new Date(currentOverlap.until).toISOString().slice(0, 16).replace('T', ' ');
    throw new AnonPassError('overlap_in_force', `Earlier passes work until ${date} UTC.`);
  }
  const until = Math.max(currentOverlap?.until ?? 0, periodStart(service, seat.usedThrough + 1));
  record.overlap = { ...currentOverlap, until };
  seat.usedThrough = current - 1;
}
