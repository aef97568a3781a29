// The server's order types, and small helpers for orders and their errors.

import type { Member } from 'anonpass/server';

export type {
  Action,
  GrantPreview,
  GrantTerms,
  HistoryEntry,
  Member,
  MemberIdentity,
  Notes,
  Vouchers,
  Week,
} from 'anonpass/server';

export const stripeIdOf = (member: Member): string | undefined =>
  [...member.outsideIds, member.orderId].find((id) => id.startsWith('cus_'));

/** Leaves out the devices that wait for a seat, because the order has more devices than seats. */
export const seatedDevices = ({ devices }: Member): Member['devices'] =>
  devices.filter(({ waiting }) => !waiting);

/** For `catch`: gives `undefined` for a failure with this code, and throws any other. */
export function ignoreCode(code: string): (error: { code?: string }) => undefined {
  return (error) => {
    if (error.code !== code) throw error;
  };
}

/** Whether the server refused a call because of what it asked, rather than failing. */
export function isRefusal(error: unknown): error is Error & { code: string; status: number } {
  const { code, status = 500 } = error as { code?: unknown; status?: number };
  return typeof code === 'string' && status < 500;
}
