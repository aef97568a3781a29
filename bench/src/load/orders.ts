// Fills a ledger with members. The product's own code makes each record and its indexes, but many
// share one write, so that a million take minutes.

import { createLogger } from '../../../dist/common/src/node/logger.js';
import { openLedger } from '../../../dist/server/src/ledger/open.js';
import { withRedis } from '../../../dist/server/src/stores.js';
import { rulesOf } from '../../../dist/server/src/vouchers/billing.js';
import { emptyRecord, setGrant } from '../../../dist/server/src/vouchers/granting.js';
import { OrderTransaction } from '../../../dist/server/src/vouchers/order-transaction.js';
import { codeKey } from '../../../dist/server/src/vouchers/record.js';
import { historyTermsOf } from '../../../dist/server/src/vouchers/views.js';
import { parseConfig, SeedKeys } from '../product.ts';
import { SERVICE, sourceOf } from './service.ts';

const DAY_MS = 86_400_000;
const ORDERS_IN_A_WRITE = 1000;
const CANCELLED_ONE_IN = 50;

export const addressOf = (member: number): string => `reader.${member}@example.com`;

/**
 * Adds the members numbered `from` to `to - 1`, none of whom may exist yet. Their orders' ends are
 * spread from 100 days ago to 300 days ahead.
 */
export async function addMembers(
  { dir, redis: url }: { dir: string; redis?: string },
  from: number,
  to: number,
): Promise<void> {
  const { seed, config } = sourceOf(SERVICE);
  const keys = await SeedKeys.load({ seed, config: parseConfig(config) });
  const [logger, service, now] = [createLogger(), rulesOf(keys), Date.now()];

  async function add(transaction: OrderTransaction, i: number): Promise<void> {
    const endsAt = now + Math.round((((i * Math.SQRT2) % 1) * 400 - 100) * DAY_MS);
    const context = { service, time: endsAt - 365 * DAY_MS };
    const member = { orderId: `cus_${i}`, outsideIds: [`sub_${i}`], email: addressOf(i) };
    const record = emptyRecord(member.orderId, context.time);
    const cancelled = i % CANCELLED_ONE_IN === 0;
    setGrant(record, { member, terms: { source: 'billing', endsAt, cancelled } }, context);
    const { orderId, createdAt: time } = record;
    transaction.set(codeKey(keys.voucherCode(orderId, 0)), JSON.stringify([orderId, 0, 0]));
    await transaction.save(record, time);
    const terms = historyTermsOf(record, context);
    await transaction.addToHistory(orderId, { time, by: 'billing', kind: 'created', terms });
  }

  await withRedis(url, { logger, durable: true }, async (redis) => {
    const ledger = await openLedger({ keys, dir, redis, logger, role: 'billing' });
    const asIfEmpty = {
      ...ledger,
      read: async () => undefined,
      write: ({ set, add }: Parameters<typeof ledger.write>[0]) => ledger.write({ set, add }),
    };
    let writing: Promise<unknown> = Promise.resolve();
    for (let first = from; first < to; first += ORDERS_IN_A_WRITE) {
      const transaction = new OrderTransaction(asIfEmpty);
      for (let i = first; i < Math.min(to, first + ORDERS_IN_A_WRITE); i++)
        await add(transaction, i);
      await writing;
      writing = transaction.commit();
    }
    await writing;
    await ledger.close?.();
    redis?.close();
  });
}
