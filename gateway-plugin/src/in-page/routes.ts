// The routes of the in-page client, for any transport.

import { extname } from 'node:path';
import type { Service } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { corsHeaders, IN_PAGE_ROUTES, isWalletOrigin } from '../../../common/src/in-page.ts';
import type { Gate } from '../gate/gate.ts';
import { isRead } from '../gate/marks.ts';
import { cookieReply } from './cookie.ts';
import { clientFiles, contentOf } from './files.ts';
import { framePolicy, frameVersion } from './frame.ts';
import { type Header, isHostOf } from './host.ts';

export interface InPageRequest {
  readonly method: string | undefined;
  readonly path: string;
  /** With its question mark, or empty. */
  readonly search: string;
  readonly header: Header;
  text(maxBytes: number): Promise<string>;
}

export interface InPageReply {
  readonly status: number;
  readonly headers: Record<string, string>;
  readonly body?: Buffer;
}

/** In the frame's query once it has been redirected. */
const MOVED = 'moved';
const MONTH_SECONDS = 30 * 86_400;
const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.wasm': 'application/wasm',
};

export function isInPageRequest(method: string | undefined, path: string): boolean {
  const isFile = path === IN_PAGE_ROUTES.script || path.startsWith(`${IN_PAGE_ROUTES.folder}/`);
  return isFile || (method === 'OPTIONS' && path === ROUTES.ticket);
}

/** What the ticket route adds to its replies. */
export function corsFor(service: Service | undefined, header: Header): Record<string, string> {
  const origin = header('origin');
  return isWalletOrigin(service, origin) ? corsHeaders(origin) : {};
}

/** For a request that `isInPageRequest`. */
export async function inPageReply(gate: Gate, request: InPageRequest): Promise<InPageReply> {
  const service = gate.service();
  if (!service) throw new AnonPassError('directory_unavailable');
  const { method, path, header } = request;
  if (!service.inPage) {
    if (path !== IN_PAGE_ROUTES.script)
      throw new AnonPassError('not_found', 'This service has no in-page client.');
    // An empty script, so that a site can carry the tag whether or not the client is on.
    return {
      status: 200,
      headers: { 'content-type': TYPES['.js'] as string, 'cache-control': 'public, max-age=3600' },
    };
  }
  if (method === 'OPTIONS') return { status: 204, headers: corsFor(service, header) };
  if (method === 'POST' && path === IN_PAGE_ROUTES.cookie)
    return cookieReply(gate, service, request);
  if (!isRead(method)) throw new AnonPassError('not_found');
  return path === IN_PAGE_ROUTES.frame ? frameReply(service, request) : fileReply(request);
}

function frameReply(service: Service, request: InPageRequest): InPageReply {
  const origin = service.inPage?.origin;
  const query = new URLSearchParams(request.search);
  const version = frameVersion(service) as string;
  const isCurrent = query.has(version);
  if (!origin || isHostOf(origin, request.header)) {
    return fileReply(request, {
      'content-security-policy': framePolicy(service),
      'cache-control': isCurrent ? `private, max-age=${MONTH_SECONDS}, immutable` : 'no-cache',
    });
  }
  // Browsers would keep a redirect to itself long after the proxy was mended.
  if (query.has(MOVED)) {
    throw new AnonPassError('not_found', `A proxy hides the Host header of ${origin}.`);
  }
  // Wallets live at that origin, so it does not change.
  const headers = {
    location: `${origin}${request.path}?${MOVED}${isCurrent ? `&${version}` : ''}`,
    'cache-control': `private, max-age=${MONTH_SECONDS}`,
  };
  return { status: 307, headers };
}

function fileReply({ path, header }: InPageRequest, extra?: Record<string, string>): InPageReply {
  const file = Object.values(clientFiles()).find((each) => each.path === path);
  if (!file) throw new AnonPassError('not_found');
  const accepted = header('accept-encoding')?.split(/\s*,\s*/) ?? [];
  const encoding = (['br', 'gzip'] as const).find((name) => accepted.includes(name));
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
