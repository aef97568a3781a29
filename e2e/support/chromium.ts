// Chromium with the built extension.

import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BrowserContext, test as base, chromium, expect } from '@playwright/test';
import { domainPatternOf, grantAheadOfTime } from './grants.ts';
import { CHROMIUM, CHROMIUM_ARGS } from './programs.ts';
import { BaseSubscriber, patternOf } from './subscriber.ts';

export const EXTENSION = fileURLToPath(new URL('../../dist/extension/chromium', import.meta.url));

const extensionArgs = (folder = EXTENSION) => [
  `--load-extension=${folder}`,
  `--disable-extensions-except=${folder}`,
];

export interface LaunchOptions {
  /** A profile folder to use, which the caller removes. */
  profile?: string;
  extension?: string;
  args?: string[];
  /** An X display on which to show the browser, with its real prompts. */
  display?: string;
  locale?: string;
  /** Firefox's preferences. */
  prefs?: object;
}

export class Subscriber extends BaseSubscriber {
  private constructor(
    readonly context: BrowserContext,
    readonly extensionId: string,
  ) {
    super();
  }

  static async launch({ profile, extension, args = [], display, locale }: LaunchOptions) {
    await grantAheadOfTime(profile, extension ?? EXTENSION);
    const context = await chromium.launchPersistentContext(profile, {
      executablePath: CHROMIUM,
      locale,
      ...(display && {
        headless: false,
        viewport: null,
        env: { ...process.env, DISPLAY: display },
      }),
      // A muted tab never counts as playing sound.
      ignoreDefaultArgs: ['--mute-audio'],
      args: [...CHROMIUM_ARGS, ...extensionArgs(extension), ...args],
    });
    const worker =
      context.serviceWorkers()[0] ??
      (await context.waitForEvent('serviceworker', { timeout: 60_000 }));
    return new Subscriber(context, new URL(worker.url()).host).started();
  }

  close() {
    return this.context.close();
  }

  extensionUrl(path: string) {
    return `chrome-extension://${this.extensionId}/${path}`;
  }

  async tabs() {
    return this.context.pages().filter((page) => !page.url().startsWith('chrome://'));
  }

  async open(url: string) {
    const page = await this.context.newPage();
    // The extension stops a page that belongs in another tab, and opens it there.
    await page.goto(url, { waitUntil: 'commit' }).catch((error) => {
      if (!/ERR_BLOCKED_BY_CLIENT|ERR_ABORTED|closed|interrupted/.test(error.message)) throw error;
    });
    return page;
  }

  async press(page, label: string, button = 'left') {
    const name = new RegExp(`^${label}`);
    const control = page.getByRole('button', { name }).or(page.getByRole('link', { name }));
    await control
      .first()
      .click({ button, noWaitAfter: true, timeout: 30_000 })
      .catch((error) => {
        if (!page.isClosed()) throw error;
      });
  }

  async type(page, selector: string, text: string) {
    await page.locator(selector).pressSequentially(text);
  }

  allow(origins: string[]) {
    return this.manageAccess('addHostPermission', origins.map(domainPatternOf));
  }

  /** Grants these hosts, and not the rest of their domains. */
  async allowHostsOnly(origins: string[]) {
    const patterns = origins.map(patternOf);
    await this.manageAccess('addHostPermission', patterns);
    await this.inExtension((origins) => chrome.permissions.request({ origins }), patterns);
  }

  withdraw(origins: string[]) {
    return this.manageAccess('removeHostPermission', origins.map(domainPatternOf));
  }

  allowInPrivateWindows() {
    const change = { extensionId: this.extensionId, incognitoAccess: true };
    return this.restarting(() => this.manage('updateExtensionConfiguration', change));
  }

  /** As the button on the page of extensions does. A restart alone keeps the old worker's code. */
  reloadExtension() {
    return this.restarting(() => this.manage('reload', this.extensionId, {}));
  }

  /** The extension hears nothing of what `meanwhile` does, as while the browser starts. */
  whileSwitchedOff(meanwhile: () => Promise<unknown>) {
    const turn = async (on: boolean) =>
      (await this.extensionsPage()).evaluate(
        ([id, on]) => chrome.management.setEnabled(id, on),
        [this.extensionId, on],
      );
    return this.restarting(() =>
      turn(false)
        .then(meanwhile)
        .then(() => turn(true)),
    );
  }

  /** Makes a change that restarts the extension, and waits for its new worker. */
  private async restarting(change: () => Promise<unknown>) {
    // An unpacked extension survives a reload only in developer mode.
    await this.manage('updateProfileConfiguration', { inDeveloperMode: true });
    const reloaded = this.context.waitForEvent('serviceworker', { timeout: 60_000 });
    await change();
    await reloaded;
  }

  /** Any file of the browser's page of extensions has that page's rights, and loads faster. */
  private async extensionsPage() {
    const url = 'chrome://extensions/strings.m.js';
    const page = this.context.pages().find((each) => each.url() === url) ?? (await this.open(url));
    await page.waitForFunction(() => globalThis.chrome?.developerPrivate, undefined, {
      polling: 100,
    });
    return page;
  }

  /** Calls the private API behind Chromium's page of extensions. */
  private async manage(method: string, ...args) {
    await (await this.extensionsPage()).evaluate(
      ([method, args]) => chrome.developerPrivate[method](...args),
      [method, args],
    );
  }

  private async manageAccess(method: string, patterns: string[]) {
    for (const pattern of new Set(patterns)) {
      await this.manage(method, this.extensionId, pattern);
    }
  }
}

/** Gives `use` a way to start browsers with new profiles, and clears them all away after it. */
export async function withBrowsers(start, use) {
  const folder = await mkdtemp(join(tmpdir(), 'anonpass-browser-'));
  const launched = [];
  await use(async (options: LaunchOptions = {}) => {
    launched.push(await start({ profile: await mkdtemp(join(folder, 'profile-')), ...options }));
    return launched.at(-1);
  });
  await Promise.all(launched.map((subscriber) => subscriber.close()));
  await rm(folder, { recursive: true, force: true, maxRetries: 5 });
}

export const test = base.extend<{
  launch: (options?: LaunchOptions) => Promise<Subscriber>;
  subscriber: Subscriber;
}>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  launch: ({}, use) => withBrowsers(Subscriber.launch, use),
  subscriber: async ({ launch }, use) => use(await launch()),
});

export { expect };
