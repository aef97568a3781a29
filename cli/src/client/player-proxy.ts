// A proxy on loopback through which a media player that knows nothing of Anon-Pass reaches one
// site. An identity is one anonymous session, which the site must not be able to link to the next.

import {
  createServer,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type Server,
  type ServerResponse,
} from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { SiteClient, SiteRequest } from '../../../client/src/site-client.ts';
import type { Spender } from '../../../client/src/spending.ts';
import { AnonPassError, toProblem } from '../../../common/src/errors.ts';
import { PROBLEM_TYPE } from '../../../common/src/http.ts';
import { IdentityPolicy, type IdentityScope } from './identity-policy.ts';
import { classifyReply } from './lists.ts';
import { linkRewriter } from './site-links.ts';

// Only these pass. Others, such as User-Agent, cookies and ETags, could link two identities.
const REQUEST_HEADERS = [
  'accept',
  'content-encoding',
  'content-length',
  'content-type',
  'idempotency-key',
  'range',
];
const RESPONSE_HEADERS = [
  'accept-ranges',
  'allow',
  'content-disposition',
  'content-encoding',
  'content-length',
  'content-range',
  'content-type',
  'link',
  'location',
  'ratelimit',
  'ratelimit-policy',
  'retry-after',
];

/** A feed may be all on one line, but no playlist's address is longer than this. */
const MAX_LINE = 8192;

/** Requests either use a session, or each spends one request of the pass's allowance. */
type Payment =
  | { readonly client: SiteClient; readonly scope: IdentityScope }
  | { readonly spender: Spender; readonly allowance: string };

export interface PlayerProxyOptions {
  readonly origin: string;
  /** More headers to pass on. The person accepts that they may link identities. */
  readonly passHeaders?: readonly string[];
  readonly onError: (error: AnonPassError) => Promise<void>;
}

export function createPlayerProxy({
  origin,
  passHeaders = [],
  onError,
  ...payment
}: PlayerProxyOptions & Payment): Server {
  const rewriteLinks = linkRewriter(new URL(origin));
  const extraHeaders = passHeaders.map((name) => name.toLowerCase());
  const policy =
    'client' in payment ? new IdentityPolicy(payment.scope, payment.client) : undefined;
  const send = (url: URL, options: SiteRequest) =>
    'client' in payment
      ? payment.client.request(url, options)
      : payment.spender.request(payment.allowance, url, options);

  /** Forwards one request, and points the links in the reply back at the proxy. */
  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!isFromLocalProgram(request)) throw new AnonPassError('browser_refused');
    if (!request.url?.startsWith('/')) throw new AnonPassError('not_found');
    const url = new URL(origin + request.url);
    const clientGone = new AbortController();
    policy?.onRequest(url);
    response.once('close', () => {
      clientGone.abort();
      policy?.onRequestEnd();
    });

    const hasBody =
      Number(request.headers['content-length']) > 0 || 'transfer-encoding' in request.headers;
    const { method } = request;
    const { signal } = clientGone;
    const upstream = await send(url, {
      method,
      headers: pick(request.headers, [...REQUEST_HEADERS, ...extraHeaders]),
      body: hasBody ? request : undefined,
      signal,
    });
    // With an allowance the request is never repeated, as a site must not be able to cause a spend.
    const refetchWithoutRange =
      method === 'GET' && policy ? () => send(url, { signal }) : undefined;
    const answer = await classifyReply(url, method, upstream, refetchWithoutRange);
    const headers = pick(answer.headers, [...RESPONSE_HEADERS, ...extraHeaders]);
    const list = 'text' in answer ? answer.text : undefined;
    if (answer.status < 300) policy?.onResponse(url, String(headers['content-type']), list);

    const proxyOrigin = `http://${request.headers.host}`;
    if (headers.location) {
      policy?.onRedirect(url, String(headers.location));
      headers.location = rewriteLinks(String(headers.location), proxyOrigin);
    }
    if (headers.link) {
      const rewrite = (target: string): string => rewriteLinks(target, proxyOrigin);
      headers.link = [headers.link].flat().map((link) => link.replace(/(?<=<)[^<>]*/g, rewrite));
    }
    if ('chunks' in answer)
      return pipeline(answer.chunks, response.writeHead(answer.status, headers));
    if (answer.rest) {
      const pieces = rewriteLinks.inPieces(
        reportingLines(url, answer.text, answer.rest),
        proxyOrigin,
      );
      const encoded = async function* () {
        for await (const piece of pieces) yield Buffer.from(piece, answer.encoding);
      };
      return pipeline(encoded, response.writeHead(answer.status, headers));
    }
    const body = Buffer.from(rewriteLinks(answer.text, proxyOrigin), answer.encoding);
    response.writeHead(answer.status, { ...headers, 'content-length': body.length }).end(body);
  }

  /** Yields a long list's text. The policy sees it too, with lines rejoined across pieces. */
  async function* reportingLines(url: URL, start: string, rest: AsyncIterable<string>) {
    const lastLine = (text: string): string =>
      text.slice(text.lastIndexOf('\n') + 1).slice(-MAX_LINE);
    let unfinished = lastLine(start);
    yield start;
    for await (const piece of rest) {
      policy?.onListLines(url, unfinished + piece);
      unfinished = lastLine(unfinished + piece);
      yield piece;
    }
  }

  return createServer((request, response) => {
    relay(request, response).catch(async (cause: unknown) => {
      if (response.headersSent || response.destroyed) return void response.destroy();
      const error =
        cause instanceof AnonPassError
          ? cause
          : new AnonPassError('device_error', undefined, { cause });
      await onError(error);
      sendProblem(response, error);
    });
  });
}

/** A used-up allowance gets 429, because API clients retry a 502 at once and blame the site. */
function sendProblem(response: ServerResponse, error: AnonPassError): void {
  const isUsedUp = error.code === 'allowance_used_up';
  const status = isUsedUp ? 429 : error.status || 502;
  if (isUsedUp) {
    const seconds = Math.ceil((Number(error.params?.renewsAt) - Date.now()) / 1000);
    response.setHeader('retry-after', Math.max(seconds, 1));
  }
  response
    .writeHead(status, { 'content-type': PROBLEM_TYPE })
    .end(JSON.stringify({ ...toProblem(error), status }));
}

/**
 * Refuses requests from web pages. Browsers add `Sec-Fetch-Site` or `Origin` to every request to a
 * loopback name, and pages cannot remove them. Any other `Host` suggests DNS rebinding.
 */
function isFromLocalProgram({ headers, socket }: IncomingMessage): boolean {
  const hosts = [`127.0.0.1:${socket.localPort}`, `localhost:${socket.localPort}`];
  return (
    hosts.includes(headers.host ?? '') && !('origin' in headers) && !('sec-fetch-site' in headers)
  );
}

function pick(
  headers: IncomingHttpHeaders,
  names: readonly string[],
): Record<string, string | string[]> {
  return Object.fromEntries(
    names.flatMap((name) => (headers[name] ? [[name, headers[name]]] : [])),
  );
}
