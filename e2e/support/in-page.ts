// What a reader does with the in-page client.

import AxeBuilder from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { cleanUp } from '../../common/test/support/process.ts';
import { startInPageSite, TRUST_ARGS } from './in-page-site.ts';
import { launchPhone } from './plain-browsers.ts';

export const SUBSCRIBED = 'Your subscription is on this device';

export const test = base.extend({
  /** Takes a promise of a server or browser, and closes that after the test. */
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  own: async ({}, use) => {
    const started = [];
    await use(async (starting) => {
      started.unshift(await starting);
      return started[0];
    });
    for (const each of started) await each.close();
    await cleanUp();
  },
  site: async ({ own }, use) => use(await own(startInPageSite())),
  phone: async ({ own }, use) => use(await own(launchPhone({ args: TRUST_ARGS }))),
});

export const panelOf = (page) => page.frameLocator('#in-page iframe');
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const heading = (page, name) =>
  expect(page.getByRole('heading', { name, exact: true })).toBeVisible();
export const notice = (page) => page.locator('anonpass-notice [role=status]');
export const link = (scope, name) => scope.getByRole('link', { name, exact: true });
export const walletFrame = (page) =>
  page.frames().find((frame) => frame.url().includes('frame.html'));
export const subscribePage = (site) => `${site.url}/.well-known/anonpass/subscribe`;
export const count = (site, kind) => site.records.filter((record) => record.kind === kind).length;

export async function subscribe(page, link) {
  await page.goto(link);
  await button(page, 'Use on this device').tap();
  await heading(panelOf(page), SUBSCRIBED);
}

export const sessionCookies = async (context) =>
  (await context.cookies()).filter(
    ({ name, expires }) => name === '__Host-anonpass' && expires * 1000 > Date.now(),
  );

export async function readArticle(page, site) {
  await page.goto(`${site.url}/article`, { waitUntil: 'commit' });
  return page.locator('#session').textContent();
}

/** At 320 pixels, in the dark and sideways: nothing overflows, and nothing is hard to read. */
export async function checkLook(page, name) {
  for (const [width, height, colorScheme] of [
    [568, 320, 'light'],
    [320, 568, 'dark'],
  ]) {
    await page.setViewportSize({ width, height });
    await page.emulateMedia({ colorScheme });
    // A frame that is out of view is not drawn.
    await page.evaluate("document.querySelector('#in-page iframe')?.scrollIntoView()");
    for (const frame of page.frames()) {
      const overflow = () => frame.evaluate('document.documentElement.scrollWidth - innerWidth');
      if (!frame.url().endsWith('#keeper')) await expect.poll(overflow).toBeLessThanOrEqual(0);
    }
    if (process.env.SCREENSHOTS)
      await page.screenshot({
        path: `${process.env.SCREENSHOTS}/${name}-${width}.png`,
        fullPage: true,
      });
  }
  expect(
    (await new AxeBuilder({ page }).withTags(['wcag2a', 'wcag2aa']).analyze()).violations,
  ).toEqual([]);
}

/** Gives the page a virtual passkey device. `count` says how many passkeys it holds. */
export async function addAuthenticator(page) {
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('WebAuthn.enable');
  const options = {
    protocol: 'ctap2',
    ctap2Version: 'ctap2_1',
    transport: 'internal',
    hasResidentKey: true,
    hasUserVerification: true,
    isUserVerified: true,
    hasPrf: true,
  };
  const { authenticatorId } = await cdp.send('WebAuthn.addVirtualAuthenticator', { options });
  const list = () => cdp.send('WebAuthn.getCredentials', { authenticatorId });
  return Object.assign(cdp, { count: async () => (await list()).credentials.length });
}
