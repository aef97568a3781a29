// A channel sends requests over connections that nothing else uses, so that a server can't link
// them. In Firefox each channel fetches from a hidden tab (a relay) in a container of its own.

import type { Channel } from '../../../../agent/src/types.ts';
import { connectRelay, type FetchRelay } from '../../relay/client.ts';
import { findWindow } from '../tabs.ts';
import { createQueue, ignoreIfClosed, pollUntil } from '../tasks.ts';
import { browser } from './api.ts';

const CONTAINER_NAME = 'Anon-Pass relay';
const BLANK_TIMEOUT_MS = 2000;

/** Blanks the tab before closing it, so that "Reopen closed tab" does not bring it back. */
async function closeWithoutHistory(tabId: number): Promise<void> {
  await browser.tabs.update(tabId, { url: 'about:blank', loadReplace: true });
  await pollUntil(BLANK_TIMEOUT_MS, async () => {
    const { url, status } = await browser.tabs.get(tabId);
    return status === 'complete' && !url?.startsWith(location.origin);
  });
  await browser.tabs.remove(tabId);
}

async function removeRelay(cookieStoreId: string): Promise<void> {
  const tabs = await browser.tabs.query({ cookieStoreId });
  await Promise.all(tabs.map(({ id }) => ignoreIfClosed(closeWithoutHistory(id as number))));
  await browser.contextualIdentities.remove(cookieStoreId);
}

export async function closeLeftoverRelays(): Promise<void> {
  const containers = await browser.contextualIdentities.query({ name: CONTAINER_NAME });
  await Promise.all(containers.map(({ cookieStoreId }) => removeRelay(cookieStoreId)));
}

async function openHiddenTab(cookieStoreId: string, url: string): Promise<void> {
  // A private window can hold no container, and a tab there would keep its state alive.
  const windowId = await findWindow(false);
  if (windowId === undefined) {
    return void (await browser.windows.create({ url, cookieStoreId, state: 'minimized' }));
  }
  const { id } = await browser.tabs.create({ url, cookieStoreId, windowId, active: false });
  await browser.tabs.hide(id as number);
}

export function openChannel(): Channel {
  const serially = createQueue();
  let container: string | undefined;
  let relay: FetchRelay | undefined;

  // The tab goes when the person closes its window, so it is opened again as needed.
  const connect = async (): Promise<FetchRelay> => {
    if (relay?.connected) return relay;
    const details = { name: CONTAINER_NAME, color: 'toolbar', icon: 'circle' };
    container ??= (await browser.contextualIdentities.create(details)).cookieStoreId;
    relay = await connectRelay((name) => openHiddenTab(container as string, `/relay.html#${name}`));
    return relay;
  };

  return {
    send: async (request) => (await serially(connect)).send(request),
    close() {
      void serially(async () => {
        if (container) await removeRelay(container);
        container = relay = undefined;
      });
    },
  };
}
