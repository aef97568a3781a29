// The billing functions over HTTP, for a billing system in any language.

import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyPluginAsync, HTTPMethods } from 'fastify';
import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { CHANGED_HEADER, CREATED_HEADER } from '../admin-client.ts';
import { FailureLimit } from '../failure-limit.ts';
import {
  GrantCall,
  type Granted,
  HistoryEntry,
  Member,
  MintedMember,
  NewOrder,
  Search,
} from '../vouchers/members.ts';
import {
  Dated,
  DeviceReplacement,
  Extension,
  MintedVoucher,
  NewEnd,
  OrderChange,
  OrderCount,
  OrderPage,
  Replacement,
  Voucher,
  validated,
} from '../vouchers/orders.ts';
import type { Vouchers } from '../vouchers/vouchers.ts';
import { describeRoute, isolateFromHostApp, JSON_REPLY, lazyOpenApi } from './scope.ts';

const MIN_TOKEN_LENGTH = 32;
const MAX_BODY_BYTES = 8 * 1024;
const FAILURES_PER_MINUTE = 10;
const JSON_BODY = 'application/json';

interface Call {
  readonly orderId: string;
  readonly deviceId: string;
  readonly query: Record<string, string>;
  /** Typed as `never` so that it fits any parameter. The order functions validate it themselves. */
  readonly body: never;
}

interface Route {
  readonly method: HTTPMethods;
  readonly path: string;
  readonly summary: string;
  readonly body?: v.GenericSchema;
  readonly reply: v.GenericSchema;
  run(vouchers: Vouchers, call: Call): Promise<object>;
}

const ORDER = '/orders/:orderId';

const ROUTES: Route[] = [
  {
    method: 'GET',
    path: '/orders',
    summary: 'List a page of orders. The query takes limit, after, plan and status',
    reply: OrderPage,
    run: (vouchers, { query }) =>
      vouchers.listPage({ ...query, limit: query.limit ? Number(query.limit) : undefined }),
  },
  {
    method: 'GET',
    path: '/order-count',
    summary: 'Count orders by plan and status',
    reply: OrderCount,
    run: (vouchers) => vouchers.count(),
  },
  {
    method: 'PUT',
    path: ORDER,
    summary: "Mint the order's voucher, or get the one it has",
    body: NewOrder,
    reply: MintedVoucher,
    run: (vouchers, { orderId, body }) =>
      vouchers.mint({ ...validated(NewOrder, body ?? {}), orderId }),
  },
  {
    method: 'GET',
    path: ORDER,
    summary: 'Inspect the voucher',
    reply: Voucher,
    run: (vouchers, { orderId }) => vouchers.inspect(orderId),
  },
  {
    method: 'GET',
    path: `${ORDER}/code`,
    summary: 'Get the voucher with its code and link',
    reply: MintedVoucher,
    run: (vouchers, { orderId }) => vouchers.reveal(orderId, { by: 'api' }),
  },
  {
    method: 'POST',
    path: `${ORDER}/extend`,
    summary: 'Move the end, forwards only',
    body: Extension,
    reply: Voucher,
    run: (vouchers, { orderId, body }) => vouchers.extend(orderId, body),
  },
  {
    method: 'PUT',
    path: `${ORDER}/end`,
    summary: 'Set when the voucher ends',
    body: NewEnd,
    reply: Voucher,
    run(vouchers, { orderId, body }) {
      const { endsAt, asOf } = validated(NewEnd, body);
      return vouchers.setEnd(orderId, endsAt, { asOf });
    },
  },
  {
    method: 'POST',
    path: `${ORDER}/change`,
    summary: 'Change the plan, seats or attributes',
    body: OrderChange,
    reply: Voucher,
    run: (vouchers, { orderId, body }) => vouchers.change(orderId, body),
  },
  {
    method: 'POST',
    path: `${ORDER}/cancel`,
    summary: 'Issue no more passes',
    body: Dated,
    reply: Voucher,
    // Callers may send fields of their own here, such as a reason.
    run: (vouchers, { orderId, body }) =>
      vouchers.cancel(orderId, { asOf: (body as Dated | undefined)?.asOf }),
  },
  {
    method: 'POST',
    path: `${ORDER}/resume`,
    summary: 'Undo a cancellation',
    body: Dated,
    reply: Voucher,
    run: (vouchers, { orderId, body }) => vouchers.resume(orderId, body),
  },
  {
    method: 'DELETE',
    path: `${ORDER}/devices/:deviceId`,
    summary: "Free a device's seat",
    reply: Voucher,
    run: (vouchers, { orderId, deviceId }) => vouchers.freeSeat(orderId, deviceId),
  },
  {
    method: 'POST',
    path: `${ORDER}/replace-code`,
    summary: 'Void the code and get a new one, once for each request id',
    body: Replacement,
    reply: MintedVoucher,
    run: (vouchers, { orderId, body }) =>
      vouchers.replaceCode(orderId, validated(Replacement, body).requestId),
  },
  {
    method: 'POST',
    path: `${ORDER}/replace-device`,
    summary: "Get a new code that takes a lost device's seat at once",
    body: DeviceReplacement,
    reply: MintedVoucher,
    run: (vouchers, { orderId, body }) => vouchers.replaceDevice(orderId, body),
  },
  {
    method: 'POST',
    path: '/grants',
    summary: "Find or create a member's order, and set one source's grant",
    body: GrantCall,
    reply: MintedMember,
    run(vouchers, { body }) {
      const { member, grant } = validated(GrantCall, body);
      return vouchers.setGrant(member, grant);
    },
  },
  {
    // A GET would put the address in a URL, and so in logs.
    method: 'POST',
    path: '/search',
    summary: 'Find members by address, order id or outside id',
    body: Search,
    reply: v.object({ members: v.array(Member) }),
    run: async (vouchers, { body }) => ({
      members: await vouchers.search(validated(Search, body).text),
    }),
  },
  {
    method: 'GET',
    path: `${ORDER}/member`,
    summary: 'Get the order with its contact details, grants and last day of reading',
    reply: Member,
    run: (vouchers, { orderId }) => vouchers.member(orderId),
  },
  {
    method: 'GET',
    path: `${ORDER}/history`,
    summary: 'List what was done to the order, newest first',
    reply: v.object({ history: v.array(HistoryEntry) }),
    run: async (vouchers, { orderId }) => ({ history: await vouchers.history(orderId) }),
  },
  {
    method: 'POST',
    path: `${ORDER}/erase`,
    summary: "Remove the member's address and name for good",
    reply: Member,
    run: (vouchers, { orderId }) => vouchers.erase(orderId),
  },
];

export function adminRoutes(vouchers: Vouchers, token: string, logger: Logger): FastifyPluginAsync {
  if (token.length < MIN_TOKEN_LENGTH || /\s/.test(token)) {
    throw new Error(
      `The admin token needs ${MIN_TOKEN_LENGTH} or more characters and no spaces. ` +
        'Make one with: openssl rand -hex 32',
    );
  }
  // Tokens are compared by their hashes, because `timingSafeEqual` needs equal lengths.
  const expected = hash('sha256', token, 'buffer');
  const failures = new FailureLimit(FAILURES_PER_MINUTE, Date.now);
  const openApi = lazyOpenApi('Anon-Pass admin API', (scope, options) => plugin(scope, options), {
    components: { securitySchemes: { adminToken: { type: 'http', scheme: 'bearer' } } },
    security: [{ adminToken: [] }],
  });

  const plugin: FastifyPluginAsync = async (scope) => {
    isolateFromHostApp(scope, logger, ({ status }, _, reply) => {
      if (status === 401) reply.header('www-authenticate', 'Bearer');
    });
    // Many clients send this content type with an empty body, which Fastify's parser would refuse.
    const parseJson = scope.getDefaultJsonParser('error', 'error');
    scope.addContentTypeParser<string>(JSON_BODY, { parseAs: 'string' }, (request, body, done) =>
      body === '' ? done(null, undefined) : parseJson(request, body, done),
    );
    scope.addHook('onRequest', async (request, reply) => {
      reply.header('cache-control', 'no-store');
      const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
      if (timingSafeEqual(hash('sha256', given, 'buffer'), expected)) return;
      throw failures.refuse(request, new AnonPassError('admin_token_required'));
    });

    scope.get('/openapi.json', { schema: { hide: true } }, (_, reply) => {
      reply.type(JSON_REPLY);
      return openApi();
    });
    for (const { method, path, summary, body, reply, run } of ROUTES) {
      scope.route<{ Params: Pick<Call, 'orderId' | 'deviceId'>; Querystring: Call['query'] }>({
        method,
        url: `/v1${path}`,
        schema: describeRoute({ summary, body: body && { type: JSON_BODY, schema: body }, reply }),
        bodyLimit: MAX_BODY_BYTES,
        async handler({ params, query, body }, response) {
          const call = { ...params, query, body: body as never };
          const { changed, created, ...result }: Partial<Granted> = await run(vouchers, call);
          if (changed !== undefined) response.header(CHANGED_HEADER, `${changed}`);
          if (created !== undefined) response.header(CREATED_HEADER, `${created}`);
          return result;
        },
      });
    }
  };
  return plugin;
}
