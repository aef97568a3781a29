// Types and helpers for the handlers of the well-known routes.

import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { corsHeaders, isWalletOrigin } from '../../../common/src/in-page.ts';
import type { Gate } from '../gate/gate.ts';
import type { GateRequest, Reply } from '../gate/request.ts';

export interface RouteRequest extends GateRequest {
  readonly path: string;
  readonly query: URLSearchParams;
  body(maxBytes: number): Promise<Buffer>;
}

/** For a service that has the in-page client. */
export type InPageHandler = (
  request: RouteRequest,
  gate: Gate,
  service: Service,
) => Reply | Promise<Reply>;

/**
 * Lets only the wallet's frame call a route that reads or changes cookies. Another page could
 * otherwise plant a session whose secret it knows, and track the reader by it.
 */
export function walletOnly(handler: InPageHandler): InPageHandler {
  return async (request, gate, service) => {
    const { origin } = request.headers;
    if (!isWalletOrigin(service, origin)) {
      throw new AnonPassError('malformed_message', "Only the wallet's frame may call this route.");
    }
    const reply = await handler(request, gate, service);
    const headers = { ...reply.headers, ...corsHeaders(origin), 'cache-control': 'no-store' };
    return { ...reply, headers };
  };
}

export function jsonReply(status: number, value: unknown, headers?: Reply['headers']): Reply {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(value),
  };
}
