// Creates orders and sets their grants. A grant is a span of time with a plan and seats, and an
// order has at most one from each source: billing, import, api and support. A provisional grant
// stands in for billing's until the first billing event. Outside ids are the member's ids in other
// systems, such as Stripe.

import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { AnonPassError } from '../../../common/src/errors.ts';
import { choosePlan, nextRank } from './amendments.ts';
import { endOf, grantsOf, termsAt, unredeemedGift } from './grants.ts';
import {
  type GrantTerms,
  isAddress,
  MAX_OUTSIDE_IDS,
  type MemberIdentity,
  type NewOrder,
  type Source,
} from './members.ts';
import type { OrderTransaction } from './order-transaction.ts';
import { DAY_MS, throwInvalid } from './orders.ts';
import { emailKey, type OrderRecord, outsideKey, type StoredGrant } from './record.ts';
import { type Context, startPlan } from './seats.ts';

const DEFAULT_DAYS = 30;

export const randomOrderId = (): string => `voucher-${randomUUID()}`;

export function emptyRecord(orderId: string, createdAt: number): OrderRecord {
  const nothing = { grants: {}, outsideIds: [], seats: [], freedDevices: [], codeVersion: 0 };
  return { version: 2, orderId, createdAt, ...nothing };
}

/**
 * Gives a new record its terms. An existing order only has its contact details updated, and the
 * call throws if it names other terms, another address or more time.
 */
export function mint(record: OrderRecord, order: NewOrder, source: Source, context: Context): void {
  const { time, service } = context;
  const { startsAt = time, days, gift, seats } = order;
  const { plan, attributes } = choosePlan(service.plans, order);
  if (days !== undefined && order.endsAt !== undefined)
    throwInvalid('Give days or endsAt, not both.');
  if (gift && (order.startsAt || order.endsAt)) throwInvalid('gift: Give it days, and no dates.');
  const endsAt = order.endsAt ?? startsAt + (days ?? DEFAULT_DAYS) * DAY_MS;

  if (grantsOf(record).length > 0) {
    const sameTerms = isDeepStrictEqual(termsAt(record, time), { plan, attributes, seats });
    const [stored, given] = [record.contact?.email, order.email];
    const sameMember = !stored || !given || emailKey(stored) === emailKey(given);
    if (!sameTerms || !sameMember || asksForMore(record, order, endsAt)) {
      throw new AnonPassError('order_conflict');
    }
  } else {
    if (endsAt <= startsAt) throwInvalid('endsAt: Must follow the start.');
    const spanMs = endsAt - startsAt;
    const span = gift ? { giftMs: spanMs } : { endsAt };
    record.grants[source] = { plan, attributes, rank: 1, seats, startsAt, ...span };
    record.minted = { spanMs, endsAt };
  }
  const email = order.email ?? (isAddress(record.orderId) ? record.orderId : undefined);
  mergeContact(record, { ...order, email }, source, false);
}

/**
 * Whether a repeated `mint` asks for more time than the order has. A retry may work out its
 * `endsAt` from the current time, so an end that is less than a day later does not count. Nor does
 * the time that the first call asked for, even if the order has since been shortened.
 */
function asksForMore(record: OrderRecord, order: NewOrder, endsAt: number): boolean {
  const { spanMs = 0, endsAt: mintedEnd = 0 } = record.minted ?? {};
  if (order.days !== undefined) return order.days * DAY_MS > spanMs && endsAt > endOf(record);
  return order.endsAt !== undefined && endsAt >= Math.max(mintedEnd, endOf(record)) + DAY_MS;
}

/** The member's ids, without any that is an e-mail address, as erasing would not remove that. */
function idsOf({ orderId, outsideIds = [] }: MemberIdentity): string[] {
  return [...outsideIds, ...(orderId ? [orderId] : [])].filter((id) => !isAddress(id));
}

const addressOf = ({ orderId, email }: MemberIdentity): string | undefined =>
  email ?? (orderId && isAddress(orderId) ? orderId : undefined);

/** Finds the member's order by order id, then by outside id, then by address. */
export async function findOrder(
  transaction: OrderTransaction,
  member: MemberIdentity,
  source: Source,
): Promise<{ record?: OrderRecord; byEmail?: true }> {
  const ids = idsOf(member);
  const email = addressOf(member);
  const [named, byEmail, ...byIds] = await Promise.all([
    member.orderId === undefined ? undefined : transaction.order(member.orderId),
    email === undefined ? [] : transaction.ordersListedAt(emailKey(email)),
    ...ids.map((id) => transaction.ordersListedAt(outsideKey(id))),
  ]);
  // An outside id may also be an order id: Stripe's orders are named after the customer.
  const known =
    named ?? byIds.flat()[0] ?? (await Promise.all(ids.map(transaction.order))).find(Boolean);
  if (known) return { record: known };
  const record = byEmail.find((candidate) => {
    const existing = candidate.grants[source];
    // Two customers of one source may share an address, and each must get an order of their own.
    if (existing?.memberId && ids[0] && existing.memberId !== ids[0]) return false;
    // A payment must not vanish into an order that was cancelled, or use up a gift's time.
    return source !== 'billing' || !(candidate.cancelled || unredeemedGift(candidate));
  });
  return { record, byEmail: record && true };
}

/**
 * Sets one source's grant and the member's details. A grant from billing also replaces the
 * provisional ones, unless the order was matched by its address alone. An event that is older than
 * one already applied changes nothing.
 */
export function setGrant(
  record: OrderRecord,
  { member, terms, byEmail }: { member: MemberIdentity; terms: GrantTerms; byEmail?: true },
  context: Context,
): void {
  const { source } = terms;
  const existing = record.grants[source];
  const joinedByEmail = source === 'billing' ? (existing?.joinedByEmail ?? byEmail) : undefined;
  // Anyone can type another person's address at a checkout, so a match by address proves nothing.
  const isConfirmedPayer = source === 'billing' && !joinedByEmail;
  const replaced = isConfirmedPayer
    ? grantsOf(record).filter(({ provisional }) => provisional)
    : [];
  const former = existing ?? (replaced[0] && asBillingGrant(record, replaced[0]));
  if (isStale(terms, former)) return;
  mergeContact(record, { ...member, email: addressOf(member) }, source, isConfirmedPayer);
  const ids = idsOf(member);
  addOutsideIds(record, ids);
  if (terms.provisional && record.grants.billing) return;

  const grant = nextGrant(record, terms, former, context);
  if (!grant) return;
  const planBefore = grantsOf(record).length > 0 ? termsAt(record, context.time).plan : undefined;
  for (const [name, other] of Object.entries(record.grants)) {
    if (replaced.includes(other)) delete record.grants[name as Source];
  }
  if (isConfirmedPayer && record.cancelled?.provisional) record.cancelled = undefined;
  record.grants[source] = { ...grant, memberId: existing?.memberId ?? ids[0], joinedByEmail };

  const { plan } = termsAt(record, context.time);
  // If this grant has changed the order's plan, let devices get the new plan's passes at once.
  if (plan !== planBefore && plan === grant.plan) startPlan(record, terms, context);
}

function addOutsideIds(record: OrderRecord, ids: string[]): void {
  const allIds = [...new Set([...record.outsideIds, ...ids])].filter((id) => id !== record.orderId);
  // Over the limit, drop from the middle. The first ids are the customer's, which must stay, and
  // the last are those of the newest subscriptions.
  allIds.splice(MAX_OUTSIDE_IDS / 2, Math.max(0, allIds.length - MAX_OUTSIDE_IDS));
  record.outsideIds = allIds;
}

/**
 * The provisional grant, as if billing had written it. Version 1 records kept billing's
 * cancellation and event times on the order, so they are copied into the grant.
 */
function asBillingGrant({ cancelled, asOf }: OrderRecord, provisional: StoredGrant): StoredGrant {
  const cancelledAt = cancelled?.provisional ? cancelled.at : undefined;
  return { ...provisional, cancelledAt, asOf: asOf && Math.max(...Object.values(asOf)) };
}

/** Whether a later event was already applied. If a payment and a refund tie, the refund wins. */
function isStale({ asOf, cancelled }: GrantTerms, existing?: StoredGrant): boolean {
  if (asOf === undefined || existing?.asOf === undefined) return false;
  return (
    asOf < existing.asOf ||
    (asOf === existing.asOf && existing.cancelledAt !== undefined && !cancelled)
  );
}

/** The grant as the call leaves it, or `undefined` if the call is to have no effect. */
function nextGrant(
  record: OrderRecord,
  terms: GrantTerms,
  existing: StoredGrant | undefined,
  { time, service }: Context,
): StoredGrant | undefined {
  if (terms.days && terms.endsAt) throwInvalid('Give days or endsAt, not both.');
  const from = terms.startsAt ?? existing?.startsAt ?? time;
  const endsAt =
    (terms.days ? from + terms.days * DAY_MS : terms.endsAt) ??
    existing?.endsAt ??
    throwInvalid('endsAt: A new grant needs endsAt or days.');
  const existingEnd = existing?.endsAt ?? 0;
  if (terms.onlyExtend && endsAt < existingEnd) return undefined;
  if (terms.startsAt && endsAt <= terms.startsAt) throwInvalid('endsAt: Must follow the start.');

  const wanted = { plan: terms.plan ?? existing?.plan, attributes: terms.attributes };
  const chosen = choosePlan(service.plans, wanted, existing?.attributes);
  // The grant of the highest rank sets the order's plan, so a newly chosen plan outranks the rest.
  const rank = chosen.plan === existing?.plan ? existing.rank : nextRank(record);
  // Repeating an `onlyExtend` call with the same end must not undo a cancellation.
  const staysCancelled =
    terms.onlyExtend && endsAt === existingEnd && existing?.cancelledAt !== undefined;
  return {
    plan: chosen.plan,
    attributes: chosen.attributes,
    // An import describes the past, so its plan never overrides another source's.
    rank: terms.source === 'import' ? 0 : rank,
    seats: terms.seats ?? existing?.seats ?? 1,
    startsAt: Math.min(from, endsAt - 1),
    endsAt,
    extraMs: existing?.extraMs,
    lasting: existing?.lasting,
    cancelledAt: terms.cancelled || staysCancelled ? (existing?.cancelledAt ?? time) : undefined,
    provisional: terms.provisional || undefined,
    unpaid: terms.unpaid,
    asOf: terms.asOf ?? existing?.asOf,
  };
}

/**
 * Any source may fill in a missing address, name or language, unless the member was erased. Only
 * the source that set them, or the paying customer's billing, may replace them. What support set is
 * never replaced here.
 */
function mergeContact(
  record: OrderRecord,
  given: Pick<MemberIdentity, 'email' | 'name' | 'language'>,
  source: Source,
  isConfirmedPayer: boolean,
): void {
  if (record.erasedAt) return;
  const { setBy = source } = record.contact ?? {};
  const mayReplace = setBy !== 'support' && (setBy === source || isConfirmedPayer);
  for (const field of ['email', 'name', 'language'] as const) {
    const [value, existing] = [given[field], record.contact?.[field]];
    if (!value || value === existing || (existing && !mayReplace)) continue;
    record.contact = { ...record.contact, [field]: value, setBy: mayReplace ? source : setBy };
  }
}
