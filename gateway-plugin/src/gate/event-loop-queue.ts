/**
 * Lets a few callers go on in each turn of the event loop. Node accepts one connection a turn, so
 * answering a whole flood in each would keep everyone else from even connecting.
 */
export class EventLoopQueue {
  readonly #waiting: (() => void)[] = [];

  constructor(
    private readonly perTurn: number,
    private readonly maxWaiting: number,
  ) {}

  /**
   * Returns undefined when the queue is full, so that a client that pipelines cannot fill the
   * memory.
   */
  next(): Promise<void> | undefined {
    if (this.#waiting.length >= this.maxWaiting) return undefined;
    return new Promise((resolve) => {
      if (this.#waiting.push(resolve) === 1) setImmediate(() => this.#releaseBatch());
    });
  }

  #releaseBatch(): void {
    for (const resolve of this.#waiting.splice(0, this.perTurn)) resolve();
    if (this.#waiting.length > 0) setImmediate(() => this.#releaseBatch());
  }
}
