// Reads a webhook's request: whether Stripe sent it, and which customer it is about.

import type Stripe from 'stripe';
import { API, idOf } from './invoices.ts';

/** The events to send to the endpoint. Others are acknowledged and ignored. */
export const STRIPE_EVENTS: readonly Stripe.Event.Type[] = [
  'invoice.paid',
  'invoice.finalized',
  'invoice.voided',
  'invoice.marked_uncollectible',
  'customer.updated',
  'customer.subscription.created',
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

/** Stripe's newer kind of event, which has no copy of the object that it is about. */
export interface ThinEvent {
  readonly object: 'v2.core.event';
  readonly id: string;
  readonly type: string;
}

/**
 * Returns undefined if the signature is wrong or old. Stripe's `constructEvent` is not used,
 * because it also throws for a thin event, which the caller reports differently.
 */
export async function verifiedEvent(
  { webhooks }: Stripe,
  rawBody: string | Uint8Array,
  signature: string,
  secret: string,
): Promise<Stripe.Event | ThinEvent | undefined> {
  const isSigned = await webhooks.signature
    ?.verifyHeaderAsync(rawBody, signature, secret, webhooks.DEFAULT_TOLERANCE)
    .catch(() => false);
  return isSigned ? JSON.parse(Buffer.from(rawBody).toString()) : undefined;
}

/** A refund or dispute does not name its customer, so its charge is fetched. */
export async function customerOf(stripe: Stripe, event: Stripe.Event): Promise<string | null> {
  const object = event.data.object as
    | Stripe.Customer
    | Stripe.Invoice
    | Stripe.Subscription
    | Stripe.Charge
    | Stripe.Refund
    | Stripe.Dispute;
  if (object.object === 'customer') return object.id;
  if (object.object !== 'dispute' && object.object !== 'refund') {
    return object.customer && idOf(object.customer);
  }
  if (!object.charge) return null;
  const { customer } = await stripe.charges.retrieve(idOf(object.charge), {}, API);
  return customer && idOf(customer);
}
