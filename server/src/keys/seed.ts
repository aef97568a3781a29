// Derives every key of a service from its seed, so replicas agree without talking. Each period (a
// week by default) has issuer keys, which sign passes, and ticket keys, which sign sessions. A
// rotation adds a newly numbered secret, called a generation.
//
// Never change a derivation label, as that would change every service's keys.

import { createHmac } from 'node:crypto';
import {
  type Directory,
  keyTerms,
  type Plan,
  type PublishedKey,
  serviceIdOf,
  signDirectory,
} from '../../../common/src/directory.ts';
import { type Calendar, periodStart } from '../../../common/src/epochs.ts';
import { toBase64url } from '../../../common/src/schemas.ts';
import { VOUCHER_BYTES } from '../../../common/src/typed-codes.ts';
import type { Core, Issuer, Signer, Suite } from '../../../wasm-core/src/core.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import type { Config } from '../config.ts';
import {
  derive,
  type Generation,
  type Generations,
  generationsOf,
  newestOf,
  PERIODS_PUBLISHED_AHEAD,
} from './generations.ts';
import { type KeySource, loadSuites } from './keyring.ts';

export interface ServiceSecrets {
  readonly seed: Uint8Array | Generations;
  readonly config: Config;
}

export class SeedKeys implements KeySource<Issuer> {
  readonly serviceId: string;
  readonly calendar: Calendar;
  readonly config: Config;
  /** The number of the newest secret, from which new voucher codes derive. */
  readonly generation: number;
  /** Identifies the newest secret without revealing it. */
  readonly fingerprint: string;
  /** Voucher codes of earlier generations are void. */
  readonly codesFrom: number;
  readonly #seed: Generations;
  readonly #voucherKey: Uint8Array;
  readonly #suites: Map<string, Suite>;

  private constructor(
    readonly core: Core,
    { seed, config }: ServiceSecrets,
    suites: Map<string, Suite>,
  ) {
    this.#seed = generationsOf(seed);
    const { number, secret } = newestOf(this.#seed);
    this.generation = number;
    this.fingerprint = toBase64url(derive(secret, 'fingerprint').subarray(0, 12));
    this.codesFrom = this.#seed.codesFrom;
    this.#voucherKey = derive(secret, 'voucher');
    this.#suites = suites;
    this.config = config;
    const { epochSeconds, periodSeconds } = config;
    this.calendar = { epochSeconds, periodEpochs: periodSeconds / epochSeconds };
    this.serviceId = this.#withSigner(this.#seed.root, (root) => serviceIdOf(root.publicKey));
  }

  static async load(secrets: ServiceSecrets): Promise<SeedKeys> {
    const core = await loadCore();
    return new SeedKeys(core, secrets, await loadSuites(core, secrets.config.plans));
  }

  /**
   * The signed document of the service's settings and public keys. It lists one period more on each
   * side than passes are issued for, because replicas' clocks differ.
   */
  directory(current: number, allowances?: Directory['allowances']): string {
    const { name, origins, authUrl, accountPaths, inPage, maxAhead, plans, ticketKeys } =
      this.config;
    const periods = Array.from(
      { length: PERIODS_PUBLISHED_AHEAD + 2 },
      (_, i) => current - 1 + i,
    ).filter((period) => period >= 0);
    const directory: Directory = {
      name,
      origins,
      authUrl,
      accountPaths,
      inPage: inPage === true ? {} : inPage || undefined,
      memberPages: this.config.memberPages,
      branding: this.config.branding,
      phrases: this.config.phrases,
      ...this.calendar,
      maxAhead,
      // Allowances are listed apart, so that a new count does not look like a new plan to wallets.
      plans: plans.map(({ allowances: _, ...plan }) => plan),
      allowances,
      issuerKeys: periods.flatMap((period) => plans.map((plan) => this.#publicKeyOf(plan, period))),
      // The config's first ticket key signs. Sorting keeps the directory the same if they swap.
      ticketKeys: periods.flatMap((period) =>
        ticketKeys
          .toSorted((a, b) => a - b)
          .map((number) => ({
            period,
            publicKey: this.#withSigner(this.#derive(`ticket/${number}`, period), (signer) =>
              toBase64url(signer.publicKey),
            ),
          })),
      ),
    };
    return this.#withSigner(this.#seed.root, (root) => signDirectory(directory, root));
  }

  /** These keys, with a directory that also lists each period's allowances. */
  withAllowances(allowancesOf: (period: number) => Directory['allowances']): KeySource<Issuer> {
    return {
      core: this.core,
      calendar: this.calendar,
      directory: (period) => this.directory(period, allowancesOf(period)),
      open: (plan, key) => this.open(plan, key),
      ticketSeed: (period) => this.ticketSeed(period),
    };
  }

  /** Loads the issuer key of a plan and period. The caller must free it. */
  open(plan: Plan, { period }: Pick<PublishedKey, 'period'>): Issuer {
    const terms = keyTerms({ serviceId: this.serviceId, ...this.calendar }, plan, period);
    const suite = this.#suites.get(plan.suite) as Suite;
    return suite.issuer(terms, this.#derive(`issuer/${plan.suite}/${plan.id}`, period));
  }

  ticketSeed(period: number): Uint8Array {
    return this.#derive(`ticket/${this.config.ticketKeys[0]}`, period);
  }

  /** The generation from which a period's issuer and ticket keys derive. */
  generationOf(period: number): number {
    return this.#generationFor(period).number;
  }

  acceptsCodesOf(generation: number): boolean {
    return generation >= this.codesFrom;
  }

  /** Codes are derived rather than stored, so a stolen ledger reveals none. */
  voucherCode(orderId: string, codeVersion: number): Uint8Array {
    const mac = createHmac('sha256', this.#voucherKey).update(`${codeVersion}/${orderId}`);
    return mac.digest().subarray(0, VOUCHER_BYTES);
  }

  #publicKeyOf(plan: Plan, period: number): PublishedKey {
    const issuer = this.open(plan, { period });
    const [id, publicKey] = [toBase64url(issuer.keyId), toBase64url(issuer.publicKey)];
    issuer.free();
    return { plan: plan.id, period, id, publicKey };
  }

  #withSigner<Result>(secret: Uint8Array, use: (signer: Signer) => Result): Result {
    const signer = this.core.signer(secret);
    try {
      return use(signer);
    } finally {
      signer.free();
    }
  }

  #generationFor(period: number): Generation {
    const { generations } = this.#seed;
    const start = periodStart(this.calendar, period);
    return (
      generations.findLast(({ startsAt }) => startsAt <= start) ?? (generations[0] as Generation)
    );
  }

  #derive(label: string, period: number): Uint8Array {
    return derive(this.#generationFor(period).secret, `${label}/${period}`);
  }
}
