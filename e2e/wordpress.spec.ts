import { cleanUp } from '../common/test/support/process.ts';
import { PASSWORD, startWordPress } from '../integrations/wordpress/test/rig.ts';
import { test as base, expect } from './support/chromium.ts';

const TEASER = 'The ferry left at dawn.';
const PAID = 'It never came back.';

const test = base.extend({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  wordpress: async ({}, use) => {
    const wordpress = await startWordPress({ config: { epochSeconds: 5 } });
    await use(wordpress);
    await wordpress.close();
    await cleanUp();
  },
});

/** A browser of its own with no extension, which asks nothing of wordpress.org. */
async function visit(browser, url) {
  const page = await browser.newPage();
  await page.route(
    ({ hostname }) => hostname !== 'localhost',
    (route) => route.abort(),
  );
  await page.goto(url);
  return page;
}

async function signIn(page, name) {
  // WordPress moves the focus here a moment after the page loads.
  await expect(page.locator('#user_login')).toBeFocused();
  await page.locator('#user_login').fill(name);
  await page.locator('#user_pass').fill(PASSWORD);
  await page.getByRole('button', { name: 'Log In' }).click();
}

async function publishForGold(editor, origin) {
  await signIn(editor, 'editor');
  await editor.getByRole('button', { name: 'Close dialog' }).click();
  await editor.getByRole('textbox', { name: 'Add title' }).fill('Ferry');
  await editor.keyboard.press('Enter');
  await editor.keyboard.insertText(TEASER);
  await editor.keyboard.press('Enter');
  await editor.keyboard.type('/members');
  await editor.getByRole('option', { name: 'Members only' }).click();
  await editor.getByRole('checkbox', { name: 'Gold' }).check();
  await editor.getByRole('document', { name: 'Block: Members only' }).press('Enter');
  await editor.keyboard.insertText(PAID);
  await editor.getByRole('button', { name: 'Publish', exact: true }).click();
  const panel = editor.getByRole('region', { name: 'Editor publish' });
  await panel.getByRole('button', { name: 'Publish', exact: true }).click();
  await expect(panel.getByText('is now live')).toBeVisible();
  return `${origin}/ferry/`;
}

test("an editor's post opens for the extension and for a signed-in member, at one address", async ({
  wordpress,
  browser,
  subscriber,
}) => {
  test.slow();
  const { origin } = wordpress;
  await subscriber.subscribe(await wordpress.voucherLink('gold'));
  const editor = await visit(browser, `${origin}/wp-admin/post-new.php`);
  const address = await publishForGold(editor, origin);
  await editor.reload();
  await expect(editor.getByText(PAID)).toBeVisible();
  await expect(editor.getByRole('checkbox', { name: 'Gold' })).toBeChecked();
  await editor.close();

  const member = await visit(browser, address);
  await expect(member.getByText(TEASER)).toBeVisible();
  expect(await member.content()).not.toContain(PAID);
  await member.getByRole('link', { name: 'Sign in' }).click();
  await signIn(member, 'patron');
  await expect(member.getByText(PAID)).toBeVisible();
  expect(member.url()).toBe(address);

  const reader = await subscriber.read(wordpress, '/ferry/', PAID);
  const cookies = await reader.context().cookies(origin);
  expect(cookies.map(({ name }) => name)).toEqual(['__Host-anonpass']);

  await member.reload();
  await expect(member.getByText(PAID)).toBeVisible();
  expect(await (await fetch(address)).text()).not.toContain(PAID);
  expect(wordpress.complaints()).toEqual([]);
});
