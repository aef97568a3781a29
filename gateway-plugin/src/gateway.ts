// The gate as a server of its own: a reverse proxy in front of an app, or a proxy's forward-auth.

import { type IncomingMessage, type RequestListener, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { AnonPassError } from '../../common/src/errors.ts';
import type { Logger } from '../../common/src/node/logger.ts';
import { asAnonPassError, problemReply, sendProblem } from '../../common/src/node/problems.ts';
import type { Runnable } from '../../common/src/node/run-server.ts';
import { originForm } from '../../common/src/paths/readings.ts';
import { isForwardAuth, originalRequestOf, sendForwardAuthReply } from './adapters/forward-auth.ts';
import { NodeGateRequest, runGate, sendReply } from './adapters/node/run-gate.ts';
import { hasBody, limitStalls, STALL_MS } from './adapters/node/stalls.ts';
import { serveWellKnown } from './adapters/node/well-known.ts';
import { isMemberPage, isWellKnown } from './gate/classify.ts';
import { Gate } from './gate/gate.ts';
import { type Guard, handle, type Outcome } from './gate/handle.ts';
import { asksForPage, type GateRequest, type Reply } from './gate/request.ts';
import { standardError } from './gate/verdict.ts';
import { checkSiteSecret } from './gate/visitor-headers.ts';
import type { GateOptions } from './options.ts';
import { pageHeaders } from './pages/layout.ts';
import { proxyErrorPage } from './pages/proxy-error.ts';
import { PathRules } from './paths/rules.ts';
import { loadConfig } from './proxy/config.ts';
import type { Audience, Site } from './proxy/site.ts';
import { trustedProxies } from './proxy/trust.ts';
import { Upstream } from './proxy/upstream.ts';
import { queuePipelined } from './proxy/waiting.ts';

export interface GatewayOptions
  extends Omit<GateOptions, 'budgets' | 'links' | 'walletOrigin' | 'keepCookies'> {
  /** The app's origin, or a site in this process. Without one, the gateway answers forward-auth. */
  readonly upstream?: string | Site;
  /** Serves members' own pages. By default, the auth server in this process is asked. */
  readonly memberPages?: RequestListener;
  readonly configFile?: string;
  readonly trustProxy?: readonly string[];
  /** The key with which the visitor's headers are signed for the site. */
  readonly siteSecret?: string;
  /** How long a client may stall in sending or reading, and the site take to answer. */
  readonly stallMs?: number;
  readonly logger: Logger;
  readonly metrics: Runnable['metrics'];
}

/**
 * Node hands over an upgrade as a bare socket. Given a response, it can be guarded like any
 * request.
 */
function responseFor(request: IncomingMessage, socket: Socket): ServerResponse {
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  for (const event of ['drain', 'timeout']) socket.on(event, () => response.emit(event));
  // A WebSocket may be silent for any time, so only this finds a client that has vanished.
  socket.setKeepAlive(true, STALL_MS);
  return response.once('finish', () => socket.destroySoon());
}

export async function createGateway(
  options: GatewayOptions,
): Promise<Required<Omit<Runnable, 'admin'>>> {
  const {
    upstream,
    memberPages,
    configFile,
    trustProxy = [],
    siteSecret,
    stallMs = STALL_MS,
    ...gateOptions
  } = options;
  const { logger, metrics } = options;
  checkSiteSecret(siteSecret);
  const { paths, budgets, links, serviceId, walletOrigin, keepCookies, preserveHost, paywall } =
    await loadConfig(configFile);
  if (upstream === undefined && paths.some(({ throttle }) => throttle)) {
    throw new Error(
      `${configFile}: A throttle needs --upstream. Beside a proxy, use its own rate limit.`,
    );
  }
  const origins = () => gate.service()?.origins ?? [];
  const isFromTrustedProxy = trustedProxies(trustProxy);
  const site: Site | undefined =
    typeof upstream === 'string'
      ? new Upstream(upstream, {
          preserveHost,
          isFromTrustedProxy,
          siteSecret,
          logger,
          metrics,
          origins,
          timeoutMs: stallMs,
          refuse,
        })
      : upstream;
  const gate = new Gate({
    ...gateOptions,
    serviceId: options.serviceId ?? serviceId,
    walletOrigin,
    keepCookies,
    budgets,
    links,
  });
  const close = async () => void (await Promise.all([gate.close(), site?.close()]));
  let pathRules: PathRules;
  try {
    pathRules = new PathRules(paths, (guard) => gate.rule(guard));
    await gate.connected();
  } catch (error) {
    await close();
    throw error;
  }

  const anySubscriber = gate.rule({});
  /**
   * For every request but a forward-auth check. In forward-auth mode there is no site, so only
   * members' pages are served.
   */
  const servingGuard: Guard = {
    rule({ target }) {
      if (isMemberPage(target)) return undefined;
      if (!site) throw new AnonPassError('not_found');
      return pathRules.ruleFor(target);
    },
  };
  /** For a static site, where the files decide whether a path is free, paid or has a teaser. */
  const staticSiteGuard = (audience: Audience): Guard => ({
    rule({ target }) {
      if (audience === 'everyone') return undefined;
      const rule = pathRules.ruleFor(target) ?? anySubscriber;
      return { ...rule, optional: audience === 'teaser' && !rule.allowance };
    },
  });
  const forwardAuthGuard: Guard = {
    rule: ({ target, otherTarget = target }) => pathRules.ruleFor(target, otherTarget),
    guardsPreflights: true,
  };

  /** A browser gets a page in place of the problem document. */
  function refuse(response: ServerResponse, error: AnonPassError): void {
    const gateRequest = new NodeGateRequest(response.req);
    const problem = problemReply(error);
    const context = gate.pageContext(gateRequest.headers);
    const page = asksForPage(gateRequest) && {
      headers: { ...problem.headers, ...pageHeaders(context) },
      body: proxyErrorPage(context, error),
    };
    sendReply(response, { ...problem, ...page });
  }

  /** The gate's own reply, such as a paywall. Undefined if something else must answer. */
  function replyTo({ headers }: GateRequest, outcome: Outcome): Reply | undefined {
    if (outcome.type === 'reply') return outcome.reply;
    const refusal =
      outcome.type === 'forward' && outcome.verdict?.refused?.reply(headers, !!paywall);
    return refusal ? { ...refusal, body: refusal.body ?? paywall } : undefined;
  }

  /**
   * Runs a request through the gate, and then hands it to the site or to Anon-Pass's own routes.
   */
  async function serve(request: IncomingMessage, response: ServerResponse, upgrade?: 'websocket') {
    const gateRequest = new NodeGateRequest(request, request.url, !isFromTrustedProxy(request));
    const guard =
      site?.audienceOf && !isWellKnown(gateRequest.target) && !isMemberPage(gateRequest.target)
        ? staticSiteGuard(await site.audienceOf(gateRequest.target))
        : servingGuard;
    const decided = runGate(gate, gateRequest, request, response, guard);
    const outcome = decided instanceof Promise ? await decided : decided;
    const reply = replyTo(gateRequest, outcome);
    if (reply) return sendReply(response, reply);
    if (outcome.type !== 'forward') return serveWellKnown(gate, request, response);
    request.url = outcome.target;
    if (!isMemberPage(outcome.target)) {
      return site?.send(request, response, outcome.verdict?.visitor, upgrade);
    }
    if (memberPages) memberPages(request, response);
    else if (gate.local) gate.local.handle(request, response);
    else throw new AnonPassError('not_found');
  }

  /** Answers nginx, Caddy or Traefik, which ask whether they may serve a request themselves. */
  async function answerForwardAuth(request: IncomingMessage, response: ServerResponse) {
    const gateRequest = originalRequestOf(request);
    const outcome = await handle(gate, gateRequest, forwardAuthGuard);
    // The gateway does not see the reply, so it has nothing to pace or cut.
    if (outcome.type === 'forward') outcome.permit?.release();
    const reply = replyTo(gateRequest, outcome);
    if (reply)
      sendReply(response, {
        ...reply,
        headers: { ...reply.headers, 'cache-control': 'private, no-store' },
      });
    else if (outcome.type === 'forward')
      sendForwardAuthReply(request, response, outcome, siteSecret);
    else throw new AnonPassError('not_found');
  }

  function route(request: IncomingMessage, response: ServerResponse, upgrade?: 'websocket'): void {
    limitStalls(response, stallMs);
    request.url = originForm(request.url as string);
    const answer = !site && isForwardAuth(request) ? answerForwardAuth : serve;
    answer(request, response, upgrade).catch(async (error) => {
      await gate.waitBeforeRefusing();
      const problem = asAnonPassError(error, logger);
      if (response.headersSent) response.destroy();
      else refuse(response, problem);
    });
  }

  return {
    handle(request, response) {
      // A pipelined request has no socket until the responses before it have been sent.
      if (response.socket) route(request, response);
      else if (!queuePipelined(response, () => route(request, response)))
        sendProblem(response, standardError('overloaded'));
    },
    upgrade(request, socket, head) {
      socket.on('error', () => socket.destroy());
      let response: ServerResponse;
      try {
        response = responseFor(request, socket as Socket);
      } catch {
        // The upgrade was pipelined behind a response that still has the socket.
        return void socket.destroy();
      }
      if (hasBody(request)) {
        const detail = 'A request that asks for an upgrade cannot have a body.';
        return sendProblem(response, new AnonPassError('malformed_message', detail));
      }
      socket.unshift(head);
      // A tunnel of any other kind, such as h2c, would carry further requests past the guard.
      const isWebSocket =
        request.method === 'GET' && /^websocket$/i.test(`${request.headers.upgrade}`);
      route(request, response, isWebSocket ? 'websocket' : undefined);
    },
    ready: () => gate.ready(),
    close,
    logger,
    metrics,
  };
}
