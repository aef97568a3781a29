// Getting subscriptions into the extension, and out of it.

import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, IN_BOTH, shows, subscribe, test } from './support/fixtures.ts';

const COMMAND = fileURLToPath(new URL('../dist/cli/src/bin.cjs', import.meta.url));
const PASSPHRASE = 'four rändom words here';

async function anonpass(args: string[], input = '') {
  const running = promisify(execFile)(process.execPath, [COMMAND, ...args]);
  running.child.stdin.end(input);
  return (await running).stdout;
}

test('a code is accepted however it is typed, and a wrong one is explained', async ({
  publish,
  subscriber,
}) => {
  const publisher = await publish();
  await subscriber.allow(publisher.origins);
  const { code } = await publisher.mint();
  const page = await subscriber.open(subscriber.extensionUrl('subscribe.html'));
  await page.getByLabel('Site address').fill(` ${publisher.origin}/article `);
  await page.keyboard.press('Enter');
  await page.getByLabel('Voucher code').fill('not a code');
  await page.keyboard.press('Enter');
  await shows(page, 'That is not a voucher code');

  const typed = code.toLowerCase().replace('-', ' \n').replaceAll('-', '');
  await page.getByLabel('Voucher code').fill(`  ${typed} `);
  await page.keyboard.press('Enter');
  await shows(page, 'You are subscribed');
  await subscriber.read(publisher);
});

test('a recovery code brings a one-seat subscription to a new device', async ({
  subscriber,
  publish,
  launch,
}) => {
  const publisher = await publish();
  const { link } = await publisher.mint();
  await subscriber.subscribe(link, publisher.origins);
  const old = await subscriber.open(subscriber.extensionUrl('options.html'));
  await subscriber.press(old, 'Show recovery code');
  const code = await old.locator('.secret').textContent();

  const device = await launch();
  await device.allow(publisher.origins);
  const page = await device.open(device.extensionUrl(`subscribe.html#${link}`));
  await device.press(page, 'Subscribe');
  await shows(page, 'as many devices as it allows');

  await page.goto(device.extensionUrl('options.html'));
  await page.getByLabel('Code from another device').fill(code);
  await page.keyboard.press('Enter');
  await page.getByLabel('Site address').fill(publisher.origin);
  await page.keyboard.press('Enter');
  await device.press(page, 'Bring it back');
  await shows(page, 'You are subscribed');
  await device.read(publisher);
});

test('the command reads an export, and the extension reads it back', async ({
  publish,
  subscriber,
}, info) => {
  const publisher = await publish({ host: 'localhost', mediaHost: '127.0.0.1' });
  await subscribe(subscriber, publisher);
  const [file, wallet] = [info.outputPath('export.json'), info.outputPath('wallet.json')];
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await options.getByLabel('New passphrase').fill(PASSPHRASE);
  const download = options.waitForEvent('download');
  await subscriber.press(options, 'Export');
  await (await download).saveAs(file);
  await anonpass(['wallet', 'import', file, '--wallet', wallet], PASSPHRASE);
  const article = await anonpass(['fetch', `${publisher.origin}/article`, '--wallet', wallet]);
  expect(article).toContain('The article');

  await options.getByText('Renewal and removal').click();
  await subscriber.press(options, 'Remove from this browser');
  await subscriber.press(options, 'Keep it');
  await subscriber.press(options, 'Remove from this browser');
  await shows(options, 'Remove The Fixture Post?');
  expect(await subscriber.site()).toBeDefined();
  await subscriber.press(options, 'Yes, remove it');
  await shows(options, 'None yet');
  // As a Windows editor would save it.
  await writeFile(file, `\uFEFF${(await readFile(file, 'utf8')).replaceAll('\n', '\r\n')}`);
  await options.getByLabel('File to import').setInputFiles(file);
  await options.getByLabel('Its passphrase').fill(PASSPHRASE);
  await subscriber.press(options, 'Import');
  await subscriber.press(options, 'Agree and set up');
  await shows(options, 'Change identity');
  await options.close();
  await expect.poll(() => publisher.epoch() - publisher.heldUntil()).toBeGreaterThan(0);
  await subscriber.read(publisher);
});

test('a damaged wallet is named, and never overwritten', async ({
  subscribed,
  subscriber,
  publish,
}) => {
  await subscribed();
  const wallet = await subscriber.storedDocument('wallet');
  const damaged = wallet.slice(0, 100);
  await subscriber.storedDocument('wallet', damaged);
  try {
    await shows(await subscriber.open(subscriber.extensionUrl('popup.html')), 'cannot be read');
    const other = await publish();
    await subscriber.allow(other.origins);
    const { link } = await other.mint();
    const page = await subscriber.open(subscriber.extensionUrl(`subscribe.html#${link}`));
    await subscriber.press(page, 'Subscribe');
    await shows(page, 'The wallet is damaged');
    expect(await subscriber.storedDocument('wallet')).toBe(damaged);
  } finally {
    await subscriber.storedDocument('wallet', wallet);
  }
});

test("a newer release's settings are refused, and left as they are", async ({ launch }, info) => {
  const profile = info.outputPath('profile');
  const newer = await launch({ profile });
  await newer.storedDocument('sites', { version: 3 });
  await newer.close();
  const older = await launch({ profile });
  await shows(await older.open(older.extensionUrl('options.html')), 'saved by a newer version');
  expect(await older.storedDocument('sites')).toEqual({ version: 3 });
});

test(
  'a bare code, a bare host and a site with no Anon-Pass each get the right answer',
  IN_BOTH,
  async ({ publish, subscriber }) => {
    const [publisher, plain] = [await publish(), await publish()];
    plain.intercept = ({ response }) => response.writeHead(404).end();
    await subscriber.allow(publisher.origins);
    const page = await subscriber.open(subscriber.extensionUrl('subscribe.html'));
    const enter = async (text, answer) => {
      await shows(page, 'Continue');
      await page.evaluate(
        (value) => void Object.assign(document.querySelector('input'), { value }),
        text,
      );
      await subscriber.press(page, 'Continue');
      await shows(page, answer);
    };
    await enter('my paper', 'neither a site’s address nor a voucher');
    await enter((await publisher.mint()).code, 'Which site is it for?');
    await enter(plain.origin, 'does not offer Anon-Pass');
    plain.intercept = ({ socket }) => socket.destroy();
    await enter(plain.origin, 'does not answer');
    await enter(new URL(publisher.origin).host, 'Subscribe to The Fixture Post?');
    await subscriber.press(page, 'Subscribe');
    await shows(page, 'You are subscribed');
  },
);

test(
  'two tabs of settings keep each other’s changes, and a port that is not in use',
  IN_BOTH,
  async ({ subscriber }) => {
    const change = async (tab, selector, properties) => {
      await tab.bringToFront();
      await tab.evaluate(
        ([at, values]) => void Object.assign(document.querySelector(at), values),
        [`#privacy ${selector}`, properties],
      );
      await subscriber.press(tab, 'Save settings');
      await shows(tab, 'Saved.');
    };
    const tabs = [];
    for (const _ of [1, 2]) {
      tabs.push(await subscriber.open(subscriber.extensionUrl('options.html')));
      await shows(tabs.at(-1), 'Save settings');
    }
    await change(tabs[0], '[type=number]', { value: '9150' });
    await change(tabs[1], 'select', { value: '5' });
    const { settings } = await subscriber.command('overview');
    expect(settings).toMatchObject({ proxyPort: null, savedProxyPort: 9150, idleMinutes: 5 });
  },
);

test('a file that is no wallet is called that', async ({ subscriber }) => {
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  const file = { name: 'notes.txt', mimeType: 'text/plain', buffer: Buffer.from('Buy milk') };
  await options.getByLabel('File to import').setInputFiles(file);
  await subscriber.press(options, 'Import');
  await expect(options.locator('.error')).toContainText(/not .*wallet/);
  await expect(options.locator('.error')).not.toContainText('damaged');
});

test('a changed plan waits for the person, and then opens its pages', async ({
  publish,
  subscriber,
}) => {
  const publisher = await publish();
  const { link } = await publisher.auth.vouchers.mint({
    orderId: 'one',
    plan: 'standard',
    attributes: { status: 'other' },
  });
  await subscriber.subscribe(link, publisher.origins);
  await publisher.auth.vouchers.change('one', { plan: 'premium', attributes: {} });
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await options.getByText('Renewal and removal').click();
  await subscriber.press(options, 'Check for changes');
  await shows(options, 'Your plan has changed to Premium');
  await subscriber.press(options, 'Accept the plan');
  await shows(options, 'Premium, until');
  await subscriber.read(publisher, '/premium', 'Premium');
  expect(publisher.accepted('login').map(({ plan }) => plan)).toEqual(['premium']);
});

test('a site that has moved is followed from its old address', async ({
  publish,
  subscriber,
}, info) => {
  const dir = info.outputPath('service');
  await anonpass(['init', '--dir', dir, '--origin', 'https://unused.example', '--epoch', '3']);
  const old = await subscribe(subscriber, await publish({ dir }));
  await old.auth.close();
  const moved = await publish({ dir });
  old.intercept = ({ url, response }) =>
    response
      .writeHead(301, { location: moved.origin + url, 'access-control-allow-origin': '*' })
      .end();

  await subscriber.allow(moved.origins);
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await options.getByText('Renewal and removal').click();
  await subscriber.press(options, 'The site has moved');
  await shows(options, new URL(moved.origin).host);
  await subscriber.press(options, 'Bring it back');
  await shows(options, 'You are subscribed');
  await subscriber.read(moved);
});
