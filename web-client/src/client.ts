// The script tag on a site's pages. It holds no secret and decides little: it tells the wallet's
// frame (a hidden iframe that holds the reader's passes and logs in) what happens on the page, and
// does what the frame answers. A refusal means that the page came as a paywall or a free preview.

import { systemClock } from '../../agent/src/platform.ts';
import { retryRefusals } from '../../agent/src/refusal.ts';
import { ROUTES } from '../../common/src/http.ts';
import { IN_PAGE_ROUTES } from '../../common/src/in-page.ts';
import type { Intent, Shown, ToFrame, ToPage, Wanted } from './messages.ts';
import { hasTypedText, isPlaying, lastTouch, watchReader } from './page/activity.ts';
import { retryFailedMedia, watchMedia } from './page/failed-media.ts';
import { offerMembersLink, showStartFailure } from './page/fallback-notices.ts';
import { setFormNote } from './page/form-note.ts';
import {
  expectsSubscriber,
  hasServiceWorker,
  linkToFrame,
  type StartFailure,
  unlessExtension,
} from './page/frame-link.ts';
import { hidePaywall, showPaywall } from './page/hide-paywall.ts';
import { hideNotice, showNotice } from './page/notice.ts';
import { currentRefusal, recordTries, watchRefusal } from './page/refusal.ts';
import { reload } from './page/reload.ts';
import { watchRouters } from './page/routers.ts';
import { startVoucherPage } from './page/voucher.ts';

/** What the page knows of its frame. With `off`, the extension has taken over. */
type WalletStatus = 'loading' | 'subscribed' | 'empty' | 'off' | StartFailure;

class Client {
  private readonly link = linkToFrame(
    'keeper',
    (message) => this.receive(message),
    (failure) => this.setWallet(failure),
  );
  private wallet: WalletStatus = 'loading';
  private markWalletKnown = (): void => {};
  private readonly walletKnown = new Promise<void>((resolve) => {
    this.markWalletKnown = resolve;
  });
  private readonly pendingOpens = new Map<number, (shown?: Shown) => void>();
  private lastId = 0;
  private reported = '';

  start(): void {
    const { frame } = this.link;
    frame.style.setProperty('display', 'none', 'important');
    // Outside the body, which routers replace.
    document.documentElement.append(frame);
    if (currentRefusal()?.status === 401 && expectsSubscriber()) hidePaywall();
    watchReader(() => this.report());
    // The frame let go of its locks when the page was left.
    addEventListener('pageshow', ({ persisted }) => persisted && this.report('force'));
    watchRefusal(() => this.report());
    watchRouters((wanted) => this.open(wanted, 'asked'));
    watchMedia(() => this.retryMedia());
    document.addEventListener('submit', (event) => {
      const action = (event.target as Element).getAttribute('action');
      // Without a wallet there is no session to end, and the form does the rest by itself.
      if (!action?.startsWith(IN_PAGE_ROUTES.useAccount) || this.wallet !== 'subscribed') return;
      event.preventDefault();
      this.link.send({ type: 'act', action: 'useAccount' });
    });
  }

  stop(): void {
    this.link.frame.remove();
    this.setWallet('off');
  }

  /** Asks the frame for a session. Resolves to what it shows the site, or undefined on failure. */
  async open(wanted: Wanted, intent: Intent, origins?: string[]): Promise<Shown | undefined> {
    await this.walletKnown;
    if (this.wallet !== 'subscribed') return undefined;
    const id = ++this.lastId;
    const askedAt = intent === 'play' ? Date.now() : lastTouch();
    return new Promise((resolve) => {
      this.pendingOpens.set(id, resolve);
      this.link.send({ type: 'open', id, wanted, intent, askedAt, origins });
    });
  }

  private receive(message: ToPage): void {
    if (message.type === 'started') this.report('force');
    else if (message.type === 'ready') this.setWallet(message.subscribed ? 'subscribed' : 'empty');
    else if (message.type === 'opened') {
      this.pendingOpens.get(message.id)?.(message.shown);
      this.pendingOpens.delete(message.id);
    } else if (message.type === 'notice') {
      if (message.notice)
        showNotice(message.notice, (action) => this.link.send({ type: 'act', action }));
      else hideNotice();
    } else if (message.type === 'formNote') setFormNote(message.text);
    else if (message.type === 'reload') {
      // A reload that `counts` uses up one of the refused page's tries. Any other resets them.
      recordTries(message.counts ? (currentRefusal()?.tries ?? 0) + 1 : 0);
      void reload(message.bypassServiceWorker);
    } else if (message.type === 'accountReady') void reload();
    else if (message.type === 'leave') {
      const { pathname, search, hash } = location;
      location.replace(`${IN_PAGE_ROUTES.placeholder}#${pathname}${search}${hash}`);
    }
  }

  /**
   * Records the frame's state. Without a subscription, it ends whatever was waiting for a login.
   */
  private setWallet(wallet: WalletStatus): void {
    this.wallet = wallet;
    this.markWalletKnown();
    this.report('force');
    if (wallet === 'subscribed') {
      if (!currentRefusal()) recordTries(0);
      this.retryMedia();
    } else {
      showPaywall();
      for (const resolve of this.pendingOpens.values()) resolve();
    }
  }

  /** Tells the frame about the page, if anything changed. With `force`, it does so regardless. */
  private report(force?: 'force'): void {
    const refusal = currentRefusal();
    const facts: ToFrame = {
      type: 'attend',
      active: !document.hidden,
      playing: isPlaying(),
      typed: hasTypedText(),
      hasServiceWorker: hasServiceWorker(),
      refusal,
    };
    const text = JSON.stringify(facts);
    if (text === this.reported && !force) return;
    const isNewPage = refusal?.id !== JSON.parse(this.reported || '{}').refusal?.id;
    this.reported = text;
    this.link.send(facts);
    if (force || isNewPage) this.showFallbackNotice();
  }

  /** With no working wallet, a refused page itself explains the failure or offers a way in. */
  private showFallbackNotice(): void {
    const { wallet } = this;
    if (wallet === 'loading' || wallet === 'subscribed') return;
    hideNotice();
    if (wallet === 'off' || !currentRefusal()) return;
    if (wallet !== 'empty' && expectsSubscriber()) void showStartFailure(wallet);
    else void offerMembersLink();
  }

  private retryMedia(): void {
    if (this.wallet === 'subscribed')
      void retryFailedMedia((intent, origins) => this.open({}, intent, origins));
  }
}

/** Like `fetch`, but answers a refusal with a login and asks again. */
function fetchWith(client: Client): typeof fetch {
  return (input, init) => {
    const request = new Request(input, init);
    return retryRefusals<Response, Shown>(systemClock, {
      send: () => fetch(request.clone()),
      read: ({ status, headers }) => ({ status, authenticate: headers.get('www-authenticate') }),
      open: (wanted) => client.open(wanted, 'asked'),
    });
  };
}

const isAt = (path: string): boolean => location.pathname.startsWith(path);
const voucherSection = isAt(ROUTES.subscribe) && document.getElementById('in-page');

if (voucherSection) startVoucherPage(voucherSection);
else if (isAt(ROUTES.subscribe) || isAt(IN_PAGE_ROUTES.frame)) {
  // A service worker has answered with the site's page in place of Anon-Pass's own.
  if (top === window && hasServiceWorker()) void showStartFailure('serviceWorker');
} else if (!Object.hasOwn(window, 'anonpass')) {
  // The check above starts one client even if a theme and a plugin each add the tag.
  const client = new Client();
  Object.assign(window, { anonpass: { fetch: fetchWith(client) } });
  unlessExtension(
    () => client.start(),
    () => client.stop(),
  );
}
