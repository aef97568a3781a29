// The connection to Redis. A command is sent again when its connection drops, though Redis may
// have run it already, so every command given to `run` or `script` must be safe to repeat.

import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cluster, Redis, type RedisOptions } from 'ioredis';
import { AnonPassError } from '../errors.ts';
import type { Logger } from './logger.ts';
import * as checks from './redis-checks.ts';
import { findTlsFault, tlsOptions } from './redis-tls.ts';
import { parseRedisUrl, type RedisAddress } from './redis-url.ts';

/** Leaves room to answer 503 within two seconds. */
const DEADLINE_MS = 1500;
const RETRY_MS = 50;
const START_TIMEOUT_MS = 10_000;
const LOG_INTERVAL_MS = 10_000;
const UNREACHABLE =
  /ECONNREFUSED|E\w+UNREACH|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|CLUSTERDOWN|no answer|unreachable/;

type Argument = string | number | Buffer;
export type RedisClient = Redis | Cluster;
export type RedisScript<Reply> = (keys: Argument[], args: Argument[]) => Promise<Reply>;

function createClient(address: RedisAddress): RedisClient {
  const { topology, nodes, username, password, db } = address;
  const reconnectDelay = (attempt: number): number => Math.min(attempt * RETRY_MS, 500);
  const tls = address.tls ? tlsOptions(address) : undefined;
  // ioredis neither queues nor resends, so nothing is sent after its caller has given up.
  const shared = { enableOfflineQueue: false, enableAutoPipelining: true };
  const node = {
    username,
    password,
    tls,
    connectTimeout: 2 * DEADLINE_MS,
    socketTimeout: 2 * DEADLINE_MS,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    protocol: 2,
  } satisfies RedisOptions;
  if (topology === 'cluster') {
    return new Cluster(nodes, {
      ...shared,
      redisOptions: node,
      clusterRetryStrategy: reconnectDelay,
      maxRedirections: 3,
      retryDelayOnFailover: RETRY_MS,
      retryDelayOnClusterDown: RETRY_MS,
      slotsRefreshInterval: 5000,
      // Certificates name hosts, so a host must not be swapped for its address.
      ...(tls && { dnsLookup: (name, done) => done(null, name) }),
    });
  }
  const sentinel = {
    sentinels: nodes,
    name: address.masterName,
    sentinelUsername: address.sentinelUsername,
    sentinelPassword: address.sentinelPassword,
    sentinelCommandTimeout: DEADLINE_MS,
    sentinelTLS: tls,
    enableTLSForSentinelMode: address.tls,
    failoverDetector: true,
  } satisfies RedisOptions;
  return new Redis({
    ...shared,
    ...node,
    ...(topology === 'sentinel' ? sentinel : nodes[0]),
    db,
    retryStrategy: reconnectDelay,
    reconnectOnError: ({ message }) => message.includes('READONLY'),
  });
}

/** Redis is down or still starting, so a later try may work with no change of settings. */
export class RedisUnreachableError extends Error {}

function causeOf({ name, message, code }: NodeJS.ErrnoException): string {
  return name === 'AbortError' ? 'no answer' : message || code || name;
}

export class RedisConnection {
  /** If true, all keys of one call must be in the same hash slot. */
  isSharded: boolean;
  /** The URL without its credentials. */
  readonly label: string;
  readonly #topology: RedisAddress['topology'];
  readonly #client: RedisClient;
  readonly #logger: Logger;
  #downSince: number | undefined;
  #loggedAt = Number.NEGATIVE_INFINITY;

  private constructor(address: RedisAddress, logger: Logger) {
    this.#topology = address.topology;
    this.isSharded = address.topology === 'cluster';
    this.label = address.label;
    this.#logger = logger;
    this.#client = createClient(address);
  }

  /** Throws, naming the cause, unless Redis can be used. From then on it reconnects by itself. */
  static async open(
    url: string,
    logger: Logger,
    { publishes = false } = {},
  ): Promise<RedisConnection> {
    const address = parseRedisUrl(url);
    const connection = new RedisConnection(address, logger);
    const client = connection.#client;
    try {
      await once(client, 'ready', { signal: AbortSignal.timeout(START_TIMEOUT_MS) });
      client.on('error', (error: Error) => connection.#logFailure(error));
      const call = (name: string, ...args: Argument[]) => client.call(name, ...args);
      await checks.requireCommands(call);
      connection.isSharded ||= await checks.isSharded(call);
      if (publishes) await checks.requireChannels(call);
    } catch (error) {
      client.on('error', () => {}).disconnect();
      const { lastNodeError } = error as { lastNodeError?: Error };
      const cause =
        (address.tls && (await findTlsFault(address))) ||
        causeOf(lastNodeError ?? (error as Error));
      const message = `Redis at ${connection.label} cannot be used: ${cause}`;
      throw UNREACHABLE.test(cause) ? new RedisUnreachableError(message) : new Error(message);
    }
    client.on('close', () => {
      connection.#downSince ??= performance.now();
    });
    client.on('ready', () => {
      connection.#downSince = undefined;
      logger.info(`Redis at ${connection.label} is back.`);
    });
    return connection;
  }

  /**
   * Runs a command, retrying through a short outage or failover, and settles within `DEADLINE_MS`.
   * Every failure is `store_unavailable`.
   */
  run<Reply>(command: (client: RedisClient) => Promise<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      let waiting = true;
      const fail = (error: Error): void => {
        if (!waiting) return;
        waiting = false;
        clearTimeout(timer);
        this.#logFailure(error);
        // No `cause`: an ioredis error carries the command's arguments.
        reject(new AnonPassError('store_unavailable'));
      };
      // One more turn of the event loop reads a reply that came while this process was stalled.
      const timer = setTimeout(() => setImmediate(fail, new Error('no answer')), DEADLINE_MS);
      const attempt = (): void => {
        if (!waiting) return;
        command(this.#client).then(
          (reply) => {
            waiting = false;
            clearTimeout(timer);
            resolve(reply);
          },
          (error: Error) =>
            this.#isRetryable(error) ? sleep(RETRY_MS).then(attempt) : fail(error),
        );
      };
      attempt();
    });
  }

  /** Makes a Lua script callable through `run`. */
  script<Reply>(lua: string): RedisScript<Reply> {
    const commands = this.#client as unknown as Record<
      string,
      ((...args: Argument[]) => Promise<Reply>) | undefined
    >;
    const digest = createHash('sha256').update(lua).digest('hex');
    // Auto-pipelining routes by a call's first argument, so the key count cannot be one of them.
    const byKeyCount: ((...args: Argument[]) => Promise<Reply>)[] = [];
    const define = (numberOfKeys: number) => {
      const name = `script${digest}x${numberOfKeys}`;
      this.#client.defineCommand(name, { lua, numberOfKeys });
      return commands[name] as (...args: Argument[]) => Promise<Reply>;
    };
    return (keys, args) => {
      byKeyCount[keys.length] ??= define(keys.length);
      const command = byKeyCount[keys.length] as (...args: Argument[]) => Promise<Reply>;
      return this.run((client) => command.call(client, ...keys, ...args));
    };
  }

  /** Runs a command on every master. */
  onMasters<Reply>(command: (node: Redis) => Promise<Reply>): Promise<Reply[]> {
    return this.run(async (client) => {
      if (client.status !== 'ready') throw new Error('not connected');
      return Promise.all(
        (client instanceof Cluster ? client.nodes('master') : [client]).map(command),
      );
    });
  }

  /** Rejects unless Redis would take a write now. */
  async ping(): Promise<void> {
    await this.run((client) => checks.probeWrites(client, this.isSharded));
  }

  /** With `durable`, it also warns of settings under which Redis forgets writes in a restart. */
  async warnOfUnsafeSettings({ durable }: { durable: boolean }): Promise<void> {
    const expected = { durable, failsOver: this.#topology === 'sentinel' };
    const warnings = await this.onMasters((node) => checks.unsafeSettings(node, expected));
    for (const text of new Set(warnings.flat()))
      this.#logger.warn(`Redis at ${this.label} ${text}`);
  }

  close(): void {
    this.#client.disconnect();
  }

  /** Whether trying again within the deadline could help. */
  #isRetryable({ name, message }: Error): boolean {
    if (this.#client.status === 'end') return false;
    if (this.#downSince !== undefined) return performance.now() - this.#downSince < DEADLINE_MS;
    return name !== 'ReplyError' || /READONLY|LOADING|CLUSTERDOWN|TRYAGAIN|MOVED|ASK/.test(message);
  }

  /** Logs at most one failure in each interval, so that an outage does not flood the log. */
  #logFailure(error: Error): void {
    if (performance.now() - this.#loggedAt < LOG_INTERVAL_MS) return;
    this.#loggedAt = performance.now();
    this.#logger.error(`Redis at ${this.label} is failing: ${causeOf(error)}`);
  }
}
