// Runs a Request through the gate, and applies the outcome to it and its Response.
//
// An admitted request has a permit, which limits the response's bandwidth and counts against the
// session's open responses until it is released. A policy lists the changes to the response's
// headers.

import { AnonPassError } from '../../../../common/src/errors.ts';
import { problemReply } from '../../../../common/src/node/problems.ts';
import type { Gate } from '../../gate/gate.ts';
import { type Forward, type Guard, handle, RouteGuard } from '../../gate/handle.ts';
import type { GateRequest, Reply } from '../../gate/request.ts';
import type { Rule } from '../../gate/rules.ts';
import {
  applyCookiePolicy,
  applyHeaderPolicy,
  combinePolicies,
  PREFLIGHT_HEADERS,
  type ResponseHeaderPolicy,
} from '../../gate/site-response.ts';
import { PREFLIGHT, type Refused, type Verdict } from '../../gate/verdict.ts';
import { VISITOR_HEADERS, visitorHeaders } from '../../gate/visitor-headers.ts';
import type { Refusal, Visitor } from '../../options.ts';
import { FetchTransport } from './body.ts';
import { fetchWellKnown } from './well-known.ts';

export interface FetchOptions {
  /** The HTML that a refused browser sees, or a function that returns it. */
  readonly paywall?: string | ((request: Request, refusal: Refusal) => string | Promise<string>);
  /** Lets the publisher's own signed-in subscribers through. */
  readonly isSubscriber?: (request: Request) => boolean | Promise<boolean>;
}

type Respond = () => Response | Promise<Response>;

/** What the guards that a request has met so far have decided. */
interface RequestGuardState {
  forward: Forward;
  policy?: ResponseHeaderPolicy;
  transport?: FetchTransport;
}

/**
 * `fixedTarget` tells the gate that it can't rewrite the URL, because a framework's subclass of
 * Request cannot be copied with another one.
 */
function gateRequestOf({ method, url, headers }: Request): GateRequest {
  const { host, pathname, search } = new URL(url);
  const all = { host, ...Object.fromEntries(headers) };
  return { method, target: pathname + search, headers: all, fixedTarget: true };
}

export class FetchGuard {
  /** For the requests whose handlers are running. */
  readonly #states = new WeakMap<Request, RequestGuardState>();
  readonly #visitors = new WeakMap<Request, Visitor | undefined>();

  constructor(
    private readonly gate: Gate,
    private readonly options: FetchOptions,
  ) {}

  visitor(request: Request): Visitor | undefined {
    return this.#visitors.get(request);
  }

  /**
   * Calls `respond` if the request is admitted, and otherwise answers with a refusal. It first
   * changes the request's headers to what the site may see.
   */
  async run(request: Request, ruleFor: Guard['rule'], respond: Respond): Promise<Response> {
    const outer = this.#states.get(request);
    // A guard inside another leaves the response to the outer one.
    if (outer) return this.#guard(request, outer, ruleFor, respond);
    const outcome = await handle(this.gate, gateRequestOf(request));
    if (outcome.type === 'well-known') return fetchWellKnown(this.gate, request);
    if (outcome.type === 'reply') return responseOf(outcome.reply);
    // Edit the headers before any guard runs, since `isSubscriber` is the site's code too.
    editHeaders(request, outcome);
    const state: RequestGuardState = { forward: outcome };
    this.#states.set(request, state);
    try {
      const response = await this.#guard(request, state, ruleFor, respond);
      if (!state.transport?.lapsed) return finish(request, response, state);
      discard(response);
    } catch (error) {
      state.forward.permit?.release();
      throw error;
    } finally {
      this.#states.delete(request);
    }
    // The session lapsed while the handler was at work.
    const { policy, refused } = this.gate.refuse(state.forward.permit?.rule as Rule);
    return finish(request, await this.#refuse(request, refused), { forward: outcome, policy });
  }

  /** Applies one guard, and records what it decided in `state`. A request may meet several. */
  async #guard(
    request: Request,
    state: RequestGuardState,
    ruleFor: Guard['rule'],
    respond: Respond,
  ): Promise<Response> {
    const gateRequest = gateRequestOf(request);
    let rule: Rule | undefined;
    try {
      rule = ruleFor(gateRequest);
    } catch (error) {
      if (!(error instanceof AnonPassError)) throw error;
      await this.gate.waitBeforeRefusing();
      return responseOf(problemReply(error));
    }
    if (!rule) return respond();
    const guard = new RouteGuard(rule, request, this.options.isSubscriber);
    state.forward = (await handle(this.gate, gateRequest, guard, state.forward)) as Forward;
    const verdict = state.forward.verdict as Verdict;
    const { permit, visitor, policy, refused } = verdict;
    state.policy = combinePolicies(state.policy, policy);
    this.#visitors.set(request, visitor);
    if (permit && !state.transport) {
      state.transport = new FetchTransport(permit, request);
      permit.transport = state.transport;
    }
    if (refused) return this.#refuse(request, refused);
    editHeaders(request, state.forward);
    setVisitorHeaders(request, visitor);
    const response = await respond();
    return verdict === PREFLIGHT ? withoutContent(response) : response;
  }

  /** The gate leaves the body out when a browser is to see the publisher's own paywall. */
  async #refuse(request: Request, refused: Refused): Promise<Response> {
    const { paywall } = this.options;
    const { body, ...head } = refused.reply(gateRequestOf(request).headers, paywall !== undefined);
    if (body !== undefined || typeof paywall !== 'function') {
      return new Response(body ?? (paywall as string), head);
    }
    return new Response(await paywall(request, refused.refusal), head);
  }
}

function editHeaders({ headers }: Request, { edits }: Forward): void {
  for (const [name, value] of edits) {
    if (value) headers.set(name, value);
    else headers.delete(name);
  }
}

/**
 * Replaces any visitor headers that the client forged with the true ones. They are for code that
 * gets the headers but not the Request, such as a page of Next.js.
 */
function setVisitorHeaders({ headers }: Request, visitor: Visitor | undefined): void {
  for (const name of VISITOR_HEADERS) if (headers.has(name)) headers.delete(name);
  const added = visitor && visitorHeaders(visitor);
  for (const name in added) headers.set(name, added[name] as string);
}

function responseOf({ status, headers, body }: Reply): Response {
  return new Response(body?.toString(), { status, headers: headers as Record<string, string> });
}

function discard(response: Response): void {
  response.body?.cancel().catch(() => {});
}

/** A CORS preflight passes without a session, so its reply must not carry paid content. */
function withoutContent(response: Response): Response {
  discard(response);
  const headers = [...response.headers].filter(([name]) => PREFLIGHT_HEADERS.test(name));
  return new Response(null, { status: response.status, headers });
}

/** Applies the gate's header changes to the site's response, and limits its body's bandwidth. */
function finish(request: Request, response: Response, state: RequestGuardState): Response {
  const { policy, transport, forward } = state;
  if (!policy && !(forward.cookiePolicy && response.headers.has('set-cookie'))) return response;
  const { status, statusText } = response;
  const headers = new Headers(response.headers);
  if (policy) applyHeaderPolicy(headers, policy);
  if (forward.cookiePolicy) applyCookiePolicy(headers, forward.cookiePolicy);
  // No server reads the body of an answer to HEAD, so its permit would never be released.
  if (request.method === 'HEAD') discard(response);
  const body = request.method === 'HEAD' ? null : response.body;
  if (!body) forward.permit?.release();
  const metered = body && transport ? transport.meterBody(body) : body;
  return new Response(metered, { status, statusText, headers });
}
