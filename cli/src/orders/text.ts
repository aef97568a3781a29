// Orders as a person at a terminal reads them.

import type { MintedVoucher, OrderCount, Voucher } from '../../../server/src/vouchers/orders.ts';

export function moment(time: number): string {
  return `${new Date(time).toISOString().slice(0, 16).replace('T', ' ')} UTC`;
}

export function orderLine({ orderId, status, plan, devices, seats, endsAt }: Voucher): string {
  return [orderId, status, plan, `${devices.length}/${seats} seats`, moment(endsAt)].join('\t');
}

export function orderDetails(order: Voucher | MintedVoucher): string {
  const { orderId, status, plan, attributes, startsAt, endsAt, seats, overlapUntil } = order;
  const lines = [
    ['Order', orderId],
    ['Status', status],
    ['Plan', [plan, ...Object.entries(attributes).map((pair) => pair.join('='))].join(' ')],
    ['Runs', `${moment(startsAt)} to ${moment(endsAt)}`],
    ['Seats', `${order.devices.length} of ${seats} taken`],
    ...order.devices.map(({ id, waiting }) => ['Device', waiting ? `${id} (has no seat)` : id]),
    ...(overlapUntil ? [['Overlap', `earlier passes work until ${moment(overlapUntil)}`]] : []),
    ...('link' in order ? [['Link', order.link]] : []),
  ];
  return lines.map(([label = '', value]) => label.padEnd(9) + value).join('\n');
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

/** For when a command did as it was told, and the member still can't read. */
export function warnIfInactive({ orderId, status }: Voucher): void {
  if (status === 'active') return;
  const verb = status === 'cancelled' ? 'resume' : 'extend';
  console.error(`The order is ${status}. To serve it, run: anonpass order ${verb} ${orderId}`);
}
