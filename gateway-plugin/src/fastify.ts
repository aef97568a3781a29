// `anonpass/fastify`, for Fastify 5.

import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify';
import fastifyPlugin from 'fastify-plugin';
import { ROUTES } from '../../common/src/http.ts';
import { IN_PAGE_ROUTES } from '../../common/src/in-page.ts';
import type { AccessProxyOptions } from './access/index.ts';
import { Gate } from './gate/gate.ts';
import type { Rule } from './gate/rules.ts';
import { type Refused, renderPaywall, type Verdict } from './gate/verdict.ts';
import { asError, guard, hideSessionOnAccountPath } from './node/guard.ts';
import { isForWallet, isWellKnown, serveWellKnown } from './node/routes.ts';
import type { AdapterOptions, GuardOptions, Visitor } from './options.ts';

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

function makeGuard(gate: Gate, rule: Rule, { paywall, isSubscriber }: AnonPassOptions): Guard {
  async function refuse(refused: Refused, request: FastifyRequest, reply: FastifyReply) {
    const { status, headers, body } = refused.reply(request.headers.accept, paywall !== undefined);
    reply.code(status).headers(headers);
    const page = body ?? (await renderPaywall(paywall, request, reply, refused.refusal));
    if (page !== undefined) reply.send(page);
  }

  return (request, reply, done) => {
    // A hook on the whole app also meets the routes through which a session begins.
    if (isWellKnown(request.url) && isWellKnown(request.routeOptions.url)) return done();
    const fail = (error: unknown) => done(asError(error));
    const follow = ({ permit, refused }: Verdict): void => {
      request.anonpass = permit?.visitor;
      if (refused) refuse(refused, request, reply).catch(fail);
      else done();
    };
    const question = {
      rule,
      targets: [request.url],
      method: request.method,
      isSubscriber: () => isSubscriber?.(request),
    };
    const verdict = guard(gate, question, request.raw, reply.raw);
    if (verdict instanceof Promise) verdict.then(follow, fail);
    else follow(verdict);
  };
}

const plugin: FastifyPluginAsync<AnonPassOptions> = async (app, options) => {
  const gate = new Gate(options);
  app.addHook('onClose', () => gate.close());
  await gate.connected();

  app.addHook('onRequest', (request, reply, done) => {
    if (isForWallet(gate, request.raw) && !isWellKnown(request.routeOptions.url))
      return serveWellKnown(gate, request.raw, reply.hijack().raw);
    hideSessionOnAccountPath(gate, request.raw);
    done();
  });
  app.decorateRequest('anonpass', undefined);
  app.decorate('anonpass', {
    guard: (guardOptions = {}) => makeGuard(gate, gate.rule(guardOptions), options),
    ready: () => gate.ready(),
  } satisfies AnonPass);

  if (gate.local) await app.register(gate.local.plugin);
  await app.register(async (scope) => {
    // The gate reads the body itself.
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser('*', (_request, _body, done) => done(null));
    const serve = (request: FastifyRequest, reply: FastifyReply): void =>
      serveWellKnown(gate, request.raw, reply.hijack().raw);
    // A host's request log would put the subscriber's address beside each re-up.
    const quiet = { logLevel: 'silent' } as const;
    scope.post(ROUTES.ticket, quiet, serve);
    scope.get(`${ROUTES.subscribe}*`, quiet, serve);
    scope.options(ROUTES.ticket, quiet, serve);
    scope.get(IN_PAGE_ROUTES.script, quiet, serve);
    scope.all(`${IN_PAGE_ROUTES.folder}/*`, quiet, serve);
    if (gate.remote) scope.get(ROUTES.directory, quiet, serve);
  });
};

export const anonpass = fastifyPlugin(plugin, { name: 'anonpass', fastify: '5.x' });

/** Register it on the root app, after `anonpass`. Its HTML and CSS parsers load only then. */
export const accessProxy = fastifyPlugin<AccessProxyOptions>(
  async (app, options) => {
    await app.register((await import('./access/index.ts')).accessProxy, options);
  },
  { name: 'anonpass-access-proxy-loader', decorators: { fastify: ['anonpass'] } },
);

export default anonpass;
