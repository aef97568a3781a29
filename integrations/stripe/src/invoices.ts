// What a subscription's invoices say: which period is paid for, taken back, credited or still due.

import type Stripe from 'stripe';

const DISPUTES_THAT_TAKE_NOTHING = /^(?:won|prevented|warning_)/;

/** Sent with every request, because a client pinned to an older version gets other fields. */
export const API = { apiVersion: '2026-12-16.endive' } as const;

export interface PriceTerms {
  readonly plan: string;
  /** For each unit of quantity. Default: 1. */
  readonly seats?: number;
  readonly attributes?: Record<string, string>;
}

export type Terms = Required<PriceTerms>;
/** `null` marks a price that is known not to be a membership. */
export type Prices = ReadonlyMap<string, PriceTerms | null>;

export interface BilledPeriod {
  readonly terms: Terms;
  readonly start: number;
  readonly end: number;
  /** The price of a whole period at its quantity, or NaN if the line does not say. */
  readonly rate: number;
  readonly invoice: Stripe.Invoice;
}

export interface Invoices {
  /** The latest period that was paid for, and not refunded or disputed. */
  lastPaid?: BilledPeriod;
  /** The latest period after `lastPaid` whose payment was refunded or disputed. */
  reversed?: BilledPeriod;
  /** Those after `lastPaid` that are open, void or written off, newest first. */
  readonly unpaid: BilledPeriod[];
  /** The time from which `lastPaid` was given back as credit, with nothing bought in its place. */
  creditedFrom?: number;
  newest?: Stripe.Invoice;
}

export const idOf = (object: string | { id: string }): string =>
  typeof object === 'string' ? object : object.id;

/** The plan, seats and attributes that a price buys, or undefined if it is not a membership. */
export function termsOf(
  price: string | Stripe.Price,
  quantity: number | null | undefined,
  prices: Prices,
): Terms | undefined {
  const mapped = prices.get(idOf(price));
  if (!mapped || quantity === 0) return undefined;
  const { plan, seats = 1, attributes = {} } = mapped;
  return { plan, seats: seats * (quantity ?? 1), attributes };
}

/** When the earliest credit for a listed price's unused time begins. */
export function creditStart(
  lines: readonly (Stripe.InvoiceLineItem | Stripe.InvoiceItem)[],
  prices: Prices,
): number | undefined {
  const starts = lines.flatMap(({ amount, pricing, period }) => {
    const price = pricing?.price_details?.price;
    return amount < 0 && price && prices.get(idOf(price)) ? period.start * 1000 : [];
  });
  return starts.length > 0 ? Math.min(...starts) : undefined;
}

/**
 * Walks back from the newest invoice to the latest period whose payment still stands, and notes the
 * unpaid and reversed periods on the way. Only prices listed in `prices` count.
 */
export async function readInvoices(
  stripe: Stripe,
  subscription: string,
  prices: Prices,
): Promise<Invoices> {
  const found: Invoices = { unpaid: [] };
  /**
   * The latest of consecutive periods that were paid from credit. If the credit was for unused
   * time, they count only while the payment that earned it has not been taken back.
   */
  let onCredit: { period: BilledPeriod; isUnusedTime: boolean } | undefined;
  // Newest first. A trial has a paid invoice too, for nothing.
  for await (const invoice of stripe.invoices.list({ subscription }, API)) {
    found.newest ??= invoice;
    const billed = await periodOf(stripe, invoice, prices);
    if (!billed && !onCredit) found.creditedFrom ??= creditStart(invoice.lines.data, prices);
    if (!billed || invoice.status === 'draft') continue;
    if (invoice.status !== 'paid') {
      if (!onCredit) found.unpaid.push(billed);
      continue;
    }
    const period = onCredit?.period ?? billed;
    const givesCredit = invoice.lines.data.some(({ amount }) => amount < 0);
    if (invoice.amount_due === 0 && (givesCredit || invoice.starting_balance < 0)) {
      onCredit = { period, isUnusedTime: givesCredit || onCredit?.isUnusedTime === true };
      continue;
    }
    const paymentStands =
      onCredit?.isUnusedTime === false || !(await wasTakenBack(stripe, invoice.id));
    if (paymentStands) return { ...found, lastPaid: period };
    found.reversed ??= period;
    onCredit = undefined;
  }
  return { ...found, lastPaid: onCredit?.period };
}

/** The latest membership period that an invoice charges for, if any. */
async function periodOf(stripe: Stripe, invoice: Stripe.Invoice, prices: Prices) {
  const { id, lines } = invoice;
  let latest: BilledPeriod | undefined;
  for await (const line of lines.has_more
    ? stripe.invoices.listLineItems(id, {}, API)
    : lines.data) {
    const price = line.pricing?.price_details?.price;
    // A negative line gives back the unused time of an earlier price.
    const terms = price && line.amount >= 0 && termsOf(price, line.quantity, prices);
    const [start, end] = [line.period.start * 1000, line.period.end * 1000];
    const rate = Number(`${line.pricing?.unit_amount_decimal}`) * (line.quantity ?? 1);
    if (terms && isLater({ start, end }, latest)) latest = { terms, start, end, rate, invoice };
  }
  return latest;
}

/** One invoice may hold the prorations of several changes. The last of them is what counts. */
function isLater(line: { start: number; end: number }, than?: BilledPeriod): boolean {
  return !than || line.end > than.end || (line.end === than.end && line.start >= than.start);
}

/** Whether every charge that paid it was refunded in full or is lost to a dispute, so far. */
async function wasTakenBack(stripe: Stripe, invoice: string): Promise<boolean> {
  let takenBack = false;
  for await (const { payment } of stripe.invoicePayments.list({ invoice, status: 'paid' }, API)) {
    const charge = await chargeOf(stripe, payment);
    if (!charge || !(charge.refunded || (await isDisputed(stripe, charge)))) return false;
    takenBack = true;
  }
  return takenBack;
}

/** A payment names its charge either directly or through a payment intent. */
async function chargeOf(
  stripe: Stripe,
  { charge, payment_intent: intent }: Stripe.InvoicePayment.Payment,
): Promise<Stripe.Charge | undefined> {
  const id = intent
    ? (await stripe.paymentIntents.retrieve(idOf(intent), {}, API)).latest_charge
    : charge;
  return id ? stripe.charges.retrieve(idOf(id), {}, API) : undefined;
}

async function isDisputed(stripe: Stripe, { id, disputed }: Stripe.Charge): Promise<boolean> {
  if (!disputed) return false;
  const { data } = await stripe.disputes.list({ charge: id }, API);
  return data.some(({ status }) => !DISPUTES_THAT_TAKE_NOTHING.test(status));
}
