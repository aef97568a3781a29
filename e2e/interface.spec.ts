// Every screen, light and dark. With SCREENSHOTS set to a folder, it also saves their pictures.

import AxeBuilder from '@axe-core/playwright';
import { expect, shows, test, until } from './support/fixtures.ts';

async function inspect(page, name: string, text: string) {
  await shows(page, text);
  for (const colorScheme of ['light', 'dark']) {
    await page.emulateMedia({ colorScheme });
    // Its usual mode opens a tab of its own, which the popup would take for the active one.
    const axe = new AxeBuilder({ page }).setLegacyMode();
    if (colorScheme === 'dark') axe.withRules('color-contrast');
    expect((await axe.analyze()).violations, `${name}, ${colorScheme}`).toEqual([]);
    if (!process.env.SCREENSHOTS) continue;
    const path = `${process.env.SCREENSHOTS}/${name}-${colorScheme}.png`;
    await page.locator('body').screenshot({ path });
  }
}

const unfold = (page) =>
  page.locator('details').evaluateAll((all) => all.map((each) => each.toggleAttribute('open')));

test('axe finds nothing on any screen, and the keyboard works', async ({ publish, subscriber }) => {
  test.slow();
  // One epoch begins now and outlasts the test, so no countdown ends while it is looked at.
  const clock = { epochSeconds: 600, skewMs: -(Date.now() % 600_000) };
  const publisher = await publish({ ...clock, accountPaths: ['/checkout'] });
  const open = (path) => subscriber.open(subscriber.extensionUrl(path));
  const gate = (text) => subscriber.tabAt(subscriber.extensionUrl('gate'), text);
  await inspect(await open('welcome.html'), 'welcome', 'Pin Anon-Pass');
  await inspect(await open('popup.html'), 'popup-elsewhere', 'No subscription for this site');
  await inspect(await open('subscribe.html'), 'address', 'Site address');

  await subscriber.allow(publisher.origins);
  const confirmation = await open(`subscribe.html#${(await publisher.mint()).link}`);
  await inspect(confirmation, 'confirmation', 'deletes their cookies');
  await confirmation.keyboard.press('Tab');
  await confirmation.keyboard.press('Enter');
  await inspect(confirmation, 'subscribed', 'You are subscribed');

  await subscriber.read(publisher, '/listen', 'Listen');

  await subscriber.open(`${publisher.origin}/checkout`);
  const account = await gate('asks who you are');
  await inspect(account, 'account', 'never meets');
  await account.close();

  const tab = await subscriber.read(publisher);
  const badge = () =>
    subscriber.context.serviceWorkers()[0].evaluate(async () => {
      const [{ id }] = await chrome.tabs.query({ url: '*://*/article' });
      return chrome.action.getBadgeText({ tabId: id });
    });
  await until(badge).toBe('✓');
  const options = await open('options.html');
  await shows(options, 'The Fixture Post');
  await unfold(options);
  await inspect(options, 'options', 'Standard, until');
  const popup = await subscriber.popup(tab);
  await shows(popup, 'Anonymous session is on');
  await unfold(popup);
  await inspect(popup, 'popup', 'Your IP address');

  await subscriber.open(`${publisher.origin}/students`);
  const consent = await gate('asks to know');
  await inspect(consent, 'consent', 'status: student');
  await subscriber.press(consent, 'Show it');
  await inspect(consent, 'upgrade', 'Ready in');
  await consent.close();

  await tab.bringToFront();
  await popup.getByRole('button', { name: 'New identity' }).press('Enter');
  const waiting = await gate('New identity in');
  await expect(waiting.getByRole('timer')).toHaveText(/^(?:1,)?\d+ s$/);
  await inspect(waiting, 'countdown', 'has to run out first');
  await inspect(popup, 'popup-countdown', 'New identity in');
  const parked = await subscriber.tabAt(subscriber.extensionUrl('parked'), '/listen');
  await inspect(parked, 'parked', '/listen');

  await subscriber.command('setLevel', (await subscriber.site()).serviceId, 'strict');
  await inspect(waiting, 'strict', 'Allow in Incognito');
  await inspect(popup, 'popup-strict', 'Strict needs private windows');

  await subscriber.withdraw(publisher.origins);
  await inspect(popup, 'popup-problem', 'Allow access');
});

test("a service's name is shown as text", async ({ subscribed, subscriber }) => {
  const name = '<img src=x> & $1 "Post"';
  const publisher = await subscribed({ name });
  const popup = await subscriber.popup(await subscriber.read(publisher, '/', 'Front page'));
  await expect(popup.getByRole('heading', { level: 1 })).toHaveText(name);
  const { link } = await publisher.mint();
  await shows(await subscriber.open(subscriber.extensionUrl(`subscribe.html#${link}`)), name);
});

test('a choice that is not saved says why, and goes back', async ({ subscribed, subscriber }) => {
  await subscribed();
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await shows(options, 'The Fixture Post');
  await unfold(options);
  await options.evaluate(() => {
    const { sendMessage } = chrome.runtime;
    chrome.runtime.sendMessage = (message) =>
      message.command.startsWith('set')
        ? Promise.reject(new Error('The disk is full.'))
        : sendMessage(message);
  });
  const level = options.getByLabel('Protection');
  const consent = options.locator('[id^=consent-]');
  await level.selectOption('strict');
  await consent.click();
  await expect(options.getByRole('alert').getByText('The disk is full.')).toHaveCount(2);
  await expect(level).toHaveValue('everyday');
  await expect(consent).not.toBeChecked();
  await inspect(options, 'options-unsaved', 'The disk is full.');
});

test('a press counts though the page has news meanwhile', async ({ subscribed, subscriber }) => {
  const publisher = await subscribed();
  const popup = await subscriber.popup(await subscriber.read(publisher));
  await shows(popup, 'Anonymous session is on');
  await popup.getByRole('button', { name: 'New identity' }).hover();
  await popup.mouse.down();
  await subscriber.command('setMode', (await subscriber.site()).serviceId, 'manual');
  // A poll begins only once the last one has been drawn.
  await popup.evaluate(async () => {
    const { sendMessage } = chrome.runtime;
    for (let polls = 0; polls < 2; polls++) {
      await new Promise((polled) => {
        chrome.runtime.sendMessage = (message) => sendMessage(message).finally(polled);
      });
    }
  });
  await popup.mouse.up();
  await subscriber.tabAt(publisher.origin, 'Front page');
});

test('a German browser gets German, also for errors, and it fits 320 px', async ({
  launch,
  publish,
}) => {
  const subscriber = await launch({ locale: 'de-DE' });
  const publisher = await publish({ skewMs: 86_400_000 });
  const fits = async (page, name, text) => {
    await page.setViewportSize({ width: 320, height: 640 });
    await inspect(page, `de-${name}`, text);
    expect(
      await page.evaluate(() => [
        document.documentElement.lang,
        document.documentElement.scrollWidth <= innerWidth,
      ]),
      name,
    ).toEqual(['de', true]);
  };
  await subscriber.allow(publisher.origins);
  const page = await subscriber.open(
    subscriber.extensionUrl(`subscribe.html#${(await publisher.mint()).link}`),
  );
  await fits(page, 'confirmation', 'The Fixture Post abonnieren?');
  await subscriber.press(page, 'Abonnieren');
  await fits(page, 'subscribed', 'Standard, bis');
  await subscriber.open(`${publisher.origin}/article`);
  const gate = await subscriber.gate('Die Uhr dieses Geräts geht falsch');
  await fits(gate, 'stop', '24 Stunden');
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await shows(options, 'The Fixture Post');
  await unfold(options);
  await fits(options, 'options', 'Sprachmodell');
});
