import fc from 'fast-check';
import { expect, test } from 'vitest';
import { standalone } from '../../../server/src/http/scope.ts';
import { createWorld, listen } from '../../../server/test/support/world.ts';
import { createStripeBilling } from '../src/index.ts';
import { CUSTOMER, clientOf, deliver, SECRET, StripeMock } from './support/stripe-mock.ts';

const DAY_MS = 86_400_000;
const TOKEN = 'a'.repeat(32);
const PRICES = { basic: 'standard', family: { plan: 'transit', seats: 2 } };

async function start({ overHttp = false } = {}) {
  const world = await createWorld();
  const { auth, clock } = world;
  const began = clock.time - (clock.time % 1000);
  const account = new StripeMock(clock);
  const mail = { sent: [], isDown: false };
  const admin = async () => (await standalone(auth.adminPlugin(TOKEN))).routing;
  const billing = createStripeBilling({
    stripe: clientOf(await listen(account.handler)),
    webhookSecret: SECRET,
    prices: PRICES,
    vouchers: overHttp ? { url: await listen(await admin()), token: TOKEN } : auth.vouchers,
    sendLink(message) {
      if (mail.isDown) throw new Error('The mailer is down');
      mail.sent.push(message);
    },
    now: clock.now,
  });
  const send = (events) => Promise.all(events.map((event) => deliver(billing, event)));
  async function state() {
    const [order] = await auth.vouchers.list();
    if (!order) return 'none';
    return `${order.status} ${order.plan} x${order.seats} to day ${(order.endsAt - began) / DAY_MS}`;
  }
  return { ...world, account, billing, mail, send, state };
}

const STORIES = {
  'a trial, renewals and a failed payment': [
    [(a) => a.checkout('basic', { trialDays: 7 }), 'active standard x1 to day 10'],
    [
      (a) => a.update({ trial_end: a.subscriptions[0].trial_end + 86_400 }),
      'active standard x1 to day 11',
    ],
    [(a) => a.renew(), 'active standard x1 to day 40'],
    [(a) => a.renew({ declined: true }), 'active standard x1 to day 40'],
    [(a) => a.pay(), 'active standard x1 to day 70'],
    [(a) => a.renew({ declined: true }), 'active standard x1 to day 70'],
    [(a) => a.update({ status: 'unpaid' }), 'expired standard x1 to day 67'],
  ],
  'upgrades and quantities': [
    [(a) => a.checkout('basic'), 'active standard x1 to day 33'],
    [(a) => a.switchTo('family', { declined: true }), 'active standard x1 to day 33'],
    [(a) => a.pay(), 'active transit x2 to day 33'],
    [(a) => a.refund(), 'active standard x1 to day 33'],
    [(a) => a.renew(), 'active transit x2 to day 63'],
    [(a) => a.switchTo('family', { quantity: 3, billNow: false }), 'active transit x6 to day 63'],
    [(a) => a.switchTo('basic'), 'active standard x1 to day 63'],
  ],
  pauses: [
    [(a) => a.checkout('basic'), 'active standard x1 to day 33'],
    [(a) => a.update({ pause_collection: { behavior: 'void' } }), 'active standard x1 to day 30'],
    [(a) => a.renew(), 'expired standard x1 to day 30'],
    [
      (a) => a.update({ pause_collection: null, status: 'paused' }),
      'expired standard x1 to day 30',
    ],
    [(a) => a.renew(), 'active standard x1 to day 93'],
  ],
  'refunds and disputes': [
    [(a) => a.checkout('basic'), 'active standard x1 to day 33'],
    [(a) => a.refund({ amount: 100 }), 'active standard x1 to day 33'],
    [(a) => a.refund(), 'cancelled standard x1 to day 0'],
    [(a) => a.failRefund(), 'active standard x1 to day 33'],
    [(a) => a.renew(), 'active standard x1 to day 63'],
    [(a) => a.refund({ charge: a.charges[1] }), 'active standard x1 to day 63'],
    [(a) => a.renew(), 'active standard x1 to day 93'],
    [(a) => a.dispute('warning_needs_response'), 'active standard x1 to day 93'],
    [
      (a) => a.dispute('needs_response', 'charge.dispute.updated'),
      'cancelled standard x1 to day 60',
    ],
    [(a) => a.dispute('won', 'charge.dispute.closed'), 'active standard x1 to day 93'],
  ],
  credit: [
    [(a) => a.checkout('family'), 'active transit x2 to day 33'],
    [(a) => a.switchTo('basic', { unused: 900 }), 'active standard x1 to day 33'],
    [(a) => a.renew({ credit: 500 }), 'active standard x1 to day 63'],
    [(a) => a.refund(), 'cancelled standard x1 to day 30'],
    [(a) => a.renew(), 'active standard x1 to day 93'],
    [(a) => a.refund(), 'cancelled standard x1 to day 60'],
    // The publisher's gift depends on no payment.
    [(a) => a.renew({ credit: 500 }), 'active standard x1 to day 123'],
  ],
  'two subscriptions': [
    [(a) => a.checkout('basic', { trialDays: 90 }), 'active standard x1 to day 93'],
    [(a) => a.checkout('family'), 'active transit x2 to day 93'],
    [(a) => a.renew({ declined: true }), 'active transit x2 to day 93'],
    [(a) => a.cancel(), 'active standard x1 to day 93'],
  ],
  'cancellations and returns': [
    [(a) => a.checkout('newsletter'), 'none'],
    [(a) => a.checkout('basic', { declined: true }), 'none'],
    [(a) => a.checkout('basic'), 'active standard x1 to day 33'],
    [(a) => a.update({ cancel_at_period_end: true }), 'active standard x1 to day 30'],
    [(a) => a.cancel(), 'cancelled standard x1 to day 0'],
    [(a) => a.checkout('family'), 'active transit x2 to day 33'],
    [(a) => a.checkout('basic', { declined: true }), 'active transit x2 to day 33'],
  ],
};

test.each(Object.entries(STORIES))('%s, through the admin API', async (_, steps) => {
  const { account, send, state } = await start({ overHttp: true });
  for (const [step, expected] of steps) {
    step(account);
    await send(account.events.splice(0));
    expect(await state(), `${step}`).toBe(expected);
  }
});

test.each(Object.entries(STORIES))('%s, shuffled, repeated and late', async (_, steps) => {
  for (const seed of [1, 2, 3]) {
    const dice = fc.sample(fc.nat(99), { seed, numRuns: 1000, unbiased: true });
    const { account, send, state } = await start();
    const [held, inFlight] = [[], []];
    for (const [step] of steps) {
      step(account);
      for (const event of account.events.splice(0)) {
        for (let copies = 1 + (dice.pop() % 2); copies > 0; copies--) {
          held.splice(dice.pop() % (held.length + 1), 0, event);
        }
      }
      inFlight.push(send(held.splice(0, dice.pop() % 4)));
      if (dice.pop() < 60) await Promise.race(inFlight.slice(-1));
    }
    await Promise.all([...inFlight, send(held)]);
    expect(await state(), `seed ${seed}`).toBe(steps.at(-1)[1]);
  }
});

test('a slow handler that writes stale facts last puts them right', async () => {
  const { account, send, state } = await start();
  account.checkout('basic', { trialDays: 7 });
  const early = account.events.splice(0);
  account.delay = async () => {
    account.delay = async () => {};
    account.cancel();
    await send(account.events);
  };
  await send(early);
  expect(await state()).toBe('cancelled standard x1 to day 0');
});

test('the link is sent at each payment until it is redeemed, and again if the mailer fails', async () => {
  const { account, billing, client, device, mail, period, send } = await start();
  account.checkout('basic');
  mail.isDown = true;
  await expect(send(account.events)).rejects.toThrow('The mailer is down');
  mail.isDown = false;
  await send(account.events);
  const { link } = await billing.sync(CUSTOMER);
  expect(mail.sent).toMatchObject([{ email: 'reader@news.example', link }]);
  await device().register(client, link, [period]);
  account.renew();
  await send(account.events);
  expect(mail.sent).toHaveLength(1);
});

test('an event that is unsigned, wrongly signed or old changes nothing', async () => {
  const { account, billing, state } = await start();
  account.checkout('basic');
  const paid = account.events.find(({ type }) => type === 'invoice.paid');
  const replies = [
    await billing.handleWebhook(JSON.stringify(paid), undefined),
    await deliver(billing, paid, { secret: 'whsec_other' }),
    await deliver(billing, paid, { timestamp: 1_000_000_000 }),
  ];
  expect(replies.map(({ status }) => status)).toEqual([400, 400, 400]);
  await expect(billing.handleWebhook(paid, '')).rejects.toThrow(/A JSON parser/);
  expect(await state()).toBe('none');
});
