// The anonymous half of an auth server. It serves the directory (the service's signed settings and
// public keys) and the time, and checks logins and re-ups, which extend a session.

import type { Registry } from 'prom-client';
import { epochAt } from '../../common/src/epochs.ts';
import type { LocalAuth } from '../../common/src/local-auth.ts';
import { createLogger, type Logger } from '../../common/src/node/logger.ts';
import type { RedisConnection } from '../../common/src/node/redis.ts';
import { type SpendParts, Spends } from './allowances/spends.ts';
import { openSpentTokens } from './allowances/spent-tokens.ts';
import { DEFAULT_FAILURES_PER_MINUTE } from './config.ts';
import { FailureLimit } from './failure-limit.ts';
import { stateFolder } from './files.ts';
import type { HeldTokens } from './held-tokens/store.ts';
import { publicRoutes } from './http/public-routes.ts';
import { standalone } from './http/scope.ts';
import { loadBundle } from './keys/bundle.ts';
import { Keyring } from './keys/keyring.ts';
import { createMetrics } from './metrics.ts';
import type { Observer } from './records.ts';
import { Sessions } from './sessions/sessions.ts';
import { VerifyQueue } from './sessions/verify-queue.ts';
import { openHeldTokens, withRedis } from './stores.ts';
import type { Registration } from './vouchers/registration.ts';

/**
 * A gateway in this process passes on no reader's address, so its failures count as one caller's.
 */
const IN_PROCESS = { ip: 'gateway' };

export interface ServerOptions {
  /** A Redis URL. Replicas need one; without it, state stays with this process. */
  readonly redis?: string;
  /** Unix milliseconds. */
  readonly now?: () => number;
  readonly logger?: Logger;
  /** A prom-client registry to add the server's metrics to. */
  readonly metrics?: Registry;
  /** Sees registrations, logins, re-ups and spends. Without it the server keeps no such record. */
  readonly observe?: Observer;
}

export interface LoginServer extends LocalAuth {
  /** The signed directory of this moment, as its route serves it. */
  directory(): string;
  /** How many sessions are live in this epoch, over all replicas. */
  liveSessions(): Promise<number>;
  /** Rejects while logins would fail. */
  ready(): Promise<void>;
  close(): Promise<void>;
}

export interface LoginServerOptions extends ServerOptions {
  /** A file made by `anonpass bundle`. */
  readonly bundle: string;
  /** Without Redis, the folder that keeps spent tokens. Default: ~/.local/state/anonpass. */
  readonly dir?: string;
  /** As in a service's config. */
  readonly trustProxy?: readonly string[];
}

interface LoginServerParts extends Omit<ServerOptions, 'redis'> {
  readonly keyring: Keyring;
  readonly registration?: Registration;
  readonly refreshCounts?: SpendParts['refreshCounts'];
  /** Without Redis, the folder that keeps spent tokens. */
  readonly dir?: string;
  /** A store that the caller owns. */
  readonly heldTokens?: HeldTokens;
  readonly redis: RedisConnection | undefined;
  readonly now: () => number;
  readonly logger: Logger;
  readonly failuresPerMinute: number;
  readonly trustProxy?: readonly string[];
}

/** Wires up the routes. Both a full auth server and one that runs from a bundle use it. */
export async function assembleLoginServer(parts: LoginServerParts): Promise<LoginServer> {
  const { keyring, registration, refreshCounts, dir, redis, now, logger, observe } = parts;
  const heldTokens =
    parts.heldTokens ?? openHeldTokens(keyring.at(now()).service, redis, now, logger);
  const metrics = createMetrics(parts.metrics, () => queue.length);
  const queue: VerifyQueue = new VerifyQueue({ onBatch: metrics.countBatch });
  const failures = new FailureLimit(parts.failuresPerMinute, now);
  const sessions = new Sessions({ keyring, heldTokens, queue, failures, now, observe });
  const spentTokens = await openSpentTokens(keyring.at(now()).service, { redis, dir, now, logger });
  const spends = new Spends({ keyring, spentTokens, queue, failures, refreshCounts, now, observe });
  const handlers = { sessions, spends, registration, refreshCounts };
  const plugin = publicRoutes({ ...handlers, keyring, failures, metrics, logger, now });
  const app = await standalone(plugin, parts.trustProxy);
  return {
    plugin,
    handle: (request, response) => app.routing(request, response),
    service: () => keyring.at(now()).service,
    directory: () => keyring.at(now()).directory,
    now,
    async spend(message) {
      await spends.claim(message, IN_PROCESS);
    },
    onGrant: (listener) => void sessions.listeners.push(listener),
    liveSessions: async () => heldTokens.count(epochAt(keyring.at(now()).service, now())),
    async ready() {
      // Throws if there are no keys for the present period, as when a bundle has run out.
      keyring.at(now());
      await redis?.ping();
    },
    async close() {
      if (!parts.heldTokens) heldTokens.close?.();
      await spentTokens.close?.();
      redis?.close();
      keyring.releaseKeys();
    },
  };
}

/**
 * Starts a server from a key bundle, which has no secret for issuing passes. It can check only
 * plans of the `public` suite, whose proofs are verified with a public key.
 */
export async function createLoginServer(options: LoginServerOptions): Promise<LoginServer> {
  const { now = Date.now, logger = createLogger() } = options;
  const source = await loadBundle(options.bundle);
  const end = new Date(source.endsAt).toISOString();
  if (source.endsAt <= now())
    throw new Error(`${options.bundle} ran out at ${end}. Make a new one.`);
  logger.info(`The key bundle lasts until ${end}.`);
  const keyring = new Keyring(source, now());
  const failuresPerMinute = DEFAULT_FAILURES_PER_MINUTE;
  const { allowances } = keyring.at(now()).service;
  const dir = options.dir ?? stateFolder();
  return withRedis(options.redis, { logger, durable: allowances !== undefined }, (redis) =>
    assembleLoginServer({ ...options, dir, keyring, redis, now, logger, failuresPerMinute }),
  );
}
