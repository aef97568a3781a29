// Formats orders for the terminal. A grant is the time that one source, such as billing, has given.
// A pass lasts a whole period, so a member may read on after the order's end.

import type { Grant, HistoryEntry, Member } from '../../../server/src/vouchers/members.ts';
import type { OrderCount, Voucher } from '../../../server/src/vouchers/orders.ts';
import { printable } from '../printable.ts';

function formatTime(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const giftSpan = (days: number): string => `${plural(days, 'day')} from when it is redeemed`;

export function orderLine({ orderId, status, plan, devices, seats, endsAt }: Voucher): string {
  return [orderId, status, plan, `${devices.length}/${seats} seats`, formatTime(endsAt)].join('\t');
}

export function historyLine({ time, by, kind, forced, terms }: HistoryEntry): string {
  const { status, plan, seats, endsAt, giftDays } = terms;
  const end = giftDays ? giftSpan(giftDays) : formatTime(endsAt);
  const what = forced ? `${kind} (forced)` : kind;
  return [formatTime(time), by, what, status, plan, plural(seats, 'seat'), end].join('\t');
}

function grantText({ source, plan, seats, endsAt, extraDays, cancelledAt }: Grant): string {
  const parts = [
    plan,
    seats && plural(seats, 'seat'),
    endsAt && `until ${formatTime(endsAt)}`,
    extraDays && plural(extraDays, 'extra day'),
    cancelledAt && `cancelled ${formatTime(cancelledAt)}`,
  ];
  return `${source}: ${parts.filter(Boolean).join(', ') || 'not redeemed yet'}`;
}

export function orderDetails(order: Member & { link?: string }): string {
  const { plan, attributes, giftDays, readsUntil, overlapUntil, planStartsAt, unpaid } = order;
  const dates = `${formatTime(order.startsAt)} to ${formatTime(order.endsAt)}`;
  const lines = [
    ['Order', order.orderId],
    ['Name', order.name],
    ['E-mail', order.email],
    ['Also', order.outsideIds.join(' ')],
    ['Status', order.status],
    ['Plan', [plan, ...Object.entries(attributes).map((pair) => pair.join('='))].join(' ')],
    ['Waits', planStartsAt && `the plan is served from ${formatTime(planStartsAt)}`],
    ['Unpaid', unpaid && `${unpaid.plan} with ${plural(unpaid.seats, 'seat')} starts when paid`],
    ['Runs', giftDays ? giftSpan(giftDays) : dates],
    ['Reads', readsUntil && !giftDays && `until ${formatTime(readsUntil)}`],
    ['Seats', `${order.devices.length} of ${order.seats} taken`],
    ...order.devices.map(({ id, waiting }) => ['Device', waiting ? `${id} (has no seat)` : id]),
    ['Overlap', overlapUntil && `earlier passes work until ${formatTime(overlapUntil)}`],
    ...order.grants.map((grant) => ['Grant', grantText(grant)]),
    ['Link', order.link],
  ];
  return lines
    .filter(([, value]) => value)
    .map(([label, value]) => `${label}`.padEnd(9) + printable([`${value}`]))
    .join('\n');
}

export function countTable({ total, plans }: OrderCount): string {
  const rows = [
    ['plan', 'active', 'expired', 'cancelled'],
    ...Object.entries(plans).map(([id, { active, expired, cancelled }]) => [
      id,
      active,
      expired,
      cancelled,
    ]),
  ];
  const width = Math.max(...rows.map(([id]) => `${id}`.length));
  const lines = rows.map(([id, ...numbers]) =>
    [`${id}`.padEnd(width), ...numbers.map((number) => `${number}`.padStart(10))].join(''),
  );
  return [...lines, `${total} in all`].join('\n');
}

/** Warns that the order is cancelled or expired, although the command succeeded. */
export function warnIfInactive({ orderId, status }: Voucher): void {
  if (status === 'active') return;
  const verb = status === 'cancelled' ? 'resume' : 'extend';
  console.error(`The order is ${status}. To serve it, run: anonpass order ${verb} ${orderId}`);
}

export function lastDayNote({ endsAt, readsUntil = endsAt, giftDays }: Member): string {
  if (giftDays) return `Its ${plural(giftDays, 'day')} start when it is redeemed.`;
  return `The order ends ${formatTime(endsAt)}. Its last pass reads until ${formatTime(readsUntil)}.`;
}
