// A link that starts Chromium is fetched before any rule has loaded. So that it carries nothing of
// the last visit, a subscribed site's cookies become session cookies, which end with the browser.
// Their real expiry is saved, and comes back if the person lets the site keep its cookies.

import { COOKIE_NAME } from '../../../../common/src/http.ts';
import { isInScope } from '../../addresses.ts';
import { domainOf } from '../../domains.ts';
import { type Site, type State, scopeOf } from '../../policy/state.ts';
import { createQueue } from '../tasks.ts';
import type { Policy } from '../types.ts';

type Cookie = chrome.cookies.Cookie;
type Expiries = Record<string, { value: string; expirationDate?: number } | undefined>;

const ORDINARY_STORE = '0';

const serially = /* @__PURE__ */ createQueue();
/** By service id, as each site's cookies were last reviewed. */
const hadSessionCookies = new Map<string, boolean>();

const wantsSessionCookies = ({ mode, usingAccount }: Site) => mode !== 'manual' && !usingAccount;
const keyOf = ({ name, domain, path, partitionKey }: Cookie) =>
  `expiry ${JSON.stringify([name, domain, path, partitionKey])}`;

/**
 * An address of the site that receives the cookie, which the cookies API needs. Undefined for
 * another site's cookie, and for the Anon-Pass cookie, which has its own short expiry.
 */
function siteUrlForCookie(site: Site, { name, domain, path }: Cookie): string | undefined {
  if (name === COOKIE_NAME) return undefined;
  const hostname = domain.replace(/^\./, '');
  const cookieOrigin = `https://${hostname}`;
  const listed = site.origins.find(
    (origin) =>
      domainOf(origin) === domainOf(cookieOrigin) &&
      `.${new URL(origin).hostname}`.endsWith(`.${hostname}`),
  );
  const origin = listed ?? (isInScope(scopeOf(site), cookieOrigin) ? cookieOrigin : undefined);
  return origin && origin + path;
}

/** Turns a cookie into a session cookie and saves its expiry, or gives it the saved expiry back. */
async function setLifetime(reported: Cookie, url: string, asSessionCookie: boolean): Promise<void> {
  // Read again, as the page may have changed it meanwhile.
  const { name, domain, path, partitionKey } = reported;
  const found = await chrome.cookies.getAll({ url, name, path, partitionKey });
  const cookie = found.find((each) => each.domain === domain);
  if (!cookie || cookie.session === asSessionCookie) return;
  const { hostOnly, session: _, expirationDate, ...rest } = cookie;
  const details = { ...rest, url, domain: hostOnly ? undefined : domain };
  const key = keyOf(cookie);
  if (asSessionCookie) {
    await chrome.cookies.set(details);
    return chrome.storage.session.set({ [key]: { value: cookie.value, expirationDate } });
  }
  const saved = (await chrome.storage.session.get<Expiries>(key))[key];
  if (saved?.value === cookie.value) await chrome.cookies.set({ ...details, ...saved });
}

/** Gives a cookie the lifetime that the site's mode calls for, if it is one of the site's. */
async function applyLifetime(site: Site, cookie: Cookie): Promise<void> {
  const url = siteUrlForCookie(site, cookie);
  if (url)
    await serially(() => setLifetime(cookie, url, wantsSessionCookies(site))).catch(
      () => undefined,
    );
}

/** Applies each site's mode to the cookies that it already has, whenever that mode has changed. */
export async function updateCookieLifetimes({ sites }: State): Promise<void> {
  for (const site of sites) {
    if (hadSessionCookies.get(site.serviceId) === wantsSessionCookies(site)) continue;
    hadSessionCookies.set(site.serviceId, wantsSessionCookies(site));
    for (const domain of new Set(site.origins.map(domainOf))) {
      // An empty `partitionKey` includes the partitioned cookies.
      const cookies = await chrome.cookies.getAll({ domain, partitionKey: {} });
      await Promise.all(cookies.map((cookie) => applyLifetime(site, cookie)));
    }
  }
}

/** Shortens each persistent cookie as it is set, and forgets the saved expiry of a deleted one. */
export function listenForLastingCookies(policy: Policy): void {
  chrome.cookies.onChanged.addListener(async ({ cookie, removed, cause }) => {
    if (cookie.storeId !== ORDINARY_STORE) return;
    if (removed && cause !== 'overwrite') return chrome.storage.session.remove(keyOf(cookie));
    if (removed || cookie.session) return;
    await policy.ready;
    for (const site of policy.state().sites.filter(wantsSessionCookies))
      await applyLifetime(site, cookie);
  });
}
