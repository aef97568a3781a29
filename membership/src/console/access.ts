// Who may use the console: its address, signing in, and the checks on every change.

import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { TLSSocket } from 'node:tls';
import { parse, serialize } from 'cookie';
import type { FastifyRequest } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { Dependencies } from '../dependencies.ts';
import type { Note, NoteTable } from '../note-tables.ts';
import { HOUR_MS, MINUTE_MS } from '../time.ts';
import { isLoopback } from '../web/loopback.ts';
import { CONSOLE_PATH } from './layout.ts';

const MIN_TOKEN_LENGTH = 32;
const SESSION_MS = 8 * HOUR_MS;
const FAILURES_PER_MINUTE = 10;

export interface AccessOptions {
  readonly token: string;
  /** The console's origin, where it is not on loopback. */
  readonly url?: string;
}

export interface Session {
  readonly id: string;
  readonly csrfToken: string;
}

/** Compares hashes, because `timingSafeEqual` needs equal lengths. */
export const timingSafeEqualText = (a: string, b: string): boolean =>
  timingSafeEqual(hash('sha256', a, 'buffer'), hash('sha256', b, 'buffer'));

const cookieName = (origin: string): string =>
  `${origin.startsWith('https:') ? '__Secure-' : ''}anonpass-console`;

export class Access {
  readonly #token: string;
  readonly #publicUrl?: URL;
  readonly #sessions: NoteTable<Note>;
  readonly #failures = new LRUCache<string, { count: number; until: number }>({ max: 10_000 });
  readonly #now: () => number;

  constructor({ noteTables, now }: Dependencies, { token, url }: AccessOptions) {
    if (token.length < MIN_TOKEN_LENGTH) {
      throw new Error(`The admin token must have at least ${MIN_TOKEN_LENGTH} characters.`);
    }
    if (url && !(url.startsWith('https://') && URL.canParse(url))) {
      throw new Error(
        'ANONPASS_CONSOLE_URL must be an https address, like https://staff.example.com.',
      );
    }
    this.#token = token;
    this.#publicUrl = url ? new URL(url) : undefined;
    this.#sessions = noteTables.open('console/sessions');
    this.#now = now;
  }

  /**
   * A key for one purpose. All derive from the admin token, so changing that signs everyone out.
   */
  derive(purpose: string, text = ''): Buffer {
    return createHmac('sha256', this.#token).update(`${purpose} ${text}`).digest();
  }

  /** The request's origin, if it is loopback or the console's own. This stops DNS rebinding. */
  originOf({ headers, raw }: FastifyRequest): string | undefined {
    const secure =
      (raw.socket as TLSSocket).encrypted || /^https\b/.test(`${headers['x-forwarded-proto']}`);
    const given = `${secure ? 'https' : 'http'}://${headers.host ?? headers[':authority']}`;
    const url = URL.canParse(given) ? new URL(given) : undefined;
    const allowed = url && (isLoopback(url.hostname) || url.origin === this.#publicUrl?.origin);
    return allowed ? url.origin : undefined;
  }

  async sessionOf(request: FastifyRequest, origin: string): Promise<Session | undefined> {
    const secret = parse(request.headers.cookie ?? '')[cookieName(origin)];
    const session = secret ? this.#session(secret, origin) : undefined;
    return session && (await this.#sessions.get(session.id)) ? session : undefined;
  }

  /** Returns the cookie to set, or why the sign-in was refused. */
  async signIn(token: string, ip: string, origin: string) {
    const time = this.#now();
    const known = this.#failures.get(ip);
    const failures = known && known.until > time ? known : { count: 0, until: time + MINUTE_MS };
    if (failures.count >= FAILURES_PER_MINUTE) return { refused: 'too many' } as const;
    if (!timingSafeEqualText(token, this.#token)) {
      this.#failures.set(ip, { ...failures, count: failures.count + 1 });
      return { refused: 'wrong' } as const;
    }
    const secret = randomBytes(32).toString('base64url');
    await this.#sessions.set(this.#session(secret, origin).id, { expiresAt: time + SESSION_MS });
    return { cookie: cookie(origin, secret, SESSION_MS) };
  }

  /** Returns the cookie to set, which deletes the browser's. */
  async signOut(session: Session, origin: string): Promise<string> {
    await this.#sessions.take(session.id);
    return cookie(origin, '', 0);
  }

  /** Only a value derived from the cookie is stored, so a copy of the ledger signs nobody in. */
  #session(secret: string, origin: string): Session {
    const derived = (purpose: string) =>
      this.derive(purpose, `${origin} ${secret}`).toString('base64url');
    return { id: derived('session'), csrfToken: derived('csrf') };
  }
}

function cookie(origin: string, value: string, lifeMs: number): string {
  const scope = { path: CONSOLE_PATH, secure: origin.startsWith('https:'), maxAge: lifeMs / 1000 };
  return serialize(cookieName(origin), value, { ...scope, httpOnly: true, sameSite: 'strict' });
}
