// The only way out of the access proxy: one request, to one configured site, with no redirect followed.

import type { CookieJar } from 'tough-cookie';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { SiteConfig } from './config.ts';

/** Pages and stylesheets are held in memory to be rewritten. Everything else is streamed. */
const MAX_TEXT_BYTES = 4 * 1024 * 1024;
const REDIRECT_STATUSES = new Set([301, 302, 303, 307, 308]);

/** The same for every subscriber. */
const FIXED_HEADERS = {
  'user-agent': 'Mozilla/5.0 (compatible; Anon-Pass access proxy)',
  accept: 'text/html,application/xhtml+xml,*/*;q=0.8',
};

export interface Outgoing {
  readonly url: URL;
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: Uint8Array<ArrayBuffer> | URLSearchParams;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly response: Response;
  readonly redirect?: URL;
  /** The whole body, if it is HTML or CSS. */
  readonly text?: { readonly kind: 'html' | 'css'; readonly bytes: Buffer };
}

export async function send(site: SiteConfig, jar: CookieJar, outgoing: Outgoing): Promise<Answer> {
  const { url, method = 'GET', body } = outgoing;
  if (url.origin !== site.upstream) throw new AnonPassError('destination_refused');
  const cookie = jar.getCookieStringSync(url);
  // Cleared before a stream is handed on, which may then take as long as it needs.
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), site.timeoutSeconds * 1000);
  try {
    const response = await fetch(url, {
      method,
      body,
      headers: {
        ...FIXED_HEADERS,
        ...outgoing.headers,
        ...(cookie && { cookie }),
        ...(body && { origin: site.upstream }),
      },
      redirect: 'manual',
      signal: AbortSignal.any([deadline.signal, outgoing.signal ?? []].flat()),
    });
    for (const line of response.headers.getSetCookie()) {
      jar.setCookieSync(line, url, { ignoreError: true });
    }
    const location = response.headers.get('location');
    if (location === null || !REDIRECT_STATUSES.has(response.status)) {
      return { response, text: await readText(response) };
    }
    await response.body?.cancel();
    return { response, redirect: new URL(location, url) };
  } catch (cause) {
    if (cause instanceof AnonPassError) throw cause;
    throw new AnonPassError('upstream_unavailable', `${url.host} could not be read.`, { cause });
  } finally {
    clearTimeout(timer);
  }
}

/** Frees the connection of an answer that will not be relayed. */
export async function discard({ response }: Answer): Promise<void> {
  if (!response.bodyUsed) await response.body?.cancel();
}

/** Buffers an HTML or CSS body for rewriting. A partial body (206) can't be rewritten. */
async function readText({ headers, status, body }: Response): Promise<Answer['text']> {
  const kind = /^text\/(html|css)\b/.exec(headers.get('content-type')?.toLowerCase() ?? '')?.[1];
  if (!body || status === 206 || (kind !== 'html' && kind !== 'css')) return undefined;
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body) {
    size += chunk.length;
    if (size > MAX_TEXT_BYTES) throw new AnonPassError('page_too_large');
    chunks.push(chunk);
  }
  return { kind, bytes: Buffer.concat(chunks) };
}
