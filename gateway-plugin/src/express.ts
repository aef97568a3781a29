// `anonpass/express`, for Express 4 and 5.

import type { Request, RequestHandler, Response } from 'express';
import { asAnonPassError, sendProblem } from '../../common/src/node/problems.ts';
import { normalizeTarget, resizedPicture } from './adapters/node/express-paths.ts';
import { Middleware, type Next } from './adapters/node/middleware.ts';
import { Gate } from './gate/gate.ts';
import { RouteGuard } from './gate/handle.ts';
import type { RequestHeaders } from './gate/request.ts';
import { renderPaywall } from './gate/verdict.ts';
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

  const middleware = new Middleware<Request, Response>(gate, {
    rawRequest: (request) => request,
    rawResponse: (response) => response,
    takeOver() {},
    async refuse(refused, request, response) {
      const requestHeaders = request.headers as RequestHeaders;
      const { status, headers, body } = refused.reply(requestHeaders, paywall !== undefined);
      response.status(status).set(headers);
      const page = body ?? (await renderPaywall(paywall, request, response, refused.refusal));
      if (page !== undefined) response.end(page);
    },
  });

  /**
   * Rewrites the URL to one canonical spelling, so that a guard and the route behind it see the
   * same path. A request to an image resizer is redirected to the original picture, which has its
   * own guard.
   */
  function normalizePath(request: Request, response: Response, next: Next): void {
    let picture: string | undefined;
    try {
      request.url = normalizeTarget(request.url);
      picture = resizedPicture(request.url);
    } catch (error) {
      const refuse = () => sendProblem(response, asAnonPassError(error, gate.logger));
      gate.waitBeforeRefusing().then(refuse).catch(next);
      return;
    }
    if (picture === undefined) next();
    else response.redirect(307, picture);
  }

  const root: RequestHandler = (request, response, next) =>
    middleware.run(request, response, (error) =>
      error ? next(error) : normalizePath(request, response, next),
    );

  return Object.assign(root, {
    guard(guardOptions: GuardOptions = {}): RequestHandler {
      const rule = gate.rule(guardOptions);
      return (request, response, next) =>
        middleware.run(request, response, next, new RouteGuard(rule, request, isSubscriber));
    },
    ready: () => gate.ready(),
    close: () => gate.close(),
  });
}

export default anonpass;
