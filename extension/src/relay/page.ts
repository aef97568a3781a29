// A relay page makes HTTP requests for the background worker, over connections of its own.

import { fetchChannel } from '../../../agent/src/platform.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { fromBase64url } from '../../../common/src/schemas.ts';
import type { RelayAnswer, RelayRequest } from './messages.ts';

const channel = fetchChannel(fetch.bind(globalThis));
const port = chrome.runtime.connect({ name: location.hash.slice(1) });

async function answer({ id, body, ...request }: RelayRequest): Promise<RelayAnswer> {
  try {
    const decoded = body && { type: body.type, bytes: fromBase64url(body.base64url) };
    return { id, reply: await channel.send({ ...request, body: decoded }) };
  } catch (error) {
    return { id, error: error instanceof AnonPassError ? error.code : 'network_error' };
  }
}

port.onMessage.addListener(async (request) => port.postMessage(await answer(request)));
