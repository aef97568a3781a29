// The one function that every request passes. It knows no transport: adapters only apply its outcome.
//
// What is made for every request here and in the adapters is a class instance, not an object
// literal. If V8 collects garbage while many requests are in flight, it allocates a literal's later
// objects in the old generation. There they keep finished requests alive, which costs a third more CPU.

import type { Service } from '../../../common/src/directory.ts';
import { ACCOUNT_PAGE } from '../../../common/src/in-page.ts';
import { accountHeaders, accountPage } from '../pages/account.ts';
import { isWellKnown, Sender } from './classify.ts';
import type { Gate } from './gate.ts';
import type { Permit } from './permit.ts';
import {
  asksForPage,
  type GateRequest,
  isHostOf,
  isPreflight,
  onThisHost,
  type Reply,
} from './request.ts';
import type { Rule } from './rules.ts';
import { type HeaderEdits, siteHeaders, siteTarget } from './site-request.ts';
import { type CookiePolicy, mustSkipRevalidation, REVALIDATION_HEADERS } from './site-response.ts';
import { PREFLIGHT, type Verdict } from './verdict.ts';

export interface Guard {
  /** Returns undefined for an open path. It is never called for the gate's own routes. */
  rule(request: GateRequest): Rule | undefined;
  /** The publisher's own check, which lets in a member who has no anonymous session. */
  isSubscriber?(): unknown;
  /**
   * Set by an adapter that cannot strip a reply's body. A CORS preflight then needs a session too.
   */
  readonly guardsPreflights?: boolean;
}

/** One route's guard in an app, for one of that framework's requests. */
export class RouteGuard<Request> implements Guard {
  constructor(
    private readonly routeRule: Rule,
    private readonly request: Request,
    private readonly checkSubscriber: ((request: Request) => unknown) | undefined,
  ) {}

  rule(): Rule {
    return this.routeRule;
  }

  isSubscriber(): unknown {
    return this.checkSubscriber?.call(undefined, this.request);
  }
}

/** The request goes on to the site, unless the verdict refuses it. */
export class Forward {
  readonly type = 'forward';
  /** Undefined on an open path. */
  verdict: Verdict | undefined;
  /** The request keeps this permit until its reply ends, even if a later guard refuses it. */
  permit: Permit | undefined;

  constructor(
    readonly sender: Sender,
    readonly target: string,
    /** The header changes that the adapter has yet to apply. */
    public edits: HeaderEdits,
    readonly cookiePolicy: CookiePolicy | undefined,
  ) {}
}

export type Outcome =
  /** The request is for one of the gate's own routes, which `answerWellKnown` serves. */
  { readonly type: 'well-known' } | { readonly type: 'reply'; readonly reply: Reply } | Forward;

const WELL_KNOWN: Outcome = { type: 'well-known' };
const NO_COOKIES: readonly string[] = [];
const DROP: CookiePolicy = () => 'drop';
/** Adds a flag cookie beside the site's, so that they are cleared before an anonymous visit. */
const FLAG_AS_NAMED: CookiePolicy = () => 'namedFlag';

/**
 * Answers at once for a stranger on an open path, and for a known session. Middleware calls it at
 * the root of the app, and again for each guard with the `earlier` outcome, whose edits it has
 * applied. Fails only if the guard's own functions throw.
 */
export function handle(
  gate: Gate,
  request: GateRequest,
  guard?: Guard,
  earlier?: Forward,
): Outcome | Promise<Outcome> {
  if (earlier) {
    if (earlier.edits.size > 0) earlier.edits = new Map();
    return applyGuard(gate, request, earlier, guard);
  }
  if (isWellKnown(request.target)) return WELL_KNOWN;
  const service = gate.service();
  // The site is never served on the wallet's origin, because its scripts could read the wallet
  // there.
  if (isHostOf(gate.walletOrigin(service), request.headers)) {
    const home = asksForPage(request) ? service?.origins[0] : undefined;
    return home ? redirect(303, `${home}/`) : WELL_KNOWN;
  }
  const sender = new Sender(request, service);
  if (sender.kind === 'in-page' && sender.onAccountPath && asksForPage(request)) {
    return { type: 'reply', reply: accountReply(gate, request) };
  }
  // A spend is bound to its target, so it can't follow a redirect.
  const target = request.fixedTarget && sender.spend ? request.target : siteTarget(request, sender);
  if (request.fixedTarget && target !== request.target) return redirect(307, onThisHost(target));
  const forward = (allowsSiteCookies: boolean) =>
    applyGuard(
      gate,
      request,
      prepareForward(gate, service, request, sender, target, allowsSiteCookies),
      guard,
    );
  if (sender.kind !== 'in-page') return forward(sender.kind !== 'spend');
  if (!sender.secret || sender.cookies.unwiped) return forward(false);
  return gate.isLive(sender.secret) ? forward(true) : gate.findLive(sender.secret).then(forward);
}

/** `allowsSiteCookies` is whether the site's cookies may pass, in both directions. */
function prepareForward(
  gate: Gate,
  service: Service | undefined,
  request: GateRequest,
  sender: Sender,
  target: string,
  allowsSiteCookies: boolean,
): Forward {
  const { kind, secret } = sender;
  const listed = kind === 'spend' ? NO_COOKIES : gate.keepCookies;
  const edits = siteHeaders(request, sender, service, allowsSiteCookies ? undefined : listed);
  let cookiePolicy: CookiePolicy | undefined;
  if (!allowsSiteCookies) cookiePolicy = DROP;
  else if (kind === 'in-page') cookiePolicy = () => (gate.isLive(secret) ? 'visitFlag' : 'drop');
  else if (kind !== 'session' && (service ? service.inPage : gate.walletOrigin())) {
    cookiePolicy = FLAG_AS_NAMED;
  }
  return new Forward(sender, target, edits, cookiePolicy);
}

function applyGuard(
  gate: Gate,
  request: GateRequest,
  forward: Forward,
  guard: Guard | undefined,
): Forward | Promise<Forward> {
  const rule = guard?.rule(request);
  if (!guard || !rule) return forward;
  const { method } = request;
  const { sender, permit } = forward;
  const { onAccountPath, spend } = sender;
  const finish = (verdict: Verdict): Forward => {
    forward.verdict = verdict;
    forward.permit ??= verdict.permit;
    if (!mustSkipRevalidation(verdict.policy, method)) return forward;
    for (const name of REVALIDATION_HEADERS) if (request.headers[name]) forward.edits.set(name, '');
    return forward;
  };
  if (!rule.optional && !guard.guardsPreflights && isPreflight(request)) return finish(PREFLIGHT);
  // An account path identifies its reader, so a spend is not honoured there.
  if (rule.allowance) return gate.decideSpend(onAccountPath ? undefined : spend, rule).then(finish);
  const verdict = gate.decide(sender, rule, method, guard, permit);
  return verdict instanceof Promise ? verdict.then(finish) : finish(verdict);
}

function redirect(status: number, location: string): Outcome {
  return { type: 'reply', reply: { status, headers: { location, 'cache-control': 'no-store' } } };
}

function accountReply(gate: Gate, request: GateRequest): Reply {
  const context = gate.pageContext(request.headers);
  const to = onThisHost(request.target);
  const headers = {
    ...accountHeaders(context),
    [ACCOUNT_PAGE.header]: 'required',
    'cache-control': 'no-store',
    ...(request.headers['hx-request'] !== undefined && { 'hx-redirect': to }),
  };
  return { status: ACCOUNT_PAGE.status, headers, body: accountPage(context, { to }) };
}
