// Firefox with the built extension. Puppeteer starts it, but overlooks tabs in containers that it
// did not make, so tabs are driven by WebDriver BiDi commands.

import { cpSync, existsSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import puppeteer from 'puppeteer-core';
import { manifest } from '../../extension/manifest.mjs';
import { domainPatternOf } from './grants.ts';
import { findFirefox } from './programs.ts';
import { BaseSubscriber, patternOf, until } from './subscriber.ts';
import { TEST_HOSTS } from './tls.ts';

const EXTENSION = fileURLToPath(new URL('../../dist/extension/firefox', import.meta.url));
const ARCHIVE = `${EXTENSION}/../anonpass-firefox.zip`;
const ID = manifest('firefox', '0').browser_specific_settings.gecko.id;
const UUID = '0b6f3c52-7f0e-4a55-9d57-3d1c6c1b8e24';

class Tab {
  address = '';

  constructor(
    private readonly send,
    private readonly context: string,
  ) {}

  url() {
    return this.address;
  }

  async evaluate(script, argument?) {
    const outcome = await this.send('script.evaluate', {
      expression: `Promise.resolve((${script})(${JSON.stringify(argument)}))
        .then((value) => JSON.stringify([location.href, { value }]))`,
      target: { context: this.context },
      awaitPromise: true,
    });
    if (outcome.type === 'exception') throw new Error(outcome.exceptionDetails.text);
    const [address, { value }] = JSON.parse(outcome.result.value);
    this.address = address;
    return value;
  }

  async click({ x, y }, button = 0) {
    const actions = [
      { type: 'pointerMove', x, y },
      { type: 'pointerDown', button },
      { type: 'pointerUp', button },
    ];
    await this.send('input.performActions', {
      context: this.context,
      actions: [{ type: 'pointer', id: 'mouse', actions }],
    });
  }

  async type(text: string) {
    const actions = [...text].flatMap((value) =>
      ['keyDown', 'keyUp'].map((type) => ({ type, value })),
    );
    await this.send('input.performActions', {
      context: this.context,
      actions: [{ type: 'key', id: 'keyboard', actions }],
    });
  }

  bringToFront() {
    return this.send('browsingContext.activate', { context: this.context });
  }

  close() {
    return this.send('browsingContext.close', { context: this.context });
  }
}

export class FirefoxSubscriber extends BaseSubscriber {
  private readonly known = new Map<string, Tab>();
  private readonly send = async (method: string, parameters: object) =>
    (await this.browser.connection.send(method, parameters)).result;

  private constructor(
    private readonly browser,
    private readonly uuid: string,
  ) {
    super();
  }

  /** A `lasting` extension is installed as a store's would be, and outlives a restart. */
  static async launch({ profile, display, prefs, lasting = false }) {
    const installed = `${profile}/extensions/${ID}.xpi`;
    const isFirstStart = !existsSync(installed);
    if (lasting && isFirstStart) cpSync(ARCHIVE, installed);
    const browser = await puppeteer.launch({
      browser: 'firefox',
      executablePath: findFirefox(),
      userDataDir: profile,
      ...(display && { headless: false, env: { ...process.env, DISPLAY: display } }),
      args: ['--remote-allow-system-access'],
      acceptInsecureCerts: true,
      networkEnabled: false,
      defaultViewport: null,
      timeout: 90_000,
      extraPrefsFirefox: {
        'extensions.webextensions.uuids': JSON.stringify({ [ID]: UUID }),
        'xpinstall.signatures.required': false,
        'extensions.webextOptionalPermissionPrompts': false,
        // Half the usual, so that a session of ten short epochs outlasts it.
        'extensions.background.idle.timeout': 15_000,
        'network.dns.localDomains': TEST_HOSTS.join(),
        'browser.download.folderList': 2,
        'browser.download.dir': profile,
        'browser.download.alwaysOpenPanel': false,
        'dom.ipc.processPrelaunch.enabled': false,
        'media.autoplay.default': 0,
        ...prefs,
      },
    });
    if (!lasting) await browser.installExtension(EXTENSION);
    const subscriber = new FirefoxSubscriber(browser, UUID);
    // Where every window is private, an extension runs only once it is allowed in those.
    if (prefs?.['browser.privatebrowsing.autostart']) await subscriber.allowInPrivateWindows();
    else if (isFirstStart) await subscriber.tabAt(subscriber.extensionUrl('welcome.html'));
    return subscriber.started();
  }

  close() {
    return this.browser.close();
  }

  extensionUrl(path: string) {
    return `moz-extension://${this.uuid}/${path}`;
  }

  async tabs() {
    const { contexts } = await this.send('browsingContext.getTree', { maxDepth: 0 });
    return contexts
      .filter(({ url }) => !url.startsWith(this.extensionUrl('relay.html')))
      .map(({ context, url }) => Object.assign(this.tab(context), { address: url }));
  }

  async open(url: string) {
    const { context } = await this.send('browsingContext.create', { type: 'tab' });
    // The extension stops a site's page, and opens it in the identity's container.
    await this.send('browsingContext.navigate', { context, url, wait: 'none' }).catch((error) => {
      if (!url.startsWith('http')) throw error;
    });
    return this.tab(context);
  }

  async press(tab: Tab, label: string, button = 'left') {
    let centre: object | undefined;
    await until(async () => {
      centre = await tab.evaluate(centreOf, label).catch(() => undefined);
      return centre;
    }, `a control named "${label}"`).toBeTruthy();
    await tab.click(centre, button === 'middle' ? 1 : 0).catch(async (error) => {
      if ((await this.tabs()).includes(tab)) throw error;
    });
  }

  async type(tab: Tab, selector: string, text: string) {
    await tab.bringToFront();
    await tab.evaluate((selector) => document.querySelector(selector).focus(), selector);
    await tab.type(text);
  }

  // A preference makes Firefox grant what the extension asks for.
  async allow() {}

  /** Runs a script with the rights of the browser's own interface. */
  async inBrowser(script, argument?) {
    const { contexts } = await this.send('browsingContext.getTree', { 'moz:scope': 'chrome' });
    return new Tab(this.send, contexts[0].context).evaluate(script, argument);
  }

  /** Does what the switch on the add-on's page does, which reloads the extension. */
  async allowInPrivateWindows() {
    await this.inBrowser(async (id) => {
      const { ExtensionPermissions } = ChromeUtils.importESModule(
        'resource://gre/modules/ExtensionPermissions.sys.mjs',
      );
      const permissions = ['internal:privateBrowsingAllowed'];
      await ExtensionPermissions.add(id, { permissions, origins: [] });
      await (await AddonManager.getAddonByID(id)).reload();
      await WebExtensionPolicy.getByID(id).readyPromise;
    }, ID);
  }

  /** Grants these hosts, and not the rest of their domains. */
  async allowHostsOnly(origins: string[]) {
    const grant = async (json) => {
      const [id, origins] = JSON.parse(json);
      const { ExtensionPermissions } = ChromeUtils.importESModule(
        'resource://gre/modules/ExtensionPermissions.sys.mjs',
      );
      const { extension } = WebExtensionPolicy.getByID(id);
      await ExtensionPermissions.add(id, { permissions: [], origins }, extension);
    };
    await this.inBrowser(grant, JSON.stringify([ID, origins.map(patternOf)]));
  }

  withdraw(origins: string[]) {
    const patterns = origins.flatMap((origin) =>
      ['https', 'http'].map((scheme) => domainPatternOf(origin).replace('*', scheme)),
    );
    return this.inExtension((origins) => chrome.permissions.remove({ origins }), patterns);
  }

  private tab(context: string) {
    if (!this.known.has(context)) this.known.set(context, new Tab(this.send, context));
    return this.known.get(context);
  }
}

/** Runs in the page. Scrolls to the control whose text starts with `label`; gives its centre. */
function centreOf(label: string) {
  const controls = [...document.querySelectorAll('a, button, summary')];
  const control = controls.find(({ textContent }) => textContent.startsWith(label));
  control.scrollIntoView({ block: 'center' });
  const { x, y, width, height } = control.getBoundingClientRect();
  return { x: Math.round(x + width / 2), y: Math.round(y + height / 2) };
}
