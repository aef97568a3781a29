// What a customer has paid for, as Stripe has it at this moment. Events come twice, late and out
// of order, so nothing is read from them but the customer's id.

import type Stripe from 'stripe';

const MAX_SEATS = 100;
const DISPUTES_THAT_TAKE_NOTHING = /^(?:won|prevented|warning_)/;

export interface PriceTerms {
  readonly plan: string;
  /** For each unit of quantity. Default: 1. */
  readonly seats?: number;
  readonly attributes?: Record<string, string>;
}

export interface Rules {
  readonly prices: ReadonlyMap<string, PriceTerms>;
  readonly graceMs: number;
  readonly now: () => number;
}

type Terms = Required<PriceTerms>;

export interface Membership {
  readonly terms: Terms;
  readonly startsAt: number;
  readonly endsAt: number;
  readonly cancelled: boolean;
}

interface PaidPeriod {
  readonly terms: Terms;
  readonly start: number;
  readonly end: number;
}

export const idOf = (object: string | { id: string }): string =>
  typeof object === 'string' ? object : object.id;

/**
 * The newest subscription that is in force, or else the newest that was ever paid for. It lasts as
 * long as any in force does, because no event tells when an unpaid one runs out.
 */
export async function membershipOf(
  stripe: Stripe,
  customer: string,
  rules: Rules,
): Promise<Membership | undefined> {
  const subscriptions: Stripe.Subscription[] = [];
  for await (const one of stripe.subscriptions.list({ customer, status: 'all', limit: 100 })) {
    subscriptions.push(one);
  }
  // Before any end, and never in the future, where a test clock may have put it.
  const startsAt = Math.min(rules.now(), ...subscriptions.map((one) => one.start_date * 1000)) - 1;
  const all: Membership[] = [];
  for (const subscription of subscriptions) {
    const standing = await standingOf(stripe, subscription, rules);
    if (standing) all.push({ ...standing, startsAt });
  }
  const inForce = all.filter(({ cancelled, endsAt }) => !cancelled && endsAt > rules.now());
  if (!inForce[0]) return all[0];
  return { ...inForce[0], endsAt: Math.max(...inForce.map(({ endsAt }) => endsAt)) };
}

async function standingOf(
  stripe: Stripe,
  subscription: Stripe.Subscription,
  rules: Rules,
): Promise<Omit<Membership, 'startsAt'> | undefined> {
  const { kept, reversed } = await latestPeriods(stripe, subscription.id, rules);
  if (!kept) return reversed && { terms: reversed.terms, endsAt: reversed.start, cancelled: true };

  const { status, trial_end, ended_at, cancel_at, cancel_at_period_end, items } = subscription;
  // Taking back an upgrade's payment leaves the period paid for.
  const lostPeriod = reversed !== undefined && reversed.end > kept.end;
  const isPaidUp = (status === 'active' || status === 'trialing') && !lostPeriod;
  // A change that is billed with the next renewal shows on no invoice yet.
  const [current] = items.data.flatMap(
    ({ price, quantity }) => termsOf(price, quantity, rules) ?? [],
  );
  const paidUntil = status === 'trialing' && trial_end ? trial_end * 1000 : kept.end;
  const renews =
    (isPaidUp || status === 'past_due') && !cancel_at_period_end && !subscription.pause_collection;
  const stopsAt = (ended_at ?? cancel_at ?? Number.POSITIVE_INFINITY) * 1000;
  return {
    terms: (isPaidUp && !reversed && current) || kept.terms,
    endsAt: Math.min(paidUntil + (renews ? rules.graceMs : 0), stopsAt),
    cancelled: status === 'canceled' || (lostPeriod && paidUntil <= rules.now()),
  };
}

/** The latest period whose payment stands, and the latest after it whose payment was taken back. */
async function latestPeriods(stripe: Stripe, subscription: string, rules: Rules) {
  let reversed: PaidPeriod | undefined;
  /** The latest of a run that credit paid for. Credit for unused time falls with its payment. */
  let onCredit: { period: PaidPeriod; isUnusedTime: boolean } | undefined;
  // Newest first. A trial has a paid invoice too, for nothing.
  for await (const invoice of stripe.invoices.list({ subscription, status: 'paid' })) {
    const own = await periodOf(stripe, invoice, rules);
    if (!own) continue;
    const period = onCredit?.period ?? own;
    const givesCredit = invoice.lines.data.some(({ amount }) => amount < 0);
    if (invoice.amount_due === 0 && (givesCredit || invoice.starting_balance < 0)) {
      onCredit = { period, isUnusedTime: givesCredit || onCredit?.isUnusedTime === true };
      continue;
    }
    const stands = onCredit?.isUnusedTime === false || !(await wasTakenBack(stripe, invoice.id));
    if (stands) return { kept: period, reversed };
    reversed ??= period;
    onCredit = undefined;
  }
  return { kept: onCredit?.period, reversed };
}

async function periodOf(stripe: Stripe, { id, lines }: Stripe.Invoice, rules: Rules) {
  let latest: PaidPeriod | undefined;
  for await (const line of lines.has_more ? stripe.invoices.listLineItems(id) : lines.data) {
    const price = line.pricing?.price_details?.price;
    // A negative line gives back the unused time of an earlier price.
    const terms = price && line.amount >= 0 && termsOf(price, line.quantity, rules);
    const [start, end] = [line.period.start * 1000, line.period.end * 1000];
    if (terms && end >= (latest?.end ?? 0)) latest = { terms, start, end };
  }
  return latest;
}

function termsOf(
  price: string | Stripe.Price,
  quantity: number | null | undefined,
  { prices }: Rules,
): Terms | undefined {
  const mapped = prices.get(idOf(price));
  if (!mapped || quantity === 0) return undefined;
  const { plan, seats = 1, attributes = {} } = mapped;
  return { plan, seats: Math.min(seats * (quantity ?? 1), MAX_SEATS), attributes };
}

/** Whether every charge that paid it was refunded in full or is lost to a dispute, so far. */
async function wasTakenBack(stripe: Stripe, invoice: string): Promise<boolean> {
  let takenBack = false;
  for await (const { payment } of stripe.invoicePayments.list({ invoice, status: 'paid' })) {
    const charge = await chargeOf(stripe, payment);
    if (!charge || !(charge.refunded || (await isDisputed(stripe, charge)))) return false;
    takenBack = true;
  }
  return takenBack;
}

async function chargeOf(
  stripe: Stripe,
  { charge, payment_intent: intent }: Stripe.InvoicePayment.Payment,
): Promise<Stripe.Charge | undefined> {
  const id = intent ? (await stripe.paymentIntents.retrieve(idOf(intent))).latest_charge : charge;
  return id ? stripe.charges.retrieve(idOf(id)) : undefined;
}

async function isDisputed(stripe: Stripe, { id, disputed }: Stripe.Charge): Promise<boolean> {
  if (!disputed) return false;
  const { data } = await stripe.disputes.list({ charge: id });
  return data.some(({ status }) => !DISPUTES_THAT_TAKE_NOTHING.test(status));
}
