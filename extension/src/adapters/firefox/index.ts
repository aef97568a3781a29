// In Firefox an Everyday identity is a container, which has its own storage, cache, connections
// and TLS state.

import type { OwnCode } from '../../model.ts';
import { routingOf } from '../routing.ts';
import { ignoreIfClosed, skipIfUnchanged } from '../tasks.ts';
import type { BrowserAdapter } from '../types.ts';
import { browser } from './api.ts';
import { closeLeftoverRelays, openChannel } from './channels.ts';
import { listenForHolds } from './holds.ts';
import { applyProxy, listenForProxy } from './proxy.ts';
import { wipe } from './wipe.ts';

const applyProxyIfChanged = /* @__PURE__ */ skipIfUnchanged(applyProxy);

async function listContainers(): Promise<string[] | undefined> {
  const containers = await browser.contextualIdentities.query({}).catch(() => undefined);
  return containers?.map(({ cookieStoreId }) => cookieStoreId);
}

/** Names a Firefox setting that rules out containers, which every login needs. */
async function check(): Promise<OwnCode | undefined> {
  if (browser.extension.inIncognitoContext) return 'always_private';
  return (await listContainers()) ? undefined : 'containers_off';
}

export const firefox: BrowserAdapter = {
  listen(host) {
    listenForHolds(host);
    listenForProxy(host.ready);
    browser.permissions.onAdded.addListener(applyProxyIfChanged.invalidate);
  },

  async start() {
    if (!(await check())) await closeLeftoverRelays();
  },
  retryMissedTabs() {},
  check,
  openChannel,

  // The listeners ask the policy as each request is made, so there are no rules to apply.
  async enforce(state) {
    await applyProxyIfChanged(routingOf(state));
    const fault = await check();
    return new Map(fault ? state.sites.map(({ serviceId }) => [serviceId, fault]) : []);
  },

  wipe,

  containers: {
    list: listContainers,
    async create(origin) {
      const name = `Anon-Pass · ${new URL(origin).hostname}`;
      const details = { name, color: 'purple', icon: 'fingerprint' };
      return (await browser.contextualIdentities.create(details)).cookieStoreId;
    },
    remove: async (store) =>
      void (await ignoreIfClosed(browser.contextualIdentities.remove(store))),
  },

  privateStore: 'firefox-private',
};
