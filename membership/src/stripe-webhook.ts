// Receives Stripe's events, mails new members their link, and lists what was refused in the console.

import type { FastifyPluginAsync } from 'fastify';
import { ROUTES } from '../../common/src/http.ts';
import { limitExchange } from '../../common/src/node/stalls.ts';
import type { Billing, Dependencies } from './dependencies.ts';
import type { StripeSettings } from './imports/member-terms.ts';
import { digest } from './note-tables.ts';
import { DAY_MS } from './time.ts';
import { logAndGetStatus } from './web/scope.ts';

export const STRIPE_PATH = `${ROUTES.directory}/stripe`;
const MAX_EVENT_BYTES = 1024 * 1024;
const KEEP_PROBLEMS_MS = 30 * DAY_MS;

/** Lists a problem in the console. One with the same `subject` replaces the last. */
function reportProblem(
  { problems, now }: Dependencies,
  subject: string,
  text: string,
  orderId?: string,
) {
  const expiresAt = now() + KEEP_PROBLEMS_MS;
  return problems.set(digest(subject), { text, orderId, time: now(), expiresAt });
}

export async function connectBilling(
  deps: Dependencies,
  config: StripeSettings,
  env: NodeJS.ProcessEnv,
): Promise<Billing> {
  const { vouchers, outbox, logger } = deps;
  const { connectStripe } = await import('anonpass/stripe');
  return connectStripe({
    config,
    env,
    vouchers,
    async sendLink({ orderId, idempotencyKey }) {
      const { email } = await vouchers.member(orderId);
      if (outbox.isOn && email) return outbox.add({ orderId, kind: 'link' }, idempotencyKey);
      const cause = outbox.isOn ? 'we have no address for them' : 'mail is not set up';
      const text = `A member has paid, but ${cause}. Copy their link and send it yourself.`;
      await reportProblem(deps, `unsent ${orderId}`, text, orderId);
    },
    async onProblem({ eventId, type, customerId, orderId, reason }) {
      const event = [type, eventId, customerId && `of ${customerId}`].filter(Boolean).join(' ');
      const text = `Stripe's event ${event && `${event} `}was refused. ${reason}`;
      logger.warn(text);
      await reportProblem(deps, `${customerId} ${reason}`, text, orderId);
    },
  });
}

export function stripeWebhook({ billing, logger }: Dependencies): FastifyPluginAsync {
  return async (scope) => {
    if (!billing) return;
    scope.removeAllContentTypeParsers();
    // The signature covers the bytes as they were sent.
    scope.addContentTypeParser('*', { parseAs: 'buffer' }, (_, body, done) => done(null, body));
    scope.addHook('onRequest', async (request, reply) => limitExchange(request.raw, reply.raw));
    scope.setErrorHandler((error, _, reply) =>
      reply.code(logAndGetStatus(error, logger)).send('The event was not handled.'),
    );
    scope.post<{ Body?: Buffer }>(
      STRIPE_PATH,
      { bodyLimit: MAX_EVENT_BYTES },
      async (request, reply) => {
        const signature = request.headers['stripe-signature'];
        const { status, text } = await billing.handleWebhook(
          request.body ?? Buffer.alloc(0),
          signature,
        );
        return reply.code(status).send(text);
      },
    );
  };
}
