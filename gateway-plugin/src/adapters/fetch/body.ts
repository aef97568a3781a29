// Applies a session's limits to a Fetch API Response. The body is slowed to the session's bandwidth
// as it is read, and fails if the session lapses (runs out). The permit is the gate's record of
// this response, and counts against the session's open responses until it is released.

import type { Permit, Transport } from '../../gate/permit.ts';
import { payForSome } from '../../sessions/meter.ts';

/** Bytes handed to the server can no longer be cut, so it gets at most this many at once. */
const MAX_CHUNK_BYTES = 64 * 1024;

export class FetchTransport implements Transport {
  readonly #lapse = new AbortController();

  constructor(
    private readonly permit: Permit,
    private readonly request: Request,
  ) {}

  get gone(): boolean {
    return this.request.signal.aborted;
  }

  get lapsed(): boolean {
    return this.#lapse.signal.aborted;
  }

  cut(): void {
    this.#lapse.abort(new Error('The session lapsed.'));
  }

  /** Releases the permit when the body has been read, has failed or is given up. */
  meterBody(body: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
    const { permit, request } = this;
    const reader = body.getReader();
    const cancel = (reason: unknown): void => {
      permit.release();
      reader.cancel(reason).catch(() => {});
    };
    let rest: Uint8Array = new Uint8Array();
    return new ReadableStream(
      {
        start: (controller) => {
          // The body also fails when the client disconnects. The permit is released then, so
          // nothing would cut a server that went on reading.
          for (const signal of [this.#lapse.signal, request.signal]) {
            const fail = () => {
              controller.error(signal.reason);
              cancel(signal.reason);
            };
            if (signal.aborted) fail();
            else signal.addEventListener('abort', fail, { once: true });
          }
        },
        async pull(controller) {
          try {
            while (rest.length === 0) {
              const { done, value } = await reader.read();
              if (done) {
                permit.release();
                return controller.close();
              }
              rest = typeof value === 'string' ? Buffer.from(value) : value;
            }
            const size = await payForSome(permit.meters, Math.min(rest.length, MAX_CHUNK_BYTES));
            controller.enqueue(rest.subarray(0, size));
            rest = rest.subarray(size);
          } catch (error) {
            cancel(error);
            throw error;
          }
        },
        cancel,
      },
      { highWaterMark: 0 },
    );
  }
}
