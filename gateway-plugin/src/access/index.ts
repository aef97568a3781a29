// The access proxy: subscribers read other sites through the operator's own accounts there.

import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import type { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { asAnonPassError, problemReply } from '../../../common/src/node/problems.ts';
import { readBody } from '../../../common/src/node/read-body.ts';
import { limitStalls } from '../adapters/node/stalls.ts';
import type { Gate } from '../gate/gate.ts';
import type { RequestHeaders } from '../gate/request.ts';
import type { GuardOptions } from '../options.ts';
import type { PageContext } from '../page-context.ts';
import { pageHeaders } from '../pages/layout.ts';
import { proxyErrorPage } from '../pages/proxy-error.ts';
import { type AccessSite, parseSites } from './config.ts';
import { isolationHeaders } from './isolation.ts';
import { Relay } from './relay.ts';

const MAX_POST_BYTES = 64 * 1024;

export interface AccessProxyOptions {
  readonly sites: readonly AccessSite[];
  /** Who may use the proxy. By default, any subscriber. */
  readonly guard?: GuardOptions;
}

export function addAccessProxy(
  app: FastifyInstance,
  gate: Gate,
  options: AccessProxyOptions,
): void {
  const sites = parseSites(options.sites);
  if (options.guard?.optional) {
    throw new Error(
      "The access proxy's guard can't be optional: strangers would get its accounts.",
    );
  }
  if (options.guard?.allowance) {
    throw new Error(
      "The access proxy's guard can't take an allowance: accounts are lent by session.",
    );
  }
  const guard = app.anonpass.guard(options.guard);
  const relays = new Map<string, Relay>();
  for (const site of sites) {
    const relay = new Relay(site, sites, app.log.child({ upstream: site.upstream }));
    relays.set(new URL(site.origin).host, relay);
    keepAccountsSignedIn(app, relay);
  }

  // This is a hook because the operator's own routes would win over a wildcard route. They would
  // then be served on an origin where the scripts of relayed pages could read them.
  app.addHook('onRequest', (request, reply, done) => {
    const relay = relays.get(request.host.toLowerCase());
    if (!relay || request.routeOptions.url?.startsWith(ROUTES.directory)) return done();
    guard(request, reply, (error) => {
      if (error) return done(error);
      limitStalls(reply.raw);
      const context = gate.pageContext(request.headers as RequestHeaders);
      const inPage = context.service?.inPage;
      reply.headers(isolationHeaders(sites, inPage?.origin));
      forward(relay, request, reply, inPage !== undefined).catch((fault) =>
        refuse(context, request, reply, asAnonPassError(fault, request.log)),
      );
    });
  });
}

/** Starting does not wait for the sites, so one that is down holds up nothing else. */
function keepAccountsSignedIn(app: FastifyInstance, { pool, site: { login } }: Relay): void {
  if (!pool || !login) return;
  let timer: NodeJS.Timeout | undefined;
  app.addHook('onReady', async () => {
    void pool.refresh();
    timer = setInterval(() => pool.refresh(), login.refreshSeconds * 1000).unref();
  });
  app.addHook('onClose', async () => clearInterval(timer));
}

async function forward(
  relay: Relay,
  request: FastifyRequest,
  reply: FastifyReply,
  hasInPageClient: boolean,
): Promise<void> {
  const gone = new AbortController();
  reply.raw.once('close', () => gone.abort());
  const { status, headers, body } = await relay.answer({
    // Those whom `isSubscriber` lets in have no anonymous session, and share one account.
    sessionId: request.anonpass?.sessionId ?? '',
    method: request.method,
    target: request.url,
    headers: request.headers,
    readBody: async () => new Uint8Array(await readBody(request.raw, MAX_POST_BYTES)),
    signal: gone.signal,
    addsClient: hasInPageClient && request.headers['sec-fetch-dest'] === 'document',
  });
  reply.code(status).headers(headers).send(body);
}

/** Sends an error: as a page to a browser, and as a problem document to anything else. */
function refuse(
  context: PageContext,
  request: FastifyRequest,
  reply: FastifyReply,
  error: AnonPassError,
): void {
  // A client that stalled has had its answer.
  if (reply.raw.headersSent) return;
  const { status, headers, body } = problemReply(error);
  reply.code(status).headers(headers);
  if (error.code === 'method_not_allowed') reply.header('allow', 'GET, HEAD');
  if (error.code === 'message_too_large') reply.header('connection', 'close');
  if (!request.headers.accept?.includes('text/html')) reply.send(body);
  else reply.headers(pageHeaders(context)).send(proxyErrorPage(context, error));
}
