import { setTimeout as sleep } from 'node:timers/promises';
import { Gauge, type Registry } from 'prom-client';
import type { Vouchers } from './billing.ts';

/** A count reads the whole ledger, so it rests this many times as long as it took. */
const REST_FACTOR = 50;
/** After this a scrape makes do with the count before. */
const SCRAPE_WAIT_MS = 1000;

export function addOrderMetric(registry: Registry, vouchers: Pick<Vouchers, 'count'>): void {
  let counting: Promise<void> | undefined;
  let dueAt = 0;
  const gauge = new Gauge({
    name: 'anonpass_orders',
    help: 'Orders in the ledger, by plan and status',
    labelNames: ['plan', 'status'],
    registers: [registry],
    async collect() {
      if (performance.now() >= dueAt) counting ??= recount();
      if (counting)
        await Promise.race([counting, sleep(SCRAPE_WAIT_MS, undefined, { ref: false })]);
    },
  });

  async function recount(): Promise<void> {
    const startedAt = performance.now();
    // The ledger logs its own failures, and the other metrics matter most just then.
    const counted = await vouchers.count().catch(() => undefined);
    gauge.reset();
    for (const [plan, tally] of Object.entries(counted?.plans ?? {})) {
      for (const [status, orders] of Object.entries(tally)) gauge.set({ plan, status }, orders);
    }
    dueAt = startedAt + (performance.now() - startedAt) * REST_FACTOR;
    counting = undefined;
  }
}
