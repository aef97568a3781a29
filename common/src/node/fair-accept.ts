// Node accepts one connection in each turn of its event loop. When a thousand open connections each
// have a request in every turn, turns are long, and a newcomer waits minutes behind the others.

import type { RequestListener, Server } from 'node:http';

/** So few that a turn takes about a millisecond. */
const REQUESTS_IN_A_SHORT_TURN = 8;

/**
 * While connections are arriving, handles only a few requests in each turn and queues the rest in
 * order. At other times no request waits.
 */
export function acceptFairly(server: Server, handle: RequestListener): RequestListener {
  const waiting: Parameters<RequestListener>[] = [];
  let acceptedThisTurn = false;
  let isLimiting = false;
  let leftThisTurn = 0;

  function endTurn(): void {
    // A turn with no new connection shows that none is waiting.
    isLimiting = acceptedThisTurn;
    acceptedThisTurn = false;
    const due = waiting.splice(0, isLimiting ? REQUESTS_IN_A_SHORT_TURN : waiting.length);
    leftThisTurn = REQUESTS_IN_A_SHORT_TURN - due.length;
    if (isLimiting) setImmediate(endTurn);
    for (const [request, response] of due) if (!request.socket.destroyed) handle(request, response);
  }

  server.on('connection', () => {
    acceptedThisTurn = true;
    if (isLimiting) return;
    isLimiting = true;
    leftThisTurn = REQUESTS_IN_A_SHORT_TURN;
    setImmediate(endTurn);
  });

  return (request, response) => {
    if (!isLimiting || leftThisTurn-- > 0) handle(request, response);
    else waiting.push([request, response]);
  };
}
