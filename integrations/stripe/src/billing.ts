// Keeps one order for each customer in step with their subscriptions. An order is Anon-Pass's record
// of a member, and its link is the secret with which the member sets up a device.
//
//   Stripe ── event ──▶ handleWebhook ── read the customer ──▶ Stripe
//                            │◀────────── subscriptions, invoices ──┘
//                            ├── setGrant(billing) ──▶ the order   (read and set until it is stable)
//                            └── sendLink, until a device has redeemed it

import { type AdminApi, createAdminClient, isAddress } from 'anonpass/admin';
import type { Granted, MintedVoucher, OrderApi } from 'anonpass/server';
import type Stripe from 'stripe';
import { customerOf, STRIPE_EVENTS, verifiedEvent } from './events.ts';
import { API, type PriceTerms, type Terms } from './invoices.ts';
import { type Account, type Membership, readAccount } from './membership.ts';

const DAY_MS = 86_400_000;
const MAX_ROUNDS = 10;
const MAX_SEATS = 100;
const DEFAULT_GRACE_DAYS = 3;
/** Anyone can send a wrong signature, so the publisher hears of them no more often than this. */
const SIGNATURE_REPORT_MS = 3_600_000;
const BAD_SIGNATURE = 'The signature does not verify, or is too old.';
const THIN_EVENT =
  'This is a thin event, which does not name the customer. Give the endpoint snapshot events.';

export interface LinkToSend {
  /** The order's address. */
  readonly email: string | null;
  readonly customerId: string;
  readonly orderId: string;
  readonly link: string;
  readonly code: string;
  /** The same when Stripe repeats an event, for a mailer that drops repeats. */
  readonly idempotencyKey: string;
}

/** An event that was refused, or did not give the member what they chose. */
export interface StripeProblem {
  /** `unverified` if the signature was wrong. */
  readonly eventId: string;
  readonly type: string;
  readonly customerId?: string;
  readonly orderId?: string;
  readonly reason: string;
}

export interface StripeBillingOptions {
  readonly stripe: Stripe;
  readonly webhookSecret: string;
  /** A plan for each price id, or `null` for a price that is not a membership. */
  readonly prices: Readonly<Record<string, string | PriceTerms | null>>;
  /** The billing functions, or the admin API's address and token. */
  readonly vouchers: Pick<OrderApi, 'setGrant'> | AdminApi;
  /** Called at each payment until a device has redeemed the link. If it throws, Stripe retries. */
  readonly sendLink: (message: LinkToSend) => unknown;
  /** Default: a line on stderr. */
  readonly onProblem?: (problem: StripeProblem) => unknown;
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
  /**
   * Brings a customer's order up to date. Gives nothing if they never had a listed price. For an
   * order that was found by its address alone, `code` is empty and `link` has none.
   */
  sync(customerId: string): Promise<MintedVoucher | undefined>;
}

/**
 * Unless `readsCustomers` is set, a customer's address comes from their newest invoice, if they
 * have one. The API key then needs no permission to read that customer.
 */
export function createBilling(
  options: StripeBillingOptions,
  readsCustomers: boolean,
): StripeBilling {
  const { stripe, webhookSecret, vouchers, sendLink, onProblem = logProblem } = options;
  const { now = Date.now, orderIdOf = (id) => id, graceDays = DEFAULT_GRACE_DAYS } = options;
  if (!webhookSecret) throw new Error("Give webhookSecret, the endpoint's signing secret.");
  const orders = 'setGrant' in vouchers ? vouchers : createAdminClient(vouchers);
  const prices = Object.entries(options.prices).map(
    ([id, terms]) => [id, typeof terms === 'string' ? { plan: terms } : terms] as const,
  );
  const rules = { prices: new Map(prices), graceMs: Math.round(graceDays * DAY_MS), now };
  let signatureReportedAt = Number.NEGATIVE_INFINITY;

  async function contactOf(customerId: string, { invoice }: Membership) {
    if (invoice && !readsCustomers)
      return validContact(invoice.customer_email, invoice.customer_name);
    const customer = await stripe.customers.retrieve(customerId, {}, API);
    if (customer.deleted) return {};
    return validContact(customer.email, customer.name, customer.preferred_locales?.[0]);
  }

  /** Copies what Stripe says of a customer to their order. No order is made for a non-member. */
  async function sync(customerId: string): Promise<Account & { order?: Granted }> {
    const orderId = await orderIdOf(customerId);
    let created = false;
    // This write may overwrite another process's newer one. So read Stripe again after each write,
    // until a write changes nothing.
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const account = await readAccount(stripe, customerId, rules);
      if (!account.membership) return account;
      const { subscriptionId, terms, endsAt, cancelled, unpaid, paidUpgrade } = account.membership;
      const contact = await contactOf(customerId, account.membership);
      const order = await orders.setGrant(
        { orderId, outsideIds: [customerId, subscriptionId], ...contact },
        {
          source: 'billing',
          ...{ ...terms, seats: seatsOf(terms), endsAt, cancelled, paidUpgrade },
          unpaid: unpaid && { plan: unpaid.plan, seats: seatsOf(unpaid) },
        },
      );
      created ||= order.created;
      if (!order.changed) return { ...account, order: { ...order, created } };
    }
    throw new Error('The order keeps changing. Does another receiver write it, with other prices?');
  }

  /**
   * Acts on a verified event, and returns the text for Stripe's log. It fills in `about` as it
   * goes, so that the caller can name the customer if this throws.
   */
  async function handle(event: Stripe.Event, about: { customerId?: string; orderId?: string }) {
    const customerId = STRIPE_EVENTS.includes(event.type) && (await customerOf(stripe, event));
    if (!customerId) return 'Ignored: it is not about a membership.';
    about.customerId = customerId;
    const account = await sync(customerId);
    const { order, membership } = account;
    about.orderId = order?.orderId;
    const reasons = problemsWith(account, event, now());
    if (reasons.length > 0) {
      await onProblem({ eventId: event.id, type: event.type, ...about, reason: reasons.join(' ') });
    }
    if (!order) return ['Ignored: no listed price was paid for.', ...reasons].join(' ');

    const starts = ['customer.subscription.created', 'invoice.finalized'].includes(event.type);
    // The link is sent for a payment, or when a member starts to be served before paying. The key is
    // the id of that invoice or subscription, and is missing for any other event.
    const idempotencyKey =
      event.type === 'invoice.paid'
        ? event.data.object.id
        : (starts || order.created) && membership?.servedUnpaid;
    const { orderId, email = null, link, code, status, devices, erasedAt } = order;
    if (idempotencyKey && status === 'active' && devices.length === 0 && !erasedAt) {
      await sendLink({ email, customerId, orderId, link, code, idempotencyKey });
    }
    return [`The order is ${status}.`, ...reasons].join(' ');
  }

  return {
    async sync(customerId) {
      const { order } = await sync(customerId);
      // Anyone can pay under another person's e-mail address. So if the order was matched by
      // address alone, hide its secret code from the caller: only that address may be sent the
      // link.
      if (!order?.joinedByEmail) return order;
      const { orderId, plan, status, createdAt, startsAt, endsAt, seats, attributes } = order;
      const terms = { orderId, plan, status, createdAt, startsAt, endsAt, seats, attributes };
      return { ...terms, devices: [], code: '', link: order.link.replace(/#.*/, '') };
    },

    async handleWebhook(rawBody, signature) {
      if (typeof rawBody !== 'string' && !(rawBody instanceof Uint8Array)) {
        throw new Error('Give the body as it was sent. A JSON parser has read this one.');
      }
      const event = await verifiedEvent(stripe, rawBody, `${signature}`, webhookSecret);
      if (!event) {
        if (signature && now() >= signatureReportedAt + SIGNATURE_REPORT_MS) {
          signatureReportedAt = now();
          const reason = `${BAD_SIGNATURE} If Stripe sent it, check the signing secret and the clock.`;
          await onProblem({ eventId: 'unverified', type: 'unknown', reason });
        }
        return { status: 400, text: BAD_SIGNATURE };
      }
      const { id: eventId, type } = event;
      if (event.object === 'v2.core.event') {
        await onProblem({ eventId, type, reason: THIN_EVENT });
        return { status: 400, text: THIN_EVENT };
      }
      const about = {};
      try {
        return { status: 200, text: await handle(event, about) };
      } catch (error) {
        await onProblem({ eventId, type, ...about, reason: (error as Error).message });
        throw error;
      }
    },
  };
}

const seatsOf = ({ seats }: Terms): number => Math.min(seats, MAX_SEATS);

/** Drops any contact detail that the order would refuse, so that the payment is still applied. */
function validContact(email?: string | null, name?: string | null, locale?: string) {
  return {
    email: email && isAddress(email) ? email : undefined,
    name: name?.replace(/\p{Cc}/gu, ' ').slice(0, 200) || undefined,
    language: /^[a-z]{2,3}(?:-[a-z0-9]{2,8})?$/i.exec(locale ?? '')?.[0],
  };
}

/** What the publisher should be told of, because the member did not get what they paid for. */
function problemsWith(
  { membership, unlisted, order }: Account & { order?: Granted },
  event: Stripe.Event,
  time: number,
): string[] {
  const reasons = unlisted
    .filter(({ wasMember }) => wasMember || event.type === 'invoice.paid')
    .map(({ price }) => `The price ${price} is not in prices, so it gives no time. Add it there.`);
  if (!membership || membership.cancelled || membership.endsAt <= time) return reasons;
  if (membership.terms.seats > MAX_SEATS) {
    reasons.push(`${membership.terms.seats} seats were bought, and an order holds ${MAX_SEATS}.`);
  }
  if (order?.cancelledByHand) {
    reasons.push('The order was cancelled by hand, and its subscription still runs in Stripe.');
  }
  return reasons;
}

function logProblem({ eventId, type, customerId = '', reason }: StripeProblem): void {
  console.warn(`Stripe event ${eventId} (${`${type} ${customerId}`.trim()}): ${reason}`);
}
