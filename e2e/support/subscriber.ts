// What a subscriber does in either browser. A tab needs only `url`, `evaluate` and `close`.

import { expect } from '@playwright/test';

const POLLING = { intervals: [100, 100, 200, 200, 400] };

export const until = (probe, message?: string) => expect.poll(probe, { ...POLLING, message });

/** Undefined while the tab is between pages, or gone. */
export const textOf = (tab) => tab.evaluate(() => document.body.textContent).catch(() => undefined);

export const shows = (tab, text: string) => until(() => textOf(tab)).toContain(text);

export const patternOf = (origin: string) => `${origin.replace(/:\d+$/, '')}/*`;

export abstract class BaseSubscriber {
  abstract extensionUrl(path: string): string;
  abstract tabs(): Promise<object[]>;
  abstract open(url: string): Promise<object>;
  /** Clicks the button or link whose text starts so. */
  abstract press(tab, label: string, button?: 'left' | 'middle'): Promise<void>;
  abstract type(tab, selector: string, text: string): Promise<void>;
  /** Answers the browser's permission prompt ahead of time: headless, it never appears. */
  abstract allow(origins: string[]): Promise<void>;

  /** The page that stands in for a site's while that has to wait. */
  gate(text: string) {
    return this.tabAt(this.extensionUrl('gate'), text);
  }

  /** Finds a tab by its address, and by its text if given, since a new identity replaces tabs. */
  async tabAt(prefix: string, text = '') {
    let found: object | undefined;
    await until(async () => {
      const seen = [];
      for (const tab of (await this.tabs()).reverse()) {
        const shown =
          tab.url().startsWith(prefix) || tab.url().includes('gate.html') ? await textOf(tab) : '';
        if (tab.url().startsWith(prefix) && shown?.includes(text)) {
          found = tab;
          return 'found';
        }
        seen.push(`${tab.url()} ${shown?.slice(0, 200)}`);
      }
      return seen;
    }, `a tab at ${prefix} with "${text}"`).toBe('found');
    return found;
  }

  /** Opens a voucher link and confirms. `origins` are the service's, if it has several hosts. */
  async subscribe(link: string, origins = [new URL(link).origin]) {
    await this.allow(origins);
    const tab = await this.open(this.extensionUrl(`subscribe.html#${link}`));
    await this.press(tab, 'Subscribe');
    await shows(tab, 'You are subscribed');
    await tab.close();
  }

  /** The toolbar's popup as it looks over `tab`, in a background tab. */
  async popup(tab) {
    const popup = await this.open(this.extensionUrl('popup.html'));
    await tab.bringToFront();
    return popup;
  }

  async read({ origin }, path = '/article', text = 'The article') {
    await this.open(origin + path);
    return this.tabAt(origin + path, text);
  }

  /** Presses a button of the popup that replaces the tab, and gives the tab in its place. */
  async restart(tab, button = 'New identity') {
    const { origin } = new URL(tab.url());
    const popup = await this.popup(tab);
    await this.press(popup, button);
    await until(async () => (await this.tabs()).includes(tab), 'the old tab').toBe(false);
    await popup.close();
    return this.tabAt(origin, 'Front page');
  }

  /** Installs a copy of another browser's wallet, and sets it up as after an import. */
  async copyWallet(from: BaseSubscriber, origins: string[]) {
    await this.storedDocument('wallet', await from.storedDocument('wallet'));
    await this.allow(origins);
    const options = await this.open(this.extensionUrl('options.html'));
    await this.press(options, 'Agree and set up');
    await shows(options, 'Change identity');
    await options.close();
  }

  async inExtension(script, argument?) {
    return (await this.welcomeTab()).evaluate(script, argument);
  }

  private async welcomeTab() {
    const url = this.extensionUrl('welcome.html');
    const tab = (await this.tabs()).find((each) => each.url() === url) ?? (await this.open(url));
    await shows(tab, 'Anon-Pass');
    return tab;
  }

  private message(command: string, ...args) {
    return this.inExtension((message) => chrome.runtime.sendMessage(message), { command, args });
  }

  /** The worker answers once it has made its database, which opening that first would prevent. */
  protected async started() {
    await this.message('overview');
    return this;
  }

  /** Sets things up as the extension's own pages would. */
  async command(command: string, ...args) {
    const outcome = await this.message(command, ...args);
    expect(outcome.failure).toBeUndefined();
    return outcome.value;
  }

  /** What the popup knows of the one subscription. */
  async site() {
    return (await this.command('overview')).sites[0];
  }

  /** Resolves once the one site has been wiped, and its new identity is still unused. */
  async identityChanged(timeout = 60_000) {
    const stage = async () =>
      Object.values((await this.storedDocument('sites')).sites)[0].identity.stage;
    await expect.poll(stage, { ...POLLING, timeout, message: 'a new identity' }).toBe('fresh');
  }

  /** Reads a stored document, or replaces it, as someone who copies a profile could. */
  storedDocument(name: string, replacement?) {
    return this.inExtension(
      async ({ name, replacement }) => {
        const settled = (request) =>
          new Promise((resolve) => request.addEventListener('success', resolve)).then(
            () => request.result,
          );
        const database = await settled(indexedDB.open('anonpass'));
        const store = database.transaction('documents', 'readwrite').objectStore('documents');
        if (replacement) await settled(store.put(replacement, name));
        return settled(store.get(name));
      },
      { name, replacement },
    );
  }

  /** Leaves a browser that tests share with no subscription and no other tab. */
  async reset() {
    const welcome = await this.welcomeTab();
    const tabs = (await this.tabs()).filter((tab) => tab !== welcome);
    await Promise.allSettled(tabs.map((tab) => tab.close()));
    for (const { serviceId } of (await this.command('overview')).sites) {
      await this.command('unsubscribe', serviceId);
    }
    const settings = {
      proxyPort: null,
      savedProxyPort: 9050,
      uniformBrowser: false,
      idleMinutes: 15,
    };
    await this.command('changeSettings', settings);
  }
}
