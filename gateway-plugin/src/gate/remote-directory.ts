// The gateway's only word with a remote auth server: fetching its signed directory.

import { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import { setTimeout as sleep } from 'node:timers/promises';
import getRawBody from 'raw-body';
import { MAX_DIRECTORY_BYTES, openDirectory, type Service } from '../../../common/src/directory.ts';
import { epochStart } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 60_000;
const RETRY_MS = 5000;
const TIMEOUT_MS = 5000;

export class RemoteDirectory {
  /** The last good copy, kept for as long as the auth server is away. */
  copy: { readonly service: Service; readonly body: string } | undefined;
  /** Resolves with the first good copy, however long that takes. */
  readonly first: Promise<Service>;
  readonly #url: URL;
  readonly #closed = new AbortController();
  #serviceId: string | undefined;
  #next: Promise<Service> | undefined;
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #fault: string | undefined;
  #onCopy: ((service: Service) => void) | undefined;

  /** Without a `serviceId`, the first one seen is pinned. */
  constructor(
    authUrl: string,
    serviceId: string | undefined,
    private readonly logger: Logger,
  ) {
    this.#url = new URL(ROUTES.directory, authUrl);
    this.#serviceId = serviceId;
    this.first = new Promise((resolve) => {
      this.#onCopy = resolve;
    });
    void this.#keepFresh();
  }

  /** Callers share the next fetch, so that no flood of them makes more than one a second. */
  refresh(): Promise<Service> {
    this.#next ??= this.#fetchWhenDue().finally(() => {
      this.#next = undefined;
    });
    return this.#next;
  }

  close(): void {
    this.#closed.abort();
  }

  async #keepFresh(): Promise<void> {
    while (!this.#closed.signal.aborted) {
      const interval = await this.refresh().then(
        // Agents look in the relayed copy for the keys of the periods ahead.
        (service) => Math.min(MAX_INTERVAL_MS, epochStart(service, service.periodEpochs) / 2),
        () => (this.copy ? RETRY_MS : MIN_INTERVAL_MS),
      );
      await sleep(interval, undefined, { ref: false, signal: this.#closed.signal }).catch(() => {});
    }
  }

  async #fetchWhenDue(): Promise<Service> {
    const early = this.#fetchedAt + MIN_INTERVAL_MS - performance.now();
    if (early > 0) await sleep(early, undefined, { ref: false });
    this.#fetchedAt = performance.now();
    try {
      this.copy = await this.#fetch();
    } catch (error) {
      const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
      this.#report(cause?.code ?? cause?.message ?? message);
      throw new AnonPassError('directory_unavailable');
    }
    this.#report(undefined);
    this.#onCopy?.(this.copy.service);
    return this.copy.service;
  }

  async #fetch(): Promise<{ service: Service; body: string }> {
    const { verifyDirectory } = await loadCore();
    this.#closed.signal.throwIfAborted();
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(this.#url, { redirect: 'error', signal });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`It answered ${response.status}.`);
    }
    const stream = Readable.fromWeb(response.body as ReadableStream);
    const bytes = await getRawBody(stream, { limit: MAX_DIRECTORY_BYTES }).finally(() =>
      stream.destroy(),
    );
    const body = bytes.toString();
    const service = openDirectory(body, verifyDirectory);
    this.#serviceId ??= service.serviceId;
    if (service.serviceId !== this.#serviceId) {
      throw new Error(`It is that of service ${service.serviceId}, not ${this.#serviceId}.`);
    }
    return { service, body };
  }

  /** Logs changes alone. */
  #report(fault: string | undefined): void {
    if (fault === this.#fault || this.#closed.signal.aborted) return;
    this.#fault = fault;
    if (fault) this.logger.warn(`The directory at ${this.#url.origin} cannot be used: ${fault}`);
    else this.logger.info(`The directory at ${this.#url.origin} is back.`);
  }
}
