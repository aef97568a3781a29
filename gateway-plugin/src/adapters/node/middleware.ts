// What the Express and Fastify adapters share: each is a chain of handlers that call the next.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Gate } from '../../gate/gate.ts';
import type { Guard, Outcome } from '../../gate/handle.ts';
import { isRecipientId, withoutRecipientIds } from '../../gate/recipient-ids.ts';
import type { Refused } from '../../gate/verdict.ts';
import type { Visitor } from '../../options.ts';
import { NodeGateRequest, runGate, sendReply } from './run-gate.ts';
import { serveWellKnown } from './well-known.ts';

export type Next = (error?: Error) => void;

interface FrameworkRequest {
  anonpass?: Visitor | undefined;
  readonly query: unknown;
}

export interface Framework<Request, Reply> {
  rawRequest(request: Request): IncomingMessage & { originalUrl?: string };
  rawResponse(reply: Reply): ServerResponse;
  /** Tells the framework that the gate answers this request. */
  takeOver(reply: Reply): void;
  refuse(refused: Refused, request: Request, reply: Reply): Promise<void>;
}

/** Frameworks go on to the handler when given `undefined`, or 'route', in place of an error. */
const asError = (thrown: unknown): Error =>
  thrown instanceof Error ? thrown : new Error(String(thrown));

export class Middleware<Request extends FrameworkRequest, Reply> {
  constructor(
    private readonly gate: Gate,
    private readonly framework: Framework<Request, Reply>,
  ) {}

  /** Calls `next` with no error only if the site may have the request. */
  run(request: Request, reply: Reply, next: Next, guard?: Guard): void {
    const raw = this.framework.rawRequest(request);
    const original = new NodeGateRequest(
      raw,
      raw.originalUrl?.startsWith('/') ? raw.originalUrl : raw.url,
    );
    const outcome = runGate(this.gate, original, raw, this.framework.rawResponse(reply), guard);
    if (outcome instanceof Promise) {
      outcome
        .then((resolved) => this.#applyOutcome(resolved, original.target, request, reply, next))
        .catch((error) => next(asError(error)));
    } else this.#applyOutcome(outcome, original.target, request, reply, next);
  }

  #applyOutcome(
    outcome: Outcome,
    original: string,
    request: Request,
    reply: Reply,
    next: Next,
  ): void {
    const { framework } = this;
    const raw = framework.rawRequest(request);
    if (outcome.type !== 'forward') {
      framework.takeOver(reply);
      if (outcome.type === 'reply') sendReply(framework.rawResponse(reply), outcome.reply);
      else serveWellKnown(this.gate, raw, framework.rawResponse(reply));
      return;
    }
    if (outcome.target !== original)
      removeRecipientIds(raw, request.query as Record<string, unknown>);
    const { verdict } = outcome;
    if (verdict) request.anonpass = verdict.visitor;
    if (!verdict?.refused) next();
    else framework.refuse(verdict.refused, request, reply).catch((error) => next(asError(error)));
  }
}

/** Fastify and Express 4 have parsed the query already. */
function removeRecipientIds(
  raw: IncomingMessage & { originalUrl?: string },
  query: Record<string, unknown>,
): void {
  raw.url = withoutRecipientIds(raw.url as string);
  if (raw.originalUrl) raw.originalUrl = withoutRecipientIds(raw.originalUrl);
  for (const name in query) if (isRecipientId(name)) delete query[name];
}
