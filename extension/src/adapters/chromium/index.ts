import { barrierOf } from '../../policy/barriers.ts';
import { isStrict } from '../../policy/state.ts';
import { routingOf } from '../routing.ts';
import { getTab } from '../tabs.ts';
import { whenChanged } from '../tasks.ts';
import type { BrowserAdapter } from '../types.ts';
import { observeAfresh } from '../web-requests.ts';
import { applyBarriers } from './barriers.ts';
import { closeOffscreen, openChannel } from './channels.ts';
import { listenForHolds, takeUpBlocked } from './holds.ts';
import { askAfreshAt } from './private-permissions.ts';
import { applyProxy, proxyIsOverruled } from './proxy.ts';
import { listenForLastingCookies } from './short-cookies.ts';
import { wipe } from './wipe.ts';

const route = /* @__PURE__ */ whenChanged(applyProxy);

export const chromium: BrowserAdapter = {
  listen(host) {
    listenForHolds(host);
    listenForLastingCookies(host);
    chrome.permissions.onAdded.addListener(observeAfresh);
    chrome.permissions.onAdded.addListener(route.forget);
    chrome.permissions.onAdded.addListener(askAfreshAt.forget);
    chrome.proxy.settings.onChange.addListener(() => void host.dispatch({ type: 'look' }));
  },

  start: closeOffscreen,

  takeUp(host, found) {
    for (const { id: tabId, url, page } of found) {
      if (page !== 'unloaded') continue;
      // A tab that the browser has not tried to load yet will be held when it does.
      void getTab(tabId).then(async (tab) => {
        if (tab?.status === 'complete')
          await takeUpBlocked(host, { tabId, url, method: 'GET' }, true);
      });
    }
  },

  openChannel,

  async enforce(state, world) {
    await route(routingOf(state));
    const barriers = state.sites.map((site) => barrierOf({ site, world }));
    const strict = world.tabs.some(({ isPrivate }) => isPrivate)
      ? state.sites.filter(isStrict)
      : [];
    await askAfreshAt(strict.flatMap(({ origins }) => origins));
    await applyBarriers(barriers, await proxyIsOverruled());
  },

  wipe,
  privateStore: '1',
};
