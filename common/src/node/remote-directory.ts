// Keeps a fresh copy of a service's directory (its signed list of plans and public keys), for a
// gateway or a transit gate. The directory lists keys for future periods too, so both keep working
// while the auth server is unreachable.

import type { ReadableStream } from 'node:stream/web';
import { setTimeout as sleep } from 'node:timers/promises';
import { getStreamAsBuffer } from 'get-stream';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { MAX_DIRECTORY_BYTES, openDirectory, type Service } from '../directory.ts';
import { epochStart } from '../epochs.ts';
import { AnonPassError } from '../errors.ts';
import { ROUTES } from '../http.ts';
import type { Logger } from './logger.ts';

const MIN_INTERVAL_MS = 1000;
const MAX_INTERVAL_MS = 60_000;
const RETRY_MS = 5000;
const TIMEOUT_MS = 5000;

export type DirectorySource =
  | {
      /** Any origin of the service. */
      readonly url: string;
    }
  | {
      readonly url?: undefined;
      /** The signed directory's text, or a function that gives the latest. */
      readonly directory: string | (() => string | Promise<string>);
    };

async function download(url: URL): Promise<string> {
  try {
    const response = await fetch(url, {
      redirect: 'error',
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) {
      await response.body?.cancel();
      throw new Error(`status ${response.status}`);
    }
    const body = response.body as ReadableStream;
    return (await getStreamAsBuffer(body, { maxBuffer: MAX_DIRECTORY_BYTES })).toString();
  } catch (error) {
    const { message, cause } = error as Error & { cause?: { code?: string; message?: string } };
    const why = cause?.code ?? cause?.message ?? message;
    throw new AnonPassError('directory_unavailable', `${url.origin}: ${why}.`);
  }
}

function read(source: DirectorySource): string | Promise<string> {
  if (source.url !== undefined) return download(new URL(ROUTES.directory, source.url));
  return typeof source.directory === 'string' ? source.directory : source.directory();
}

export class RemoteDirectory {
  /** The last good copy, kept for as long as the auth server is away. */
  copy: { readonly service: Service; readonly body: string } | undefined;
  /** Resolves with the first good copy, however long that takes. */
  readonly first: Promise<Service>;
  readonly #closed = new AbortController();
  #serviceId: string | undefined;
  #next: Promise<Service> | undefined;
  #fetchedAt = Number.NEGATIVE_INFINITY;
  #fault: string | undefined;
  #onCopy: ((service: Service) => void) | undefined;

  /** Without a `serviceId`, the first one seen is pinned. */
  constructor(
    private readonly source: DirectorySource,
    serviceId: string | undefined,
    private readonly logger: Logger,
  ) {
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
        // Fetch at least twice in each period, because subscribers' agents look in the gateway's
        // copy for the keys of the coming periods.
        (service) => Math.min(MAX_INTERVAL_MS, epochStart(service, service.periodEpochs) / 2),
        () => (this.copy ? RETRY_MS : MIN_INTERVAL_MS),
      );
      await sleep(interval, undefined, { ref: false, signal: this.#closed.signal }).catch(() => {});
    }
  }

  async #fetchWhenDue(): Promise<Service> {
    const waitMs = this.#fetchedAt + MIN_INTERVAL_MS - performance.now();
    if (waitMs > 0) await sleep(waitMs);
    this.#fetchedAt = performance.now();
    try {
      this.copy = await this.#fetch();
    } catch (error) {
      this.#report((error as Error).message);
      throw error;
    }
    this.#report(undefined);
    this.#onCopy?.(this.copy.service);
    return this.copy.service;
  }

  async #fetch(): Promise<{ service: Service; body: string }> {
    const { verifyDirectory } = await loadCore();
    this.#closed.signal.throwIfAborted();
    const body = await read(this.source);
    const service = openDirectory(body, verifyDirectory);
    this.#serviceId ??= service.serviceId;
    if (service.serviceId !== this.#serviceId) {
      const detail = `It is that of service ${service.serviceId}, not ${this.#serviceId}.`;
      throw new AnonPassError('service_changed', detail);
    }
    return { service, body };
  }

  /** Logs only when the fault changes, so that retries do not fill the log. */
  #report(fault: string | undefined): void {
    if (fault === this.#fault || this.#closed.signal.aborted) return;
    this.#fault = fault;
    if (fault) this.logger.warn(`The directory cannot be used: ${fault}`);
    else this.logger.info('The directory is back.');
  }
}
