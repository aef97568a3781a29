// Bounds the requests that wait for the site, each of which holds a connection to it.

import type { ServerResponse } from 'node:http';

const MAX_AWAITING_SITE = 1024;
const MAX_QUEUED = 10_000;
const MAX_PIPELINED = 256;

const pipelined = new WeakMap<object, number>();

/**
 * Calls `serve` once the connection's earlier requests have been answered. Returns false if too
 * many are waiting. The caller then refuses, and Node stops reading a connection whose replies pile
 * up.
 */
export function queuePipelined(response: ServerResponse, serve: () => void): boolean {
  const { socket } = response.req;
  const add = (change: number) => pipelined.set(socket, (pipelined.get(socket) ?? 0) + change);
  if ((pipelined.get(socket) ?? 0) >= MAX_PIPELINED) return false;
  add(1);
  response.once('socket', () => {
    add(-1);
    // Node is still handing the connection over.
    process.nextTick(serve);
  });
  return true;
}

/** Limits the requests that await the site. Each holds a slot until its reply's headers arrive. */
export class ConcurrencyLimit {
  #taken = 0;
  readonly #queue = new Set<() => void>();

  constructor(private readonly limit = MAX_AWAITING_SITE) {}

  /** Takes a slot if one is free. The caller must `release` it. */
  tryAcquire(): boolean {
    if (this.#taken >= this.limit) return false;
    this.#taken++;
    return true;
  }

  /**
   * Calls `send` when a slot has been taken for it, or `refuse` if none is free within `timeoutMs`
   * or the queue is full.
   */
  wait(send: () => void, refuse: () => void, timeoutMs: number): void {
    if (this.#queue.size >= MAX_QUEUED) refuse();
    else {
      const timer = setTimeout(() => this.#queue.delete(next) && refuse(), timeoutMs).unref();
      const next = () => {
        clearTimeout(timer);
        send();
      };
      this.#queue.add(next);
    }
  }

  readonly release = (): void => {
    if (this.#queue.size === 0) {
      this.#taken--;
      return;
    }
    const next = this.#queue.values().next().value as () => void;
    this.#queue.delete(next);
    queueMicrotask(next);
  };
}
