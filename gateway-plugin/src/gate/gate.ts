// The gate that every adapter wraps. It knows no transport: a session's secret and a rule go in, and
// a verdict comes out, with a permit that names the visitor, meters bytes and cuts at lapse.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Counter } from 'prom-client';
import { isAccountPath } from '../../../common/src/account-paths.ts';
import type { Service } from '../../../common/src/directory.ts';
import { epochStart, periodAt } from '../../../common/src/epochs.ts';
import { AnonPassError, type ErrorCode } from '../../../common/src/errors.ts';
import type { LocalAuth } from '../../../common/src/local-auth.ts';
import { createLogger, type Logger } from '../../../common/src/node/logger.ts';
import { asAnonPassError } from '../../../common/src/node/problems.ts';
import { parseRedisUrl } from '../../../common/src/node/redis-url.ts';
import { RemoteDirectory } from '../../../common/src/node/remote-directory.ts';
import { frameVersion } from '../in-page/frame.ts';
import { type Header, isHostOf } from '../in-page/host.ts';
import {
  type Budgets,
  checked,
  type GateOptions,
  type GuardOptions,
  type Links,
  OptionsSchema,
} from '../options.ts';
import type { PageContext } from '../pages/layout.ts';
import { MemorySessionStore } from '../stores/memory.ts';
import type { RedisPair } from '../stores/redis.ts';
import { Admission } from './admission.ts';
import { isRead, type Marks } from './marks.ts';
import { registerMetrics } from './metrics.ts';
import type { Permit } from './permit.ts';
import { both, checkOffered, makeRule, type Rule } from './rules.ts';
import { verifyTicket } from './tickets.ts';
import { Turns } from './turns.ts';
import { Refused, standardError, type Verdict, wantedBy } from './verdict.ts';

/** How long a request waits for a gate that is still starting. */
const START_PATIENCE_MS = 1500;
const REOPEN_MS = 1000;
const REFUSALS_PER_TURN = 4;
const MAX_REFUSALS_WAITING = 10_000;

const PRIVATE: Marks = { caching: 'private' };
const UNSTORED: Marks = { caching: 'unstored' };

const loadRedisStore = () => import('../stores/redis.ts');

/** What an adapter asks about a request. */
export interface Question {
  readonly rule: Rule;
  /** Its path and query. Forward-auth may be given two, of which one is the client's invention. */
  readonly targets: readonly string[];
  readonly method: string | undefined;
  readonly isSubscriber?: () => unknown;
}

export class Gate {
  readonly local: LocalAuth | undefined;
  readonly remote: RemoteDirectory | undefined;
  readonly logger: Logger;
  /** Undefined until the directory and the store have both answered. */
  admission: Admission | undefined;
  readonly #refusals: Counter<'code'> | undefined;
  readonly #refusalTurns = new Turns(REFUSALS_PER_TURN, MAX_REFUSALS_WAITING);
  readonly #links: Links;
  readonly #walletOrigin: string | undefined;
  readonly #now: () => number;
  readonly #budgets: Budgets;
  readonly #redisUrl: string | undefined;
  #redis: Promise<RedisPair> | undefined;
  #starting: Promise<Admission> | undefined;
  #closed = false;

  constructor(options: GateOptions) {
    const { auth, serviceId, redis, metrics, logger = createLogger() } = options;
    const { budgets, links, walletOrigin } = checked(OptionsSchema, options, 'Anon-Pass options');
    this.#budgets = budgets;
    this.#links = links;
    this.#walletOrigin = walletOrigin;
    if (redis !== undefined) parseRedisUrl(redis);
    this.#redisUrl = redis;
    this.logger = logger;
    this.#refusals = metrics && registerMetrics(this, metrics);
    if (typeof auth === 'string') {
      this.remote = new RemoteDirectory({ url: auth }, serviceId, logger);
      this.#now = options.now ?? Date.now;
      void this.remote.first.then(({ inPage }) => {
        if (!inPage?.origin || inPage.origin === walletOrigin) return;
        logger.warn(
          `Set walletOrigin to ${inPage.origin}. Until a directory arrives, your pages could be served there and read wallets.`,
        );
      });
    } else {
      if (serviceId !== undefined && serviceId !== auth.service().serviceId) {
        throw new TypeError('Anon-Pass options: serviceId: The auth server has another id.');
      }
      this.local = auth;
      this.#now = options.now ?? (() => auth.now());
      auth.onGrant(async (grant) => {
        if (!this.#closed) await (this.admission ?? (await this.started())).accept(grant);
      });
    }
    // Whoever needs it first tries again, and is told of the failure.
    this.#start().catch(() => {});
  }

  /** Undefined until a remote directory has been fetched. */
  service(): Service | undefined {
    return this.local?.service() ?? this.remote?.copy?.service;
  }

  /** Such a request must get nothing of the site, whose scripts could read the wallet there. */
  isForWallet(header: Header): boolean {
    return isHostOf(this.service()?.inPage?.origin ?? this.#walletOrigin, header);
  }

  /** A plan or attribute that the service lacks throws, or is logged if its directory is remote. */
  rule(options: GuardOptions): Rule {
    const rule = makeRule(options);
    if (this.local) checkOffered(rule, this.local.service());
    this.remote?.first
      .then((service) => checkOffered(rule, service))
      .catch((error: Error) => this.logger.error(error.message));
    return rule;
  }

  pageContext(): PageContext {
    return { service: this.service(), links: this.#links };
  }

  /** Where people give their name, so that no session may be honoured or seen. */
  isAccountPath(target: string): boolean {
    const paths = this.service()?.accountPaths;
    return paths !== undefined && isAccountPath(paths, target);
  }

  /**
   * Answers at once for a known session. `earlier` is the permit from a guard that the request has
   * passed already. Rejects only if `isSubscriber` throws.
   */
  decide(secret: string, question: Question, earlier?: Permit): Verdict | Promise<Verdict> {
    let { rule } = question;
    if (earlier) rule = { ...both(earlier.rule, rule), optional: rule.optional };
    const permit = this.#isAccount(question)
      ? undefined
      : this.admission?.admit(secret, rule, earlier);
    if (permit) return { permit, marks: this.#marks(rule, question.method, 'private') };
    return this.#decideSlowly(secret, { ...question, rule }, earlier);
  }

  /** Every refusal waits for this, so that a flood of junk leaves time for everyone else. */
  async turnToRefuse(): Promise<void> {
    await this.#refusalTurns.next();
  }

  refuse(rule: Rule, error = standardError('session_required')): Verdict & { refused: Refused } {
    return { marks: UNSTORED, refused: new Refused(error, rule, this.pageContext()) };
  }

  /** Throws, naming the cause, if the first connection to Redis fails. */
  async connected(): Promise<void> {
    await this.#openRedis();
  }

  /** Rejects soon if the gate cannot start yet. */
  async started(): Promise<Admission> {
    const admission =
      this.admission ??
      (await Promise.race([this.#start(), sleep(START_PATIENCE_MS, undefined, { ref: false })]));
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

  #isAccount({ targets }: Question): boolean {
    return targets.some((target) => this.isAccountPath(target));
  }

  async #decideSlowly(secret: string, question: Question, earlier?: Permit): Promise<Verdict> {
    const { rule, isSubscriber } = question;
    let error: AnonPassError;
    try {
      const admission = this.admission ?? (await this.started());
      const honoured = this.#isAccount(question) ? '' : secret;
      const outcome = await admission.admitSlowly(honoured, rule, earlier);
      if (typeof outcome === 'object')
        return { permit: outcome, marks: this.#marks(rule, question.method, 'private') };
      error = standardError(outcome);
    } catch (thrown) {
      error = asAnonPassError(thrown, this.logger);
    }
    if ((await isSubscriber?.()) === true) return { marks: { ...PRIVATE, varies: rule.optional } };
    // No login would open more there.
    if (rule.optional && this.#isAccount(question))
      return { marks: { caching: 'site', varies: true } };
    if (rule.optional && error.code !== 'budget_exceeded') {
      // A cookie may yet get a ticket, and then the same request must not find this teaser cached.
      const lasting = !secret && error.code === 'session_required';
      return {
        marks: {
          ...this.#marks(rule, question.method, lasting ? 'site' : 'revalidated'),
          teaser: true,
        },
      };
    }
    this.#refusals?.inc({ code: error.code });
    await this.turnToRefuse();
    return this.refuse(rule, error);
  }

  #marks(rule: Rule, method: string | undefined, caching: Marks['caching']): Marks {
    if (!rule.optional) return PRIVATE;
    // Agents answer a challenge by asking again, and the site would act on a form twice.
    if (!isRead(method)) return { caching, varies: true };
    const service = this.service();
    const challenge = service && { serviceId: service.serviceId, ...wantedBy(rule) };
    return { caching, varies: true, challenge, frameVersion: frameVersion(service) };
  }

  /** The cause is in the log, and is none of a client's business. */
  #refresh(): Promise<Service> {
    return (this.remote as RemoteDirectory).refresh().catch(() => {
      throw standardError('directory_unavailable');
    });
  }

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

  #start(): Promise<Admission> {
    if (this.#closed) return Promise.reject(new AnonPassError('store_unavailable'));
    this.#starting ??= this.#assemble().catch((error) => {
      this.#starting = undefined;
      throw error;
    });
    return this.#starting;
  }

  async #assemble(): Promise<Admission> {
    const redis = await this.#openRedis()?.catch(() => {
      throw new AnonPassError('store_unavailable');
    });
    const { remote } = this;
    const service = this.service() ?? (await this.#refresh());
    // Outlasts the furthest epoch that a ticket can hold, by any replica's clock.
    const lifetimeMs = epochStart(service, service.maxAhead + 4);
    const store = redis
      ? new (await loadRedisStore()).RedisSessionStore(redis, service.serviceId, lifetimeMs)
      : new MemorySessionStore();
    const calendar = () => remote?.copy?.service ?? service;
    const admission = new Admission(store, calendar, this.#now, this.#budgets);
    await admission.start();
    // An auth server in this process has warned already.
    if (remote) redis?.commands.warnOfUnsafeSettings({ durable: false }).catch(() => {});
    if (this.#closed) admission.stop();
    else this.admission = admission;
    return admission;
  }
}
