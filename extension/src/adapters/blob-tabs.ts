// Chromium tells an extension neither the address of a tab that shows a `blob:` URL, nor who opened
// it. But a script may run there if the blob is from a host that we may access, and can read the
// address.

import { runInPage } from './in-page.ts';
import { delay } from './tasks.ts';

/** A frozen tab runs no script, so the wait for its answer needs a limit. */
const ANSWER_MS = 1000;

const addresses = new Map<number, Promise<string | undefined>>();

async function readBlobAddress(tabId: number): Promise<string | undefined> {
  const href = await Promise.race([
    runInPage(tabId, () => location.href),
    delay(ANSWER_MS).then(() => undefined),
  ]);
  return href?.startsWith('blob:') ? href : undefined;
}

export function blobAddressOf(tabId: number): Promise<string | undefined> {
  if (!addresses.has(tabId)) addresses.set(tabId, readBlobAddress(tabId));
  return addresses.get(tabId) as Promise<string | undefined>;
}

/** Reports each blob tab that has loaded. Every tab at the blob's origin counts as its opener. */
export function listenForBlobTabs(onOpened: (tabId: number, openerId: number) => void): void {
  chrome.tabs.onRemoved.addListener((tabId) => addresses.delete(tabId));
  chrome.tabs.onUpdated.addListener(async (tabId, { status }, { url, incognito }) => {
    if (status) addresses.delete(tabId);
    if (status !== 'complete' || url) return;
    const address = await blobAddressOf(tabId);
    if (!address) return;
    const prefix = `${new URL(address).origin}/`;
    for (const tab of await chrome.tabs.query({})) {
      if (tab.id && tab.incognito === incognito && tab.url?.startsWith(prefix))
        onOpened(tabId, tab.id);
    }
  });
}
