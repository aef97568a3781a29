// The first script on the wallet's origin. A visitor with no subscription loads nothing further.

import { indexedDbStorage } from '../../agent/src/indexed-db.ts';
import { h } from './dom.ts';
import { FILES } from './files.ts';
import { WALLET_CHANGES } from './messages.ts';

/** A damaged wallet counts, so that its owner is told. */
async function holdsSomething(): Promise<boolean> {
  try {
    const text = await indexedDbStorage().read();
    return text !== undefined && JSON.parse(text).subscriptions.length !== 0;
  } catch (error) {
    return (error as { code?: string }).code !== 'storage_blocked';
  }
}

async function start(): Promise<void> {
  if (location.hash === '#keeper') {
    const changes = new BroadcastChannel(WALLET_CHANGES);
    while (!(await holdsSomething())) {
      parent.postMessage({ type: 'ready', subscribed: false }, '*');
      await new Promise((changed) => changes.addEventListener('message', changed, { once: true }));
    }
    changes.close();
  }
  document.head.append(h('script', { src: FILES.wallet.path, integrity: FILES.wallet.integrity }));
}

void start();
