// An order as the ledger stores it. Its grants (the time given by each source), its seats (one for
// each device) and their passes (one for each period) are in one record, so that a single write
// enforces every limit.

import { hash } from 'node:crypto';
import type { Plan } from '../../../common/src/directory.ts';
import type { Calendar } from '../../../common/src/epochs.ts';
import type { Source } from './members.ts';

/** What the rules of orders need to know of the service. */
export interface ServiceRules extends Calendar {
  readonly plans: readonly Plan[];
  /** The generation of the secret from which a period's issuer keys derive. */
  generationOf(period: number): number;
}

/** A plan, a period and a generation together name one issuer key. */
export interface IssuedPass {
  readonly plan: string;
  readonly period: number;
  /** Absent for generation 0. */
  readonly generation?: number;
  /** The hash of the blinded value that was signed. A seat may have only one signed per key. */
  readonly commitment: string;
  readonly attributes?: Record<string, string>;
}

export interface Seat {
  /** The hash of the seat id that the device sends, or null once the seat is freed. */
  device: string | null;
  /**
   * No pass is issued for this period or an earlier one: a former device had those passes, or their
   * records were dropped. It is -1 for a new seat.
   */
  usedThrough: number;
  passes: IssuedPass[];
}

export interface StoredTerms {
  plan?: string;
  attributes?: Record<string, string>;
  /**
   * Rises each time a plan is chosen. If several grants are in force, the highest rank sets the
   * plan.
   */
  rank?: number;
  seats?: number;
}

export interface StoredGrant extends StoredTerms {
  startsAt?: number;
  endsAt?: number;
  /** Time that follows the other grants' end, wherever renewals and refunds move that. */
  extraMs?: number;
  /** The length of a gift, which has no dates until it is redeemed. */
  giftMs?: number;
  /** Terms that were changed by hand. They hold for as long as any grant gives time. */
  lasting?: StoredTerms;
  cancelledAt?: number;
  /** A placeholder, which billing's own grant replaces. */
  provisional?: true;
  /** The member's id at the source, so that two customers with one address get two orders. */
  memberId?: string;
  /** Billing found this order by its address alone, which the payer may not own. */
  joinedByEmail?: true;
  unpaid?: { plan: string; seats: number };
  asOf?: number;
}

export interface OrderRecord {
  readonly version: 2;
  orderId: string;
  readonly createdAt: number;
  /** What `mint` gave, to tell a repeated call from one that asks for more. */
  minted?: { readonly spanMs: number; readonly endsAt: number };
  grants: Partial<Record<Source, StoredGrant>>;
  /** Set by `cancel`, and overrides every grant. `at` is 0 if an earlier release kept no time. */
  cancelled?: { readonly at: number; readonly provisional?: true };
  contact?: { email?: string; name?: string; language?: string; setBy: Source };
  erasedAt?: number;
  outsideIds: string[];
  readonly seats: Seat[];
  /** Kept so that a repeated `freeSeat` succeeds, while one with an unknown device fails. */
  freedDevices: string[];
  /** Rises each time the voucher code is replaced. */
  codeVersion: number;
  /** The request ids of the latest new codes. */
  replacements?: string[];
  /** The request ids of the latest extensions by a number of days. */
  extensions?: string[];
  /**
   * Until `until`, a seat may have two working passes, and passes of `plan` may be issued beside
   * those of a former plan.
   */
  overlap?: { readonly until: number; readonly plan?: string; readonly hadPaidUpgrade?: true };
  /** For each kind of call, the time of the latest billing event that was applied. */
  asOf?: { change?: number; end?: number; cancel?: number; resume?: number };
}

/** What is stored under the hash of a voucher code. */
export type CodeIndexEntry = [orderId: string, codeVersion: number, generation?: number];

export const ORDER_PREFIX = 'order:';
export const CODE_PREFIX = 'code:';
export const DEVICE_PREFIX = 'device:';
export const EMAIL_PREFIX = 'email:';

export const orderKey = (orderId: string): string => ORDER_PREFIX + orderId;
export const historyKey = (orderId: string): string => `history:${orderId}`;
export const codeKey = (code: Uint8Array): string => CODE_PREFIX + digest(code);
// Each of these three holds a list of order ids, oldest first.
export const deviceKey = (device: string): string => DEVICE_PREFIX + device;
export const emailKey = (email: string): string => EMAIL_PREFIX + email.normalize().toLowerCase();
export const outsideKey = (outsideId: string): string => `outside:${outsideId}`;

/** Voucher codes and seat ids are stored only as hashes, so a stolen ledger reveals none. */
export function digest(secret: Uint8Array): string {
  return hash('sha256', secret, 'base64url');
}
