// The first script in the wallet's frame, the iframe that holds a reader's passes. It is small, and
// loads the wallet's main script only when that is needed, so most visitors never download it.

import type { ServiceSummary } from '../../agent/src/types.ts';
import { connect, transact } from '../../agent/src/wallet-database.ts';
import { IN_PAGE_ROUTES } from '../../common/src/in-page.ts';
import { readDevice, sharedLock, TYPED_LOCK, WALLET_CHANGES } from './device.ts';
import { h } from './dom.ts';
import { FILES, loadScript } from './files.ts';
import {
  type FrameStart,
  frameWindow,
  onPageMessage,
  postToGate,
  postToPage,
} from './frame-side.ts';
import { EXPECTS_WALLET } from './messages.ts';

/** A query that makes the browser fetch the frame past its cache. */
const UNCACHED_QUERY = '?afresh';

/** The agent sends no cookies, so it needs connections of its own. Open them while its script loads. */
function preconnect({ origins, authUrl }: ServiceSummary): void {
  for (const href of new Set([...origins, authUrl])) {
    document.head.append(h('link', { rel: 'preconnect', href, crossOrigin: 'anonymous' }));
  }
}

/**
 * Reads the stored wallet directly. A damaged one gives true, so that its owner is told. A database
 * that can't be opened gives false.
 */
async function hasSubscription(): Promise<boolean> {
  const database = await connect(() => {}).catch(() => undefined);
  if (!database) return false;
  try {
    const text = await transact(database);
    if (text === undefined) return false;
    const subscriptions: ServiceSummary[] = JSON.parse(text as string).subscriptions;
    subscriptions.forEach(preconnect);
    return subscriptions.length !== 0;
  } catch {
    return true;
  } finally {
    database.close();
  }
}

/** A frame from the cache, or one left open, may name a script that a later release has replaced. */
function reloadUncached(): void {
  if (location.search === UNCACHED_QUERY) postToPage({ type: 'unavailable', cause: 'notLoaded' });
  else location.replace(UNCACHED_QUERY + location.hash);
}

/** If the script fails to load, the promise stays pending while `reloadUncached` takes over. */
const loadWallet = (): Promise<unknown> =>
  new Promise((loaded) => loadScript(FILES.wallet).then(loaded, reloadUncached));

/**
 * Runs on the site's ordinary pages. It waits until there is a subscription, and then loads the
 * wallet's script. Meanwhile it tells the page to leave if another tab switches identity (which
 * changes `generation`), since a page left open could link the old identity to the new.
 */
async function startHiddenFrame(): Promise<void> {
  const start: FrameStart = { generation: readDevice().generation };
  frameWindow.anonpassStart = start;
  const loading = window.name === EXPECTS_WALLET ? loadWallet() : undefined;
  const holdTyped = sharedLock(TYPED_LOCK);
  let isReady = false;
  onPageMessage((message, origin) => {
    if (message.type !== 'attend') return;
    holdTyped(message.typed === true);
    // A login is about to follow, so ask about the site's cookies while the script still loads.
    if (loading && !isReady && message.refusal && message.active)
      start.cookieState ??= postToGate(origin + IN_PAGE_ROUTES.state);
  });
  // A page that holds a lock cannot be kept for the Back button.
  addEventListener('pagehide', () => holdTyped(false));
  const leaveIfOld = (): void => {
    if (!isReady && readDevice().generation !== start.generation) postToPage({ type: 'leave' });
  };
  for (const type of ['storage', 'pageshow']) addEventListener(type, leaveIfOld);

  const changes = new BroadcastChannel(WALLET_CHANGES);
  while (!(await hasSubscription())) {
    postToPage({ type: 'ready', subscribed: false });
    await new Promise((changed) => changes.addEventListener('message', changed, { once: true }));
  }
  changes.close();
  await (loading ?? loadWallet());
  isReady = true;
  postToPage({ type: 'ready', subscribed: true });
}

// Safari's Lockdown Mode removes WebAssembly and IndexedDB.
const isSupported = 'WebAssembly' in window && 'indexedDB' in window && 'locks' in navigator;

if (parent !== window) postToPage({ type: 'started' });
if (!isSupported) postToPage({ type: 'unavailable', cause: 'unsupported' });
else void (location.hash === '#keeper' ? startHiddenFrame() : loadWallet());
