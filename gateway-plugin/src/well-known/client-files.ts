// Serves the in-page client's files, and the wallet's frame: the iframe that keeps a reader's
// passes.

import { extname } from 'node:path';
import { gzipSync } from 'node:zlib';
import { AnonPassError } from '../../../common/src/errors.ts';
import { isHostOf, type Reply, type RequestHeaders } from '../gate/request.ts';
import { clientFiles, contentOf } from '../in-page/files.ts';
import { framePolicy, frameVersion } from '../in-page/frame.ts';
import { readerTexts } from '../pages/texts.ts';
import type { InPageHandler, RouteRequest } from './route.ts';

/** A query parameter that marks a request for the frame as already redirected. */
const MOVED = 'moved';
const MONTH_SECONDS = 30 * 86_400;
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.wasm': 'application/wasm',
};

/** Lets a site that sends `Cross-Origin-Embedder-Policy` show the frame. */
const EMBEDDABLE = { 'cross-origin-resource-policy': 'same-site' };

/** Served while the client is off, so that a site can carry the tag either way. */
export const EMPTY_SCRIPT: Reply = {
  status: 200,
  headers: { 'content-type': TYPES['.js'] as string, 'cache-control': 'public, max-age=3600' },
};

/**
 * Serves the frame, or redirects to it if the wallet has an origin of its own. The frame may be
 * cached only when its URL names the current version.
 */
export const frameReply: InPageHandler = (request, _gate, service) => {
  const origin = service.inPage?.origin;
  const { query } = request;
  const version = frameVersion(service) as string;
  const isCurrent = query.has(version);
  if (!origin || isHostOf(origin, request.headers)) {
    return fileReply(request, {
      ...EMBEDDABLE,
      'cross-origin-embedder-policy': 'require-corp',
      'content-security-policy': framePolicy(service),
      'cache-control': isCurrent ? `private, max-age=${MONTH_SECONDS}, immutable` : 'no-cache',
    });
  }
  // The redirect has come back here. Fail, as browsers would cache a loop long after the proxy was
  // fixed.
  if (query.has(MOVED)) {
    throw new AnonPassError('not_found', `A proxy hides the Host header of ${origin}.`);
  }
  // The redirect can be cached, because the wallet's origin cannot change without losing the
  // wallets.
  const headers = {
    ...EMBEDDABLE,
    location: `${origin}${request.path}?${MOVED}${isCurrent ? `&${version}` : ''}`,
    'cache-control': `private, max-age=${MONTH_SECONDS}`,
  };
  return { status: 307, headers };
};

const accepts = (headers: RequestHeaders, encoding: string): boolean =>
  headers['accept-encoding']?.split(/\s*,\s*/).includes(encoding) === true;

export const textsReply: InPageHandler = ({ headers: requestHeaders }, gate) => {
  const texts = readerTexts(gate.pageContext(requestHeaders));
  const headers = {
    'content-type': 'application/json',
    'cache-control': 'private, max-age=3600',
    vary: 'Accept-Language, Accept-Encoding',
  };
  if (!accepts(requestHeaders, 'gzip')) return { status: 200, headers, body: texts };
  return {
    status: 200,
    headers: { ...headers, 'content-encoding': 'gzip' },
    body: gzipSync(texts),
  };
};

/** Serves a built file. One with a hash in its name never changes, so it is cached for a year. */
export function fileReply(
  { path, headers: requestHeaders }: RouteRequest,
  extra?: Record<string, string>,
): Reply {
  const file = Object.values(clientFiles()).find((each) => each.path === path);
  if (!file) throw new AnonPassError('not_found');
  const encoding = (['br', 'gzip'] as const).find((name) => accepts(requestHeaders, name));
  const unhashed = `public, max-age=3600, stale-while-revalidate=${MONTH_SECONDS}`;
  const headers = {
    'content-type': TYPES[extname(path)] as string,
    'cache-control': file.hashed ? 'public, max-age=31536000, immutable' : unhashed,
    vary: 'Accept-Encoding',
    'x-content-type-options': 'nosniff',
    ...(encoding && { 'content-encoding': encoding }),
    ...extra,
  };
  return { status: 200, headers, body: contentOf(file.stored, encoding ?? 'identity') };
}
