// Ready-made parts for `createAgent`, on the APIs that browsers and Node share. The agent itself
// never imports this file.

import { AnonPassError } from '../../common/src/errors.ts';
import { TIME_HEADER } from '../../common/src/http.ts';
import type { Channel, Clock, WalletStorage } from './types.ts';

export const systemClock: Clock = {
  monotonic: () => performance.now(),
  wall: () => Date.now(),
  after(milliseconds, callback) {
    const timer = setTimeout(callback, milliseconds);
    return () => clearTimeout(timer);
  },
};

export function memoryStorage(text?: string): WalletStorage {
  return {
    read: async () => text,
    async update(change) {
      text = change(text);
    },
  };
}

/**
 * A channel that sends no cookies and uses no cache. To keep it unlinkable from other channels,
 * pass a `fetch` with a connection pool of its own.
 */
export function fetchChannel(
  fetch: (url: string, init: RequestInit) => Promise<Response>,
  onClose?: () => void,
): Channel {
  const inFlight = new Set<AbortController>();
  let closed = false;
  return {
    async send({ url, body, timeoutMs, maxReplyBytes, followRedirects }) {
      if (closed) throw new AnonPassError('session_ended');
      const request = new AbortController();
      const cancelTimeout = systemClock.after(timeoutMs, () => request.abort());
      inFlight.add(request);
      try {
        const response = await fetch(url, {
          credentials: 'omit',
          cache: 'no-store',
          redirect: followRedirects ? 'follow' : 'error',
          referrerPolicy: 'no-referrer',
          signal: request.signal,
          ...(body && {
            method: 'POST',
            headers: { 'content-type': body.type },
            body: body.bytes.slice(),
          }),
        });
        const text = await new Response(response.body?.pipeThrough(limitTo(maxReplyBytes))).text();
        return {
          status: response.status,
          time: response.headers.get(TIME_HEADER),
          text,
          ...(response.redirected && { redirectedTo: response.url }),
        };
      } finally {
        cancelTimeout();
        inFlight.delete(request);
      }
    },
    close() {
      closed = true;
      for (const request of inFlight) request.abort();
      onClose?.();
    },
  };
}

/** Passes bytes through, and fails once there are more than `maxBytes`. */
function limitTo(maxBytes: number): TransformStream<Uint8Array, Uint8Array> {
  let total = 0;
  return new TransformStream({
    transform(chunk, controller) {
      total += chunk.length;
      if (total > maxBytes) throw new AnonPassError('unexpected_reply', 'It is too long.');
      controller.enqueue(chunk);
    },
  });
}
