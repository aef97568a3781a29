// The routes that every origin of a service has.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../../../common/src/errors.ts';
import { BINARY_TYPE, ROUTES } from '../../../common/src/http.ts';
import { isWalletOrigin } from '../../../common/src/in-page.ts';
import { MAX_MESSAGE_BYTES } from '../../../common/src/messages.ts';
import { asAnonPassError, sendProblem } from '../../../common/src/node/problems.ts';
import { readBody } from '../../../common/src/node/read-body.ts';
import { limitExchange } from '../../../common/src/node/stalls.ts';
import { isVoucherPath } from '../../../common/src/typed-codes.ts';
import type { Gate } from '../gate/gate.ts';
import { isRead } from '../gate/marks.ts';
import { corsFor, inPageReply, isInPageRequest } from '../in-page/routes.ts';
import { voucherHeaders, voucherPage } from '../pages/voucher.ts';

const BODY_TAKEN = 'A body parser has read this request. Mount Anon-Pass before it.';

export function isWellKnown(url = ''): boolean {
  return url.startsWith(ROUTES.directory) && /^$|[/?]/.test(url.charAt(ROUTES.directory.length));
}

const headerOf = (request: IncomingMessage) => (name: string) => request.headers[name]?.toString();

/** Whether the site must not see this request, as it came to the in-page wallet's own origin. */
export function isForWallet(gate: Gate, request: IncomingMessage): boolean {
  return gate.isForWallet(headerOf(request));
}

/** For a request that `isWellKnown` or `isForWallet`. */
export function serveWellKnown(gate: Gate, request: IncomingMessage, response: ServerResponse) {
  route(gate, request, response).catch((error) => {
    if (response.headersSent) return;
    // Closing spares us the rest of a body that was refused unread.
    const unread = request.httpVersionMajor === 1 && request.method === 'POST' && !request.complete;
    const problem = asAnonPassError(error, gate.logger);
    sendProblem(response, problem, unread ? { connection: 'close' } : undefined);
  });
}

async function route(gate: Gate, request: IncomingMessage, response: ServerResponse) {
  const { url = '' } = request;
  const [path = ''] = url.split('?', 1);
  const reads = isRead(request.method);
  if (!reads && request.readableEnded) {
    // Reading it again would wait for ever.
    gate.logger.error(BODY_TAKEN);
    throw new AnonPassError('internal_error', BODY_TAKEN);
  }
  if (!isWellKnown(path)) {
    throw new AnonPassError('not_found');
  } else if (isInPageRequest(request.method, path)) {
    if (!reads) limitExchange(request, response);
    const { status, headers, body } = await inPageReply(gate, {
      method: request.method,
      path,
      search: url.slice(path.length),
      header: headerOf(request),
      text: async (limit) => (await readBody(request, limit)).toString(),
    });
    response.writeHead(status, headers).end(body);
  } else if (path === ROUTES.ticket && request.method === 'POST') {
    response.setHeaders(new Headers(corsFor(gate.service(), headerOf(request))));
    limitExchange(request, response);
    await gate.acceptTicket(await readTicket(gate, request));
    response.writeHead(204, { 'cache-control': 'no-store' }).end();
  } else if (isVoucherPath(path) && reads) {
    send(response, voucherHeaders(gate.pageContext()), voucherPage(gate.pageContext()));
  } else if (gate.local) {
    gate.local.handle(request, response);
  } else if (path === ROUTES.directory && reads) {
    if (!gate.remote?.copy) await gate.started();
    const headers = { 'content-type': 'application/json', 'access-control-allow-origin': '*' };
    send(response, headers, gate.remote?.copy?.body as string);
  } else {
    throw new AnonPassError('not_found');
  }
}

async function readTicket(gate: Gate, request: IncomingMessage): Promise<Buffer> {
  const { 'content-type': type, origin } = request.headers;
  // The wallet's frame sends no type, which spares it a preflight.
  const fits = type === undefined ? isWalletOrigin(gate.service(), origin) : type === BINARY_TYPE;
  if (!fits) throw new AnonPassError('unsupported_media_type');
  return readBody(request, MAX_MESSAGE_BYTES);
}

function send(response: ServerResponse, headers: Record<string, string>, body: string): void {
  const framing = { 'cache-control': 'no-store', 'content-length': Buffer.byteLength(body) };
  response.writeHead(200, { ...headers, ...framing }).end(body);
}
