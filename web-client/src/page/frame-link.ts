// Creates the wallet's frame (the iframe that holds a reader's passes) on a page, and exchanges
// messages with it.

import { FRAME_TIMING, IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { h, unlessBlocked } from '../dom.ts';
import { EXPECTS_WALLET, type Role, type ToFrame, type ToPage } from '../messages.ts';

const EXTENSION_MARK = 'data-anonpass-extension';
const SUBSCRIBED_KEY = 'anonpass-subscribed';
/** A working frame posts a message as it is parsed, so one that is silent this long after `load` has failed. */
const SILENCE_MS = 2000;

/** Why the wallet can't run on this page. Each has a phrase. */
export type StartFailure = 'notLoaded' | 'unsupported' | 'blocked' | 'serviceWorker';

export interface FrameLink {
  readonly frame: HTMLIFrameElement;
  /** Does nothing until the frame has sent its first message. */
  send(message: ToFrame): void;
}

export const navigationEntry = (): PerformanceResourceTiming | undefined =>
  performance.getEntriesByType('navigation')[0] as PerformanceResourceTiming | undefined;

/** Reads a Server-Timing entry, which is how a script can see a header of its own page's response. */
export const serverTiming = (
  entry: PerformanceResourceTiming | undefined,
  name: string,
): string | undefined => entry?.serverTiming?.find((each) => each.name === name)?.description;

export const hasServiceWorker = (): boolean =>
  Boolean(unlessBlocked(() => navigator.serviceWorker?.controller));

/**
 * Whether the frame had a subscription the last time, which a page can act on before it hears from
 * the frame again. The site learns nothing by it that the frame does not tell it.
 */
export const expectsSubscriber = (): boolean =>
  Boolean(unlessBlocked(() => localStorage.getItem(SUBSCRIBED_KEY)));

/**
 * Creates the frame, which the caller adds to the page. `onFailure` is called if the frame reports
 * that it can't run, or stays silent. A silent frame is blamed on the page's
 * Content-Security-Policy, a service worker or the network, in that order.
 */
export function linkToFrame(
  role: Role,
  receive: (message: ToPage) => void,
  onFailure: (failure: StartFailure) => void,
): FrameLink {
  const version = serverTiming(navigationEntry(), FRAME_TIMING);
  const src = `${IN_PAGE_ROUTES.frame}${version ? `?${version}` : ''}#${role}`;
  const frame = h('iframe', { src, name: expectsSubscriber() ? EXPECTS_WALLET : '' });
  // The address redirects to the wallet's origin, if it has one of its own.
  let walletOrigin: string | undefined;
  addEventListener('message', ({ source, origin, data }) => {
    if (!source || source !== frame.contentWindow) return;
    walletOrigin ??= origin;
    if (origin !== walletOrigin) return;
    if (data.type === 'unavailable') onFailure(data.cause);
    else receive(data);
    if (!('subscribed' in data)) return;
    unlessBlocked(() =>
      data.subscribed
        ? localStorage.setItem(SUBSCRIBED_KEY, '1')
        : localStorage.removeItem(SUBSCRIBED_KEY),
    );
  });

  let isBlocked = false;
  let timer: number | undefined;
  const awaitFirstMessage = (): void => {
    clearTimeout(timer);
    timer = window.setTimeout(() => {
      if (walletOrigin || !frame.isConnected) return;
      onFailure(
        isBlocked
          ? 'blocked'
          : hasServiceWorker() && navigator.onLine
            ? 'serviceWorker'
            : 'notLoaded',
      );
    }, SILENCE_MS);
  };
  frame.addEventListener('load', awaitFirstMessage);
  document.addEventListener('securitypolicyviolation', ({ effectiveDirective, disposition }) => {
    if (effectiveDirective !== 'frame-src' || disposition !== 'enforce') return;
    isBlocked = true;
    awaitFirstMessage();
  });
  return {
    frame,
    send(message) {
      if (walletOrigin) frame.contentWindow?.postMessage(message, walletOrigin);
    },
  };
}

/** Runs `start` unless the extension manages this site, and `stop` as soon as the extension does. */
export function unlessExtension(start: () => void, stop: () => void): void {
  const root = document.documentElement;
  if (root.hasAttribute(EXTENSION_MARK)) {
    stop();
    return;
  }
  new MutationObserver(stop).observe(root, { attributeFilter: [EXTENSION_MARK] });
  start();
}
