// What the public and the admin routes have in common. They may be mounted in a publisher's own
// Fastify app, so they rely on none of its parsers, validators or error handlers.

import { toJsonSchema } from '@valibot/to-json-schema';
import Fastify, {
  type FastifyInstance,
  type FastifyPluginAsync,
  type FastifyReply,
  type FastifyRequest,
  type FastifySchema,
} from 'fastify';
import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import { PROBLEM_TYPE } from '../../../common/src/http.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { asAnonPassError, problemReply } from '../../../common/src/node/problems.ts';
import { limitExchange } from '../../../common/src/node/stalls.ts';

export const JSON_REPLY = 'application/json; charset=utf-8';
/** An order id of 200 characters, each percent-encoded. */
const MAX_PARAM_LENGTH = 600;

const Problem = v.object({
  type: v.string(),
  title: v.string(),
  status: v.number(),
  code: v.string(),
  detail: v.string(),
});

function jsonSchema(schema: v.GenericSchema): object {
  const { $schema, ...rest } = toJsonSchema(schema, { errorMode: 'ignore' });
  return rest;
}

interface RouteDescription {
  readonly summary: string;
  readonly body?: { readonly type: string; readonly schema?: v.GenericSchema };
  readonly reply: v.GenericSchema;
}

/** Builds a route's OpenAPI description from the Valibot schemas of its body and reply. */
export function describeRoute({ summary, body, reply }: RouteDescription): FastifySchema {
  const binary = { type: 'string', format: 'binary' };
  const content = (type: string, schema?: v.GenericSchema) => ({
    content: { [type]: { schema: schema ? jsonSchema(schema) : binary } },
  });
  return {
    summary,
    ...(body && { body: content(body.type, body.schema) }),
    response: {
      200: { description: 'Done', ...content('application/json', reply) },
      default: { description: 'Refused', ...content(PROBLEM_TYPE, Problem) },
    },
  } as FastifySchema;
}

export function replyWithProblem(reply: FastifyReply, error: AnonPassError): FastifyReply {
  const { status, headers, body } = problemReply(error);
  return reply.code(status).headers(headers).send(body);
}

/**
 * Replaces what a plugin would inherit from the app around it. Handlers validate their own input,
 * so route schemas serve only the OpenAPI document. `onProblem` runs before each error reply.
 */
export function isolateFromHostApp(
  scope: FastifyInstance,
  logger: Logger,
  onProblem: (error: AnonPassError, request: FastifyRequest, reply: FastifyReply) => void,
): void {
  scope.removeAllContentTypeParsers();
  scope.setValidatorCompiler(() => () => true);
  scope.setSerializerCompiler(() => (reply) => JSON.stringify(reply));
  // A host app's request log would put an address beside every login.
  scope.addHook('onRoute', (route) => {
    route.logLevel = 'silent';
  });
  scope.addHook('onRequest', (request, reply, done) => {
    // Cuts off a client that stalls, whatever timeouts the host app has.
    limitExchange(request.raw, reply.raw);
    done();
  });
  scope.setErrorHandler((thrown, request, reply) => {
    const error = asAnonPassError(thrown, logger);
    onProblem(error, request, reply);
    return replyWithProblem(reply, error);
  });
}

function refuseUnrouted(reply: FastifyReply, error: unknown): FastifyReply {
  limitExchange(reply.request.raw, reply.raw);
  return replyWithProblem(reply, asAnonPassError(error));
}

/** Wraps a plugin in an app that answers even a bad URL with a problem document (a JSON error). */
export async function standalone(
  plugin: FastifyPluginAsync,
  trustProxy: readonly string[] = [],
): Promise<FastifyInstance> {
  const app = Fastify({
    trustProxy: trustProxy.length > 0 && [...trustProxy],
    routerOptions: { maxParamLength: MAX_PARAM_LENGTH },
    frameworkErrors: (error, _, reply) => void refuseUnrouted(reply as FastifyReply, error),
  });
  // Without parsers, Fastify does not read a body that is sent to an unknown route.
  app.removeAllContentTypeParsers();
  app.setNotFoundHandler((_, reply) => refuseUnrouted(reply, new AnonPassError('not_found')));
  app.setErrorHandler((error, _, reply) => refuseUnrouted(reply, error));
  await app.register(plugin).ready();
  return app;
}

/** Gives a function that builds the routes' OpenAPI document when it is first asked for. */
export function lazyOpenApi(title: string, routes: FastifyPluginAsync, extra = {}) {
  let document: Promise<string> | undefined;
  const build = async (): Promise<string> => {
    const { default: swagger } = await import('@fastify/swagger');
    const app = Fastify();
    await app.register(swagger, {
      openapi: { openapi: '3.1.0', info: { title, version: '1' }, ...extra },
    });
    await app.register(routes).ready();
    return JSON.stringify(app.swagger());
  };
  return (): Promise<string> => {
    document ??= build();
    return document;
  };
}
