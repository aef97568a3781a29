// The routes that every origin of a service has: one table, for every adapter.

import { MEMBER_PATH } from '../../../common/src/account-paths.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { BINARY_TYPE, ROUTES } from '../../../common/src/http.ts';
import { corsHeaders, IN_PAGE_ROUTES, isWalletOrigin } from '../../../common/src/in-page.ts';
import { MAX_MESSAGE_BYTES } from '../../../common/src/messages.ts';
import { asAnonPassError, problemReply } from '../../../common/src/node/problems.ts';
import { isAccountUrl, isWellKnown } from '../gate/classify.ts';
import type { Gate } from '../gate/gate.ts';
import { type GateRequest, pathOf, type Reply } from '../gate/request.ts';
import type { PageContext } from '../page-context.ts';
import { placeholderHeaders, placeholderPage } from '../pages/placeholder.ts';
import { voucherHeaders, voucherPage } from '../pages/voucher.ts';
import { EMPTY_SCRIPT, fileReply, frameReply, textsReply } from './client-files.ts';
import { type InPageHandler, type RouteRequest, walletOnly } from './route.ts';
import { cookieReply, stateReply } from './session-cookie.ts';
import { finishUseAccountReply, restoreReply, useAccountReply, wipeReply } from './wipe.ts';

type Handler = (request: RouteRequest, gate: Gate) => Reply | Promise<Reply>;

/** A path that ends in `*` is a prefix. A GET route also answers HEAD. */
type Route = readonly [method: 'GET' | 'POST' | 'OPTIONS', path: string, handler: Handler];

const NO_STORE = { 'cache-control': 'no-store' };

/** Wraps a route that exists only if the service offers the in-page client. */
function inPage(handler: InPageHandler, whenOff?: Reply): Handler {
  return (request, gate) => {
    const service = gate.service();
    if (!service) throw new AnonPassError('directory_unavailable');
    if (service.inPage) return handler(request, gate, service);
    if (whenOff) return whenOff;
    throw new AnonPassError('not_found', 'This service has no in-page client.');
  };
}

function corsFor({ headers: { origin } }: RouteRequest, gate: Gate): Record<string, string> {
  return isWalletOrigin(gate.service(), origin) ? corsHeaders(origin) : {};
}

const preflightReply = inPage((request, gate) => ({
  status: 204,
  headers: corsFor(request, gate),
}));

/** An agent posts the ticket from its login here, so that this gateway admits its session. */
const ticketReply: Handler = async (request, gate) => {
  const { 'content-type': type, origin } = request.headers;
  let reply: Reply = { status: 204, headers: NO_STORE };
  try {
    // The wallet's frame sends no Content-Type, which saves it a CORS preflight.
    const isTypeAllowed =
      type === undefined ? isWalletOrigin(gate.service(), origin) : type === BINARY_TYPE;
    if (!isTypeAllowed) throw new AnonPassError('unsupported_media_type');
    await gate.acceptTicket(await request.body(MAX_MESSAGE_BYTES));
  } catch (error) {
    // The frame must be able to read a refusal too.
    reply = problemReply(asAnonPassError(error, gate.logger));
  }
  return { ...reply, headers: { ...reply.headers, ...corsFor(request, gate) } };
};

function pageRoute(
  headersOf: (context: PageContext) => Record<string, string>,
  page: (context: PageContext) => string,
): Handler {
  return ({ headers }, gate) => {
    const context = gate.pageContext(headers);
    return { status: 200, headers: { ...headersOf(context), ...NO_STORE }, body: page(context) };
  };
}

const directoryReply: Handler = async (_request, gate) => {
  if (!gate.remote?.copy) await gate.started();
  const headers = { 'content-type': 'application/json', 'access-control-allow-origin': '*' };
  return { status: 200, headers: { ...headers, ...NO_STORE }, body: gate.remote?.copy?.body };
};

const ALWAYS: readonly Route[] = [
  ['POST', ROUTES.ticket, ticketReply],
  ['OPTIONS', ROUTES.ticket, preflightReply],
  ['GET', `${ROUTES.subscribe}*`, pageRoute(voucherHeaders, voucherPage)],
  ['POST', IN_PAGE_ROUTES.cookie, inPage(walletOnly(cookieReply))],
  ['POST', IN_PAGE_ROUTES.state, inPage(walletOnly(stateReply))],
  ['POST', IN_PAGE_ROUTES.wipe, inPage(walletOnly(wipeReply))],
  ['POST', IN_PAGE_ROUTES.restore, inPage(walletOnly(restoreReply))],
  ['POST', IN_PAGE_ROUTES.useAccount, inPage(useAccountReply)],
  ['GET', IN_PAGE_ROUTES.useAccount, inPage(finishUseAccountReply)],
  ['GET', IN_PAGE_ROUTES.placeholder, inPage(pageRoute(placeholderHeaders, placeholderPage))],
  ['GET', IN_PAGE_ROUTES.texts, inPage(textsReply)],
  ['GET', IN_PAGE_ROUTES.frame, inPage(frameReply)],
  ['GET', IN_PAGE_ROUTES.script, inPage((request) => fileReply(request), EMPTY_SCRIPT)],
  ['GET', `${IN_PAGE_ROUTES.folder}/*`, inPage((request) => fileReply(request))],
  ['OPTIONS', `${IN_PAGE_ROUTES.folder}/*`, preflightReply],
];
const WITH_DIRECTORY: readonly Route[] = [...ALWAYS, ['GET', ROUTES.directory, directoryReply]];

/** An auth server in this process serves the directory itself. */
export const routesOf = (gate: Gate): readonly Route[] => (gate.local ? ALWAYS : WITH_DIRECTORY);

/**
 * Answers a request under `/.well-known/anonpass`, with a promise that never rejects. Returns
 * undefined if the auth server in this process should answer instead.
 */
export function answerWellKnown(
  gate: Gate,
  request: GateRequest,
  body: RouteRequest['body'],
): Promise<Reply> | undefined {
  const { target } = request;
  const path = pathOf(target);
  const method = request.method === 'HEAD' ? 'GET' : request.method;
  const route = routesOf(gate).find(
    ([forMethod, forPath]) =>
      forMethod === method &&
      (forPath.endsWith('*') ? path.startsWith(forPath.slice(0, -1)) : path === forPath),
  );
  // A member's page gets here only under an unusual spelling of its path. Refuse it: such pages
  // know the member's name, and the session cookie has not been removed from this request.
  const isForAuth =
    isWellKnown(target) && !path.startsWith(MEMBER_PATH) && !isAccountUrl(undefined, path);
  if (!route && gate.local && isForAuth) return undefined;
  const answer = async (): Promise<Reply> => {
    if (!route) throw new AnonPassError('not_found');
    const query = new URLSearchParams(target.slice(path.length));
    const [, , handler] = route;
    return handler({ ...request, path, query, body }, gate);
  };
  return answer().catch((error) => problemReply(asAnonPassError(error, gate.logger)));
}
