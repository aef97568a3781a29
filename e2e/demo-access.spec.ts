import { once } from 'node:events';
import { createServer } from 'node:http';
import { tempDir } from '../common/test/support/process.ts';
import { buy, expect, HOSTS, test } from './support/demo.ts';

async function openAlmanac(demo, subscriber) {
  const url = await demo({ music: tempDir() });
  await subscriber.subscribe((await buy(url)).link, HOSTS);
  const page = await subscriber.open(`${url}/access`);
  const links = (name) =>
    page.getByRole('link', { name }).evaluateAll((all) => all.map(({ origin }) => origin));
  await page.waitForLoadState();
  const [relayed, direct] = [await links('Read through the proxy'), await links('Try it without')];
  await page.goto(relayed[0], { waitUntil: 'commit' });
  await expect(page.getByRole('heading', { name: 'Welcome back, member' })).toBeVisible();
  return { url, page, relayed, direct };
}

test('a subscriber reads two members-only sites, also after their logins expire', async ({
  demo,
  subscriber,
}) => {
  const { url, page, relayed, direct } = await openAlmanac(demo, subscriber);
  const answers = [];
  page.on('response', (response) => answers.push(`${response.status()} ${response.url()}`));
  await page.getByRole('link', { name: "Read today's entry" }).click();
  await expect(page.getByText('Be off the sandbank')).toBeVisible();
  await expect(page).toHaveURL(`${relayed[0]}/twelfths`);
  await expect.poll(() => answers).toContain(`200 ${relayed[0]}/pattern.svg`);

  await page.getByRole('link', { name: 'Your account' }).click();
  await expect(page.getByText('page_blocked')).toBeVisible();
  await page.getByRole('link', { name: 'front page' }).click();
  await expect(page.getByText('Welcome back, member')).toBeVisible();
  await page.goto(`${relayed[0]}/no-such-page`);
  await expect(page.getByRole('link', { name: 'the front page' })).toHaveAttribute(
    'href',
    `${relayed[0]}/`,
  );

  await fetch(`${url}/access/expire`, { method: 'POST' });
  await page.goto(relayed[1]);
  await expect(page.getByText('smoked haddock')).toBeVisible();
  await page.getByRole('link', { name: 'mind the tide' }).click();
  await expect(page.getByText('Be off the sandbank')).toBeVisible();
  expect(answers.filter((answer) => direct.some((origin) => answer.includes(origin)))).toEqual([]);
  const cookies = await subscriber.context.cookies();
  expect(new Set(cookies.map(({ name }) => name))).toEqual(new Set(['__Host-anonpass']));

  await page.goto(`${url}/access`);
  const log = (name) => page.getByRole('region', { name }).getByRole('listitem');
  await expect(log('Almanac')).toContainText(['/twelfths', 'signed in', '/twelfths']);
  expect(await (await fetch(`${direct[0]}/twelfths`)).text()).not.toContain('sandbank');
  expect(await (await fetch(direct[1])).text()).not.toContain('haddock');
});

test("a relayed page's script reaches neither the proxy's pages, the other site nor a third party", async ({
  demo,
  subscriber,
}) => {
  const { url, page, relayed } = await openAlmanac(demo, subscriber);
  const reach = (target) =>
    page.evaluate(async (target) => {
      const attempt = async (read) => {
        try {
          return Boolean(await read());
        } catch {
          return false;
        }
      };
      const frame = document.body.appendChild(
        Object.assign(document.createElement('iframe'), { src: target }),
      );
      await new Promise((resolve) => frame.addEventListener('load', resolve));
      return {
        fetch: await attempt(async () => (await fetch(target, { credentials: 'include' })).text()),
        frame: await attempt(() => frame.contentWindow.document.title),
      };
    }, target);
  expect(await reach(`${relayed[0]}/twelfths`)).toEqual({ fetch: true, frame: true });
  expect(await reach(`${url}/records`)).toEqual({ fetch: false, frame: false });
  expect(await reach(relayed[1])).toEqual({ fetch: false, frame: false });
  expect(await page.evaluate(() => document.cookie)).toBe('');

  const requests = [];
  const tracker = createServer((request, response) =>
    response.end(String(requests.push(request.url))),
  );
  await once(tracker.listen(0, '127.0.0.1'), 'listening');
  const pixel = `http://127.0.0.1:${tracker.address().port}/pixel`;
  await reach(pixel);
  await page.evaluate(
    (src) =>
      Object.assign(new Image(), { src })
        .decode()
        .catch(() => {}),
    pixel,
  );
  tracker.close();
  expect(requests).toEqual([]);
});

test('a stranger meets the paywall on a relayed origin, and can subscribe from it', async ({
  demo,
  page,
}) => {
  const url = await demo({ music: tempDir() });
  await page.goto(`${url}/access`);
  await page.getByRole('link', { name: 'Read through the proxy' }).first().click();
  await expect(page.getByRole('heading', { name: 'This is for subscribers' })).toBeVisible();
  await expect(page.locator('.paywall')).toHaveCSS('text-align', 'center');
  await page.getByRole('link', { name: 'Get a subscription' }).click();
  await expect(page).toHaveURL(`${url}/checkout`);
});
