// The standard's `Request` and `Response` over a site's session. Node's own `fetch` would add
// headers that name the client, and would follow a redirect without asking where the cookie may go.

import { Readable } from 'node:stream';
import type { Dispatcher } from 'undici';
import { AnonPassError } from '../../agent/src/index.ts';
import { decompressed } from './decoding.ts';
import type { SiteClient, SiteRequest } from './site-client.ts';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
/** `Response` accepts no higher status. */
const MAX_STATUS = 599;
const WITHOUT_BODY = [204, 205, 304];
/** A response this small arrives whole, and so holds up no new identity, even if nobody reads it. */
const READ_AHEAD_BYTES = 64 * 1024;

/**
 * The request's body as a stream if `given` is a stream or a `Blob`, or if the body came inside a
 * `Request`. Any other is in memory anyway, and becomes a buffer. Only a buffer can be sent again
 * after a login or a redirect.
 */
export async function bodyOf(
  request: Request,
  given: RequestInit['body'],
): Promise<SiteRequest['body']> {
  if (!request.body) return undefined;
  if (given instanceof Blob) request.headers.set('content-length', String(given.size));
  const isStream = !given || given instanceof Blob || Symbol.asyncIterator in Object(given);
  return isStream
    ? Readable.from(request.body, { objectMode: false })
    : Buffer.from(await request.arrayBuffer());
}

/** The Fetch standard's rule for which redirects drop the method and the body. */
function redirectsToGet(status: number, method: string): boolean {
  if (status === 303) return method !== 'HEAD';
  return (status === 301 || status === 302) && method === 'POST';
}

/** Follows redirects as `fetch` does, but sends the session only to the origins that it covers. */
export async function fetchFromSite(
  site: SiteClient,
  request: Request,
  options: Pick<SiteRequest, 'body' | 'takeOver'>,
): Promise<Response> {
  let url = new URL(request.url);
  let { method } = request;
  let { body } = options;
  const headers = new Headers(request.headers);
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const sent = { method, headers: Object.fromEntries(headers), body, signal: request.signal };
    const reply =
      redirects === 0 || site.covers(url)
        ? await site.request(url, { ...sent, takeOver: options.takeOver })
        : await site.requestWithoutSession(url, sent);
    const { statusCode } = reply;
    const { location } = reply.headers;
    const isRedirect = REDIRECTS.includes(statusCode) && typeof location === 'string';
    if (!isRedirect || request.redirect === 'manual') {
      const response = toResponse(url, reply, sent, () => site.failure());
      return Object.defineProperty(response, 'redirected', { value: redirects > 0 });
    }

    await reply.body.dump();
    if (request.redirect === 'error') throw new AnonPassError('http_error', 'It redirects.');
    const next = URL.parse(location, url);
    if (!next || !/^https?:$/.test(next.protocol))
      throw new AnonPassError('http_error', 'It redirects to no valid URL.');
    if (redirectsToGet(statusCode, method)) {
      [method, body] = ['GET', undefined];
      for (const name of [...headers.keys()]) if (name.startsWith('content-')) headers.delete(name);
    }
    if (body instanceof Readable)
      throw new AnonPassError('http_error', 'It redirects, and a stream cannot be sent again.');
    if (next.origin !== url.origin)
      for (const name of ['authorization', 'cookie']) headers.delete(name);
    url = next;
  }
  throw new AnonPassError('http_error', 'It redirects in a circle.');
}

/** Wraps a reply as a `Response`. If its body ends early, `causeOfCut` may supply the error. */
export function toResponse(
  url: URL,
  { statusCode: status, headers, body }: Dispatcher.ResponseData,
  { method, signal }: SiteRequest,
  causeOfCut?: () => Error | undefined,
): Response {
  const entries = Object.entries(headers).flatMap(([name, values = []]) =>
    [values].flat().map((value): [string, string] => [name, value]),
  );
  const respond = (stream: ReadableStream | null): Response =>
    Object.defineProperty(new Response(stream, { status, headers: entries }), 'url', {
      value: url.href,
    });
  if (status > MAX_STATUS || method === 'HEAD' || WITHOUT_BODY.includes(status)) {
    void body.dump().catch(() => {});
    if (status > MAX_STATUS)
      throw new AnonPassError('unexpected_reply', `Its status is ${status}.`);
    return respond(null);
  }
  const source = decompressed(body, headers['content-encoding']) ?? body;
  return respond(
    toWebStream(source, (cause) => {
      signal?.throwIfAborted();
      throw causeOfCut?.() ?? new AnonPassError('response_cut', undefined, { cause });
    }),
  );
}

/** Like `Readable.toWeb`, but `rethrow` chooses the error that the reader gets. */
function toWebStream(source: Readable, rethrow: (cause: unknown) => never): ReadableStream {
  const chunks = source[Symbol.asyncIterator]();
  return new ReadableStream<Uint8Array>(
    {
      async pull(controller) {
        const { done, value } = await chunks.next().catch(rethrow);
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: () => void source.destroy(),
    },
    new ByteLengthQueuingStrategy({ highWaterMark: READ_AHEAD_BYTES }),
  );
}
