// A client that stops sending, or stops reading, must not hold its connection for ever.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../errors.ts';
import { sendProblem } from './problems.ts';

const EXCHANGE_MS = 20_000;

/**
 * For a route whose request and reply are both small: ends the connection unless the one has
 * arrived and the other has left in time. It works in any server, whatever its own timeouts.
 */
export function limitExchange(request: IncomingMessage, response: ServerResponse): void {
  const timer = setTimeout(() => {
    // A request that was made up in this process has no connection, nor any `complete`.
    if (response.writableFinished && request.complete !== false) return;
    if (response.headersSent || request.socket.destroyed) return void request.socket.destroy();
    if (!request.complete) {
      sendProblem(response, new AnonPassError('request_timeout'), { connection: 'close' });
    }
    // The reply is yet to leave, or the server is still working on it.
    timer.refresh();
  }, EXCHANGE_MS).unref();
  // A refusal may leave before the body that it refuses has arrived.
  response.on('finish', () => request.complete === false || clearTimeout(timer));
}
