import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';
import {
  button,
  buyPass,
  EPOCH_MS,
  expectAccessible,
  recoveryCodeOf,
  showCode,
  shownCode,
  test,
} from './support/transit.ts';

test('with a network at hand, opening the app and showing a code send nothing', async ({
  metro,
}) => {
  const shop = await metro.phone();
  await buyPass(shop);
  await shop.close();
  expect(metro.requests).toContain('/checkout');
  metro.requests.length = 0;

  await metro.setTime(20 * 86_400_000);
  const phone = await metro.open('/app/', shop.context());
  await showCode(phone);
  // Browsers look for a new service worker a moment after a page loads. This is that same check.
  await phone.evaluate(async () => void (await (await navigator.serviceWorker.ready).update()));
  expect(metro.requests).toEqual([]);
});

test('tabs share one wallet, and racing tabs show one code', async ({ metro }) => {
  const first = await metro.phone();
  const second = await metro.open('/app/', first.context());
  await expect(button(second, 'Buy a pass')).toBeVisible();
  await buyPass(first);

  const tabs = [first, second];
  await expect(button(second, 'Show my code')).toBeVisible();
  await Promise.all(tabs.map((tab) => button(tab, 'Show my code').dispatchEvent('click')));
  const [one, other] = await Promise.all(tabs.map(shownCode));
  expect(other).toBe(one);

  await test.step('the lockout is in the wallet, not just on the screen', async () => {
    await metro.setTime(EPOCH_MS);
    await first.evaluate(() => localStorage.clear());
    await first.reload();
    await button(first, 'Show my code').click();
    await expect(first.locator('#next-ride')).toHaveText('12:18');
    await expect(button(first, "I didn't ride: make a new code")).toBeVisible();
    await expect(first.locator('#qr')).toBeHidden();
    await expectAccessible(first);
  });
});

test('mistakes and outages get a message and lose nothing', async ({ metro, request }) => {
  const phone = await metro.phone();
  const problem = phone.getByRole('alert');
  await expect(phone.getByText('Works offline')).toBeVisible();

  await phone.getByText('I have a voucher').click();
  await phone.getByLabel('Voucher code').fill('<b>not a code</b>');
  await button(phone, 'Redeem').click();
  await expect(problem).toContainText('not a voucher code');
  await phone.getByText('Restore from another phone').click();
  await phone.getByRole('textbox', { name: 'Recovery code' }).fill('1234');
  await button(phone, 'Restore').click();
  await expect(problem).toContainText('not a recovery code');
  await expectAccessible(phone);

  await metro.stop();
  await button(phone, 'Buy a pass').click();
  await expect(problem).toContainText('could not be reached');
  const order = await phone.evaluate(() => localStorage.getItem('open-order-1'));
  await metro.start();
  const checkout = phone.waitForRequest('**/checkout');
  await buyPass(phone);
  expect((await checkout).postDataJSON()).toEqual({ orderId: order });
  await expect(problem).toBeHidden();

  await test.step('a pass that has run out says so, and a typed voucher renews it', async () => {
    await metro.setTime(40 * 86_400_000);
    await expect(phone.getByText('Your pass has run out')).toBeVisible();
    await phone.getByText('Manage this pass').click();
    await button(phone, 'Top up').click();
    await expect(problem).toContainText('run out');

    const data = { orderId: crypto.randomUUID() };
    const { code } = await (await request.post(`${metro.url}checkout`, { data })).json();
    await phone.getByLabel('Voucher code').fill(` ${code.toLowerCase().replaceAll('-', ' ')} `);
    await button(phone, 'Redeem').click();
    await showCode(phone);
  });

  await test.step('removing it asks first', async () => {
    phone.once('dialog', (dialog) => dialog.dismiss());
    await button(phone, 'Remove the pass from this phone').click();
    await expect(button(phone, 'Show my code again')).toBeEnabled();
    phone.once('dialog', (dialog) => dialog.accept());
    await button(phone, 'Remove the pass from this phone').click();
    await expect(button(phone, 'Buy a pass')).toBeVisible();
  });
});

test('a wallet opens where version 1 of the app kept it', async ({ metro, context }) => {
  const vector = (name) =>
    readFileSync(new URL(`../agent/test/vectors/${name}`, import.meta.url), 'utf8');
  // Any page of the origin that does not run the app.
  const gate = await metro.open('/gate/north', context);
  await gate.evaluate(async (text) => {
    const opening = indexedDB.open('anonpass', 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore('wallet').put(text, 'text');
    await new Promise((resolve) => opening.addEventListener('success', resolve));
    opening.result.close();
  }, vector('wallet-v1.json'));

  const app = await metro.open('/app/', context);
  await expect(app.locator('#account')).toBeVisible();
  expect(await recoveryCodeOf(app)).toBe(JSON.parse(vector('recovery-v1.json')).recoveryCode);
});
