// A full auth server: the anonymous login routes, plus orders and the issuing of passes, which need
// the service's secret seed and its ledger (the database of orders).

import type { FastifyPluginAsync } from 'fastify';
import { createLogger } from '../../common/src/node/logger.ts';
import { AllowanceCounts } from './allowances/counts.ts';
import { MemoryHeldTokens } from './held-tokens/memory.ts';
import { adminRoutes } from './http/admin-routes.ts';
import { Keyring } from './keys/keyring.ts';
import { SeedKeys } from './keys/seed.ts';
import type { GuardedLedger } from './ledger/identity.ts';
import { openLedger } from './ledger/open.ts';
import { assembleLoginServer, type LoginServer, type ServerOptions } from './login-server.ts';
import { loadService, type ServiceSource } from './service-dir.ts';
import { lockFolderAlone, lockFolderShared, type ServingLock } from './serving-lock.ts';
import { withRedis } from './stores.ts';
import { createVouchers, type Vouchers } from './vouchers/billing.ts';
import { addOrderMetric } from './vouchers/metric.ts';
import { Registration } from './vouchers/registration.ts';

export type AuthServerOptions = ServiceSource & ServerOptions;

export interface AuthServer extends LoginServer {
  readonly vouchers: Vouchers;
  /** The admin API as a Fastify plugin, for whoever sends `token` as a bearer token. */
  adminPlugin(token: string): FastifyPluginAsync;
}

export async function createAuthServer(options: AuthServerOptions): Promise<AuthServer> {
  const { dir, now = Date.now, logger = createLogger(), metrics, observe } = options;
  const keys = await SeedKeys.load(await loadService(options));
  const counts = new AllowanceCounts(keys.config, keys.calendar, now);
  const keyring = new Keyring(
    keys.withAllowances((period) => counts.published(period)),
    now(),
  );
  counts.onChange = () => keyring.reload();
  return withRedis(options.redis, { logger, durable: true }, async (redis) => {
    const openTokens = () => new MemoryHeldTokens(keyring.at(now()).service, now, logger);
    let servingLock: ServingLock | undefined;
    let ledger: GuardedLedger | undefined;
    async function closeStores(): Promise<void> {
      await ledger?.close?.();
      servingLock?.release();
    }

    try {
      if (dir && redis) servingLock = await lockFolderShared(dir, logger);
      else if (dir) servingLock = await lockFolderAlone(dir, logger, openTokens);
      ledger = await openLedger({ keys, dir, redis, logger, role: 'server' });
      const refreshCounts = counts.refresh.bind(counts, ledger);
      // A failure must not stop logins. The ledger logs it, and the next use of the counts retries.
      await refreshCounts()?.catch(() => {});
      const vouchers = createVouchers(keys, ledger, now);
      if (metrics) addOrderMetric(metrics, vouchers);
      const registration = new Registration(keys, keyring, ledger, now, observe);
      const { failuresPerMinute, trustProxy } = keys.config;
      const parts = {
        keyring,
        registration,
        refreshCounts,
        dir,
        redis,
        now,
        logger,
        metrics,
        observe,
      };
      const settings = { failuresPerMinute, trustProxy, heldTokens: servingLock?.heldTokens };
      const server = await assembleLoginServer({ ...parts, ...settings });
      return {
        ...server,
        vouchers,
        adminPlugin: (token) => adminRoutes(vouchers, token, logger),
        ready: async () => void (await Promise.all([server.ready(), ledger?.ready()])),
        close: () => server.close().finally(closeStores),
      };
    } catch (error) {
      await closeStores();
      throw error;
    }
  });
}
