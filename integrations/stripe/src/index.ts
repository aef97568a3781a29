// `anonpass/stripe`: keeps one order for each customer in step with their subscriptions.

import { isDeepStrictEqual } from 'node:util';
import type { MintedVoucher } from 'anonpass/server';
import type Stripe from 'stripe';
import { type AdminApi, type Orders, ordersAt } from './admin-api.ts';
import { idOf, type Membership, membershipOf, type PriceTerms } from './membership.ts';

const DAY_MS = 86_400_000;
const MAX_ROUNDS = 10;
const DEFAULT_GRACE_DAYS = 3;

/** The events to send to the endpoint. Others are acknowledged and ignored. */
export const STRIPE_EVENTS: readonly Stripe.Event.Type[] = [
  'invoice.paid',
  'customer.subscription.updated',
  'customer.subscription.paused',
  'customer.subscription.resumed',
  'customer.subscription.deleted',
  'charge.refunded',
  'refund.failed',
  'charge.dispute.created',
  'charge.dispute.updated',
  'charge.dispute.closed',
];

export interface LinkToSend {
  readonly email: string | null;
  readonly customerId: string;
  readonly link: string;
  readonly code: string;
  /** The same when Stripe repeats an event, for a mailer that drops repeats. */
  readonly idempotencyKey: string;
}

export interface StripeBillingOptions {
  readonly stripe: Stripe;
  readonly webhookSecret: string;
  /** A plan for each price id. Subscriptions to other prices are ignored. */
  readonly prices: Readonly<Record<string, string | PriceTerms>>;
  /** The billing functions, or the admin API's address and token. */
  readonly vouchers: Orders | AdminApi;
  /** Called at each payment until a device has redeemed the link. If it throws, Stripe retries. */
  readonly sendLink: (message: LinkToSend) => unknown;
  /** How long a subscription that should renew is served unpaid. Default: 3. */
  readonly graceDays?: number;
  /** Default: the customer's id. */
  readonly orderIdOf?: (customerId: string) => string | Promise<string>;
  /** Unix milliseconds. */
  readonly now?: () => number;
}

export interface StripeBilling {
  /** Gives the reply for Stripe. If it rejects, answer 500, and Stripe sends the event again. */
  handleWebhook(
    rawBody: string | Uint8Array,
    signature: string | string[] | null | undefined,
  ): Promise<{ status: 200 | 400; text: string }>;
  /** Brings a customer's order up to date. Gives nothing if they never paid for a listed price. */
  sync(customerId: string): Promise<MintedVoucher | undefined>;
}

export function createStripeBilling(options: StripeBillingOptions): StripeBilling {
  const { stripe, webhookSecret, sendLink, graceDays = DEFAULT_GRACE_DAYS } = options;
  const { now = Date.now, orderIdOf = (customerId) => customerId } = options;
  if (!webhookSecret) throw new Error("Give webhookSecret, the endpoint's signing secret.");
  const orders = 'mint' in options.vouchers ? options.vouchers : ordersAt(options.vouchers);
  const prices = Object.entries(options.prices).map(
    ([id, terms]) => [id, typeof terms === 'string' ? { plan: terms } : terms] as const,
  );
  const rules = { prices: new Map(prices), graceMs: Math.round(graceDays * DAY_MS), now };

  async function sync(customerId: string): Promise<MintedVoucher | undefined> {
    const orderId = await orderIdOf(customerId);
    // Another process may have written newer facts first, so whoever writes asks Stripe again.
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const membership = await membershipOf(stripe, customerId, rules);
      if (!membership) return undefined;
      const voucher = await orders.reveal(orderId).catch(unless('order_unknown'));
      if (voucher && matches(voucher, membership)) return voucher;
      await write(orders, orderId, membership, voucher === undefined);
    }
    throw new Error('The order keeps changing. Does another receiver write it, with other prices?');
  }

  return {
    sync,
    async handleWebhook(rawBody, signature) {
      if (typeof rawBody !== 'string' && !(rawBody instanceof Uint8Array)) {
        throw new Error('Give the body as it was sent. A JSON parser has read this one.');
      }
      const event = await stripe.webhooks
        .constructEventAsync(rawBody, `${signature}`, webhookSecret)
        .catch(() => undefined);
      if (!event) return { status: 400, text: 'The signature does not verify, or is too old.' };
      const customerId = STRIPE_EVENTS.includes(event.type) && (await customerOf(stripe, event));
      if (!customerId) return { status: 200, text: 'Ignored: it is not about a membership.' };
      const voucher = await sync(customerId);
      if (!voucher) return { status: 200, text: 'Ignored: no listed price was paid for.' };
      if (event.type === 'invoice.paid' && voucher.status === 'active' && !voucher.devices.length) {
        const { id: idempotencyKey, customer_email: email } = event.data.object;
        const { link, code } = voucher;
        await sendLink({ email, customerId, link, code, idempotencyKey });
      }
      return { status: 200, text: `The order is ${voucher.status}.` };
    },
  };
}

async function customerOf(stripe: Stripe, event: Stripe.Event): Promise<string | null> {
  const object = event.data.object as
    | Stripe.Invoice
    | Stripe.Subscription
    | Stripe.Charge
    | Stripe.Refund
    | Stripe.Dispute;
  if (object.object !== 'dispute' && object.object !== 'refund') {
    return object.customer && idOf(object.customer);
  }
  const customer = object.charge && (await stripe.charges.retrieve(idOf(object.charge))).customer;
  return customer && idOf(customer);
}

function matches(voucher: MintedVoucher, { terms, endsAt, cancelled }: Membership): boolean {
  return (
    voucher.plan === terms.plan &&
    voucher.seats === terms.seats &&
    isDeepStrictEqual({ ...voucher.attributes, ...terms.attributes }, voucher.attributes) &&
    voucher.endsAt === endsAt &&
    (voucher.status === 'cancelled') === cancelled
  );
}

async function write(orders: Orders, orderId: string, membership: Membership, isNew: boolean) {
  const { terms, startsAt, endsAt, cancelled } = membership;
  if (isNew) {
    await orders.mint({ orderId, ...terms, startsAt, endsAt }).catch(unless('order_conflict'));
  }
  // An order that ends or returns is cancelled while its terms change.
  if (cancelled) await orders.cancel(orderId);
  await orders.change(orderId, terms);
  await orders.setEnd(orderId, endsAt);
  if (!cancelled) await orders.resume(orderId);
}

function unless(expected: string): (error: { code?: string }) => undefined {
  return (error) => {
    if (error.code !== expected) throw error;
  };
}
