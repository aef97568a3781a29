// The access proxy lets subscribers read another site (the upstream) through the operator's
// accounts there. This relays one request to it. Headers cross in neither direction unless listed.

import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import type { FastifyBaseLogger } from 'fastify';
import { CookieJar } from 'tough-cookie';
import { AnonPassError } from '../../../common/src/errors.ts';
import { IN_PAGE_ROUTES } from '../../../common/src/in-page.ts';
import type { SiteConfig } from './config.ts';
import { SitePaths } from './paths.ts';
import { AccountPool } from './pool.ts';
import { type MapUrl, rewriteCss, rewriteHtml, urlMapper } from './rewrite.ts';
import { isLoginPage, looksSignedOut } from './sign-in.ts';
import { type Answer, discard, type Outgoing, send } from './upstream.ts';

const REQUEST_HEADERS = ['content-type', 'range'];

/**
 * ETag and Last-Modified are left out: a browser sends them back, which could link two sessions.
 */
const RESPONSE_HEADERS = [
  'content-type',
  'content-language',
  'content-disposition',
  'content-range',
  'accept-ranges',
];

export interface Incoming {
  readonly sessionId: string;
  readonly method: string;
  /** The request line's target. */
  readonly target: string;
  readonly headers: Readonly<Record<string, string | string[] | undefined>>;
  readonly readBody: () => Promise<Uint8Array<ArrayBuffer>>;
  readonly signal: AbortSignal;
  /** A page needs the in-page client, or its session would lapse while it is being read. */
  readonly addsClient: boolean;
}

export interface Relayed {
  readonly status: number;
  readonly headers: Record<string, string | string[]>;
  readonly body?: Buffer | Readable;
}

export class Relay {
  readonly pool?: AccountPool;
  readonly #mapUrl: MapUrl;
  readonly #blocked: SitePaths;
  readonly #postable: SitePaths;

  constructor(
    readonly site: SiteConfig,
    allSites: readonly SiteConfig[],
    log: FastifyBaseLogger,
  ) {
    this.pool = site.login && new AccountPool(site, site.login, log);
    this.#mapUrl = urlMapper(allSites);
    this.#blocked = new SitePaths(site.block);
    this.#postable = new SitePaths(site.allowPost);
  }

  async answer(incoming: Incoming): Promise<Relayed> {
    const { method, headers, signal } = incoming;
    const url = this.#checkedUrl(incoming);
    const outgoing: Outgoing = {
      url,
      method,
      headers: pick(REQUEST_HEADERS, (name) => headers[name]?.toString()),
      body: method === 'POST' ? await incoming.readBody() : undefined,
      signal,
    };
    const [answer, jar] = await this.#fetch(incoming.sessionId, outgoing);
    const relayed = this.#toRelayed(answer, incoming.addsClient);
    const passed = jar
      .getCookiesSync(url.href)
      .filter(({ key }) => this.site.passCookies.includes(key));
    relayed.headers['set-cookie'] = passed.map(
      (cookie) => `${cookie.cookieString()}; Path=/; Secure; SameSite=Lax`,
    );
    return relayed;
  }

  /** Gives the upstream's URL for a request that may go there. */
  #checkedUrl({ method, target, headers }: Incoming): URL {
    const { site } = this;
    if (!target.startsWith('/')) throw new AnonPassError('destination_refused');
    // Appended and not resolved, so that `//other.example/` stays a path.
    const url = new URL(site.upstream + target);
    if (this.#blocked.mayCover(url.pathname + url.search)) throw new AnonPassError('page_blocked');
    if (site.login && isLoginPage(site, site.login, url)) throw new AnonPassError('page_blocked');
    // A service worker would outlive the session, and see every later one.
    if (headers['service-worker']) throw new AnonPassError('page_blocked');
    const mayPost =
      method === 'POST' &&
      headers.origin === site.origin &&
      this.#postable.surelyCovers(url.pathname);
    if (method !== 'GET' && method !== 'HEAD' && !mayPost)
      throw new AnonPassError('method_not_allowed');
    return url;
  }

  /**
   * Sends the request with an account's cookies. If that looks signed out, it renews the sign-in
   * and tries once more. If the cookies were still good, the page is closed to that account.
   */
  async #fetch(sessionId: string, outgoing: Outgoing): Promise<[Answer, CookieJar]> {
    const { site, pool } = this;
    const { login } = site;
    const ask = async (jar: CookieJar): Promise<[Answer, CookieJar]> => [
      await send(site, jar, outgoing),
      jar,
    ];
    if (!pool || !login) return ask(new CookieJar());
    return pool.use(sessionId, async (account) => {
      const [answer, jar] = await ask(await account.cookies());
      if (!looksSignedOut(site, login, answer)) return [answer, jar];
      await discard(answer);
      const renewed = await account.renew();
      if (renewed !== jar) return ask(renewed);
      throw new AnonPassError('page_blocked', "The site keeps it from the proxy's account.");
    });
  }

  /** Turns the site's answer into the proxy's, with its redirect or links pointed at the proxy. */
  #toRelayed({ response, redirect, text }: Answer, addsClient: boolean): Relayed {
    const { status } = response;
    if (redirect) {
      const target = redirect.pathname + redirect.search + redirect.hash;
      const origin = this.#mapUrl(redirect.origin);
      if (origin === redirect.origin) {
        throw new AnonPassError('destination_refused', `The page leads to ${redirect.origin}.`);
      }
      return { status, headers: { location: origin + target } };
    }
    const headers = pick(RESPONSE_HEADERS, (name) => response.headers.get(name));
    if (text) {
      const rewrite = text.kind === 'html' ? rewriteHtml : rewriteCss;
      let source = rewrite(text.bytes.toString('latin1'), this.#mapUrl);
      // At the end, where it can't push the page's `<meta charset>` out of the first kilobyte.
      if (addsClient && text.kind === 'html') {
        source += `<script src="${this.site.origin}${IN_PAGE_ROUTES.script}" async></script>`;
      }
      const body = Buffer.from(source, 'latin1');
      return { status, headers, body };
    }
    // The site's length is wrong for what `fetch` decompressed, and for a HEAD of rewritten text.
    const mayDiffer =
      response.headers.has('content-encoding') || /^text\//i.test(headers['content-type'] ?? '');
    const length = response.headers.get('content-length');
    if (length && !mayDiffer) headers['content-length'] = length;
    const stream = response.body as ReadableStream | null;
    return { status, headers, body: stream ? Readable.fromWeb(stream) : undefined };
  }
}

function pick(
  names: readonly string[],
  read: (name: string) => string | null | undefined,
): Record<string, string> {
  const entries = names.map((name) => [name, read(name)]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}
