// The operator's accounts at one site: kept signed in, and handed to anonymous sessions in turn.

import type { FastifyBaseLogger } from 'fastify';
import { LRUCache } from 'lru-cache';
import type { CookieJar } from 'tough-cookie';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Login, SiteConfig } from './config.ts';
import { type Credentials, fillForm, isSignedIn, submit } from './sign-in.ts';

const MAX_REMEMBERED_SESSIONS = 100_000;

export class Account {
  /** The cookies are kept after a failed check, since the site may be at fault. */
  #jar?: CookieJar;
  #isSignedIn = false;
  #renewal?: Promise<CookieJar>;
  /** Set once the site has refused the password. It stops further tries until `refresh`. */
  #signInError?: AnonPassError;

  constructor(
    private readonly site: SiteConfig,
    private readonly login: Login,
    private readonly credentials: Credentials,
    private readonly log: FastifyBaseLogger,
  ) {}

  async cookies(): Promise<CookieJar> {
    return (this.#isSignedIn && this.#jar) || this.renew();
  }

  /** Signs in unless the site says that the present cookies are still good. Callers share one try. */
  renew(): Promise<CookieJar> {
    this.#renewal ??= this.#checkOrSignIn().finally(() => {
      this.#renewal = undefined;
    });
    return this.#renewal;
  }

  /**
   * Only this retries a refused password, so that subscribers' requests can't get an account
   * locked.
   */
  async refresh(): Promise<void> {
    this.#signInError = undefined;
    await this.renew();
  }

  async #checkOrSignIn(): Promise<CookieJar> {
    try {
      this.#isSignedIn = !!this.#jar && (await isSignedIn(this.site, this.login, this.#jar));
      const jar = (this.#isSignedIn && this.#jar) || (await this.#signIn());
      this.#isSignedIn = true;
      this.#signInError = undefined;
      return jar;
    } catch (error) {
      if (error !== this.#signInError) this.log.warn((error as Error).message);
      throw error;
    }
  }

  async #signIn(): Promise<CookieJar> {
    if (this.#signInError) throw this.#signInError;
    const { site, login, credentials } = this;
    const form = await fillForm(site, login, credentials);
    this.#jar = form.jar;
    try {
      await submit(site, login, form);
      return form.jar;
    } catch (error) {
      if (!isSignInRefused(error)) throw error;
      // This throws if the site no longer shows its form. The site is then failing, and the account
      // is not to blame.
      await fillForm(site, login, credentials);
      this.#signInError = error;
      this.log.warn(error.message);
      throw error;
    }
  }
}

export class AccountPool {
  readonly #accounts: Account[];
  readonly #assigned = new LRUCache<string, Account>({ max: MAX_REMEMBERED_SESSIONS });
  #nextIndex = 0;

  constructor(site: SiteConfig, login: Login, log: FastifyBaseLogger) {
    this.#accounts = login.accounts.map(
      (credentials, account) => new Account(site, login, credentials, log.child({ account })),
    );
  }

  /**
   * Runs `work` with the session's account. If the site refuses that account's sign-in, the session
   * moves to the next account. Any other error is thrown at once.
   */
  async use<Result>(
    sessionId: string,
    work: (account: Account) => Promise<Result>,
  ): Promise<Result> {
    const first = this.#assigned.get(sessionId) ?? this.#next();
    const start = this.#accounts.indexOf(first);
    let refusal: unknown;
    for (const account of [...this.#accounts.slice(start), ...this.#accounts.slice(0, start)]) {
      this.#assigned.set(sessionId, account);
      try {
        return await work(account);
      } catch (error) {
        if (!isSignInRefused(error)) throw error;
        refusal = error;
      }
    }
    throw refusal;
  }

  /** Never rejects: each account logs its own failure. */
  async refresh(): Promise<void> {
    await Promise.allSettled(this.#accounts.map((account) => account.refresh()));
  }

  #next(): Account {
    return this.#accounts[this.#nextIndex++ % this.#accounts.length] as Account;
  }
}

function isSignInRefused(error: unknown): error is AnonPassError {
  return error instanceof AnonPassError && error.code === 'upstream_login_failed';
}
