// Reads an order's record in any version that a release has written.

import { isAddress } from './members.ts';
import type { IssuedPass, OrderRecord } from './record.ts';

export const REQUEST_IDS_KEPT = 50;

interface RecordV1 {
  readonly version: 1;
  readonly orderId: string;
  readonly plan: string;
  readonly createdAt: number;
  readonly startsAt: number;
  readonly endsAt: number;
  readonly cancelled: boolean;
  readonly attributes: Record<string, string>;
  readonly maxSeats: number;
  readonly seats: {
    device: string | null;
    usedThrough: number;
    issued: Record<number, string>;
    formerPlans?: Record<string, Record<number, string>>;
  }[];
  readonly freedDevices: string[];
  readonly replacements: string[];
  readonly extensions?: string[];
  readonly planWaits?: true;
  readonly overlapUntil?: number;
  readonly asOf?: OrderRecord['asOf'];
}

/** `indexed` is false for a version 1 record, which is in no index or counter yet. */
export function readRecord(text: string): { record: OrderRecord; indexed: boolean } {
  const stored: RecordV1 | OrderRecord = JSON.parse(text);
  if (stored.version === 2) return { record: stored, indexed: true };
  if (stored.version === 1) return { record: upgrade(stored), indexed: false };
  throw new Error('An order was written by a newer Anon-Pass.');
}

export const parseRecord = (text: string): OrderRecord => readRecord(text).record;

/**
 * Converts a version 1 record, whose terms become one `api` grant. Those terms may have come from
 * Stripe, so the grant is provisional: billing's first event replaces it, and a refund can end it.
 */
function upgrade(old: RecordV1): OrderRecord {
  const { orderId, createdAt, plan, attributes, startsAt, endsAt, overlapUntil } = old;
  return {
    version: 2,
    orderId,
    createdAt,
    minted: { spanMs: endsAt - startsAt, endsAt },
    grants: {
      api: { plan, attributes, rank: 1, seats: old.maxSeats, startsAt, endsAt, provisional: true },
    },
    cancelled: old.cancelled ? { at: old.asOf?.cancel ?? 0, provisional: true } : undefined,
    contact: isAddress(orderId) ? { email: orderId, setBy: 'import' } : undefined,
    outsideIds: [],
    seats: old.seats.map(({ device, usedThrough, issued, formerPlans }) => ({
      device,
      usedThrough,
      passes: Object.entries({ ...formerPlans, [plan]: issued }).flatMap(([id, commitments]) =>
        Object.entries(commitments).map(
          ([period, commitment]): IssuedPass => ({
            plan: id,
            period: Number(period),
            commitment,
            ...(id === plan && Object.keys(attributes).length > 0 && { attributes }),
          }),
        ),
      ),
    })),
    freedDevices: old.freedDevices,
    codeVersion: old.replacements.length,
    replacements: old.replacements.slice(-REQUEST_IDS_KEPT),
    extensions: old.extensions,
    overlap: overlapUntil
      ? { until: overlapUntil, plan: old.planWaits ? undefined : plan }
      : undefined,
    asOf: old.asOf,
  };
}
