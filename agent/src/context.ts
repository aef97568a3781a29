import type { AgentOptions } from './types.ts';
import { Wallet } from './wallet.ts';

export interface LightAgentOptions extends AgentOptions {
  /**
   * Verifies an Ed25519 signature. A browser can pass its own, which keeps the library out of its
   * bundle.
   */
  readonly verifySignature: (
    publicKey: Uint8Array,
    message: Uint8Array,
    signature: Uint8Array,
  ) => boolean | Promise<boolean>;
}

/** What the host provides, apart from the wallet. */
export type Platform = Omit<LightAgentOptions, 'storage'>;

/** The platform and the whole wallet. Session code gets the narrower `SessionContext` instead. */
export interface Context extends Platform {
  readonly wallet: Wallet;
}

export function contextOf({ storage, ...platform }: LightAgentOptions): Context {
  return { ...platform, wallet: new Wallet({ storage, random: platform.random }) };
}

export const ENTROPY_BYTES = 32;

/** Uniform in [min, max). */
export function randomBetween({ random }: Platform, min: number, max: number): number {
  // Six random bytes, read as the digits of a base-256 fraction.
  const fraction = random(6).reduce((sum, byte) => (sum + byte) / 256, 0);
  return min + fraction * (max - min);
}

/** Waits on the platform's clock, which tests replace. Rejects as soon as `signal` aborts. */
export function sleep(
  { clock }: Platform,
  milliseconds: number,
  signal?: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const cancel = clock.after(Math.max(0, Math.ceil(milliseconds)), () => {
      signal?.removeEventListener('abort', abort);
      resolve();
    });
    const abort = (): void => {
      cancel();
      reject(signal?.reason);
    };
    signal?.addEventListener('abort', abort, { once: true });
  });
}
