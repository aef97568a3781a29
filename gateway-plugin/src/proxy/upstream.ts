// Carries requests to the app and its answers back, streaming both ways.

import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { finished, PassThrough, pipeline } from 'node:stream';
import proxyAddr from '@fastify/proxy-addr';
import { Pool } from 'undici';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { sendProblem } from '../../../common/src/node/problems.ts';
import type { Verdict } from '../gate/verdict.ts';
import { visitorHeaders } from '../gate/visitor-headers.ts';
import { fromClient, withoutHopByHop } from './headers.ts';

const LOG_INTERVAL_MS = 10_000;

export interface UpstreamOptions {
  readonly preserveHost: boolean;
  /** The peers whose forwarding headers are passed on. */
  readonly trustProxy: readonly string[];
  readonly siteSecret: string | undefined;
  readonly logger: Logger;
  /** The service's own origins. */
  origins(): readonly string[];
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return 'transfer-encoding' in headers || Number(headers['content-length']) > 0;
}

/** Fires if the client leaves, or is cut, before the response ends. */
function untilAbandoned(response: ServerResponse): AbortSignal {
  const controller = new AbortController();
  if (response.destroyed) controller.abort();
  response.once('close', () => response.writableFinished || controller.abort());
  return controller.signal;
}

/** Node counts an ended response as idle, so a shutdown would drop the bytes that it still holds. */
function endWhenSent(response: ServerResponse): void {
  if (response.writableLength === 0) response.end();
  else response.write('', () => response.end());
}

function compileTrust(proxies: readonly string[]) {
  try {
    return proxyAddr.compile([...proxies]);
  } catch {
    throw new Error(
      'Trusted proxies must be IP addresses, ranges such as 10.0.0.0/8, or loopback.',
    );
  }
}

export class Upstream {
  readonly #url: URL;
  readonly #pool: Pool;
  readonly #isTrusted: (address: string, hop: number) => boolean;
  #loggedAt = Number.NEGATIVE_INFINITY;

  constructor(
    url: string,
    private readonly options: UpstreamOptions,
  ) {
    this.#url = new URL(url);
    if (this.#url.href !== `${this.#url.origin}/`) {
      throw new Error(
        'The upstream must be an origin with no path, such as http://127.0.0.1:3000.',
      );
    }
    this.#isTrusted = compileTrust(options.trustProxy);
    // An event stream or a throttled download may be silent for any length of time.
    this.#pool = new Pool(this.#url.origin, { bodyTimeout: 0 });
  }

  async relay(request: IncomingMessage, response: ServerResponse, verdict?: Verdict) {
    // A copy, because undici destroys the body of a failed request, and the client needs its 502.
    const body = hasBody(request) ? request.pipe(new PassThrough()) : null;
    body?.once('close', () => request.unpipe().resume());
    try {
      const answer = await this.#pool.request({
        ...this.#describe(request, response, verdict),
        method: request.method as string,
        body,
      });
      response.writeHead(answer.statusCode, this.#forClient(answer.headers));
      // An event stream's client waits for the head, and the first event may be far off.
      if (!answer.headers['content-length']) response.flushHeaders();
      finished(answer.body, (error) => (error ? response.destroy() : endWhenSent(response)));
      answer.body.pipe(response, { end: false });
    } catch (error) {
      this.#fail(response, error as Error);
    }
  }

  async tunnel(request: IncomingMessage, response: ServerResponse, verdict?: Verdict) {
    try {
      const { headers, socket } = await this.#pool.upgrade({
        ...this.#describe(request, response, verdict),
        protocol: 'websocket',
      });
      const switching = { connection: 'upgrade', upgrade: 'websocket' };
      const client = response.socket as Socket;
      pipeline(client, socket, client, () => {});
      response.writeHead(101, { ...this.#forClient(headers), ...switching }).flushHeaders();
    } catch (error) {
      this.#fail(response, error as Error);
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }

  #describe(request: IncomingMessage, response: ServerResponse, verdict: Verdict | undefined) {
    const { preserveHost, origins } = this.options;
    const { host = '' } = request.headers;
    // The directory knows the public scheme, even behind a proxy that is not trusted to say it.
    const secure = origins().includes(`https://${host}`);
    const headers = {
      'x-forwarded-host': host,
      'x-forwarded-proto': secure ? 'https' : 'http',
      ...fromClient(request.headers, this.#isTrusted(request.socket.remoteAddress ?? '', 0)),
      ...(verdict?.permit && visitorHeaders(verdict.permit.visitor, this.options.siteSecret)),
      host: preserveHost ? host : this.#url.host,
    };
    return { path: request.url as string, headers, signal: untilAbandoned(response) };
  }

  #forClient(answered: IncomingHttpHeaders): IncomingHttpHeaders {
    const headers = withoutHopByHop(answered);
    const location = `${headers.location}`;
    const path = location.slice(this.#url.origin.length);
    // A redirect to the app's own address would lead the browser round the gateway.
    if (location.startsWith(this.#url.origin) && /^\/(?![/\\])/.test(path)) headers.location = path;
    return headers;
  }

  #fail(response: ServerResponse, { code, name }: NodeJS.ErrnoException): void {
    if (name === 'AbortError' || response.headersSent) return void response.destroy();
    sendProblem(response, new AnonPassError('upstream_unavailable'));
    if (performance.now() - this.#loggedAt < LOG_INTERVAL_MS) return;
    this.#loggedAt = performance.now();
    this.options.logger.error(`The upstream at ${this.#url.origin} is failing: ${code ?? name}`);
  }
}
