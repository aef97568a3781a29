// The gate decides which requests may reach one service's paid pages. It holds the service's
// directory (its signed list of plans and keys) and its sessions. A session's secret and a guard's
// rule go in, and a verdict comes out. An admitted request's verdict has a permit, which limits the
// response's bandwidth and cuts it off when the session runs out.
//
// Under an optional rule, a request without a session goes on too, and the site shows a teaser (a
// free preview). A challenge is a header that tells the reader's agent which login would open the
// page. A spend is a proof that pays for one request from an allowance, in place of a session.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Counter } from 'prom-client';
import type { Service } from '../../../common/src/directory.ts';
import { epochStart, periodAt } from '../../../common/src/epochs.ts';
import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import type { LocalAuth } from '../../../common/src/local-auth.ts';
import { createLogger, type Logger } from '../../../common/src/node/logger.ts';
import { asAnonPassError } from '../../../common/src/node/problems.ts';
import { parseRedisUrl } from '../../../common/src/node/redis-url.ts';
import { RemoteDirectory } from '../../../common/src/node/remote-directory.ts';
import { frameVersion } from '../in-page/frame.ts';
import {
  type Budgets,
  checked,
  type GateOptions,
  type GuardOptions,
  type Links,
  OptionsSchema,
} from '../options.ts';
import type { PageContext } from '../page-context.ts';
import { MemorySessionStore } from '../stores/memory.ts';
import type { RedisPair } from '../stores/redis.ts';
import { Admission } from './admission.ts';
import type { Sender } from './classify.ts';
import { renewCookie } from './cookie-renewal.ts';
import { EventLoopQueue } from './event-loop-queue.ts';
import { registerMetrics } from './metrics.ts';
import type { Permit } from './permit.ts';
import { isRead, type RequestHeaders } from './request.ts';
import { checkOffered, combineRules, makeRule, type Rule } from './rules.ts';
import type { ResponseHeaderPolicy } from './site-response.ts';
import { admitSpend, claimOverHttp, type OfferedSpend, type SpendChecker } from './spends.ts';
import { verifyTicket } from './tickets.ts';
import { Admitted, Refused, requirementsOf, standardError, type Verdict } from './verdict.ts';
import { warnOfWalletOrigin } from './wallet-origin.ts';

/** How long a request waits for a gate that is still starting. */
const START_TIMEOUT_MS = 1500;
const REOPEN_MS = 1000;
const REFUSALS_PER_TURN = 4;
const MAX_REFUSALS_WAITING = 10_000;

const PRIVATE: ResponseHeaderPolicy = { caching: 'private' };
const NO_STORE: ResponseHeaderPolicy = { caching: 'no-store' };

const loadRedisStore = () => import('../stores/redis.ts');

/** The part of a guard that can admit a request which has no fitting session. */
interface SubscriberCheck {
  isSubscriber?(): unknown;
}

export class Gate {
  /** The auth server, if it runs in this process. Otherwise `remote` fetches its directory. */
  readonly local: LocalAuth | undefined;
  readonly remote: RemoteDirectory | undefined;
  readonly logger: Logger;
  /** The site's cookies that are kept when the others are cleared for a new anonymous identity. */
  readonly keepCookies: readonly string[];
  /** Undefined until the directory and the store have both answered. */
  admission: Admission | undefined;
  readonly #refusals: Counter<'code'> | undefined;
  readonly #refusalQueue = new EventLoopQueue(REFUSALS_PER_TURN, MAX_REFUSALS_WAITING);
  readonly #links: Links;
  readonly #auth: GateOptions['auth'];
  readonly #walletOrigin: string | undefined;
  readonly #now: () => number;
  readonly #budgets: Budgets;
  readonly #redisUrl: string | undefined;
  #redis: Promise<RedisPair> | undefined;
  #starting: Promise<Admission> | undefined;
  #closed = false;

  constructor(options: GateOptions) {
    const { auth, serviceId, redis, metrics, logger = createLogger() } = options;
    const { budgets, links, walletOrigin, keepCookies } = checked(
      OptionsSchema,
      options,
      'Anon-Pass options',
    );
    this.#budgets = budgets;
    this.#links = links;
    this.#auth = auth;
    this.keepCookies = keepCookies;
    this.#walletOrigin = walletOrigin;
    // Parsed now only so that a malformed URL throws at start-up.
    if (redis !== undefined) parseRedisUrl(redis);
    this.#redisUrl = redis;
    this.logger = logger;
    this.#refusals = metrics && registerMetrics(this, metrics);
    if (typeof auth === 'string') {
      this.remote = new RemoteDirectory({ url: auth }, serviceId, logger);
      this.#now = options.now ?? Date.now;
      void this.remote.first.then((service) => warnOfWalletOrigin(service, walletOrigin, logger));
    } else {
      if (serviceId !== undefined && serviceId !== auth.service().serviceId) {
        throw new TypeError('Anon-Pass options: serviceId: The auth server has another id.');
      }
      this.local = auth;
      warnOfWalletOrigin(auth.service(), this.walletOrigin(), logger);
      this.#now = options.now ?? (() => auth.now());
      auth.onGrant(async (grant, reply) => {
        if (this.#closed) return;
        await (this.admission ?? (await this.started())).accept(grant);
        if (reply) renewCookie(auth.service(), grant, reply, this.#now());
      });
    }
    // If starting fails, the first request that needs the gate tries again and gets the error.
    this.#start().catch(() => {});
  }

  /** Undefined until a remote directory has been fetched. */
  service(): Service | undefined {
    return this.local?.service() ?? this.remote?.copy?.service;
  }

  walletOrigin(service = this.service()): string | undefined {
    return service?.inPage?.origin ?? this.#walletOrigin;
  }

  /**
   * Throws if the guard names a plan or attribute that the service lacks. With a remote auth server
   * the directory comes later, so the error is logged instead.
   */
  rule(options: GuardOptions): Rule {
    const rule = makeRule(options);
    if (this.local) checkOffered(rule, this.local.service());
    this.remote?.first
      .then((service) => checkOffered(rule, service))
      .catch((error: Error) => this.logger.error(error.message));
    return rule;
  }

  pageContext(headers?: RequestHeaders): PageContext {
    const acceptLanguage = headers?.['accept-language'];
    return { service: this.service(), links: this.#links, acceptLanguage };
  }

  /** Whether the session is live, judged from this replica's cache alone. */
  isLive(secret: string): boolean {
    return this.admission?.isLive(secret) === true;
  }

  /** Like `isLive`, but asks the store. If the store fails, the session counts as not live. */
  async findLive(secret: string): Promise<boolean> {
    try {
      return (await (await this.started()).timeLeft(secret)) > 0;
    } catch {
      return false;
    }
  }

  /**
   * Answers at once for a known session. `earlier` is the permit from a guard that the request has
   * passed already. Rejects only if `isSubscriber` throws.
   */
  decide(
    sender: Sender,
    guardRule: Rule,
    method: string | undefined,
    check: SubscriberCheck,
    earlier?: Permit,
  ): Verdict | Promise<Verdict> {
    // A request that passes two guards must meet both, but the latest says whether it may go on
    // without a session.
    const rule = earlier
      ? { ...combineRules(earlier.rule, guardRule), optional: guardRule.optional }
      : guardRule;
    const permit = this.admission?.admit(sender.secret, rule, earlier);
    if (permit) return this.#admitted(permit, rule, method);
    return this.#decideViaStore(sender, rule, method, check, earlier);
  }

  /** Decides a request whose rule has an allowance. */
  async decideSpend(offered: OfferedSpend | undefined, rule: Rule): Promise<Verdict> {
    try {
      const admission = this.admission ?? (await this.started());
      const isFirstGuard = !offered?.visitor;
      const visitor = await admitSpend(offered, rule, this.#spendChecker());
      if (isFirstGuard) admission.counts.admitted++;
      return { visitor, policy: NO_STORE };
    } catch (thrown) {
      return this.#queueRefusal(rule, asAnonPassError(thrown, this.logger));
    }
  }

  /** Every refusal waits for this, so that a flood of bad requests cannot starve the good ones. */
  async waitBeforeRefusing(): Promise<void> {
    await this.#refusalQueue.next();
  }

  refuse(rule: Rule, error = standardError('session_required')): Verdict & { refused: Refused } {
    return { policy: NO_STORE, refused: new Refused(error, rule, this.pageContext()) };
  }

  /** Throws, naming the cause, if the first connection to Redis fails. */
  async connected(): Promise<void> {
    await this.#openRedis();
  }

  /** Waits briefly for the gate to start, and rejects if it has not. */
  async started(): Promise<Admission> {
    const admission =
      this.admission ??
      (await Promise.race([this.#start(), sleep(START_TIMEOUT_MS, undefined, { ref: false })]));
    if (admission) return admission;
    const missing: ErrorCode = this.service() ? 'store_unavailable' : 'directory_unavailable';
    throw new AnonPassError(missing);
  }

  /** Rejects when requests would fail. */
  async ready(): Promise<void> {
    await (await this.started()).store.ping();
    const service = this.service() as Service;
    const current = periodAt(service, this.#now());
    if (!service.ticketKeys.some(({ period }) => period === current)) {
      throw new AnonPassError('directory_unavailable', 'The last copy has no key for this period.');
    }
  }

  /** Verifies and stores a ticket: the auth server's signed word that a session is valid. */
  async acceptTicket(ticket: Uint8Array): Promise<void> {
    const admission = await this.started();
    const refresh = this.remote && (() => this.#refresh());
    const service = this.service() as Service;
    await admission.accept(await verifyTicket(ticket, service, this.#now(), refresh));
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.remote?.close();
    this.admission?.stop();
    this.admission = undefined;
    const redis = await this.#redis?.catch(() => undefined);
    redis?.commands.close();
    redis?.announcements.close();
  }

  /**
   * Asks the store. Without a fitting session, the verdict is a teaser or a refusal, unless the
   * publisher's `isSubscriber` lets the request in.
   */
  async #decideViaStore(
    { secret, onAccountPath, spend }: Sender,
    rule: Rule,
    method: string | undefined,
    check: SubscriberCheck,
    earlier?: Permit,
  ): Promise<Verdict> {
    let error: AnonPassError;
    try {
      const admission = this.admission ?? (await this.started());
      const outcome = await admission.admitViaStore(secret, rule, earlier);
      if (typeof outcome === 'object') return this.#admitted(outcome, rule, method);
      error = standardError(outcome);
    } catch (thrown) {
      error = asAnonPassError(thrown, this.logger);
    }
    if ((await check.isSubscriber?.()) === true)
      return { policy: { ...PRIVATE, varies: rule.optional } };
    // Sessions are ignored on an account path (such as the checkout) and beside a spend, so don't
    // invite a login there.
    if (rule.optional && (onAccountPath || spend))
      return { policy: { caching: 'site', varies: true } };
    if (rule.optional && error.code !== 'budget_exceeded') {
      // A session cookie may still get a ticket. The browser must then not reuse this teaser.
      const isStranger = !secret && error.code === 'session_required';
      return {
        policy: {
          ...this.#policy(rule, method, isStranger ? 'site' : 'revalidated'),
          teaser: true,
        },
      };
    }
    return this.#queueRefusal(rule, error);
  }

  #admitted(permit: Permit, rule: Rule, method: string | undefined): Verdict {
    return new Admitted(permit, this.#policy(rule, method, 'private'));
  }

  async #queueRefusal(rule: Rule, error: AnonPassError): Promise<Verdict> {
    this.#refusals?.inc({ code: error.code });
    await this.waitBeforeRefusing();
    return this.refuse(rule, error);
  }

  /** Checks spends with the auth server: directly if it is in this process, or else over HTTP. */
  #spendChecker(): SpendChecker {
    const auth = this.#auth;
    const refresh = this.remote && (() => this.#refresh());
    return {
      service: this.service() as Service,
      refresh,
      claim: (message, period, service) =>
        typeof auth === 'string'
          ? claimOverHttp(auth, message, period, { service, refresh })
          : auth.spend(message),
    };
  }

  /**
   * How the response's headers must change. Under an optional rule, one URL has both a teaser and a
   * paid version, so it varies by cookie, and a GET or HEAD carries a challenge. Under any other
   * rule the response is private, whatever `caching` says.
   */
  #policy(
    rule: Rule,
    method: string | undefined,
    caching: ResponseHeaderPolicy['caching'],
  ): ResponseHeaderPolicy {
    if (!rule.optional) return PRIVATE;
    // Agents answer a challenge by asking again, and the site would act on a form twice.
    if (!isRead(method)) return { caching, varies: true };
    const service = this.service();
    const challenge = service && { serviceId: service.serviceId, ...requirementsOf(rule) };
    return { caching, varies: true, challenge, frameVersion: frameVersion(service) };
  }

  /** Fetches the directory again. The cause of a failure is logged, and not shown to the client. */
  #refresh(): Promise<Service> {
    return (this.remote as RemoteDirectory).refresh().catch(() => {
      throw standardError('directory_unavailable');
    });
  }

  /** Connects once. After a failure, callers get that error until `REOPEN_MS` has passed. */
  #openRedis(): Promise<RedisPair> | undefined {
    const url = this.#redisUrl;
    if (url === undefined) return undefined;
    this.#redis ??= loadRedisStore()
      .then(({ openRedisPair }) => openRedisPair(url, this.logger))
      .catch((error: Error) => {
        this.logger.error(error.message);
        setTimeout(() => {
          this.#redis = undefined;
        }, REOPEN_MS).unref();
        throw error;
      });
    return this.#redis;
  }

  /** Concurrent callers share one attempt to start, and a failed attempt can be repeated. */
  #start(): Promise<Admission> {
    if (this.#closed) return Promise.reject(new AnonPassError('store_unavailable'));
    this.#starting ??= this.#createAdmission().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  /** Waits for Redis and the directory, and then sets up the session store and the admission. */
  async #createAdmission(): Promise<Admission> {
    const redis = await this.#openRedis()?.catch(() => {
      throw new AnonPassError('store_unavailable');
    });
    const { remote } = this;
    const service = this.service() ?? (await this.#refresh());
    // The store keeps a session past the last epoch that a ticket can cover, by any replica's
    // clock.
    const lifetimeMs = epochStart(service, service.maxAhead + 4);
    const store = redis
      ? new (await loadRedisStore()).RedisSessionStore(redis, service.serviceId, lifetimeMs)
      : new MemorySessionStore();
    const calendar = () => remote?.copy?.service ?? service;
    const admission = new Admission(store, calendar, this.#now, this.#budgets);
    await admission.start();
    // An auth server in this process checks Redis's settings itself.
    if (remote) redis?.commands.warnOfUnsafeSettings({ durable: false }).catch(() => {});
    if (this.#closed) admission.stop();
    else this.admission = admission;
    return admission;
  }
}
