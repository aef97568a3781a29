// The first script on the wallet's origin. A visitor with no subscription loads nothing further.

import type { ServiceSummary } from '../../agent/src/types.ts';
import { connect, transact } from '../../agent/src/wallet-database.ts';
import { h } from './dom.ts';
import { FILES } from './files.ts';
import { EXPECTS_WALLET, WALLET_CHANGES } from './messages.ts';

/** No frame is cached under this query. */
const AFRESH = '?afresh';

/** While the wallet's script loads. The agent sends no cookies, so it can't use the page's connection. */
function connectAhead({ origins, authUrl }: ServiceSummary): void {
  for (const href of new Set([...origins, authUrl])) {
    document.head.append(h('link', { rel: 'preconnect', href, crossOrigin: 'anonymous' }));
  }
}

/** A damaged wallet counts, so that its owner is told. */
async function holdsSomething(): Promise<boolean> {
  const database = await connect(() => {}).catch(() => undefined);
  if (!database) return false;
  try {
    const text = await transact(database);
    if (text === undefined) return false;
    const subscriptions: ServiceSummary[] = JSON.parse(text as string).subscriptions;
    subscriptions.forEach(connectAhead);
    return subscriptions.length !== 0;
  } catch {
    return true;
  } finally {
    database.close();
  }
}

/** A frame from the cache, or one left open, may name a script that a later release has replaced. */
function recover(): void {
  const text = 'Your subscription could not be loaded. Check your connection, then reload.';
  if (location.search === AFRESH) parent.postMessage({ type: 'unloaded', text }, '*');
  else location.replace(AFRESH + location.hash);
}

function loadWallet(): Promise<unknown> {
  const { path: src, integrity } = FILES.wallet;
  return new Promise((onload) =>
    document.head.append(h('script', { src, integrity, onload, onerror: recover })),
  );
}

async function startKeeper(): Promise<void> {
  const tellPage = (subscribed: boolean) => parent.postMessage({ type: 'ready', subscribed }, '*');
  const loading = window.name === EXPECTS_WALLET ? loadWallet() : undefined;
  const changes = new BroadcastChannel(WALLET_CHANGES);
  while (!(await holdsSomething())) {
    tellPage(false);
    await new Promise((changed) => changes.addEventListener('message', changed, { once: true }));
  }
  changes.close();
  await (loading ?? loadWallet());
  tellPage(true);
}

void (location.hash === '#keeper' ? startKeeper() : loadWallet());
