// Stands in for a billing system. A real one mints the voucher when its payment webhook fires.

import { randomUUID } from 'node:crypto';
import { type Html, html } from 'anonpass/membership';
import type { AuthServer } from 'anonpass/server';
import type { FastifyInstance } from 'fastify';
import { heading, sendPage, sendTrouble } from '../layout.ts';
import type { BackOffice } from '../membership/index.ts';
import type { Records } from './records.ts';

/** People give their name at and below this path, so the config keeps anonymous sessions off it. */
export const CHECKOUT_PATH = '/checkout';

const MAX_NAME_LENGTH = 60;
/** Each order takes room in the ledger, and anyone on this computer can place one. */
const MAX_ORDERS = 1000;
const OFFER = { days: 30, seats: 3 };

interface CheckoutOptions {
  readonly auth: AuthServer;
  readonly backOffice: BackOffice;
  readonly records: Records;
}

export async function checkout(
  app: FastifyInstance,
  { auth, backOffice, records }: CheckoutOptions,
): Promise<void> {
  const receipts = new Map<string, Html>();
  app.get(CHECKOUT_PATH, (_request, reply) => sendPage(reply, { title: 'Checkout', body: form() }));
  app.post<{ Body?: { name?: unknown; email?: unknown } }>(
    CHECKOUT_PATH,
    async (request, reply) => {
      const name = typeof request.body?.name === 'string' ? request.body.name.trim() : '';
      if (!name || name.length > MAX_NAME_LENGTH) {
        const fault = `Give a name of 1 to ${MAX_NAME_LENGTH} characters.`;
        return sendPage(reply.code(400), { title: 'Checkout', body: form(fault) });
      }
      if (receipts.size >= MAX_ORDERS) {
        return sendTrouble(
          reply,
          429,
          'Sold out',
          `The demo takes ${MAX_ORDERS} orders. Restart it for more.`,
        );
      }
      const email = String(request.body?.email ?? '').trim() || undefined;
      const order = { orderId: randomUUID(), name: name.replace(/\p{Cc}/gu, ' '), email, ...OFFER };
      const minted = await auth.vouchers.mint(order).catch((error) => {
        if (error.code !== 'order_invalid') throw error;
      });
      if (!minted) {
        const fault = 'Give an address such as reader@example.com, or none.';
        return sendPage(reply.code(400), { title: 'Checkout', body: form(fault) });
      }
      const { orderId, code, link } = minted;
      if (email) await backOffice.membership.mailLink(orderId);
      records.noteOrder(orderId, name);
      // Not the order's id, which the records page shows to everyone.
      const key = randomUUID();
      receipts.set(key, receipt(name, code, link, `http://${request.host}`));
      // Reloading then asks for the receipt, and places no second order.
      return reply.redirect(`${CHECKOUT_PATH}/receipts/${key}`, 303);
    },
  );
  app.get<{ Params: { key: string } }>(`${CHECKOUT_PATH}/receipts/:key`, (request, reply) => {
    const body = receipts.get(request.params.key);
    if (!body)
      return sendTrouble(reply, 404, 'No such receipt', 'The demo forgets receipts when it stops.');
    return sendPage(reply.header('cache-control', 'no-store'), { title: 'Receipt', body });
  });
}

function form(fault?: string): Html {
  return html`<div class="column">
    ${heading('Pretend checkout', 'Subscribe', 'This is the one moment when we know who you are.')}
    <form class="card checkout" method="post" action="${CHECKOUT_PATH}">
      <p class="notice"><strong>This checkout is pretend.</strong> It takes no card and no money.</p>
      <p class="price"><span>News, music and the access proxy<br>
        <span class="small">${OFFER.days} days, on up to ${OFFER.seats} devices</span></span><strong>0.00</strong></p>
      <label for="name">Name on the order</label>
      <input id="name" name="name" required maxlength="${MAX_NAME_LENGTH}" autocomplete="off" placeholder="Any name will do">
      <label for="email">E-mail address (optional)</label>
      <input id="email" name="email" type="email" autocomplete="off" placeholder="Mail goes to the demo's mailbox">
      ${fault && html`<p class="fault" role="alert">${fault}</p>`}
      <button class="button">Pretend to pay</button>
    </form>
  </div>`;
}

function receipt(name: string, code: string, link: string, site: string): Html {
  return html`<div class="column">
    ${heading('Pretend receipt', `Thank you, ${name}`, 'Your voucher is ready. Nothing was charged.')}
    <section class="card checkout">
      <p>Open the voucher, then use it on this device or with the Anon-Pass extension.</p>
      <a class="button" href="${link}">Open your voucher</a>
      <p class="small">Or paste this code into the extension:</p>
      <code class="voucher">${code}</code>
      <p class="small">Or, in a terminal in the demo's folder:</p>
      <pre><code>npx anonpass subscribe ${site} \\
  ${code} --wallet wallet.json</code></pre>
    </section>
  </div>`;
}
