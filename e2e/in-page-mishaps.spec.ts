// The in-page client when the network, the storage or the site's own scripts get in its way.

import { expect } from '@playwright/test';
import {
  addAuthenticator,
  button,
  checkLook,
  count,
  heading,
  panelOf,
  readArticle,
  SUBSCRIBED,
  subscribe,
  subscribePage,
  test,
  walletFrame,
} from './support/in-page.ts';

test('a paywall says that a slow login is under way', async ({ site, phone: { page } }) => {
  await subscribe(page, await site.link());
  const login = new Promise((held) => page.route('**/anonpass/login', held, { times: 1 }));
  await page.goto(`${site.url}/article`);
  await expect(page.getByText('Opening this with your subscription')).toBeVisible();
  await heading(page, 'For subscribers');
  await (await login).continue();
  await heading(page, 'Article');
});

test('storage that is blocked, full or damaged is named, and costs no seat', async ({
  site,
  phone,
}) => {
  const link = await site.link({ orderId: 'order' });
  const failing = (method, name) => `${method} = () => { throw new DOMException('No', '${name}') }`;
  const damage = `if (location.hostname.startsWith('wallet')) {
    const request = indexedDB.open('anonpass');
    request.onupgradeneeded = () => request.result.createObjectStore('documents').put('{"format', 'wallet');
    request.onsuccess = () => request.result.close();
  }`;
  const pages = [];
  for (const [fault, words] of [
    [failing('IDBFactory.prototype.open', 'SecurityError'), 'does not let Anon-Pass store'],
    [failing('IDBObjectStore.prototype.put', 'QuotaExceededError'), 'storage is full'],
    [damage, 'wallet is damaged'],
  ]) {
    const page = await (await phone.newDevice()).newPage();
    pages.push(page);
    await page.addInitScript(fault);
    await page.goto(link);
    await button(page, 'Use on this device').tap();
    await expect(panelOf(page).getByRole('alert')).toContainText(words);
  }
  expect((await site.auth.vouchers.inspect('order')).devices).toEqual([]);
  const page = pages.at(-1);
  await panelOf(page).getByText('Start again').tap();
  await button(panelOf(page), 'Discard the damaged wallet').tap();
  await expect(panelOf(page).getByText('Restore a subscription')).toBeVisible();
  await button(page, 'Use on this device').tap();
  await heading(panelOf(page), SUBSCRIBED);
});

test('a seat that was taken unheard is lost neither to a passkey nor to a wrong recovery code', async ({
  site,
  phone,
}) => {
  const other = await (await phone.newDevice()).newPage();
  await subscribe(other, await site.link({ orderId: 'other' }));
  const otherCode = await panelOf(other).locator('pre').textContent();
  await site.auth.vouchers.cancel('other');

  const { page } = phone;
  const panel = panelOf(page);
  const passkeys = await addAuthenticator(page);
  await page.goto(await site.link({ orderId: 'order', seats: 1 }));
  await expect(button(panel, 'Use with a passkey')).toBeVisible();
  site.loses = '/register';
  await button(page, 'Use on this device').tap();
  await expect(panel.getByRole('alert')).toContainText('No answer');
  expect((await site.auth.vouchers.inspect('order')).devices).toHaveLength(1);
  site.loses = undefined;

  await panel.getByText('Restore a subscription').tap();
  await panel.getByLabel('Recovery code').fill(otherCode);
  await button(panel, 'Restore').tap();
  await expect(panel.getByRole('alert')).toContainText('cancelled');
  await button(panel, 'Use with a passkey').tap();
  await heading(panel, SUBSCRIBED);
  await expect(panel.getByText('Save this somewhere private')).toBeVisible();
  expect(await passkeys.count(), 'passkeys that would restore nothing').toBe(0);
});

test("a further voucher takes a tap in the wallet's frame, which no script of the site can give", async ({
  site,
  phone: { page },
}) => {
  await subscribe(page, await site.link());
  await readArticle(page, site);
  const { code, link } = await site.auth.vouchers.mint();
  await page.evaluate((code) => {
    const frame = document.body.appendChild(document.createElement('iframe'));
    Object.assign(frame, { id: 'own', src: '/.well-known/anonpass/in-page/frame.html#panel' });
    addEventListener('message', ({ source, data }) => {
      if (source !== frame.contentWindow || data.type !== 'ready') return;
      source.postMessage({ type: 'voucher', code, redeem: true }, '*');
    });
  }, code);
  await expect(button(page.frameLocator('#own'), 'Add this voucher')).toBeAttached();
  expect(count(site, 'registration')).toBe(1);

  await page.goto(link);
  await heading(panelOf(page), SUBSCRIBED);
  await expect(button(page, 'Use on this device')).toBeHidden();
  await checkLook(page, 'further-voucher');
  await button(panelOf(page), 'Add this voucher').tap();
  await expect(page).toHaveURL(subscribePage(site));
  expect(count(site, 'registration')).toBe(2);
});

test('a forgotten tab stays logged out, whatever is done in another, until it is looked at', async ({
  site,
  phone: { page, context },
}) => {
  await subscribe(page, await site.link());
  const forgotten = await context.newPage();
  await forgotten.addInitScript(() => {
    if (window !== top) return;
    Object.defineProperty(document, 'hidden', { get: () => window.isHidden === true });
    const { setTimeout } = window;
    window.setTimeout = (run, ms) => setTimeout(run, ms === 300_000 ? 0 : ms);
    window.readies = 0;
    addEventListener('message', ({ data }) => data.type === 'ready' && window.readies++);
  });
  const show = (shown) =>
    forgotten.evaluate((shown) => {
      window.isHidden = !shown;
      document.dispatchEvent(new Event('visibilitychange'));
    }, shown);
  const turns = () =>
    walletFrame(page).evaluate('navigator.locks.query().then(({ held }) => held.length)');
  await forgotten.goto(`${site.url}/teaser`);
  await heading(forgotten, 'Whole story');
  await expect.poll(turns).toBe(1);
  await show(false);
  await expect.poll(turns).toBe(0);

  await button(panelOf(page), 'New identity').tap();
  await forgotten.waitForFunction('readies === 2');
  await expect(panelOf(page).getByRole('status')).toContainText('starts a new session');
  expect(await turns()).toBe(0);
  await show(true);
  await expect.poll(turns).toBe(1);
});

test('a lasting paywall that rewrites its address is reloaded only three times', async ({
  site,
  phone: { page },
}) => {
  await subscribe(page, await site.link());
  await page.route('**/in-page/cookie', (route) =>
    route.fulfill({
      status: 204,
      headers: {
        'access-control-allow-origin': site.wallet,
        'access-control-allow-credentials': 'true',
      },
    }),
  );
  await page.addInitScript("top === window && history.replaceState(null, '', '#' + Math.random())");
  await page.goto(`${site.url}/article`, { waitUntil: 'commit' });
  await expect(page.getByText('The site did not get your session')).toBeVisible();
  expect(site.requests.filter(({ path }) => path === '/article')).toHaveLength(4);
});

test('a frame whose script has gone loads afresh, and says so if that fails too', async ({
  site,
  phone: { page },
}) => {
  await subscribe(page, await site.link());
  await page.route('**/wallet-*.js', (route) => route.fulfill({ status: 404 }));
  await page.goto(`${site.url}/article`);
  await expect(page.getByText('could not be loaded')).toBeVisible();
  await page.unrouteAll();
  await page.route('**/wallet-*.js', (route) => route.fulfill({ status: 404 }), { times: 1 });
  expect(await readArticle(page, site)).toBeTruthy();
});
