// Uploads and downloads may take any time, but a client that stops sending or reading is
// disconnected.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { AnonPassError } from '../../../../common/src/errors.ts';
import { sendProblem } from '../../../../common/src/node/problems.ts';
import { Pacer } from './pacing.ts';
import { reset } from './transport.ts';

export const STALL_MS = 60_000;

/**
 * Ends the connection after `ms` without traffic, unless the delay is the site's or a throttle's. A
 * client that stalls in sending, and has had no reply yet, gets a 408 first.
 */
export function limitStalls(response: ServerResponse, ms = STALL_MS): void {
  response.setTimeout(ms, () => onSilence(response, ms));
  if (hasBody(response.req)) response.once('finish', () => limitUnreadBody(response.req, ms / 2));
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
}

/** The rest of a body that was answered early is read for a while, so that its sender sees the answer. */
function limitUnreadBody(request: IncomingMessage, ms: number): void {
  if (!request.complete) setTimeout(() => request.complete || request.socket.destroy(), ms).unref();
}

function onSilence(response: ServerResponse, ms: number): void {
  const request: IncomingMessage = response.req;
  const socket: Socket = request.socket;
  const notReading = socket.writableLength > 0 && !Pacer.isThrottling(socket);
  // If the request has unread bytes, it is the site that is slow and not the client.
  const notSending = !request.complete && request.readableLength === 0;
  if (notReading || (notSending && response.headersSent)) reset(socket);
  else {
    const timeout = new AnonPassError('request_timeout');
    if (notSending) sendProblem(response, timeout, { connection: 'close' });
    response.setTimeout(ms);
  }
}
