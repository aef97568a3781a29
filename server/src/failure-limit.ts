// Counts failed attempts by address, in memory and for a minute. Many subscribers may share one
// address with an attacker, so a valid request is never refused for being over the limit.

import { LRUCache } from 'lru-cache';
import { AnonPassError } from '../../common/src/errors.ts';

const WINDOW_MS = 60_000;
const MAX_TRACKED = 10_000;

/** Pass Fastify's request itself. Its `ip` is a costly getter, and is read only when needed. */
export interface Caller {
  readonly ip: string;
}

export class FailureLimit {
  readonly #failures = new LRUCache<string, number>({ max: MAX_TRACKED });
  #windowStart = 0;

  /** A `limit` of 0 turns it off. */
  constructor(
    private readonly limit: number,
    private readonly now: () => number,
  ) {}

  isOver(caller: Caller): boolean {
    if (this.#failures.size === 0) return false;
    this.#resetIfWindowEnded();
    return (this.#failures.get(caller.ip) ?? 0) >= this.limit;
  }

  count({ ip }: Caller): void {
    if (this.limit === 0) return;
    this.#resetIfWindowEnded();
    this.#failures.set(ip, (this.#failures.get(ip) ?? 0) + 1);
  }

  /**
   * Counts a failure. Returns `error`, or `too_many_attempts` if the caller had already reached the
   * limit.
   */
  refuse(caller: Caller, error: AnonPassError): AnonPassError {
    const over = this.isOver(caller);
    this.count(caller);
    return over ? new AnonPassError('too_many_attempts') : error;
  }

  #resetIfWindowEnded(): void {
    const time = this.now();
    // A clock that was set back ends the window too.
    if (Math.abs(time - this.#windowStart) < WINDOW_MS) return;
    this.#windowStart = time;
    this.#failures.clear();
  }
}
