// Stripe with no code: a receiver made from the config's prices and two secrets in the environment.

import type { OrderApi } from 'anonpass/server';
import { createBilling, type StripeBilling, type StripeBillingOptions } from './billing.ts';
import { API } from './invoices.ts';

export interface StripeConnectionOptions
  extends Pick<StripeBillingOptions, 'sendLink' | 'onProblem' | 'now'> {
  readonly config: Pick<StripeBillingOptions, 'prices' | 'graceDays'>;
  /** Holds `STRIPE_SECRET_KEY` and `STRIPE_WEBHOOK_SECRET`. */
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly vouchers: Pick<OrderApi, 'setGrant' | 'member'>;
}

export interface StripeConnection extends StripeBilling {
  /** A short-lived address of Stripe's billing portal. Nothing if the member does not pay there. */
  portalUrl(orderId: string, returnUrl: string): Promise<string | undefined>;
}

export async function connectStripe(options: StripeConnectionOptions): Promise<StripeConnection> {
  const { config, env, vouchers, ...hooks } = options;
  const key = requireSecret(env, 'STRIPE_SECRET_KEY', /^[sr]k_/, 'sk_ or rk_');
  const webhookSecret = requireSecret(env, 'STRIPE_WEBHOOK_SECRET', /^whsec_/, 'whsec_');
  const { default: Stripe } = await import('stripe').catch((error) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new Error("The config has stripe, which needs Stripe's library. Run: npm install stripe");
  });
  const stripe = new Stripe(key, { telemetry: false, ...mockAt(env.STRIPE_API_URL) });
  return {
    ...createBilling({ ...config, ...hooks, stripe, webhookSecret, vouchers }, true),
    async portalUrl(orderId, returnUrl) {
      const { outsideIds } = await vouchers.member(orderId);
      const customer = [orderId, ...outsideIds].find((id) => id.startsWith('cus_'));
      if (!customer) return undefined;
      const session = { customer, return_url: returnUrl };
      return (await stripe.billingPortal.sessions.create(session, API)).url;
    },
  };
}

function requireSecret(
  env: StripeConnectionOptions['env'],
  name: string,
  form: RegExp,
  start: string,
) {
  const secret = env[name]?.trim() ?? '';
  if (form.test(secret)) return secret;
  throw new Error(`The config has stripe, so set ${name} to the value that begins with ${start}.`);
}

/** Client options for a mock of Stripe. The secret key is sent there, so it must be on loopback. */
function mockAt(url: string | undefined) {
  if (!url) return {};
  const port = /^http:\/\/127\.0\.0\.1:(\d+)\/?$/.exec(url)?.[1];
  if (!port) throw new Error('STRIPE_API_URL is for a mock, such as http://127.0.0.1:12111.');
  return { host: '127.0.0.1', port, protocol: 'http' } as const;
}
