import { fileURLToPath } from 'node:url';
import { Webhook } from 'standardwebhooks';
import { afterAll, expect, test } from 'vitest';
import { cleanUp, startProcess, until } from '../../common/test/support/process.ts';
import { random } from './support/device.ts';
import { createWorld, newServiceDir } from './support/world.ts';

const EXAMPLE = fileURLToPath(new URL('../examples/payment-webhook.mjs', import.meta.url));
const DAY_MS = 86_400_000;
const newSecret = () => `whsec_${random().toString('base64')}`;

afterAll(cleanUp);

test('the example turns signed payment events into a voucher, in any order', async () => {
  const [dir, secret] = [await newServiceDir(), newSecret()];
  const { auth, client, device, period } = await createWorld({ dir });
  const env = { ANONPASS_DIR: dir, WEBHOOK_SECRET: secret, PORT: '0' };
  const hook = startProcess(process.execPath, [EXAMPLE], env);
  const [, url] = await hook.waitFor(/listening on (\S+)\s/);
  const send = async (event, { key = secret, sentAt = new Date() } = {}) => {
    const body = JSON.stringify(event, null, 1);
    const headers = {
      'content-type': 'application/json',
      'webhook-id': 'event',
      'webhook-timestamp': `${Math.floor(sentAt / 1000)}`,
      'webhook-signature': new Webhook(key).sign('event', sentAt, body),
    };
    return (await fetch(`${url}/payments`, { method: 'POST', headers, body })).status;
  };
  const start = Date.now();
  const customer = { subscription: 'sub_1', plan: 'standard', email: 'reader@news.example' };
  const paid = (days) => ({
    type: 'subscription.paid',
    data: { ...customer, paidUntil: new Date(start + days * DAY_MS) },
  });
  const refunded = { type: 'subscription.refunded', data: customer };

  expect(await send(paid(30), { key: newSecret() })).toBe(401);
  expect(await send(paid(30), { sentAt: new Date(start - DAY_MS) })).toBe(401);
  expect(await send(refunded)).toBe(404);
  expect(await auth.vouchers.list()).toEqual([]);

  expect([await send(paid(30)), await send(paid(30))]).toEqual([204, 204]);
  const links = () => hook.stdout.match(/https:\S+/g);
  await until(() => links().length === 2);
  expect(links()[1]).toBe(links()[0]);
  expect((await device().register(client, links()[0], [period])).outcome).toBe('ok');

  expect([await send(paid(60)), await send(paid(30))]).toEqual([204, 204]);
  expect(await auth.vouchers.list()).toMatchObject([{ endsAt: start + 63 * DAY_MS }]);
  expect([await send(refunded), await send(paid(60))]).toEqual([204, 204]);
  expect((await auth.vouchers.inspect('sub_1')).status).toBe('cancelled');

  expect(await send(paid(90))).toBe(204);
  expect((await auth.vouchers.inspect('sub_1')).status).toBe('active');

  const life = [
    paid(365),
    { ...refunded, data: { ...customer, partial: true } },
    { type: 'subscription.cancelled', data: customer },
    paid(60),
    { ...paid(60), data: { ...paid(60).data, plan: 'transit', seats: 2 } },
    { ...refunded, data: { ...customer, partial: true } },
  ];
  for (const order of ['012345', '045321', '350241', '402135']) {
    const events = [...order].map((i) => ({
      type: life[i].type,
      timestamp: new Date(start + Number(i)),
      data: { ...life[i].data, subscription: order },
    }));
    for (const event of events) expect(await send(event)).toBe(204);
    await Promise.all(events.map((event) => send(event)));
    expect(await auth.vouchers.inspect(order)).toMatchObject({
      status: 'active',
      plan: 'transit',
      seats: 2,
      endsAt: start + 63 * DAY_MS,
    });
  }
});
