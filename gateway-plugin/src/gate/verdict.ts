// What the gate decides about a request, and the reply that a refusal gets. A challenge is the
// `WWW-Authenticate` header that tells the reader's agent which plans and attributes would be let
// in.

import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import { type Challenge, formatChallenge } from '../../../common/src/http.ts';
import { challengeTiming } from '../../../common/src/in-page.ts';
import { type ProblemReply, problemReply } from '../../../common/src/node/problems.ts';
import { frameVersion } from '../in-page/frame.ts';
import type { AdapterOptions, Refusal, Visitor } from '../options.ts';
import type { PageContext } from '../page-context.ts';
import { paywallHeaders, paywallPage } from '../pages/paywall.ts';
import type { Permit } from './permit.ts';
import type { RequestHeaders } from './request.ts';
import type { Rule } from './rules.ts';
import type { ResponseHeaderPolicy } from './site-response.ts';

/** With neither a visitor nor a refusal, the request goes on to the site with no visitor. */
export interface Verdict {
  readonly policy: ResponseHeaderPolicy;
  readonly visitor?: Visitor;
  /**
   * Limits the bandwidth of a session's response, and cuts it off when the session runs out. A
   * request that is paid from an allowance has none.
   */
  readonly permit?: Permit;
  readonly refused?: Refused;
}

/** The verdict for a request whose session meets the rule. */
export class Admitted implements Verdict {
  readonly visitor: Visitor;

  constructor(
    readonly permit: Permit,
    readonly policy: ResponseHeaderPolicy,
  ) {
    this.visitor = permit.visitor;
  }
}

/** For a CORS preflight, which browsers send without cookies, and so without a session. */
export const PREFLIGHT: Verdict = { policy: { caching: 'no-store' } };

type Denial = Omit<ProblemReply, 'body'> & { readonly body?: string };

const HTML = 'text/html; charset=utf-8';

/**
 * Errors are cached, because building a stack trace for each refusal would let a flood slow logins
 * down.
 */
const standardErrors = new Map<ErrorCode, AnonPassError>();
const problems = new WeakMap<AnonPassError, ProblemReply>();

export function standardError(code: ErrorCode): AnonPassError {
  if (!standardErrors.has(code)) standardErrors.set(code, new AnonPassError(code));
  return standardErrors.get(code) as AnonPassError;
}

export function requirementsOf({ plans = [], attributes }: Rule): Omit<Challenge, 'serviceId'> {
  return { plans, attributes: [...new Set(attributes.map(([name]) => name))] };
}

export class Refused {
  readonly refusal: Refusal;

  constructor(
    private readonly error: AnonPassError,
    private readonly rule: Rule,
    private readonly page: PageContext,
  ) {
    const { code, status, message } = error;
    this.refusal = { code, status, message, ...requirementsOf(rule) };
  }

  /**
   * A browser gets the paywall for a 401 or 403, unless the rule has an allowance. Every other
   * reply is a problem document. With `ownPaywall`, the paywall's reply has no body, and the caller
   * adds the publisher's page.
   */
  reply(requestHeaders: RequestHeaders, ownPaywall: boolean): Denial {
    const { error, refusal } = this;
    const serviceId = this.page.service?.serviceId;
    const problem = problems.get(error) ?? problemReply(error);
    problems.set(error, problem);
    const { status, plans, attributes } = refusal;
    // Under an allowance every refusal has a challenge, by which a client tells it from the site's
    // own error.
    const { allowance } = this.rule;
    if (!serviceId || (status !== 401 && status !== 403 && !allowance)) return problem;
    const challenge = formatChallenge({ serviceId, plans, attributes });
    const headers = { ...problem.headers, 'www-authenticate': challenge };
    if (allowance || !requestHeaders.accept?.includes('text/html')) return { ...problem, headers };
    // The in-page client can read no header of its own page but `Server-Timing`.
    const timing = challengeTiming(status, challenge, frameVersion(this.page.service));
    Object.assign(headers, { 'server-timing': timing });
    if (ownPaywall) return { status, headers: { ...headers, 'content-type': HTML } };
    const context = { ...this.page, acceptLanguage: requestHeaders['accept-language'] };
    const body = paywallPage(context, refusal);
    return { status, headers: { ...headers, ...paywallHeaders(context) }, body };
  }
}

/** What the publisher's paywall gives: HTML, or undefined if its function answers by itself. */
export async function renderPaywall<Request, Reply>(
  paywall: AdapterOptions<Request, Reply>['paywall'],
  request: Request,
  reply: Reply,
  refusal: Refusal,
): Promise<string | undefined> {
  const page = typeof paywall === 'function' ? await paywall(request, reply, refusal) : paywall;
  return typeof page === 'string' ? page : undefined;
}
