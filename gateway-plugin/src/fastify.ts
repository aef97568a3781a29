// `anonpass/fastify`, for Fastify 5.

import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify';
import fastifyPlugin from 'fastify-plugin';
import { MEMBER_PATH } from '../../common/src/account-paths.ts';
import type { AccessProxyOptions } from './access/index.ts';
import { Middleware } from './adapters/node/middleware.ts';
import { serveWellKnown } from './adapters/node/well-known.ts';
import { isWellKnown } from './gate/classify.ts';
import { Gate } from './gate/gate.ts';
import { RouteGuard } from './gate/handle.ts';
import type { RequestHeaders } from './gate/request.ts';
import { renderPaywall } from './gate/verdict.ts';
import type { AdapterOptions, GuardOptions, Visitor } from './options.ts';
import { routesOf } from './well-known/routes.ts';

export type { Budgets, GuardOptions, Links, Refusal, Throttle, Visitor } from './options.ts';
export type { AccessProxyOptions };

declare module 'fastify' {
  interface FastifyInstance {
    anonpass: AnonPass;
  }
  interface FastifyRequest {
    /** Set behind a guard, for a request that came with a fitting session. */
    anonpass: Visitor | undefined;
  }
}

export type AnonPassOptions = AdapterOptions<FastifyRequest, FastifyReply>;

/** An `onRequest` or `preHandler` hook. It calls `done` without an error only to admit. */
export type Guard = (
  request: FastifyRequest,
  reply: FastifyReply,
  done: (error?: Error) => void,
) => void;

export interface AnonPass {
  guard(options?: GuardOptions): Guard;
  /** Rejects while the directory or the store is out of reach. */
  ready(): Promise<void>;
}

/** A guard on the whole app also runs for the login routes, which it must leave open. */
const hasOwnRoute = (request: FastifyRequest): boolean => {
  if (!isWellKnown(request.url)) return false;
  const { url = '' } = request.routeOptions;
  return isWellKnown(url) && !url.startsWith(MEMBER_PATH);
};

const gates = new WeakMap<AnonPass, Gate>();

const plugin: FastifyPluginAsync<AnonPassOptions> = async (app, options) => {
  const gate = new Gate(options);
  app.addHook('onClose', () => gate.close());
  await gate.connected();

  const { paywall, isSubscriber } = options;
  const middleware = new Middleware<FastifyRequest, FastifyReply>(gate, {
    rawRequest: (request) => request.raw,
    rawResponse: (reply) => reply.raw,
    takeOver: (reply) => void reply.hijack(),
    async refuse(refused, request, reply) {
      const requestHeaders = request.headers as RequestHeaders;
      const { status, headers, body } = refused.reply(requestHeaders, paywall !== undefined);
      reply.code(status).headers(headers);
      const page = body ?? (await renderPaywall(paywall, request, reply, refused.refusal));
      if (page !== undefined) reply.send(page);
    },
  });

  app.addHook('onRequest', (request, reply, done) =>
    hasOwnRoute(request) ? done() : middleware.run(request, reply, done),
  );
  app.decorateRequest('anonpass', undefined);
  app.decorate('anonpass', {
    guard(guardOptions = {}) {
      const rule = gate.rule(guardOptions);
      return (request, reply, done) =>
        hasOwnRoute(request)
          ? done()
          : middleware.run(request, reply, done, new RouteGuard(rule, request, isSubscriber));
    },
    ready: () => gate.ready(),
  } satisfies AnonPass);
  gates.set(app.anonpass, gate);

  if (gate.local) await app.register(gate.local.plugin);
  await app.register(async (scope) => {
    // The gate reads the body itself.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null));
    const serve = (request: FastifyRequest, reply: FastifyReply): void =>
      serveWellKnown(gate, request.raw, reply.hijack().raw);
    // A host's request log would put the subscriber's address beside each re-up.
    for (const [method, url] of routesOf(gate)) {
      scope.route({ method, url, logLevel: 'silent', handler: serve });
    }
  });
};

export const anonpass = fastifyPlugin(plugin, { name: 'anonpass', fastify: '5.x' });

/** Register it on the root app, after `anonpass`. Its HTML and CSS parsers load only then. */
export const accessProxy = fastifyPlugin<AccessProxyOptions>(
  async (app, options) => {
    const { addAccessProxy } = await import('./access/index.ts');
    addAccessProxy(app, gates.get(app.anonpass) as Gate, options);
  },
  { name: 'anonpass-access-proxy', decorators: { fastify: ['anonpass'] } },
);

export default anonpass;
