// The auth server's public routes: the directory (the service's signed settings and keys), the
// time, issuing passes, and the anonymous logins, re-ups (which extend a session) and spends.

import type { FastifyInstance, FastifyPluginAsync, FastifyReply, FastifyRequest } from 'fastify';
import * as v from 'valibot';
import { NONCE_BYTES, ReceiptReply } from '../../../common/src/allowances.ts';
import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import {
  BINARY_TYPE,
  EntitlementsReply,
  GrantReply,
  JSON_TYPE,
  RegisterReply,
  ROUTES,
  TIME_HEADER,
} from '../../../common/src/http.ts';
import { corsHeaders, isWalletOrigin } from '../../../common/src/in-page.ts';
import { MAX_MESSAGE_BYTES } from '../../../common/src/messages.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { describeIssue, id } from '../../../common/src/schemas.ts';
import type { SpendParts, Spends } from '../allowances/spends.ts';
import type { FailureLimit } from '../failure-limit.ts';
import type { Keyring } from '../keys/keyring.ts';
import type { Metrics } from '../metrics.ts';
import type { Sessions } from '../sessions/sessions.ts';
import { EntitlementsBody, RegisterBody, type Registration } from '../vouchers/registration.ts';
import { describeRoute, isolateFromHostApp, JSON_REPLY, lazyOpenApi } from './scope.ts';

const OPENAPI_ROUTE = `${ROUTES.directory}/openapi.json`;
const MAX_REGISTRATION_BYTES = 32 * 1024;
/** Errors that someone guessing voucher codes would get. They count against the address. */
const GUESSING_ERRORS: readonly ErrorCode[] = [
  'voucher_unknown',
  'voucher_malformed',
  'proof_invalid',
];
const ROUTE_NAMES = new Map<unknown, string>(
  Object.entries(ROUTES).map(([name, url]) => [url, name]),
);

const SignedDirectory = v.object({
  version: v.literal(1),
  rootKey: id,
  signature: v.string(),
  document: v.string(),
});

export interface PublicParts {
  readonly keyring: Keyring;
  readonly sessions: Sessions;
  readonly spends: Spends;
  readonly refreshCounts?: SpendParts['refreshCounts'];
  /** Absent on a server that holds no issuer secret. */
  readonly registration?: Registration;
  readonly failures: FailureLimit;
  readonly metrics: Metrics;
  readonly logger: Logger;
  readonly now: () => number;
}

export function publicRoutes(parts: PublicParts): FastifyPluginAsync {
  const { keyring, metrics, now } = parts;
  const openApi = lazyOpenApi('Anon-Pass auth server', (scope, options) => plugin(scope, options));

  const plugin: FastifyPluginAsync = async (scope) => {
    isolateFromHostApp(scope, parts.logger, ({ code }, request, reply) => {
      metrics.countRequest(ROUTE_NAMES.get(request.routeOptions.url) ?? 'other', code);
      reply.header(TIME_HEADER, now());
    });

    scope.addHook('onRequest', (request, reply, done) => {
      const { origin } = request.headers;
      if (origin && isWalletOrigin(keyring.at(now()).service, origin)) {
        reply.headers(corsHeaders(origin));
        // The in-page client's frame sends no content type, which avoids a CORS preflight.
        if (request.method === 'POST') request.headers['content-type'] ??= BINARY_TYPE;
      }
      done();
    });
    for (const route of [ROUTES.entitlements, ROUTES.register, ROUTES.login, ROUTES.reup]) {
      scope.options(route, { schema: { hide: true } }, (_, reply) => void reply.code(204).send());
    }

    const signed = describeRoute({ summary: 'The signed directory', reply: SignedDirectory });
    scope.get(ROUTES.directory, { schema: signed }, (_, reply) => {
      const directory = (): string => {
        prepareOkReply(parts, 'directory', reply).header('access-control-allow-origin', '*');
        return keyring.at(now()).directory;
      };
      // The allowance counts come from the ledger. If it is down, logins still need the directory.
      return parts.refreshCounts?.()?.then(directory, directory) ?? directory();
    });

    const Time = v.object({ time: v.number() });
    const time = describeRoute({ summary: "The server's Unix milliseconds", reply: Time });
    scope.get(ROUTES.time, { schema: time }, (_, reply) => {
      reply.send(okJson(parts, 'time', reply, { time: now() }));
    });

    scope.get(OPENAPI_ROUTE, { schema: { hide: true } }, (_, reply) => {
      reply.type(JSON_REPLY);
      return openApi();
    });

    scope.register(async (binary) => addProofRoutes(binary, parts));
    scope.register(async (json) => addRegistrationRoutes(json, parts));
  };
  return plugin;
}

/** Counts the request as successful, and sets the headers of a JSON reply. */
function prepareOkReply(parts: PublicParts, route: string, reply: FastifyReply): FastifyReply {
  parts.metrics.countRequest(route, 'ok');
  return reply
    .type(JSON_REPLY)
    .header('cache-control', 'no-store')
    .header(TIME_HEADER, parts.now());
}

function okJson(parts: PublicParts, route: string, reply: FastifyReply, body: object): string {
  prepareOkReply(parts, route, reply);
  return JSON.stringify(body);
}

function acceptOnly(scope: FastifyInstance, type: string): void {
  scope.addContentTypeParser(type, { parseAs: 'buffer' }, (_, body, done) => done(null, body));
}

function bodyOf({ body }: FastifyRequest): Buffer {
  if (!Buffer.isBuffer(body)) throw new AnonPassError('malformed_message', 'It has no body.');
  return body;
}

function addProofRoutes(scope: FastifyInstance, parts: PublicParts): void {
  acceptOnly(scope, BINARY_TYPE);
  const summaries = { login: 'Start a session', reup: 'Extend a session' };
  for (const kind of ['login', 'reup'] as const) {
    const body = { type: BINARY_TYPE };
    const schema = describeRoute({ summary: summaries[kind], body, reply: GrantReply });
    scope.post(ROUTES[kind], { schema, bodyLimit: MAX_MESSAGE_BYTES }, async (request, reply) => {
      // With `?yield`, a login that finds its pass in use does not disturb the other session.
      const yields = kind === 'login' && request.url.endsWith('?yield');
      const grant = await parts.sessions.present(kind, bodyOf(request), request, yields, reply);
      return okJson(parts, kind, reply, grant);
    });
  }
  const summary = 'Use up a spend, for a gateway';
  const schema = describeRoute({ summary, body: { type: BINARY_TYPE }, reply: ReceiptReply });
  const bodyLimit = NONCE_BYTES + MAX_MESSAGE_BYTES;
  scope.post(ROUTES.spend, { schema, bodyLimit }, async (request, reply) =>
    okJson(parts, 'spend', reply, await parts.spends.claimForGateway(bodyOf(request), request)),
  );
}

function addRegistrationRoutes(scope: FastifyInstance, parts: PublicParts): void {
  acceptOnly(scope, JSON_TYPE);
  const addRoute = <Body extends v.GenericSchema>(
    route: 'entitlements' | 'register',
    description: { summary: string; body: Body; reply: v.GenericSchema },
    handle: (registration: Registration, body: v.InferOutput<Body>) => Promise<object>,
  ): void => {
    const schema = describeRoute({
      ...description,
      body: { type: JSON_TYPE, schema: description.body },
    });
    scope.post(
      ROUTES[route],
      { schema, bodyLimit: MAX_REGISTRATION_BYTES },
      async (request, reply) => {
        if (!parts.registration)
          throw new AnonPassError('not_found', 'This server issues no passes.');
        try {
          const body = readJsonBody(description.body, bodyOf(request));
          return okJson(parts, route, reply, await handle(parts.registration, body));
        } catch (error) {
          const isGuess = error instanceof AnonPassError && GUESSING_ERRORS.includes(error.code);
          throw isGuess ? parts.failures.refuse(request, error) : error;
        }
      },
    );
  };
  addRoute(
    'entitlements',
    {
      summary: 'Ask which passes a seat can have',
      body: EntitlementsBody,
      reply: EntitlementsReply,
    },
    (registration, body) => registration.entitlements(body),
  );
  addRoute(
    'register',
    { summary: 'Take a seat and have passes signed', body: RegisterBody, reply: RegisterReply },
    (registration, body) => registration.register(body),
  );
}

function readJsonBody<Body extends v.GenericSchema>(
  schema: Body,
  body: Buffer,
): v.InferOutput<Body> {
  // The parser's own message would quote the body, and so the voucher code.
  const Json = v.pipe(v.string(), v.parseJson(undefined, 'Expected JSON'), schema);
  const result = v.safeParse(Json, body.toString(), { abortEarly: true });
  if (result.success) return result.output;
  const [issue] = result.issues;
  if (v.getDotPath(issue) === 'version' && typeof issue.input === 'number') {
    throw new AnonPassError('unsupported_version');
  }
  throw new AnonPassError('malformed_message', describeIssue(result.issues));
}
