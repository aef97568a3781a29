// The only parts of a wallet that session code can read. The service sees whether a client logs in,
// refuses or waits, so those choices must not depend on other data that the service once put in the
// wallet.

import type { Plan } from '../../../common/src/directory.ts';
import type { Calendar } from '../../../common/src/epochs.ts';
import type { Pass } from '../../../wasm-core/src/core.ts';
import type { Platform } from '../context.ts';
import type { SessionRecords, StoredPass, Usage } from '../wallet-format.ts';

export type PassInfo = Readonly<Omit<StoredPass, 'response'>>;

export interface WalletView extends Calendar, SessionRecords {
  readonly serviceId: string;
  readonly consent: readonly string[];
  readonly mirror: string | undefined;
  /** The ids of the plans with a pass for the period of a login, the preferred one first. */
  plansAt(period: number): string[];
  /** The pass that is about to be shown. */
  passFor(plan: string, period: number): PassInfo | undefined;
  /** Whether the person was shown all these origins as the service's. If not, a login must stop. */
  approves(origins: readonly string[]): boolean;
  /**
   * The end of the last epoch shown, leaving out runs of epochs that begin at `horizon` or later.
   * It is 0 if there is none. Here and in `markShown`, times are Unix milliseconds by the service's
   * clock.
   */
  shownUntil(horizon: number): number;
  markShown(from: number, until: number): void;
  /** The indices of an allowance that the pass with this key has used. */
  usageOf(keyId: string, allowance: string): Readonly<Usage> | undefined;
  addUsage(usage: Usage): void;
}

/** Holds one pass open at a time. */
export interface OpenPasses {
  /** Lends the pass only during the call, so that no reference to it outlives `wipe`. */
  use<Result>(
    pass: PassInfo,
    plan: Plan,
    action: (pass: Pass) => Result,
    signal?: AbortSignal,
  ): Promise<Result>;
  /** Precomputes part of a login for this period. It never fails, so its result reveals nothing. */
  prepare(period: number, signal: AbortSignal): Promise<void>;
  wipe(): void;
}

export interface SessionWallet {
  read(): Promise<WalletView>;
  /**
   * If `change` throws an `AnonPassError`, its changes are still stored. Otherwise a refusal would
   * erase the record that a comparison was made, and the service could ask again. A `Stop` is
   * stored too.
   */
  update<Result>(change: (view: WalletView) => Result): Promise<Result>;
  openPasses(): OpenPasses;
}

export interface SessionContext extends Platform {
  readonly wallet: SessionWallet;
}
