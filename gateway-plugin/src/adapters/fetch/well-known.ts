// Serves the well-known routes to a Request, by way of the handlers that Node's requests get.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { type InjectOptions, inject } from 'light-my-request';
import type { Gate } from '../../gate/gate.ts';
import { serveWellKnown } from '../node/well-known.ts';

const HOP_BY_HOP_HEADERS = /^(?:connection|keep-alive|transfer-encoding)$/;

export async function fetchWellKnown(gate: Gate, request: Request): Promise<Response> {
  const serve = (incoming: IncomingMessage, outgoing: ServerResponse) =>
    serveWellKnown(gate, incoming, outgoing);
  const { statusCode, headers, rawPayload } = await inject(serve, {
    method: request.method as InjectOptions['method'],
    url: request.url,
    headers: Object.fromEntries(request.headers),
    payload: request.body ? Readable.fromWeb(request.body as ReadableStream) : undefined,
    validate: false,
  });
  const kept = Object.entries(headers).filter(([name]) => !HOP_BY_HOP_HEADERS.test(name));
  return new Response(rawPayload.length > 0 ? new Uint8Array(rawPayload) : null, {
    status: statusCode,
    headers: kept.flatMap(([name, values]) =>
      [values].flat().map((value): [string, string] => [name, `${value}`]),
    ),
  });
}
