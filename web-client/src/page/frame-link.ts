// A page's end of the line to the wallet's frame.

import { FRAME_TIMING, IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import { h } from '../dom.ts';
import { EXPECTS_WALLET, type Role, type ToFrame, type ToPage } from '../messages.ts';
import { expectsSubscriber, noteSubscriber } from './expectation.ts';
import { serverTiming } from './server-timing.ts';

const EXTENSION_MARK = 'data-anonpass-extension';

export interface FrameLink {
  readonly frame: HTMLIFrameElement;
  /** Does nothing until the frame has spoken. */
  send(message: ToFrame): void;
}

export function linkToFrame(role: Role, receive: (message: ToPage) => void): FrameLink {
  const version = serverTiming(FRAME_TIMING);
  const src = `${IN_PAGE_ROUTES.frame}${version ? `?${version}` : ''}#${role}`;
  const frame = h('iframe', {
    src,
    name: expectsSubscriber() ? EXPECTS_WALLET : '',
    title: 'Your subscription',
  });
  // The address redirects to the wallet's origin, if it has one of its own.
  let walletOrigin: string | undefined;
  addEventListener('message', ({ source, origin, data }) => {
    if (!source || source !== frame.contentWindow) return;
    walletOrigin ??= origin;
    if (origin !== walletOrigin) return;
    receive(data);
    if ('subscribed' in data) noteSubscriber(data.subscribed);
  });
  return {
    frame,
    send(message) {
      if (walletOrigin) frame.contentWindow?.postMessage(message, walletOrigin);
    },
  };
}

/** Runs `start` unless the extension manages this site, and `stop` if it comes to. */
export function unlessExtension(start: () => void, stop: () => void): void {
  const root = document.documentElement;
  if (root.hasAttribute(EXTENSION_MARK)) {
    stop();
    return;
  }
  new MutationObserver(stop).observe(root, { attributeFilter: [EXTENSION_MARK] });
  start();
}
