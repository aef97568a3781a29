// Serves the well-known routes to Node's request.

import type { IncomingMessage, ServerResponse } from 'node:http';
import { AnonPassError } from '../../../../common/src/errors.ts';
import { sendProblem } from '../../../../common/src/node/problems.ts';
import { readBody } from '../../../../common/src/node/read-body.ts';
import { limitExchange } from '../../../../common/src/node/stalls.ts';
import type { Gate } from '../../gate/gate.ts';
import { isRead } from '../../gate/request.ts';
import { answerWellKnown } from '../../well-known/routes.ts';
import { NodeGateRequest, sendReply } from './run-gate.ts';

const BODY_TAKEN = 'A body parser has read this request. Mount Anon-Pass before it.';

export function serveWellKnown(
  gate: Gate,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const reads = isRead(request.method);
  if (!reads && request.readableEnded) {
    // Reading it again would wait for ever.
    gate.logger.error(BODY_TAKEN);
    sendProblem(response, new AnonPassError('internal_error', BODY_TAKEN));
    return;
  }
  const answer = answerWellKnown(gate, new NodeGateRequest(request), (limit) =>
    readBody(request, limit),
  );
  if (!answer) return void gate.local?.handle(request, response);
  if (!reads) limitExchange(request, response);
  void answer.then((reply) => {
    if (response.headersSent) return;
    // Closing the connection avoids reading the rest of a refused body.
    const unread = request.httpVersionMajor === 1 && request.method === 'POST' && !request.complete;
    if (unread && reply.status >= 400) response.setHeader('connection', 'close');
    sendReply(response, reply);
  });
}
