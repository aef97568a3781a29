// What a billing system sends and gets back. Times are Unix milliseconds. A voucher is an order as
// its publisher sees it, and each of its seats serves one device. Passes cannot be revoked, so
// after a change, old and new passes may both work for a while, which is called an overlap.

import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import { between, describeIssue } from '../../../common/src/schemas.ts';
import { settings } from '../settings.ts';

export const MAX_SEATS = 100;
export const MAX_DAYS = 36_500;
export const MAX_PAGE = 1000;
export const MAX_TIME = 1e14;
export const DAY_MS = 86_400_000;

export interface Order {
  /** The publisher's own id for the purchase. Default: a random one. */
  readonly orderId?: string;
  /** Default: the first plan of the config. */
  readonly plan?: string;
  /** Default: now. */
  readonly startsAt?: number;
  /** Give this or `endsAt`. Default: 30. */
  readonly days?: number;
  readonly endsAt?: number;
  /** How many devices. Default: 1. */
  readonly seats?: number;
  /** A value for each attribute of the plan. */
  readonly attributes?: Readonly<Record<string, string>>;
  readonly email?: string;
  readonly name?: string;
  /** The language of the member's mail, such as `de`. */
  readonly language?: string;
  /** Its `days` start when the first device redeems it. */
  readonly gift?: boolean;
}

const Status = v.picklist(['active', 'expired', 'cancelled']);

export const Voucher = v.object({
  orderId: v.string(),
  plan: v.string(),
  status: Status,
  createdAt: v.number(),
  startsAt: v.number(),
  endsAt: v.number(),
  seats: v.number(),
  attributes: v.record(v.string(), v.string()),
  devices: v.array(
    v.object({
      id: v.string(),
      periods: v.array(v.number()),
      /** The order has fewer seats than devices, and this one gets no more passes. */
      waiting: v.optional(v.literal(true)),
    }),
  ),
  /** Until then, passes of a replaced device or a former plan work beside the new ones. */
  overlapUntil: v.optional(v.number()),
  /** The plan waits for the passes of a former one, and is served from then. */
  planStartsAt: v.optional(v.number()),
});
export type Voucher = v.InferOutput<typeof Voucher>;

export const MintedVoucher = v.object({ ...Voucher.entries, code: v.string(), link: v.string() });
export type MintedVoucher = v.InferOutput<typeof MintedVoucher>;

/** `changed` is false when the call had no effect. */
export type Amended<Result = Voucher> = Result & { readonly changed: boolean };

/** `next` is the `after` of the following page, and is absent on the last. */
export const OrderPage = v.object({ orders: v.array(Voucher), next: v.optional(v.string()) });
export type OrderPage = v.InferOutput<typeof OrderPage>;

const Tally = v.object({ active: v.number(), expired: v.number(), cancelled: v.number() });
export const OrderCount = v.object({ total: v.number(), plans: v.record(v.string(), Tally) });
export type OrderCount = v.InferOutput<typeof OrderCount>;

export const Reference = v.pipe(
  v.string(),
  v.regex(/^[!-~]{1,200}$/, 'Expected 1 to 200 ASCII characters, with no spaces'),
);

// The lower bound catches seconds, which is what most payment providers send.
const TIME = 'Expected Unix time in milliseconds';
export const Time = v.pipe(
  v.number(TIME),
  v.integer(TIME),
  v.minValue(1e11, TIME),
  v.maxValue(MAX_TIME, TIME),
);

export const OrderTerms = settings({
  plan: v.optional(v.string()),
  startsAt: v.optional(Time),
  days: v.optional(between(1, MAX_DAYS)),
  endsAt: v.optional(Time),
  seats: v.optional(between(1, MAX_SEATS), 1),
  attributes: v.optional(v.record(v.string(), v.string()), {}),
});
export const Replacement = settings({ requestId: Reference });
export const Extension = settings({
  endsAt: v.optional(Time),
  /** Added to the end, or to the present if that is later. */
  days: v.optional(between(1, MAX_DAYS)),
  /** A repeat with the same id adds no more days. Default: a random id. */
  requestId: v.optional(Reference),
});
export type Extension = v.InferInput<typeof Extension>;

/** When the billing event happened. One that is older than another already applied has no effect. */
export const Dated = settings({ asOf: v.optional(Time) });
export type Dated = v.InferInput<typeof Dated>;

export const NewEnd = settings({ endsAt: Time, ...Dated.entries });

export const OrderChange = settings({
  plan: v.optional(v.string()),
  seats: v.optional(between(1, MAX_SEATS)),
  attributes: v.optional(v.record(v.string(), v.string())),
  /** With false, the plan starts only after the passes in hand. Default: true. */
  overlap: v.optional(v.boolean()),
  /** Starts the plan at once even during another overlap. Only a person should decide this. */
  force: v.optional(v.boolean()),
  ...Dated.entries,
});
export type OrderChange = v.InferInput<typeof OrderChange>;

export const DeviceReplacement = settings({
  /** Needed when the order serves several devices. */
  deviceId: v.optional(v.string()),
  /** A repeat with the same id has no effect. Default: a random id. */
  requestId: v.optional(Reference),
  /** Acts even during another overlap. Only a person should decide this. */
  force: v.optional(v.boolean()),
});
export type DeviceReplacement = v.InferInput<typeof DeviceReplacement>;

export const PageQuery = settings({
  limit: v.optional(between(1, MAX_PAGE), 100),
  after: v.optional(v.string()),
  plan: v.optional(v.string()),
  status: v.optional(Status),
});
export type PageQuery = v.InferInput<typeof PageQuery>;

export const OrderId = v.object({ orderId: Reference });

export function throwInvalid(detail: string): never {
  throw new AnonPassError('order_invalid', detail);
}

export function validated<Schema extends v.GenericSchema>(
  schema: Schema,
  input: unknown,
): v.InferOutput<Schema> {
  // Valibot would accept an empty array as an object with no fields.
  const result = v.safeParse(schema, Array.isArray(input) ? null : input);
  if (!result.success) throwInvalid(describeIssue(result.issues));
  return result.output;
}
