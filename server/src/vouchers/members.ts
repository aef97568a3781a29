// An order as support staff and billing integrations see it. Times are Unix milliseconds. A grant
// is the time and plan that one source has given to the order.

import * as v from 'valibot';
import { between } from '../../../common/src/schemas.ts';
import { settings } from '../settings.ts';
import {
  type Amended,
  type DeviceReplacement,
  type Extension,
  MAX_DAYS,
  MAX_SEATS,
  type OrderChange,
  OrderTerms,
  Reference,
  Time,
  Voucher,
} from './orders.ts';

export const MAX_OUTSIDE_IDS = 20;

export const Source = v.picklist(['billing', 'import', 'api', 'support']);
export type Source = v.InferOutput<typeof Source>;

/** Who did something to an order. */
export const Actor = v.picklist([...Source.options, 'member']);
export type Actor = v.InferOutput<typeof Actor>;

/** Allows accents, but no character that could add a second address or a mail header. */
export const Email = v.pipe(
  v.string(),
  v.trim(),
  v.normalize('NFC'),
  v.maxLength(254),
  v.regex(
    /^[^\s\p{C}@<>()[\],;:"\\]+@[^\s\p{C}@<>()[\],;:"\\]+$/u,
    'Expected an e-mail address such as reader@example.com',
  ),
);
/** Whether the text is an e-mail address. */
export const isAddress = (text: string): boolean => text.includes('@') && v.is(Email, text);

const Name = v.pipe(v.string(), v.maxLength(200), v.regex(/^\P{Cc}*$/u, 'Expected one line'));
const Language = v.pipe(
  v.string(),
  v.regex(/^[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,3}$/i, 'Expected a language tag such as de or pt-BR'),
);
const Attributes = v.record(v.string(), v.string());

/** An order is found by `orderId`, then by an outside id, then by `email`. Otherwise it is created. */
export const MemberIdentity = settings({
  /** Also the id of a new order, unless it is an address. Default: a random one. */
  orderId: v.optional(Reference),
  /** The member's ids in other systems, such as Stripe's customer. The first should never change. */
  outsideIds: v.optional(v.pipe(v.array(Reference), v.maxLength(MAX_OUTSIDE_IDS))),
  email: v.optional(Email),
  name: v.optional(Name),
  language: v.optional(Language),
});
export type MemberIdentity = v.InferInput<typeof MemberIdentity>;

export const NewOrder = settings({
  ...OrderTerms.entries,
  email: v.optional(Email),
  name: v.optional(Name),
  language: v.optional(Language),
  gift: v.optional(v.boolean()),
});
export type NewOrder = v.InferOutput<typeof NewOrder>;

/**
 * What is left out stays as this source last set it, except that `cancelled`, `provisional` and
 * `unpaid` are cleared. A new grant needs `endsAt` or `days`.
 */
export const GrantTerms = settings({
  source: Source,
  plan: v.optional(v.string()),
  seats: v.optional(between(1, MAX_SEATS)),
  attributes: v.optional(Attributes),
  startsAt: v.optional(Time),
  endsAt: v.optional(Time),
  /** Counted from the grant's start, so a repeated call adds nothing. */
  days: v.optional(between(1, MAX_DAYS)),
  /** The grant gives nothing from now on. Default: false. */
  cancelled: v.optional(v.boolean()),
  /** The call has no effect if this source has already granted a later end. */
  onlyExtend: v.optional(v.boolean()),
  /** The grant is a placeholder, and is removed when billing sets its own. */
  provisional: v.optional(v.boolean()),
  /**
   * The plan is an upgrade whose invoice is paid. One paid upgrade may start during an overlap, the
   * time in which a seat's old and new passes both work.
   */
  paidUpgrade: v.optional(v.boolean()),
  /** Terms that the member has chosen and not yet paid for. They are shown, and not served. */
  unpaid: v.optional(settings({ plan: v.string(), seats: between(1, MAX_SEATS) })),
  /** When the billing event happened. One that is older than another already applied has no effect. */
  asOf: v.optional(Time),
});
export type GrantTerms = v.InferInput<typeof GrantTerms>;

export const Search = settings({ text: v.string() });
export const GrantCall = settings({ member: MemberIdentity, grant: GrantTerms });

/** `null` removes a detail. */
export const Contact = settings({
  email: v.nullish(Email),
  name: v.nullish(Name),
  language: v.nullish(Language),
});
export type Contact = v.InferInput<typeof Contact>;

export const Grant = v.object({
  source: Source,
  plan: v.optional(v.string()),
  seats: v.optional(v.number()),
  startsAt: v.optional(v.number()),
  endsAt: v.optional(v.number()),
  /** Days that are added after the other grants' end, wherever that moves. */
  extraDays: v.optional(v.number()),
  cancelledAt: v.optional(v.number()),
  provisional: v.optional(v.literal(true)),
});
export type Grant = v.InferOutput<typeof Grant>;

export const Member = v.object({
  ...Voucher.entries,
  email: v.optional(v.string()),
  name: v.optional(v.string()),
  language: v.optional(v.string()),
  outsideIds: v.array(v.string()),
  grants: v.array(Grant),
  /** The moment when the last pass stops working, if nothing changes. Absent if none ever works. */
  readsUntil: v.optional(v.number()),
  cancelledAt: v.optional(v.number()),
  /** `cancel` was called. No grant serves the member until `resume`, even a paid one. */
  cancelledByHand: v.optional(v.literal(true)),
  /** A gift that nobody has redeemed. Its dates are as if it were redeemed now. */
  giftDays: v.optional(v.number()),
  /** A change that starts when its invoice is paid. */
  unpaid: v.optional(v.object({ plan: v.string(), seats: v.number() })),
  /** Billing found this order by its address alone, which the payer may not own. */
  joinedByEmail: v.optional(v.literal(true)),
  erasedAt: v.optional(v.number()),
});
export type Member = v.InferOutput<typeof Member>;

export const MintedMember = v.object({ ...Member.entries, code: v.string(), link: v.string() });
export type MintedMember = v.InferOutput<typeof MintedMember>;

/** `created` is true when the call made the order. */
export type Granted = Amended<MintedMember> & { readonly created: boolean };

/** What support can do to an order. The fields are those of the function of the same name. */
export type Action =
  | ({ readonly kind: 'extend' } & Extension)
  | { readonly kind: 'setEnd'; readonly endsAt: number; readonly asOf?: number }
  | ({ readonly kind: 'change' } & OrderChange)
  | { readonly kind: 'cancel' | 'resume'; readonly asOf?: number }
  | { readonly kind: 'freeSeat'; readonly deviceId: string }
  | { readonly kind: 'replaceCode'; readonly requestId: string }
  | ({ readonly kind: 'replaceDevice' } & DeviceReplacement)
  | ({ readonly kind: 'setContact' } & Contact)
  | { readonly kind: 'removeGrant'; readonly source: Source };

export interface Caller {
  /** For the history. Default: `api`. */
  readonly by?: Actor;
}

/** The order as it is, and as an action would leave it. */
export interface Preview {
  readonly before: Member;
  readonly after: Member;
  readonly changed: boolean;
}

/** `before` is absent if the grant would create the order. */
export type GrantPreview = Omit<Preview, 'before'> & { readonly before?: Member };

/** An event for the history that does not change the order. */
export type Notice = 'revealed' | 'mailed' | 'exported';

const Terms = v.object({
  plan: v.string(),
  seats: v.number(),
  endsAt: v.number(),
  status: Voucher.entries.status,
  /** Set while a gift is not redeemed. `endsAt` is then as if it were redeemed at that moment. */
  giftDays: v.optional(v.number()),
});

/** An entry never holds an address, a name, or the time at which a device fetched passes. */
export const HistoryEntry = v.object({
  time: v.number(),
  by: Actor,
  kind: v.picklist([
    ...(['created', 'setGrant', 'removeGrant', 'extend', 'setEnd', 'change'] as const),
    ...(['cancel', 'resume', 'freeSeat', 'replaceCode', 'replaceDevice'] as const),
    ...(['setContact', 'erase', 'revealed', 'mailed', 'exported'] as const),
  ]),
  /** The order's terms afterwards. */
  terms: Terms,
  /** A person used `force` while a seat's old and new passes both still worked. */
  forced: v.optional(v.literal(true)),
});
export type HistoryEntry = v.InferOutput<typeof HistoryEntry>;

/** `startsAt` is a Monday at 00:00 UTC. A member who returns joins again. */
export const Week = v.object({ startsAt: v.number(), joined: v.number(), left: v.number() });
export type Week = v.InferOutput<typeof Week>;

export interface MemberPage {
  readonly members: Member[];
  readonly next?: string;
}

/** A small key-value space in the ledger, so replicas share it and backups hold it. */
export interface Notes {
  read(key: string): Promise<string | undefined>;
  /** Writes `next` only if the key still holds `expected`. `undefined` stands for no value. */
  swap(key: string, expected: string | undefined, next: string | undefined): Promise<boolean>;
  /** In the order of the keys. `next` is the `after` of the following page. */
  page(
    prefix: string,
    limit: number,
    after?: string,
  ): Promise<{ entries: [key: string, value: string][]; next?: string }>;
}
