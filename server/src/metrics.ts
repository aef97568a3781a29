// The auth server's Prometheus metrics. Labels come from fixed lists, never from a request.

import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import type { Lane } from './sessions/verify-queue.ts';

export interface Metrics {
  /** `outcome` is `ok` or an error code. */
  countRequest(route: string, outcome: string): void;
  countBatch(lane: Lane, size: number): void;
}

export function createMetrics(registry: Registry | undefined, queued: () => number): Metrics {
  const registers = registry ? [registry] : [];
  // Requests are counted here until a scrape, because prom-client hashes labels on each increment.
  const tallies = new Map<string, Map<string, number>>();
  new Counter({
    name: 'anonpass_auth_requests_total',
    help: 'Requests to the auth server, by route and outcome',
    labelNames: ['route', 'outcome'],
    registers,
    collect() {
      for (const [route, outcomes] of tallies) {
        for (const [outcome, count] of outcomes) this.inc({ route, outcome }, count);
      }
      tallies.clear();
    },
  });
  new Gauge({
    name: 'anonpass_auth_queued_proofs',
    help: 'Proofs waiting for a thread',
    registers,
    collect() {
      this.set(queued());
    },
  });
  const batches = new Histogram({
    name: 'anonpass_auth_reup_batch_size',
    help: 'Re-ups verified together',
    buckets: [1, 2, 4, 8, 16, 32, 64, 256],
    registers,
  });
  return {
    countRequest(route, outcome) {
      const outcomes = tallies.get(route) ?? new Map<string, number>();
      tallies.set(route, outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1));
    },
    countBatch(lane, size) {
      if (lane === 'reup') batches.observe(size);
    },
  };
}
