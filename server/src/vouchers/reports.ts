// Orders as the publisher reads them.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Plan } from '../../../common/src/directory.ts';
import type { Ledger } from '../ledger/store.ts';
import type { OrderCount, OrderPage, PageQuery, Voucher } from './orders.ts';
import { ORDER_PREFIX, recordsIn, servedSeats, statusOf, type VoucherRecord } from './record.ts';

const SORTED_IN_A_TURN = 1000;

export function voucherOf(record: VoucherRecord, time: number): Voucher {
  const { orderId, plan, createdAt, startsAt, endsAt, attributes, overlapUntil = 0 } = record;
  const served = servedSeats(record);
  const devices = record.seats
    .filter(({ device }) => device !== null)
    .map((seat) => ({
      id: seat.device as string,
      periods: Object.keys(seat.issued).map(Number),
      ...(!served.includes(seat) && { waiting: true as const }),
    }));
  return {
    orderId,
    plan,
    status: statusOf(record, time),
    createdAt,
    startsAt,
    endsAt,
    seats: record.maxSeats,
    attributes,
    devices,
    ...(overlapUntil > time && { overlapUntil }),
  };
}

export async function listAll(ledger: Ledger, time: number): Promise<Voucher[]> {
  const byId = new Map<string, Voucher>();
  for await (const records of recordsIn(ledger)) {
    for (const record of records) byId.set(record.orderId, voucherOf(record, time));
  }
  return newestFirst([...byId.values()]);
}

/** A merge sort, because sorting a million at once would hold up logins for seconds. */
async function newestFirst(vouchers: Voucher[]): Promise<Voucher[]> {
  if (vouchers.length <= SORTED_IN_A_TURN) {
    await nextTurn();
    return vouchers.sort((a, b) => b.createdAt - a.createdAt);
  }
  const half = vouchers.length >> 1;
  const left = await newestFirst(vouchers.slice(0, half));
  const right = await newestFirst(vouchers.slice(half));
  for (let l = 0, r = 0; l + r < vouchers.length; ) {
    const at = l + r;
    if (at % SORTED_IN_A_TURN === 0) await nextTurn();
    const leftIsNewer = (left[l]?.createdAt ?? -1) >= (right[r]?.createdAt ?? -1);
    vouchers[at] = (leftIsNewer ? left[l++] : right[r++]) as Voucher;
  }
  return vouchers;
}

export async function listPage(
  ledger: Ledger,
  { limit, after, plan, status }: PageQuery & { limit: number },
  time: number,
): Promise<OrderPage> {
  const orders: Voucher[] = [];
  let next = after && Buffer.from(after, 'base64url').toString();
  do {
    const page = await ledger.page(ORDER_PREFIX, limit - orders.length, next || undefined);
    for (const [, text] of page.entries) {
      const order = voucherOf(JSON.parse(text), time);
      if (order.plan === (plan ?? order.plan) && order.status === (status ?? order.status)) {
        orders.push(order);
      }
    }
    next = page.next;
    // A filter that matches little would otherwise creep on by a few orders a round trip.
  } while (next !== undefined && orders.length <= limit / 2);
  return { orders, ...(next && { next: Buffer.from(next).toString('base64url') }) };
}

export async function count(
  ledger: Ledger,
  plans: readonly Plan[],
  time: number,
): Promise<OrderCount> {
  const none = () => ({ active: 0, expired: 0, cancelled: 0 });
  const tallies = new Map(plans.map(({ id }) => [id, none()]));
  let total = 0;
  for await (const records of recordsIn(ledger)) {
    for (const record of records) {
      const tally = tallies.get(record.plan) ?? none();
      tally[statusOf(record, time)]++;
      tallies.set(record.plan, tally);
    }
    total += records.length;
  }
  return { total, plans: Object.fromEntries(tallies) };
}
