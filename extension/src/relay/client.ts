// The worker's end of a relay: a page that fetches for it from a network partition of its own.

import type { Channel } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { toBase64url } from '../../../common/src/schemas.ts';
import type { RelayAnswer, RelayRequest } from './messages.ts';

const CONNECT_TIMEOUT_MS = 20_000;

export interface FetchRelay extends Pick<Channel, 'send'> {
  readonly connected: boolean;
}

/** Opens a relay page and waits for it to connect. `openPage` must load `relay.html#<name>`. */
export async function connectRelay(
  openPage: (name: string) => Promise<unknown>,
): Promise<FetchRelay> {
  const name = crypto.randomUUID();
  const { promise, resolve, reject } = Promise.withResolvers<chrome.runtime.Port>();
  const accept = (port: chrome.runtime.Port) => port.name === name && resolve(port);
  const timeout = setTimeout(() => reject(new AnonPassError('network_error')), CONNECT_TIMEOUT_MS);
  chrome.runtime.onConnect.addListener(accept);
  try {
    const [port] = await Promise.all([promise, openPage(name)]);
    return relayOver(port);
  } finally {
    clearTimeout(timeout);
    chrome.runtime.onConnect.removeListener(accept);
  }
}

/** Sends requests over the port, and matches answers by id. A disconnect fails those pending. */
function relayOver(port: chrome.runtime.Port): FetchRelay {
  const waiting = new Map<number, (answer: RelayAnswer) => void>();
  let connected = true;
  let lastId = 0;
  port.onMessage.addListener((answer: RelayAnswer) => waiting.get(answer.id)?.(answer));
  port.onDisconnect.addListener(() => {
    connected = false;
    for (const [id, settle] of waiting) settle({ id, error: 'network_error' });
  });
  return {
    get connected() {
      return connected;
    },
    async send({ body, ...request }) {
      const id = ++lastId;
      const encoded = body && { type: body.type, base64url: toBase64url(body.bytes) };
      const answer = await new Promise<RelayAnswer>((settle) => {
        port.postMessage({ ...request, id, body: encoded } satisfies RelayRequest);
        waiting.set(id, settle);
      });
      waiting.delete(id);
      if ('error' in answer) throw new AnonPassError(answer.error);
      return answer.reply;
    },
  };
}
