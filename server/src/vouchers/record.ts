// A voucher as the ledger stores it, with its seats and passes in the one record, so that a
// single write enforces every limit. The two indexes are only hints and are written first: a
// crash can leave a hint that leads nowhere, but never a voucher or seat that cannot be found.

import { hash } from 'node:crypto';
import { AnonPassError } from '../../../common/src/errors.ts';
import { type Ledger, pagesOf } from '../ledger/store.ts';

export interface Seat {
  /** The hash of the seat id that has it, or null once freed. */
  device: string | null;
  /** Earlier devices on this seat had passes up to this period. */
  usedThrough: number;
  /** For each period, the hash of the one commitment that is signed for it. */
  issued: Record<number, string>;
  /** The same for plans that the order has left, so that going back signs no second commitment. */
  formerPlans?: Record<string, Record<number, string>>;
}

export interface VoucherRecord {
  readonly version: 1;
  readonly orderId: string;
  plan: string;
  readonly createdAt: number;
  readonly startsAt: number;
  endsAt: number;
  cancelled: boolean;
  attributes: Record<string, string>;
  maxSeats: number;
  readonly seats: Seat[];
  /** Lets a repeated `freeSeat` succeed where a mistyped one fails. */
  freedDevices: string[];
  /** The request id of every new code. Their number is the code's version. */
  readonly replacements: string[];
  /** The request ids of the latest extensions by a number of days. */
  extensions?: string[];
  /** A seat gets no pass for a period in which it has one of a former plan. */
  planWaits?: true;
  /** Until then a seat may have two passes, because the publisher chose so. */
  overlapUntil?: number;
  /** The time of the latest billing event that each was told of. */
  asOf?: { change?: number; end?: number; cancel?: number; resume?: number };
}

export type CodeHint = [orderId: string, codeVersion: number];
/** Order ids, oldest first. */
export type DeviceHint = string[];

export const ORDER_PREFIX = 'order:';
export const orderKey = (orderId: string): string => ORDER_PREFIX + orderId;
export const codeKey = (code: Uint8Array): string => `code:${digest(code)}`;
export const deviceKey = (device: string): string => `device:${device}`;

export async function* recordsIn(ledger: Ledger): AsyncGenerator<VoucherRecord[]> {
  for await (const entries of pagesOf(ledger, ORDER_PREFIX)) {
    yield entries.map(([, text]) => JSON.parse(text));
  }
}

/** With more devices than seats, the first keep theirs. The others wait for a seat to be added. */
export function servedSeats({ seats, maxSeats }: VoucherRecord): Seat[] {
  return seats.filter(({ device }) => device !== null).slice(0, maxSeats);
}

export function formerPlanPeriods({ formerPlans = {} }: Seat): number[] {
  return Object.values(formerPlans).flatMap(Object.keys).map(Number);
}

export function digest(secret: Uint8Array): string {
  return hash('sha256', secret, 'base64url');
}

export function statusOf(record: VoucherRecord, time: number): 'active' | 'expired' | 'cancelled' {
  if (record.cancelled) return 'cancelled';
  return time < record.endsAt ? 'active' : 'expired';
}

export function requireActive(record: VoucherRecord, time: number): void {
  const status = statusOf(record, time);
  if (status !== 'active') throw new AnonPassError(`voucher_${status}`);
}
