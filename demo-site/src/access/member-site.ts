// An ordinary site with passwords, which has never heard of Anon-Pass.

import { randomUUID } from 'node:crypto';
import formbody from '@fastify/formbody';
import { type Html, html } from 'anonpass/membership';
import { parse, serialize } from 'cookie';
import Fastify, { type FastifyInstance, type FastifyReply, type FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';

const LOGIN_MILLISECONDS = 5 * 60_000;
const MAX_VISITS = 6;

export interface Visit {
  readonly time: number;
  readonly account: string;
  readonly what: string;
}

export class MemberSite {
  readonly app: FastifyInstance = Fastify().register(formbody);
  /** Each account's password. */
  readonly passwords: ReadonlyMap<string, string>;
  visits: Visit[] = [];
  readonly #logins = new LRUCache<string, string>({ max: 100, ttl: LOGIN_MILLISECONDS });

  constructor(
    readonly name: string,
    readonly origin: string,
    accounts: readonly string[],
    colour: string,
  ) {
    this.passwords = new Map(accounts.map((account) => [account, randomUUID()]));
    this.app.get('/style.css', (_request, reply) =>
      reply.type('text/css').send(stylesheet(origin, colour)),
    );
    this.app.get('/pattern.svg', (_request, reply) => reply.type('image/svg+xml').send(PATTERN));
    this.app.setNotFoundHandler((_request, reply) =>
      this.send(
        reply.code(404),
        'Nothing here',
        html`<p>Check the address, or start from <a href="${origin}/">the front page</a>.</p>`,
      ),
    );
  }

  signIn(reply: FastifyReply, account = '', password?: string): boolean {
    if (!password || this.passwords.get(account) !== password) return false;
    const login = randomUUID();
    this.#logins.set(login, account);
    reply.header('set-cookie', serialize('login', login, { path: '/', httpOnly: true }));
    this.#note(account, 'signed in');
    return true;
  }

  /** Gives the account that is signed in, if any, and logs its visit. */
  admit(request: FastifyRequest): string | undefined {
    const account = this.#logins.get(parse(request.headers.cookie ?? '').login ?? '');
    if (account) this.#note(account, `opened ${request.routeOptions.url}`);
    return account;
  }

  expireLogins(): void {
    this.#logins.clear();
  }

  /** Its addresses are absolute, as on many real sites, which gives the proxy work to do. */
  send(reply: FastifyReply, title: string, body: Html): FastifyReply {
    const page = html`<!doctype html>
      <html lang="en">
      <meta name="viewport" content="width=device-width, initial-scale=1">
      <title>${title} · ${this.name}</title>
      <link rel="stylesheet" href="${this.origin}/style.css">
      <header><a href="${this.origin}/">${this.name}</a><a href="${this.origin}/account">Your account</a></header>
      <main><h1>${title}</h1>${body}</main>
      </html>`;
    return reply.type('text/html; charset=utf-8').send(String(page));
  }

  #note(account: string, what: string): void {
    this.visits = [{ time: Date.now(), account, what }, ...this.visits].slice(0, MAX_VISITS);
  }
}

const PATTERN = `<svg xmlns="http://www.w3.org/2000/svg" width="48" height="24">
  <path d="M0 12q12-12 24 0t24 0" fill="none" stroke="#fff" stroke-opacity=".14" stroke-width="2"/></svg>`;

function stylesheet(origin: string, colour: string): string {
  return `:root { color-scheme: light dark }
    body { margin: 0; font: 1.1rem/1.65 system-ui, sans-serif }
    header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline; gap: 0 1rem;
      padding: 2.5rem max(1.25rem, 50% - 19rem); background: ${colour} url(${origin}/pattern.svg) }
    header a { color: #fff; text-decoration: none }
    header a:first-child { font-size: 1.5rem; font-weight: 700 }
    main { max-width: 38rem; margin: 2.5rem auto; padding: 0 1.25rem }
    h1 { line-height: 1.2 }
    label { display: grid; max-width: 20rem; margin-bottom: 1rem }
    input, button { padding: 0.4rem 0.8rem; font: inherit }`;
}
