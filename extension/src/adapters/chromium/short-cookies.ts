// A link that starts Chromium is fetched before any rule has loaded. So that it carries nothing of
// the last visit, the site's cookies are made to end with the browser.

import { COOKIE_NAME } from '../../../../common/src/http.ts';
import { domainOf } from '../../domains.ts';
import { createQueue } from '../tasks.ts';
import type { Host } from '../types.ts';

const ORDINARY_STORE = '0';
const inTurn = /* @__PURE__ */ createQueue();

async function shorten({ name, domain, path, partitionKey }: chrome.cookies.Cookie, url: string) {
  // Read again, as the page may have changed it meanwhile.
  const found = await chrome.cookies.getAll({ url, name, path, partitionKey });
  const cookie = found.find((each) => each.domain === domain);
  if (!cookie || cookie.session) return;
  const { hostOnly, session: _, expirationDate: __, ...rest } = cookie;
  await chrome.cookies.set({ ...rest, url, domain: hostOnly ? undefined : domain });
}

export function listenForLastingCookies(host: Host): void {
  chrome.cookies.onChanged.addListener(async ({ cookie, removed }) => {
    if (removed || cookie.session || cookie.storeId !== ORDINARY_STORE) return;
    if (cookie.name === COOKIE_NAME) return;
    await host.ready;
    const hostname = cookie.domain.replace(/^\./, '');
    const domain = domainOf(`https://${hostname}`);
    for (const { origins, mode, paused } of host.state().sites) {
      const own = origins.filter((origin) => domainOf(origin) === domain).map((o) => new URL(o));
      const reached = own.find((url) => `.${url.hostname}`.endsWith(`.${hostname}`));
      if (!reached || mode === 'manual' || paused) continue;
      await inTurn(() => shorten(cookie, reached.origin + cookie.path)).catch(() => undefined);
    }
  });
}
