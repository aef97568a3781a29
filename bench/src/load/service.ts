// The service that every server of a run serves: default settings, and one `keyed` plan.

import { randomBytes } from 'node:crypto';

export interface BenchService {
  /** In hex. */
  readonly seed: string;
  readonly epochSeconds: number;
}

const PERIOD_SECONDS = 360 * 86_400;

export function newService(epochSeconds: number): BenchService {
  return { seed: randomBytes(32).toString('hex'), epochSeconds };
}

export function sourceOf({ seed, epochSeconds }: BenchService) {
  const config = { origins: ['http://localhost'], epochSeconds, periodSeconds: PERIOD_SECONDS };
  return { seed: Buffer.from(seed, 'hex'), config };
}

export function periodOf({ epochSeconds }: BenchService, epoch: number): number {
  return Math.floor((epoch * epochSeconds) / PERIOD_SECONDS);
}

export const SERVICE = newService(15);

export const currentEpoch = (): number => Math.floor(Date.now() / 1000 / SERVICE.epochSeconds);

/**
 * Messages are made ahead for this epoch, and the servers' clocks are then set to it. It lies in
 * the future, because Redis expires records by the real clock.
 */
export const FIRST_EPOCH =
  (Math.ceil(Date.now() / 1000 / PERIOD_SECONDS) * PERIOD_SECONDS) / SERVICE.epochSeconds + 1000;

/**
 * Limits that are still counted but never reached. With the defaults, a run would measure only
 * them.
 */
export const LIFTED_BUDGETS = { bytesPerSecond: 1e12, requestsPerEpoch: 1e9 };
