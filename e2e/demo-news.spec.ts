import { copyFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import AxeBuilder from '@axe-core/playwright';
import { runCli, tempDir } from '../common/test/support/process.ts';
import { buy, expect, HOSTS, test } from './support/demo.ts';

test('a reader goes from the teaser to the article, and the records do not join up', async ({
  demo,
  subscriber,
}) => {
  const url = await demo();
  const ending = 'Finding your way has never required being found.';
  const page = await subscriber.open(url);
  await page.getByRole('link', { name: 'A lighthouse never asks' }).click();
  await expect(page.getByRole('heading', { name: 'Keep reading, unwatched' })).toBeVisible();
  expect(await page.content()).not.toContain(ending);
  const teaser = await fetch(page.url());
  expect([teaser.status, teaser.headers.get('vary')]).toEqual([200, 'Cookie']);

  await page.getByRole('link', { name: 'Get a subscription' }).click();
  await expect(page.getByText('This checkout is pretend.')).toBeVisible();
  await page.getByLabel('Name on the order').fill('<b>A & B</b>');
  await page.getByRole('button', { name: 'Pretend to pay' }).click();
  await expect(page.getByRole('heading', { name: 'Thank you' })).toBeVisible();
  await page.reload();
  await subscriber.subscribe(
    await page.getByRole('link', { name: 'Open your voucher' }).getAttribute('href'),
    HOSTS,
  );

  const records = await subscriber.read({ origin: url }, '/records', 'Who bought');
  const [orders, sessions] = [records.locator('#orders'), records.locator('#sessions')];
  await expect(orders).toContainText('<b>A & B</b>redeemed');
  await expect(orders.getByRole('listitem')).toHaveCount(1);

  const article = await subscriber.read({ origin: url }, '/articles/lighthouse', ending);
  const session = await article.locator('aside code').textContent();

  await records.bringToFront();
  await expect(sessions).toContainText(`Session ${session}`);
  await expect(sessions).toContainText('/articles/lighthouse');
  await expect(sessions).toContainText(/Re-ups[1-9]/);
  const valuesIn = (list) =>
    list.locator('code').evaluateAll((all) => all.map(({ title }) => title));
  const [bought, read] = [await valuesIn(orders), await valuesIn(sessions)];
  expect(bought).toHaveLength(3);
  expect(read.length).toBeGreaterThan(2);
  expect(bought.filter((value) => read.includes(value))).toEqual([]);
});

test('the voucher page leads to the extension, and the checkout is an account path', async ({
  demo,
  page,
}) => {
  const url = await demo();
  await page.goto((await buy(url)).link);
  await page.getByRole('link', { name: 'Get the extension' }).click();
  expect(existsSync(join(await page.locator('.voucher').textContent(), 'manifest.json'))).toBe(
    true,
  );
  const signed = await (await fetch(`${url}/.well-known/anonpass`)).json();
  expect(JSON.parse(signed.document).accountPaths).toEqual(['/checkout']);
});

test('the records say in words why a login was refused', async ({ demo }) => {
  const url = await demo({ epochSeconds: 600 });
  const site = url.replace('localhost', '127.0.0.1');
  const [wallet, copy] = ['wallet.json', 'copy.json'].map((name) => join(tempDir(), name));
  await runCli(['subscribe', site, (await buy(url)).code, '--wallet', wallet]);
  copyFileSync(wallet, copy);
  for (const file of [wallet, copy])
    await runCli(['fetch', `${site}/articles/fog`, '--wallet', file]);
  const records = await (await fetch(`${url}/records`)).text();
  expect(records).toContain('>refused: pass in use<');
  expect(records).not.toContain('pass_in_use');
});

test('a free page plays guarded audio from the media origin', async ({ demo, subscriber }) => {
  const url = await demo();
  await subscriber.subscribe((await buy(url)).link, HOSTS);
  const page = await subscriber.open(`${url.replace('localhost', '127.0.0.1')}/listen`);
  const audio = page.locator('audio');
  const source = await audio.getAttribute('src');
  expect(new URL(source).origin).not.toBe(new URL(page.url()).origin);
  expect((await fetch(source)).status).toBe(401);
  await audio.press('Space');
  await expect.poll(() => audio.evaluate((element) => element.currentTime)).toBeGreaterThan(0.5);
});

test('the pages fit a phone and pass an accessibility check, light and dark', async ({
  demo,
  page,
}) => {
  const url = await demo();
  await buy(url, 'W'.repeat(60));
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [path, colorScheme] of [
    ['/', 'light'],
    ['/articles/fog', 'dark'],
    ['/checkout', 'light'],
    ['/extension', 'dark'],
    ['/records', 'dark'],
    ['/access', 'light'],
  ]) {
    await page.emulateMedia({ colorScheme });
    await page.goto(url + path);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBe(360);
    expect((await new AxeBuilder({ page }).analyze()).violations, path).toEqual([]);
  }
});
