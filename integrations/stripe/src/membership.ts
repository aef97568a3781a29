// What a customer is entitled to, as Stripe has it at this moment. Events come twice, late and out
// of order, so nothing is read from them but the customer's id.

import { isDeepStrictEqual } from 'node:util';
import type Stripe from 'stripe';
import {
  API,
  type BilledPeriod,
  creditStart,
  type Invoices,
  idOf,
  type Prices,
  readInvoices,
  type Terms,
  termsOf,
} from './invoices.ts';

export interface Rules {
  readonly prices: Prices;
  readonly graceMs: number;
  readonly now: () => number;
}

export interface Membership {
  readonly subscriptionId: string;
  readonly terms: Terms;
  readonly endsAt: number;
  readonly cancelled: boolean;
  /** Higher terms that the member has chosen, and that start when their invoice is paid. */
  readonly unpaid?: Terms;
  readonly paidUpgrade?: boolean;
  /** For a member who is served before any payment: the id of the invoice or subscription. */
  readonly servedUnpaid?: string;
  /** It has the customer's address and name. */
  readonly invoice?: Stripe.Invoice;
}

export interface Account {
  readonly membership?: Membership;
  /** Prices of running subscriptions that have no listed price. */
  readonly unlisted: { readonly price: string; readonly wasMember: boolean }[];
}

/** What one subscription entitles its customer to. */
type Entitlement = Omit<Membership, 'subscriptionId' | 'invoice'>;

/**
 * Reads all of a customer's subscriptions. The membership has the terms of the newest one in force,
 * or else of the newest that ever was. It ends with the last of those in force, because no event
 * tells when an unpaid one runs out.
 */
export async function readAccount(
  stripe: Stripe,
  customer: string,
  rules: Rules,
): Promise<Account> {
  const all: Membership[] = [];
  const unlisted: Account['unlisted'] = [];
  const query = { customer, status: 'all', limit: 100 } as const;
  for await (const subscription of stripe.subscriptions.list(query, API)) {
    const { id: subscriptionId, status, items } = subscription;
    const invoices = await readInvoices(stripe, subscriptionId, rules.prices);
    const entitlement = await entitlementOf(stripe, subscription, invoices, rules);
    if (entitlement) all.push({ ...entitlement, subscriptionId, invoice: invoices.newest });
    const prices = items.data.map(({ price }) => idOf(price));
    if (['active', 'trialing'].includes(status) && !prices.some((id) => rules.prices.has(id))) {
      unlisted.push(...prices.map((price) => ({ price, wasMember: entitlement !== undefined })));
    }
  }
  const inForce = all.filter(({ cancelled, endsAt }) => !cancelled && endsAt > rules.now());
  const endsAt = Math.max(...inForce.map((one) => one.endsAt));
  return { membership: inForce[0] ? { ...inForce[0], endsAt } : all[0], unlisted };
}

/** What one subscription gives, from its open invoices, its payments or its start date. */
async function entitlementOf(
  stripe: Stripe,
  subscription: Stripe.Subscription,
  invoices: Invoices,
  rules: Rules,
): Promise<Entitlement | undefined> {
  const { status, ended_at, cancel_at } = subscription;
  const paid = await paidEntitlement(stripe, subscription, invoices, rules);
  const entitlement =
    invoicedEntitlement(subscription, invoices, paid, rules) ??
    paid ??
    entitlementBeforeFirstInvoice(subscription, invoices, rules);
  if (!entitlement) return undefined;
  const stopsAt = (ended_at ?? cancel_at ?? Number.POSITIVE_INFINITY) * 1000;
  const cancelled = entitlement.cancelled || status === 'canceled';
  return { ...entitlement, endsAt: Math.min(entitlement.endsAt, stopsAt), cancelled };
}

/**
 * The terms and price that the subscription is set to now, which may not have been paid for yet.
 */
function chosenItem({ items }: Stripe.Subscription, { prices }: Rules) {
  return items.data.flatMap(({ price, quantity }) => {
    const terms = termsOf(price, quantity, prices);
    return terms ? { terms, rate: (price.unit_amount ?? Number.NaN) * (quantity ?? 1) } : [];
  })[0];
}

/** The extra time allowed for a late payment. Only a subscription that is due to renew gets it. */
function graceOf(subscription: Stripe.Subscription, { graceMs }: Rules): number {
  const { status, cancel_at_period_end, pause_collection } = subscription;
  const runs = ['active', 'trialing', 'past_due'].includes(status);
  return runs && !cancel_at_period_end && !pause_collection ? graceMs : 0;
}

/** What the paid invoices entitle the member to, or `undefined` if none was ever paid. */
async function paidEntitlement(
  stripe: Stripe,
  subscription: Stripe.Subscription,
  { lastPaid, reversed, creditedFrom }: Invoices,
  rules: Rules,
): Promise<Entitlement | undefined> {
  if (!lastPaid)
    return reversed && { terms: reversed.terms, endsAt: reversed.start, cancelled: true };

  const { status, trial_end } = subscription;
  // If only an upgrade's payment was taken back, the period itself is still paid for.
  const lostPeriod = reversed !== undefined && reversed.end > lastPaid.end;
  let paidUntil = status === 'trialing' && trial_end ? trial_end * 1000 : lastPaid.end;
  // Pausing gives the unused time back as credit, so access ends where that credit begins.
  if (status === 'paused' && paidUntil > rules.now()) {
    const credited = creditedFrom ?? (await pendingCredit(stripe, subscription, rules));
    paidUntil = Math.min(paidUntil, credited ?? paidUntil);
  }
  const hasGrace = !lostPeriod || status === 'past_due';

  // A change of plan applies at once during a trial or if it costs no more. Otherwise the member
  // keeps the terms that they paid for until the next invoice is paid.
  const chosen = chosenItem(subscription, rules);
  const appliesNow =
    chosen && !reversed && (status === 'trialing' || costsNoMore(chosen, lastPaid));
  const terms = appliesNow ? chosen.terms : lastPaid.terms;
  const awaitsPayment =
    chosen && !reversed && !appliesNow && ['active', 'past_due'].includes(status);
  const { amount_due, billing_reason } = lastPaid.invoice;
  return {
    terms,
    endsAt: paidUntil + (hasGrace ? graceOf(subscription, rules) : 0),
    cancelled: lostPeriod && paidUntil <= rules.now(),
    unpaid: awaitsPayment ? chosen.terms : undefined,
    paidUpgrade:
      terms.plan === lastPaid.terms.plan &&
      amount_due > 0 &&
      billing_reason === 'subscription_update',
  };
}

/**
 * Whether the chosen terms cost no more than those paid for. Such a change applies at once,
 * although no invoice shows it yet.
 */
function costsNoMore(chosen: Pick<BilledPeriod, 'terms' | 'rate'>, paid: BilledPeriod): boolean {
  const isSamePlan = isDeepStrictEqual({ ...chosen.terms, seats: 0 }, { ...paid.terms, seats: 0 });
  return isSamePlan ? chosen.terms.seats <= paid.terms.seats : chosen.rate <= paid.rate;
}

/**
 * When the time that a pause gave back as credit begins. Unless told to invoice that credit at
 * once, Stripe keeps it as a pending item for the next invoice.
 */
async function pendingCredit(stripe: Stripe, subscription: Stripe.Subscription, rules: Rules) {
  const query = { customer: idOf(subscription.customer), pending: true, limit: 100 };
  const { data } = await stripe.invoiceItems.list(query, API);
  const own = data.filter(
    ({ parent }) => parent?.subscription_details?.subscription === subscription.id,
  );
  return creditStart(own, rules.prices);
}

/**
 * A member who pays by invoice is served until the oldest open one is due. With no open invoice
 * this returns `paid`, or a cancelled entitlement if they were invoiced and never paid.
 */
function invoicedEntitlement(
  subscription: Stripe.Subscription,
  { unpaid, lastPaid }: Invoices,
  paid: Entitlement | undefined,
  rules: Rules,
): Entitlement | undefined {
  const sent = unpaid.filter(({ invoice }) => invoice.due_date);
  const open = sent.filter(({ invoice }) => invoice.status === 'open');
  const [newest] = open;
  if (!newest || subscription.pause_collection || subscription.status === 'paused') {
    return !paid && sent[0]
      ? { terms: sent[0].terms, endsAt: sent[0].start, cancelled: true }
      : paid;
  }
  const dueAt = Math.min(...open.map(({ invoice }) => (invoice.due_date as number) * 1000));
  const endsAt = dueAt + graceOf(subscription, rules);
  // An overdue invoice must not revive a cancelled membership, or change the terms of a paid one.
  if (paid && endsAt <= rules.now() && (paid.cancelled || paid.endsAt >= endsAt)) return paid;
  return {
    terms: newest.terms,
    endsAt: Math.max(endsAt, paid?.endsAt ?? 0),
    cancelled: false,
    servedUnpaid: lastPaid ? undefined : newest.invoice.id,
  };
}

/**
 * For a subscription that was moved into Stripe from another billing system. The time up to its
 * first billing date was paid for there, so the member is served although Stripe has no invoice.
 */
function entitlementBeforeFirstInvoice(
  subscription: Stripe.Subscription,
  { unpaid }: Invoices,
  rules: Rules,
): Entitlement | undefined {
  const { id, status, billing_cycle_anchor, created, start_date } = subscription;
  const anchor = billing_cycle_anchor * 1000;
  const chosen = chosenItem(subscription, rules);
  const startedEarlier = billing_cycle_anchor > (created ?? start_date);
  const wasBilled = status.startsWith('incomplete') || unpaid.some(({ start }) => start < anchor);
  if (!chosen || !startedEarlier || wasBilled) return undefined;
  const endsAt = anchor + graceOf(subscription, rules);
  return { terms: chosen.terms, endsAt, cancelled: false, servedUnpaid: id };
}
