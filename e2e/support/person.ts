// What a person does through the browser's own interface, and what they see on the screen.

import { authority } from './tls.ts';

const PATCH = { y: 1, width: 2, height: 2 };

function inChromium(subscriber) {
  // Any file of a settings page has that page's rights, and loads much faster than the page.
  const inPage = async (name: string, script, argument?) => {
    const url = `chrome://${name}/strings.m.js`;
    const open = subscriber.context.pages().find((each) => each.url() === url);
    const page = open ?? (await subscriber.open(url));
    await page.waitForLoadState();
    return page.evaluate(script, argument);
  };
  return {
    // Chrome allows third-party cookies outside private windows, though some builds of Chromium don't.
    prepare: () =>
      inPage('settings', () => chrome.settingsPrivate.setPref('profile.cookie_controls_mode', 2)),
    saveLogin: (url, username) =>
      inPage('password-manager', (login) => chrome.passwordsPrivate.addPassword(login), {
        url,
        username,
        password: 'secret',
        note: '',
        useAccountStore: false,
      }),
    answerPrompts: (tab, isPrivate) =>
      inPage(
        'settings',
        ([origin, isPrivate]) => {
          const answer = (...choice) =>
            chrome.send('setCategoryPermissionForPattern', [origin, '', ...choice, isPrivate]);
          answer('location', 'allow');
          answer('media-stream-camera', 'block');
        },
        [new URL(tab.url()).origin, isPrivate],
      ),
    async lookAt(tab, x) {
      const session = await subscriber.context.newCDPSession(tab);
      const clip = { ...PATCH, x, scale: 1 };
      return (await session.send('Page.captureScreenshot', { clip })).data;
    },
  };
}

/** Automation would turn off what people browse with, and keep permissions apart by container. */
export const FIREFOX_PREFS = {
  'remote.prefs.recommended': false,
  'signon.autofillForms': true,
  'signon.rememberSignons': true,
  'media.peerconnection.ice.loopback': true,
};

function inFirefox(subscriber) {
  return {
    // Firefox takes no HSTS or Alt-Svc from a host whose certificate it only puts up with.
    prepare: () =>
      subscriber.inBrowser((certificate) => {
        const certificates = Cc['@mozilla.org/security/x509certdb;1'];
        certificates.getService(Ci.nsIX509CertDB).addCertFromBase64(certificate, 'C,,');
        Services.prefs.clearUserPref('network.cookie.cookieBehavior');
        Services.prefs.clearUserPref('network.http.speculative-parallel-limit');
      }, authority.raw.toString('base64')),
    saveLogin: (origin, username) =>
      subscriber.inBrowser(
        async ([origin, username]) => {
          const login = Cc['@mozilla.org/login-manager/loginInfo;1'].createInstance(
            Ci.nsILoginInfo,
          );
          login.init(origin, origin, null, username, 'secret');
          await Services.logins.addLoginAsync(login);
        },
        [origin, username],
      ),
    answerPrompts: (tab) =>
      subscriber.inBrowser((url) => {
        const { contentPrincipal } = [...Services.wm.getEnumerator('navigator:browser')]
          .flatMap(({ gBrowser }) => gBrowser.browsers)
          .find(({ currentURI }) => currentURI.spec === url);
        SitePermissions.setForPrincipal(contentPrincipal, 'geo', SitePermissions.ALLOW);
        SitePermissions.setForPrincipal(contentPrincipal, 'camera', SitePermissions.BLOCK);
      }, tab.url()),
    async lookAt({ context }, x) {
      const clip = { type: 'box', ...PATCH, x };
      return (await subscriber.send('browsingContext.captureScreenshot', { context, clip })).data;
    },
  };
}

export function personAt(subscriber) {
  return {
    ...(subscriber.inBrowser ? inFirefox : inChromium)(subscriber),
    /** Zooms the tab in front. The extension's call stands in for the keys, which go to the page. */
    zoom: (factor: number) =>
      subscriber.inExtension(async (factor) => {
        const tabs = await chrome.tabs.query({ active: true });
        const { id } = tabs.find(({ incognito }) => incognito) ?? tabs[0];
        await chrome.tabs.setZoom(id, factor);
      }, factor),
  };
}
