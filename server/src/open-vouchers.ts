import { createLogger, type Logger } from '../../common/src/node/logger.ts';
import { SeedKeys } from './keys/seed.ts';
import { openLedger } from './ledger/open.ts';
import { loadService } from './service-dir.ts';
import { withRedis } from './stores.ts';
import { createVouchers, type Vouchers } from './vouchers/billing.ts';

export interface VouchersOptions {
  readonly dir: string;
  /** The server's Redis URL, if it has one. */
  readonly redis?: string;
  readonly logger?: Logger;
}

/** The billing functions, for a process beside the server. Refuses any ledger but the server's. */
export async function openVouchers(
  options: VouchersOptions,
): Promise<Vouchers & { close(): Promise<void> }> {
  const { dir, logger = createLogger() } = options;
  const keys = await SeedKeys.load(await loadService({ dir }));
  return withRedis(options.redis, { logger, durable: true }, async (redis) => {
    const ledger = await openLedger({ keys, dir, redis, logger, role: 'billing' });
    return {
      ...createVouchers(keys, ledger, Date.now),
      async close() {
        await ledger.close?.();
        redis?.close();
      },
    };
  });
}
