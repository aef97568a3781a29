// What the WASM modules and the native addon both export: bytes in, bytes out. They trust their
// caller on types and number ranges, so only the wrappers beside this file may call them.

import { CoreError, type Handle, type SuiteName } from './core.ts';

type KeyArguments = [suite: SuiteName, serviceId: Uint8Array, terms: Uint8Array, key: Uint8Array];

export interface RawVerifier extends Handle {
  keyId(): Uint8Array;
  publicKey(): Uint8Array;
  verify(framed: Uint8Array, entropy: Uint8Array): Uint8Array;
  /** Only the native addon has this. */
  verifyAsync?(framed: Uint8Array, entropy: Uint8Array): Promise<Uint8Array>;
}

export interface RawIssuer extends Handle {
  verifier(): RawVerifier;
  issue(request: Uint8Array, attributes: Uint8Array, entropy: Uint8Array): Uint8Array;
}

export interface RawIssuerKey extends Handle {
  id(): Uint8Array;
  requestPass(walletSeed: Uint8Array, entropy: Uint8Array): Uint8Array;
  openPass(walletSeed: Uint8Array, response: Uint8Array): RawPass;
}

export interface RawPass extends Handle {
  attributes(): Uint8Array;
  prepare(entropy: Uint8Array): void;
  present(
    kind: number,
    sessionId: Uint8Array,
    firstEpoch: number,
    tokenCount: number,
    disclose: Uint8Array,
    entropy: Uint8Array,
  ): Uint8Array;
  spend(request: Uint8Array, allowance: string, index: number, entropy: Uint8Array): Uint8Array;
}

export interface SuiteBindings {
  keyId(...key: KeyArguments): Uint8Array;
  Verifier: new (...key: KeyArguments) => RawVerifier;
  Issuer: new (...key: KeyArguments) => RawIssuer;
  IssuerKey: new (...key: KeyArguments) => RawIssuerKey;
}

export interface RawSigner extends Handle {
  publicKey(): Uint8Array;
  signTicket(serviceId: Uint8Array, grant: Uint8Array): Uint8Array;
  signReceipt(serviceId: Uint8Array, nonce: Uint8Array, spend: Uint8Array): Uint8Array;
  signDirectory(document: Uint8Array): Uint8Array;
}

export interface SignatureBindings {
  Signer: new (seed: Uint8Array) => RawSigner;
  verifyTicket(serviceId: Uint8Array, ticket: Uint8Array): void;
  verifyReceipt(
    key: Uint8Array,
    serviceId: Uint8Array,
    nonce: Uint8Array,
    spend: Uint8Array,
    signature: Uint8Array,
  ): boolean;
  verifyDirectory(rootKey: Uint8Array, document: Uint8Array, signature: Uint8Array): boolean;
}

const CODES = [
  'does_not_decode',
  'does_not_verify',
  'invalid_argument',
  'other_issuer',
  'not_disclosable',
] as const;

/** Calls into the bindings, which throw plain errors with a code as the message. */
export function call<T>(binding: () => T): T {
  try {
    return binding();
  } catch (error) {
    const code = CODES.find((known) => error instanceof Error && error.message === known);
    throw code ? new CoreError(code) : error;
  }
}

/** Makes a raw handle safe to free twice, and an error to use afterwards. */
export class Owned<Raw extends Handle> {
  #raw: Raw | undefined;
  #users = 1;

  constructor(create: () => Raw) {
    this.#raw = call(create);
  }

  use<T>(binding: (raw: Raw) => T): T {
    const raw = this.#raw;
    if (!raw) throw new CoreError('invalid_argument');
    return call(() => binding(raw));
  }

  /** The addon can't free a handle that has work in flight, so the last user to leave does it. */
  async useAsync<T>(binding: (raw: Raw) => T | Promise<T>): Promise<T> {
    const raw = this.use((live) => live);
    this.#users++;
    try {
      return await call(() => binding(raw));
    } finally {
      this.#leave(raw);
    }
  }

  readonly free = (): void => {
    if (this.#raw) this.#leave(this.#raw);
    this.#raw = undefined;
  };

  #leave(raw: Raw): void {
    if (--this.#users === 0) raw.free();
  }
}
