// How the wallet's frame (the iframe that holds a reader's passes) talks to the site's page around
// it, and to the gateway.

import type { ToFrame, ToPage } from './messages.ts';

/** What the frame's first script leaves for the wallet's. */
export interface FrameStart {
  /** How many times the reader had switched identity when the page loaded. */
  readonly generation: number;
  /** The reply of the `state` route, asked for while the wallet's script loads. */
  cookieState?: Promise<Response | undefined>;
}

/** How the frame's separate scripts reach each other. */
export const frameWindow = globalThis as {
  anonpassStart?: FrameStart;
  anonpassVerify?: (publicKey: Uint8Array, message: Uint8Array, signature: Uint8Array) => boolean;
};

/** '*' is safe, because the frame's Content-Security-Policy admits only the service's origins as parents. */
export function postToPage(message: ToPage): void {
  parent.postMessage(message, '*');
}

export function onPageMessage(listener: (message: ToFrame, origin: string) => void): void {
  addEventListener('message', ({ source, data, origin }) => {
    if (source === parent) listener(data, origin);
  });
}

/** Resolves to undefined on a network error or a timeout. */
export function postToGate(
  url: string,
  text = '',
  timeoutMs = 10_000,
): Promise<Response | undefined> {
  return fetch(url, {
    method: 'POST',
    // With no type there is no preflight to wait for, and a site's body parsers leave it alone.
    body: new Blob([text]),
    credentials: 'include',
    referrerPolicy: 'strict-origin',
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => undefined);
}
