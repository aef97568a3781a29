// Turns an order's stored record into what the publisher reads. A `Voucher` has the terms and
// devices. A `Member` adds the contact details and the grants, which are the time that each source
// has given. A device gets one pass for each period (a week by default).

import { periodAt, periodStart } from '../../../common/src/epochs.ts';
import {
  endingOf,
  endOf,
  grantsOf,
  startGift,
  startOf,
  statusOf,
  termsAt,
  unredeemedGift,
} from './grants.ts';
import type { Grant, HistoryEntry, Member, Source } from './members.ts';
import { DAY_MS, type Voucher } from './orders.ts';
import type { OrderRecord, StoredGrant } from './record.ts';
import {
  type Context,
  endOfPasses,
  overlapAt,
  planStartOf,
  servedSeats,
  workingPasses,
} from './seats.ts';

const giftMsOf = (record: OrderRecord) => unredeemedGift(record)?.giftMs;

/** The record, with an unredeemed gift dated as if it were redeemed at `time`. */
function withGiftStarted(record: OrderRecord, time: number): OrderRecord {
  if (!giftMsOf(record)) return record;
  const copy = structuredClone(record);
  startGift(copy, time);
  return copy;
}

function withoutUndefined<Value extends object>(value: Value): Value {
  const defined = {} as Value;
  for (const key in value) if (value[key] !== undefined) defined[key] = value[key];
  return defined;
}

export function voucherOf(stored: OrderRecord, context: Context): Voucher {
  const { time } = context;
  const record = withGiftStarted(stored, time);
  const { plan, seats, attributes } = termsAt(record, time);
  const served = servedSeats(record, time);
  const devices = record.seats
    .filter(({ device }) => device !== null)
    .map((seat) => ({
      id: seat.device as string,
      periods: seat.passes
        .flatMap((pass) => (pass.plan === plan ? [pass.period] : []))
        .sort((a, b) => a - b),
      ...(!served.includes(seat) && { waiting: true as const }),
    }));
  // A cancelled grant still shows how long it would have run.
  const end = endOf(record);
  const allEnds = grantsOf(record).map(({ endsAt = 0 }) => endsAt);
  return withoutUndefined({
    orderId: record.orderId,
    plan,
    status: statusOf(record, time),
    createdAt: record.createdAt,
    startsAt: startOf(record),
    endsAt: end > time ? end : Math.max(end, ...allEnds),
    seats,
    attributes,
    devices,
    overlapUntil: overlapAt(record, time)?.until,
    planStartsAt: planStartOf(record, context) || undefined,
  });
}

export function memberOf(record: OrderRecord, context: Context): Member {
  const voucher = voucherOf(record, context);
  const { email, name, language } = record.contact ?? {};
  const { billing } = record.grants;
  const giftMs = giftMsOf(record);
  const details = withoutUndefined({
    email,
    name,
    language,
    outsideIds: record.outsideIds,
    grants: Object.entries(record.grants).map(([source, one]) => grantOf(source as Source, one)),
    readsUntil: readsUntil(record, voucher, context) || undefined,
    cancelledAt: (voucher.status === 'cancelled' && endingOf(record).time) || undefined,
    cancelledByHand: record.cancelled && (true as const),
    giftDays: giftMs && giftMs / DAY_MS,
    unpaid: billing?.unpaid,
    joinedByEmail: billing?.joinedByEmail,
    erasedAt: record.erasedAt,
  });
  return Object.assign(voucher, details);
}

function grantOf(source: Source, grant: StoredGrant): Grant {
  const { lasting, startsAt, endsAt, extraMs, cancelledAt, provisional } = grant;
  return withoutUndefined({
    source,
    plan: lasting?.plan ?? grant.plan,
    seats: lasting?.seats ?? grant.seats,
    startsAt,
    endsAt,
    extraDays: extraMs && extraMs / DAY_MS,
    cancelledAt,
    provisional,
  });
}

/**
 * When the member's last pass stops working. A pass lasts a whole period, so this may be after the
 * order's end. Passes of removed devices count too, through their seat's `usedThrough` period.
 * Returns 0 if no pass ever works.
 */
function readsUntil(record: OrderRecord, { status, endsAt }: Voucher, context: Context): number {
  const { service } = context;
  const issuedPasses = record.seats.flatMap((seat) => [
    ...workingPasses(seat, context),
    ...seat.passes.filter(({ period }) => period < periodAt(service, context.time)),
    { period: seat.usedThrough },
  ]);
  const endOfLastPeriod =
    status === 'active' ? periodStart(service, periodAt(service, endsAt - 1) + 1) : 0;
  return Math.max(endOfLastPeriod, endOfPasses(issuedPasses, context), record.overlap?.until ?? 0);
}

export function historyTermsOf(record: OrderRecord, context: Context): HistoryEntry['terms'] {
  const { plan, seats, endsAt, status } = voucherOf(record, context);
  const giftMs = giftMsOf(record);
  return withoutUndefined({ plan, seats, endsAt, status, giftDays: giftMs && giftMs / DAY_MS });
}
