// Brings the orders of earlier releases to the present format, and into the indexes.

import type { Logger } from '../../../common/src/node/logger.ts';
import { type Ledger, pagesOf } from '../ledger/store.ts';
import { OrderTransaction, transact } from './order-transaction.ts';
import { ORDER_PREFIX } from './record.ts';
import { readRecord } from './record-formats.ts';

const MIGRATED_KEY = 'orders-format';
const FORMAT = '2';
const REPORT_EVERY = 50_000;

/** Several processes may run this at once, and a run that was killed is safe to repeat. */
export async function migrateLedger(ledger: Ledger, logger?: Logger): Promise<void> {
  if ((await ledger.read(MIGRATED_KEY)) === FORMAT) return;
  let [done, reportAt] = [0, REPORT_EVERY];
  for await (const entries of pagesOf(ledger, ORDER_PREFIX)) {
    const old = entries.filter(([, text]) => !readRecord(text).indexed);
    // Reading an order converts it, and saving it adds it to the indexes.
    const saveAll = (transaction: OrderTransaction) =>
      Promise.all(
        old.map(async ([key]) => {
          const record = await transaction.order(key.slice(ORDER_PREFIX.length));
          // The record's terms stay the same, so the time has no effect on the weeks' counts.
          if (record) await transaction.save(record, record.createdAt);
        }),
      );
    // Try first with the values of this page, and read them again only after a conflict.
    const attempt = new OrderTransaction(ledger);
    for (const [key, text] of old) attempt.assume(key, text);
    await saveAll(attempt);
    if (!(await attempt.commit())) await transact(ledger, saveAll);

    done += old.length;
    if (done < reportAt) continue;
    logger?.info(`Updating the ledger's format: ${done} orders so far.`);
    reportAt += REPORT_EVERY;
  }
  await ledger.write({ set: [[MIGRATED_KEY, FORMAT]] });
}
