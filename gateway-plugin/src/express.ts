// `anonpass/express`, for Express 4 and 5.

import type { Request, RequestHandler, Response } from 'express';
import { AnonPassError } from '../../common/src/errors.ts';
import { sendProblem } from '../../common/src/node/problems.ts';
import { Gate } from './gate/gate.ts';
import { both, type Rule } from './gate/rules.ts';
import { type Refused, renderPaywall, type Verdict } from './gate/verdict.ts';
import { bypassedGuards } from './node/express-mounts.ts';
import { asError, guard, hideSessionOnAccountPath } from './node/guard.ts';
import { isForWallet, isWellKnown, serveWellKnown } from './node/routes.ts';
import type { AdapterOptions, GuardOptions, Visitor } from './options.ts';

export type { Budgets, GuardOptions, Links, Refusal, Throttle, Visitor } from './options.ts';

declare global {
  namespace Express {
    interface Request {
      /** Set behind a guard, for a request that came with a fitting session. */
      anonpass?: Visitor;
    }
  }
}

export type AnonPassOptions = AdapterOptions<Request, Response>;

/** Middleware for the root of the app, which serves `/.well-known/anonpass`. */
export interface AnonPass extends RequestHandler {
  /** Middleware that admits subscribers alone, unless it is `optional`. */
  guard(options?: GuardOptions): RequestHandler;
  /** Rejects while the directory or the store is out of reach. */
  ready(): Promise<void>;
  /** Cuts the guarded responses still in flight. It leaves the auth server open. */
  close(): Promise<void>;
}

export function anonpass(options: AnonPassOptions): AnonPass {
  const gate = new Gate(options);
  const { paywall, isSubscriber } = options;

  async function refuse(refused: Refused, request: Request, response: Response): Promise<void> {
    const { status, headers, body } = refused.reply(request.headers.accept, paywall !== undefined);
    response.status(status).set(headers);
    const page = body ?? (await renderPaywall(paywall, request, response, refused.refusal));
    if (page !== undefined) response.end(page);
  }

  function guardWith(rule: Rule): RequestHandler {
    return (request, response, next) => {
      const fail = (error: unknown) => next(asError(error));
      const follow = ({ permit, refused }: Verdict): void => {
        request.anonpass = permit?.visitor;
        if (refused) refuse(refused, request, response).catch(fail);
        else next();
      };
      const question = {
        rule,
        targets: [request.originalUrl],
        method: request.method,
        isSubscriber: () => isSubscriber?.(request),
      };
      const verdict = guard(gate, question, request, response);
      if (verdict instanceof Promise) verdict.then(follow).catch(fail);
      else follow(verdict);
    };
  }

  const rules = new WeakMap<object, Rule>();

  const routes: RequestHandler = (request, response, next) => {
    if (isWellKnown(request.url) || isForWallet(gate, request))
      return serveWellKnown(gate, request, response);
    hideSessionOnAccountPath(gate, request);
    const bypassed = bypassedGuards(request, rules);
    if (bypassed === undefined) {
      const ambiguous = () => sendProblem(response, new AnonPassError('path_ambiguous'));
      gate.turnToRefuse().then(ambiguous).catch(next);
    } else if (bypassed.length === 0) next();
    else guardWith(bypassed.reduce(both))(request, response, next);
  };

  return Object.assign(routes, {
    guard(guardOptions: GuardOptions = {}): RequestHandler {
      const rule = gate.rule(guardOptions);
      const handler = guardWith(rule);
      rules.set(handler, rule);
      return handler;
    },
    ready: () => gate.ready(),
    close: () => gate.close(),
  });
}

export default anonpass;
