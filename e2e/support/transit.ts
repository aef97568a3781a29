// A metro in this process, with riders' phones that keep its time.

import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { AxeBuilder } from '@axe-core/playwright';
import { test as base, expect } from '@playwright/test';
import { startTransit } from '../../dist/demo-site/src/transit/index.js';

export const EPOCH_MS = 360_000;
export const PHONE = { viewport: { width: 390, height: 780 }, locale: 'en-GB', timezoneId: 'UTC' };

/** Noon tomorrow: an epoch's start, far from a period's end, and not in Redis's past. */
export const NOON = (Math.floor(Date.now() / 86_400_000) + 1.5) * 86_400_000;

export const button = (page, name) => page.getByRole('button', { name, exact: true });

export async function buyPass(page) {
  await button(page, 'Buy a pass').click();
  await expect(page.getByText('Valid until')).toBeVisible();
  await expect(page.getByText('Works offline')).toBeVisible();
}

async function manage(page, action) {
  await page.locator('#account').evaluate((section) => section.setAttribute('open', ''));
  await button(page, action).click();
}

export async function recoveryCodeOf(page) {
  await manage(page, 'Show recovery code');
  await expect(page.locator('#recovery-code')).not.toBeEmpty();
  const code = await page.locator('#recovery-code').textContent();
  await button(page, 'Close').click();
  return code;
}

export async function typeRecoveryCode(page, code) {
  await page.locator('#have-recovery').evaluate((section) => section.setAttribute('open', ''));
  await page.getByRole('textbox', { name: 'Recovery code' }).fill(code);
  await button(page, 'Restore').click();
}

export async function restore(page, code) {
  await typeRecoveryCode(page, code);
  await expect(page.getByText('Valid until')).toBeVisible();
}

export async function removePass(page) {
  page.once('dialog', (dialog) => dialog.accept());
  await manage(page, 'Remove the pass from this phone');
  await expect(button(page, 'Buy a pass')).toBeVisible();
}

export async function shownCode(page) {
  await expect(page.locator('#qr')).toBeVisible();
  return page.locator('#qr').getAttribute('data-text');
}

export async function showCode(page) {
  await page.getByRole('button', { name: /^Show my code/ }).click();
  const text = await shownCode(page);
  await button(page, 'Done').click();
  return text;
}

/** Skips the time for which the gate holds its last verdict, or waits for its server. */
export const hurry = (gate, milliseconds = 1500) => gate.clock.fastForward(milliseconds);

export async function enterCode(gate, text) {
  await gate.getByLabel('Hand scanner').fill(text);
  await gate.keyboard.press('Enter');
}

export async function expectVerdict(gate, headline, reason) {
  await expect(gate.locator('#verdict')).toContainText(new RegExp(`${headline}.*${reason}`, 's'));
}

export async function expectAccessible(page) {
  // Legacy mode works in the page itself, where the default opens another.
  expect((await new AxeBuilder({ page }).setLegacyMode().analyze()).violations).toEqual([]);
}

export const test = base.extend({
  metro: async ({ browser }, use, testInfo) => {
    let time = NOON + 30_000;
    const dir = testInfo.outputPath('metro');
    const options = { dir, homeUrl: 'http://localhost/', now: () => time };
    let server = await startTransit({ ...options, port: 0 });
    const { url } = server;
    const port = Number(new URL(url).port);

    const requests = [];
    const record = ({ request }) => {
      if (request.socket.localPort === port) requests.push(request.url);
    };
    subscribe('http.server.request.start', record);

    const contexts = new Set();
    async function adopt(context) {
      contexts.add(context);
      context.on('close', () => contexts.delete(context));
      await context.clock.setFixedTime(time);
      return context;
    }
    async function open(path, context) {
      const page = await context.newPage();
      await page.goto(new URL(path, url).href);
      return page;
    }

    await use({
      url,
      requests,
      adopt,
      open,
      now: options.now,
      phone: async () => open('/app/', await adopt(await browser.newContext(PHONE))),
      screen: async (path) => open(path, await adopt(await browser.newContext())),
      setGateTime(sinceNoon) {
        time = NOON + sinceNoon;
      },
      async setTime(sinceNoon) {
        time = NOON + sinceNoon;
        for (const context of contexts) await context.clock.setFixedTime(time);
      },
      stop: () => server.close(),
      async start(changes) {
        server = await startTransit({ ...options, port, ...changes });
      },
    });

    unsubscribe('http.server.request.start', record);
    for (const context of contexts) await context.close();
    await server.close();
  },
});
