// The keys in use at a moment, which change with each period (a week by default). Issuer keys sign
// and verify passes, and ticket keys sign the tickets that admit a session. The directory is the
// signed document that publishes both. Keys live in the core's memory, and must be freed.

import {
  MAX_DIRECTORY_BYTES,
  openDirectory,
  type Plan,
  type PublishedKey,
  type Service,
} from '../../../common/src/directory.ts';
import { type Calendar, epochsOf, periodAt } from '../../../common/src/epochs.ts';
import { fromBase64url } from '../../../common/src/schemas.ts';
import type { Core, Grant, Receipt, Signer, Suite, Verifier } from '../../../wasm-core/src/core.ts';

/** How long replaced keys stay in memory, so that requests which are using them can finish. */
const RETIRE_AFTER_MS = 60_000;

/** Returns undefined for a key that this server cannot use. */
export type OpenKey<V> = (plan: Plan, key: PublishedKey, service: Service) => V | undefined;

export interface KeySource<V extends Verifier> {
  readonly core: Core;
  readonly calendar: Calendar;
  /** The signed directory to serve during a period. */
  directory(period: number): string;
  readonly open: OpenKey<V>;
  ticketSeed(period: number): Uint8Array;
}

export interface ActiveKey<V extends Verifier = Verifier> {
  readonly id: string;
  readonly plan: Plan;
  readonly period: number;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
  readonly verifier: V;
}

export async function loadSuites(core: Core, plans: readonly Plan[]): Promise<Map<string, Suite>> {
  const names = [...new Set(plans.map(({ suite }) => suite))];
  return new Map(
    await Promise.all(names.map(async (name) => [name, await core.suite(name)] as const)),
  );
}

/** One directory's issuer keys, each loaded into the core when first asked for. */
export class KeySet<V extends Verifier = Verifier> {
  readonly service: Service;
  readonly #active = new Map<string, ActiveKey<V>>();

  constructor(
    readonly directory: string,
    core: Core,
    private readonly open: OpenKey<V>,
  ) {
    if (Buffer.byteLength(directory) > MAX_DIRECTORY_BYTES) {
      throw new Error('The directory is larger than agents accept. List fewer attribute values.');
    }
    this.service = openDirectory(directory, (...args) => core.verifyDirectory(...args));
  }

  find(keyId: string): ActiveKey<V> | undefined {
    return this.#active.get(keyId) ?? this.#activate(keyId);
  }

  /** Wipes the keys after a delay, which lets the requests that are using them finish. */
  retire(): void {
    setTimeout(() => {
      for (const { verifier } of this.#active.values()) verifier.free();
    }, RETIRE_AFTER_MS).unref();
  }

  #activate(id: string): ActiveKey<V> | undefined {
    const { service } = this;
    const published = service.issuerKeys.find((key) => key.id === id);
    const plan = service.plans.find((candidate) => candidate.id === published?.plan);
    const verifier = published && plan && this.open(plan, published, service);
    if (!verifier) return undefined;
    const { period } = published;
    const key = { id, plan, period, ...epochsOf(service, period), verifier };
    this.#active.set(id, key);
    return key;
  }
}

export class Keyring<V extends Verifier = Verifier> {
  readonly #signers = new Map<number, Signer>();
  readonly #serviceId: Uint8Array;
  #period: number;
  #keys: KeySet<V>;

  constructor(
    private readonly source: KeySource<V>,
    time: number,
  ) {
    this.#period = periodAt(source.calendar, time);
    this.#keys = this.#load(this.#period);
    this.#serviceId = fromBase64url(this.#keys.service.serviceId);
  }

  at(time: number): KeySet<V> {
    const period = periodAt(this.source.calendar, time);
    if (period !== this.#period) {
      const keys = this.#load(period);
      // Frees the former period's keys.
      this.releaseKeys();
      [this.#period, this.#keys] = [period, keys];
    }
    return this.#keys;
  }

  /** Makes the next `at` load the directory again, since NaN equals no period. */
  reload(): void {
    this.#period = Number.NaN;
  }

  signTicket(period: number, grant: Grant): Uint8Array {
    return this.#signer(period).signTicket(this.#serviceId, grant);
  }

  signReceipt(
    period: number,
    receipt: Omit<Receipt, 'serviceId'>,
  ): { key: Uint8Array; signature: Uint8Array } {
    const signer = this.#signer(period);
    return {
      key: signer.publicKey,
      signature: signer.signReceipt({ ...receipt, serviceId: this.#serviceId }),
    };
  }

  #signer(period: number): Signer {
    let signer = this.#signers.get(period);
    if (!signer) {
      signer = this.source.core.signer(this.source.ticketSeed(period));
      this.#signers.set(period, signer);
    }
    return signer;
  }

  /**
   * Frees the keys' memory in the core. It runs whenever `at` loads a directory, and at shutdown.
   */
  releaseKeys(): void {
    this.#keys.retire();
    for (const signer of this.#signers.values()) signer.free();
    this.#signers.clear();
  }

  #load(period: number): KeySet<V> {
    const { source } = this;
    return new KeySet(source.directory(period), source.core, (...args) => source.open(...args));
  }
}
