// In Firefox an Everyday identity is a container, which has its own storage, cache, connections
// and TLS state.

import { routingOf } from '../routing.ts';
import { unlessClosed, whenChanged } from '../tasks.ts';
import type { BrowserAdapter } from '../types.ts';
import { browser } from './api.ts';
import { closeLeftoverRelays, openChannel } from './channels.ts';
import { listenForHolds } from './holds.ts';
import { applyProxy, listenForProxy } from './proxy.ts';
import { wipe } from './wipe.ts';

const route = /* @__PURE__ */ whenChanged(applyProxy);

export const firefox: BrowserAdapter = {
  listen(host) {
    listenForHolds(host);
    listenForProxy(host.ready);
    browser.permissions.onAdded.addListener(route.forget);
  },

  start: closeLeftoverRelays,
  takeUp() {},
  openChannel,

  // The listeners ask the policy as each request is made, so there are no rules to apply.
  enforce: (state) => route(routingOf(state)),

  wipe,

  containers: {
    async create(origin) {
      const name = `Anon-Pass · ${new URL(origin).hostname}`;
      const details = { name, color: 'purple', icon: 'fingerprint' };
      return (await browser.contextualIdentities.create(details)).cookieStoreId;
    },
    remove: async (store) => void (await unlessClosed(browser.contextualIdentities.remove(store))),
  },

  privateStore: 'firefox-private',
};
