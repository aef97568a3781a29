import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@playwright/test';
import { tempDir } from '../common/test/support/process.ts';
import { startDemo } from '../dist/demo-site/src/index.js';
import { divider, paragraph, startWordPress } from '../integrations/wordpress/test/rig.ts';
import {
  addAuthenticator,
  button,
  checkLook,
  count,
  heading,
  panelOf,
  readArticle,
  SUBSCRIBED,
  sessionCookies,
  subscribe,
  subscribePage,
  test,
  walletFrame,
} from './support/in-page.ts';
import { TRUST_ARGS } from './support/in-page-site.ts';
import { launchFirefox, launchPhone, launchWebKit } from './support/plain-browsers.ts';

const EPOCH = 5000;

for (const [name, launch, tracksFrom = 'media'] of [
  ['a phone-sized Chromium', () => launchPhone({ args: TRUST_ARGS })],
  ['Firefox', launchFirefox],
  // It takes a cookie from the frame only for the host in view.
  ['WebKit', launchWebKit, 'url'],
]) {
  test(`in ${name}: checkout, one tap, an article, audio, and a second visit under another session`, async ({
    own,
    site,
  }) => {
    const browser = await own(launch());
    // A page that is being replaced answers nothing.
    const look = (expression) =>
      expect.poll(() => browser.evaluate(expression).catch(() => undefined), {
        message: expression,
        timeout: 60_000,
      });
    const SESSION = "document.querySelector('#session').textContent";

    await browser.goto(`${site.url}/checkout`);
    await look('document.links.length').toBe(1);
    await browser.tap('a');
    await look("document.querySelector('#in-page button').hidden").toBe(false);
    await browser.tap('#in-page button');
    await look('location.hash').toBe('');
    const entries = await browser.evaluate('history.length');

    await browser.goto(`${site.url}/article?media=${site[tracksFrom]}`);
    await look(SESSION).toBeTruthy();
    const first = await browser.evaluate(SESSION);
    expect(await browser.evaluate('[history.length, document.cookie]')).toEqual([entries + 1, '']);
    expect(await browser.evaluate('indexedDB.databases()')).toEqual([]);

    // Once the page has settled, the replies to its re-ups renew the cookie with no other request.
    const sent = (route) =>
      site.requests.filter(({ host, path }) => host.startsWith('news.') && path.endsWith(route));
    const awaitReups = (total) =>
      expect.poll(() => count(site, 'reup'), { timeout: 60_000 }).toBeGreaterThanOrEqual(total);
    await awaitReups(2);
    const cookieRequests = sent('/in-page/cookie').length;
    await awaitReups(4);
    expect(sent('/in-page/cookie')).toHaveLength(cookieRequests);
    expect(sent('/reup').at(-1).cookie).toContain('__Host-anonpass=');
    expect(new Set(sent('/login').map(({ cookie }) => cookie))).toEqual(new Set([undefined]));

    await browser.tap('#play');
    await expect
      .poll(() => site.tracks.at(-1)?.at - site.tracks[0]?.at, { timeout: 60_000 })
      .toBeGreaterThan(3 * EPOCH);
    expect(new Set(site.tracks.map(({ sessionId }) => sessionId))).toEqual(new Set([first]));

    await browser.goto('about:blank');
    await look('location.href').toBe('about:blank');
    // The rest of this epoch, the one that is held ahead, and the longest delay.
    await sleep(3 * EPOCH);
    site.requests.length = 0;
    await browser.goto(`${site.url}/article`);
    await look(SESSION).toBeTruthy();
    expect(await browser.evaluate(SESSION)).not.toBe(first);
    expect(site.requests[0]).toMatchObject({
      path: '/article',
      cookie: '__Host-anonpass-marker=1',
    });
    expect(count(site, 'registration')).toBe(1);
  });
}

test('the demo keeps the wallet from its pages, and a stranger loads no WASM', async ({
  own,
  phone: { page },
}) => {
  const { url } = await own(
    startDemo({ port: 0, dir: tempDir(), epochSeconds: 15, periodSeconds: 3600 }),
  );
  const loaded = [];
  page.on('request', (request) => loaded.push(request.url()));
  await page.goto(`${url}/articles/lighthouse`, { waitUntil: 'networkidle' });
  expect(loaded.join()).toContain('frame.html');
  expect(loaded.join()).not.toMatch(/\.wasm|wallet-\w+\.js/);

  await page.goto(`${url}/checkout`);
  await page.getByLabel('Name on the order').fill('A reader');
  await button(page, 'Pretend to pay').tap();
  await page.getByRole('link', { name: 'Open your voucher' }).tap();
  await expect(page.getByText('could still track you')).toBeVisible();
  await expect(panelOf(page).getByText('Restore a subscription')).toBeVisible();
  await checkLook(page, 'voucher');
  await button(page, 'Use on this device').tap();
  await heading(panelOf(page), SUBSCRIBED);
  await checkLook(page, 'subscribed');

  await panelOf(page).getByRole('link', { name: 'Start reading' }).tap();
  await page.getByRole('link', { name: 'A lighthouse never asks' }).tap();
  await expect(page.getByText('Finding your way has never required being found.')).toBeVisible();
  await expect.poll(() => walletFrame(page)?.url()).toMatch(/#keeper$/);
  await expect(page.evaluate('frames[0].indexedDB')).rejects.toThrow('cross-origin');
  expect(
    (await fetch(`${new URL(walletFrame(page).url()).origin}/articles/lighthouse`)).status,
  ).toBe(404);
});

test('a subscriber is not shown the paywall, and waits for no cookie after the login', async ({
  site,
  phone: { page },
}) => {
  const paywalls = [];
  await page.exposeFunction('notePaywall', (isShown) => paywalls.push(isShown));
  await page.addInitScript(`addEventListener('DOMContentLoaded', () =>
    document.title.startsWith('For subscribers') && notePaywall(document.body.checkVisibility()))`);
  await page.goto(`${site.url}/article`);
  await subscribe(page, await site.link());

  const login = page.waitForResponse('**/anonpass/login');
  // Only the request that went beside the login is ever answered.
  await page.route('**/in-page/cookie', async (route) => {
    if (!route.request().postData().includes(' ')) await login.then(() => route.continue());
  });
  expect(await readArticle(page, site)).toBeTruthy();
  expect(paywalls.slice(0, 2)).toEqual([true, false]);
});

test('teasers, images and requests open by themselves, and several tabs re-up as one', async ({
  site,
  phone: { page, context },
}) => {
  await subscribe(page, await site.link());
  await page.goto(site.url);
  await expect.poll(() => page.evaluate('document.images[0].naturalWidth')).toBe(9);
  await context.clearCookies();
  expect(await page.evaluate("anonpass.fetch('/teaser').then((reply) => reply.text())")).toContain(
    'Whole story',
  );

  const tabs = await Promise.all([1, 2, 3].map(() => context.newPage()));
  const sessions = await Promise.all(tabs.map((tab) => readArticle(tab, site)));
  expect(new Set(sessions).size).toBe(1);
  const reups = count(site, 'reup');
  await expect.poll(() => count(site, 'reup')).toBeGreaterThan(reups + 1);
  const locks = await walletFrame(page).evaluate('navigator.locks.query()');
  expect([locks.held.length, locks.pending.length]).toEqual([1, 3]);
  for (const tab of tabs) await tab.close();
  await expect.poll(() => count(site, 'reup')).toBeGreaterThan(reups + 3);
  expect(await readArticle(page, site)).toBe(sessions[0]);
});

test('a teaser that was typed in is not reloaded, and a page that wakes logs in when it is refused', async ({
  site,
  phone: { page, context },
}) => {
  await subscribe(page, await site.link());
  let release = () => {};
  const typed = new Promise((resolve) => {
    release = resolve;
  });
  await page.route('**/in-page/frame.html*', (route) => typed.then(() => route.continue()));
  await page.goto(`${site.url}/teaser`, { waitUntil: 'commit' });
  await page.waitForFunction('window.anonpass');
  await page.getByLabel('Comment').fill('A draft');
  release();
  await expect(button(page, 'Open it')).toBeVisible();
  await expect(page.getByLabel('Comment')).toHaveValue('A draft');
  await button(page, 'Open it').tap();
  await heading(page, 'Whole story');

  await page.unrouteAll();
  const status = () =>
    page.evaluate("anonpass.fetch('/article').then(({ status }) => status, () => 0)");
  const cdp = await context.newCDPSession(page);
  await expect
    .poll(() =>
      walletFrame(page)?.evaluate('navigator.locks.query().then(({ held }) => held.length)'),
    )
    .toBe(1);
  await cdp.send('Debugger.enable');
  // `Debugger.pause` only asks for a pause, which may never come. This statement always pauses.
  const paused = new Promise((resolve) => cdp.once('Debugger.paused', resolve));
  await cdp.send('Runtime.evaluate', { expression: 'setTimeout(() => { debugger; })' });
  await paused;
  await expect.poll(() => sessionCookies(context)).toEqual([]);
  await cdp.send('Debugger.resume');
  await expect.poll(status).toBe(200);
});

test('New identity counts down, and Remove leaves nothing that the next purchase shares', async ({
  site,
  phone: { page, context },
}) => {
  await subscribe(page, await site.link());
  const panel = panelOf(page);
  const recoveryCode = await panel.locator('pre').textContent();
  const first = await readArticle(page, site);
  await page.goto(subscribePage(site));
  await button(panel, 'New identity').tap();
  await expect(panel.getByRole('status')).toContainText(/new session|can begin in/);
  expect(await readArticle(page, site)).not.toBe(first);

  await page.goto(subscribePage(site));
  await panel.getByText('Remove from this device').tap();
  await button(panel, 'Remove').tap();
  await panel.getByLabel('Voucher code or link').fill(await site.link());
  const names = (await context.cookies()).map(({ name }) => name);
  expect(new Set(names), 'neither a session nor the marker').toEqual(
    new Set(['__Host-anonpass-named']),
  );
  await button(panel, 'Use this voucher').tap();
  await expect(panel.locator('pre')).not.toHaveText(recoveryCode);
});

test('a recovery code restores on another device, and the two do not fight', async ({
  site,
  phone,
}) => {
  const { page } = phone;
  await subscribe(page, await site.link());
  const recoveryCode = await panelOf(page).locator('pre').textContent();
  const other = await (await phone.newDevice()).newPage();
  await other.goto(subscribePage(site));
  await panelOf(other).getByText('Restore a subscription').tap();
  await panelOf(other).getByLabel('Recovery code').fill(recoveryCode.slice(1));
  await button(panelOf(other), 'Restore').tap();
  await expect(panelOf(other).getByRole('alert')).toContainText('not a recovery code');
  await panelOf(other).getByLabel('Recovery code').fill(recoveryCode.toLowerCase());
  await button(panelOf(other), 'Restore').tap();
  await heading(panelOf(other), SUBSCRIBED);

  await readArticle(page, site);
  await other.goto(`${site.url}/article`);
  await expect(other.getByText('in use on another device')).toBeVisible();
  expect(await sessionCookies(other.context()), 'the cookie of a refused login').toEqual([]);
  await checkLook(other, 'in-use');
  await expect(page.getByText('this one has stopped')).toBeVisible();
  await button(other, 'Continue here').tap();
  await heading(other, 'Article');
  site.requests.length = 0;
  await page.goto(site.url);
  const reups = count(site, 'reup');
  await expect.poll(() => count(site, 'reup')).toBeGreaterThan(reups + 1);
  expect(site.requests.filter(({ path }) => path.endsWith('/login'))).toEqual([]);
});

test('a passkey brings the subscription back after the browser forgets it, on the same seat', async ({
  site,
  phone: { page },
}) => {
  await addAuthenticator(page);
  await page.goto(await site.link({ orderId: 'order', seats: 1 }));
  const panel = panelOf(page);
  await button(panel, 'Use with a passkey').tap();
  await heading(panel, SUBSCRIBED);
  await walletFrame(page).evaluate(
    "localStorage.clear(), new Promise((done) => { indexedDB.deleteDatabase('anonpass').onsuccess = () => done() })",
  );

  await page.reload();
  await panel.getByText('Restore a subscription').tap();
  await checkLook(page, 'restore');
  await button(panel, 'Restore with a passkey').tap();
  await heading(panel, SUBSCRIBED);
  expect(await readArticle(page, site)).toBeTruthy();
  expect((await site.auth.vouchers.inspect('order')).devices).toHaveLength(1);
});

test('a passkey that a frame may not make is made in a window', async ({
  site,
  phone: { page },
}) => {
  await page.addInitScript(
    "Object.defineProperty(HTMLIFrameElement.prototype, 'allow', { set() {} })",
  );
  await page.goto(await site.link());
  await button(panelOf(page), 'Use with a passkey').tap();
  const opening = page.waitForEvent('popup');
  await button(panelOf(page), 'Try in a window of its own').tap();
  const popup = await opening;
  await addAuthenticator(popup);
  await checkLook(popup, 'passkey-window');
  await popup.evaluate("document.querySelector('button').click()");
  await expect(panelOf(page).getByText('Your passkey restores this subscription')).toBeAttached();
});

test('where the extension manages the site, the client does nothing', async ({
  site,
  phone: { page },
}) => {
  await subscribe(page, await site.link());
  await page.addInitScript(`new MutationObserver((_, observer) => {
    document.documentElement.setAttribute('data-anonpass-extension', '');
    observer.disconnect();
  }).observe(document, { childList: true })`);
  await page.goto(`${site.url}/teaser`);
  expect(await page.evaluate("anonpass.fetch('/article').then(({ status }) => status)")).toBe(401);
  expect(page.frames()).toHaveLength(1);
  await page.goto(await site.link());
  await expect(page.locator('#in-page')).toHaveCount(0);
  expect(count(site, 'login')).toBe(0);
});

test('a WordPress teaser opens by itself, with the wallet on the origin of the site', async ({
  own,
  phone: { page },
}) => {
  const wordpress = await own(startWordPress({ config: { inPage: true } }));
  await wordpress.publish(
    'story',
    paragraph('The first lines') + divider() + paragraph('The paid ending'),
  );
  await page.goto(`${wordpress.origin}/story/`);
  await expect(page.getByText('The paid ending')).toHaveCount(0);
  await subscribe(page, await wordpress.voucherLink());
  await page.goto(`${wordpress.origin}/story/`, { waitUntil: 'commit' });
  await expect(page.getByText('The paid ending')).toBeVisible();
});
