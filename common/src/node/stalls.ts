// A client that stops sending, or stops reading, must not hold its connection for ever.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../errors.ts';
import { sendProblem } from './problems.ts';

const EXCHANGE_MS = 20_000;

/**
 * For routes with small requests and replies. Closes the connection if the client is too slow to
 * send the request or to read the reply. This does not depend on the host server's own timeouts.
 */
export function limitExchange(request: IncomingMessage, response: ServerResponse): void {
  const timer = setTimeout(() => {
    // An injected request has no socket, and its `complete` is undefined.
    if (response.writableFinished && request.complete !== false) return;
    if (response.headersSent || request.socket.destroyed) return void request.socket.destroy();
    if (!request.complete) {
      sendProblem(response, new AnonPassError('request_timeout'), { connection: 'close' });
    }
    // Check again later: the server is still working, or the client has yet to read the reply.
    timer.refresh();
  }, EXCHANGE_MS).unref();
  // An error reply can be sent before the request's body has arrived. The timer must then keep
  // running.
  response.on('finish', () => request.complete === false || clearTimeout(timer));
}
