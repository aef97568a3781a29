import { barrierOf } from '../../policy/barriers.ts';
import { isStrict } from '../../policy/state.ts';
import { routingOf } from '../routing.ts';
import { skipIfUnchanged } from '../tasks.ts';
import type { BrowserAdapter } from '../types.ts';
import { reattachObservers } from '../web-requests.ts';
import { applyBarriers } from './barriers.ts';
import { closeOffscreen, openChannel } from './channels.ts';
import { listenForHolds, retryMissedTabs } from './holds.ts';
import { resetPrivatePermissions } from './private-permissions.ts';
import { applyProxy, proxyIsOverruled } from './proxy.ts';
import { listenForLastingCookies, updateCookieLifetimes } from './short-cookies.ts';
import { wipe } from './wipe.ts';

const applyProxyIfChanged = /* @__PURE__ */ skipIfUnchanged(applyProxy);

export const chromium: BrowserAdapter = {
  listen(host) {
    listenForHolds(host);
    listenForLastingCookies(host);
    chrome.permissions.onAdded.addListener(reattachObservers);
    // A new permission lets these two do more, so they must run again with the same input.
    chrome.permissions.onAdded.addListener(applyProxyIfChanged.invalidate);
    chrome.permissions.onAdded.addListener(resetPrivatePermissions.invalidate);
    chrome.proxy.settings.onChange.addListener(() => void host.dispatch({ type: 'refresh' }));
  },

  start: closeOffscreen,
  retryMissedTabs,
  check: async () => undefined,

  openChannel,

  async enforce(state, browserState) {
    await applyProxyIfChanged(routingOf(state));
    const barriers = new Map(
      state.sites.map((site) => [site.serviceId, barrierOf({ site, browserState })]),
    );
    const hasPrivateWindow = browserState.tabs.some(({ isPrivate }) => isPrivate);
    const strictSites = hasPrivateWindow ? state.sites.filter(isStrict) : [];
    await resetPrivatePermissions(strictSites.flatMap(({ origins }) => origins));
    void updateCookieLifetimes(state);
    // If something else controls the proxy setting, block every site rather than reveal the
    // address.
    const isOverruled = await proxyIsOverruled();
    const closed = await applyBarriers(barriers, isOverruled);
    return new Map(closed.map((id) => [id, isOverruled ? 'proxy_overruled' : 'rules_refused']));
  },

  wipe,
  privateStore: '1',
};
