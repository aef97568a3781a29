// The protocol core as TypeScript sees it, whether WASM or the native addon is behind it.
// It has no clock and no randomness of its own: `entropy` is always 32 fresh random bytes.

export type SuiteName = 'keyed' | 'public';

export interface AttributeSchema {
  readonly name: string;
  readonly values: readonly string[];
}

/** What an issuer key is good for. All of it but the service id goes into the key id. */
export interface KeyTerms {
  readonly serviceId: Uint8Array;
  readonly plan: string;
  /** The key's period, both ends included. */
  readonly firstEpoch: number;
  readonly lastEpoch: number;
  readonly epochSeconds: number;
  readonly attributes: readonly AttributeSchema[];
}

/** A verdict never says which check a proof failed, as that would help only a forger. */
export type Verdict = 'valid' | 'does_not_decode' | 'does_not_verify';

/** Why an attribute card does not answer a request. */
type CardRefusal = 'other_issuer' | 'not_disclosable';

export class CoreError extends Error {
  override readonly name = 'CoreError';

  constructor(readonly code: Exclude<Verdict, 'valid'> | 'invalid_argument' | CardRefusal) {
    super(code);
  }
}

/** Lives in the core's memory. `free` wipes it. */
export interface Handle {
  free(): void;
}

export interface Suite {
  readonly name: SuiteName;
  /** Only hashes the key. Use `issuerKey` to validate it. */
  keyId(terms: KeyTerms, publicKey: Uint8Array): Uint8Array;
  issuerKey(terms: KeyTerms, publicKey: Uint8Array): IssuerKey;
  /** The same 32-byte seed and terms always give the same key. */
  issuer(terms: KeyTerms, keySeed: Uint8Array): Issuer;
  /** Needs no secret, and so exists for `public` alone: `keyed` throws `invalid_argument`. */
  verifier(terms: KeyTerms, publicKey: Uint8Array): Verifier;
}

export interface Verifier extends Handle {
  readonly keyId: Uint8Array;
  readonly publicKey: Uint8Array;
  /**
   * Checks logins, re-ups, scans and spends, each as the kind its header names, with the re-ups in one
   * batch. Refuses epochs outside the key's period; the clock is the caller's concern.
   */
  verify(messages: readonly Uint8Array[], entropy: Uint8Array): Verdict[];
  /** The same, on the thread pool when the addon is loaded. */
  verifyAsync(messages: readonly Uint8Array[], entropy: Uint8Array): Promise<Verdict[]>;
}

export interface Issuer extends Verifier {
  /** Checks a pass request and signs it. `attributes` are positions in the published lists. */
  issue(request: Uint8Array, attributes: readonly number[], entropy: Uint8Array): Uint8Array;
}

/** An issuer's validated public key, as an agent holds it. */
export interface IssuerKey extends Handle {
  readonly id: Uint8Array;
  /** The same 32-byte wallet seed always commits to the same `M`. */
  requestPass(walletSeed: Uint8Array, entropy: Uint8Array): Uint8Array;
  /** Makes every check on the issuer's response. Wallets store that response as the pass. */
  openPass(walletSeed: Uint8Array, response: Uint8Array): Pass;
}

export interface TokenRun {
  readonly firstEpoch: number;
  /** For a re-up this counts the token already held, so it is at least 2. */
  readonly tokenCount: number;
}

export interface SessionClaim extends TokenRun {
  readonly sessionId: Uint8Array;
  /** Positions in the plan's schema, strictly increasing. */
  readonly disclose: readonly number[];
}

/** One request, paid for with one index of an allowance. */
export interface SpendClaim {
  /** The 32-byte hash of the request's method, origin and target. */
  readonly request: Uint8Array;
  readonly allowance: string;
  /** The same index always gives the same token, so a second use is refused and can be linked. */
  readonly index: number;
}

export interface Pass extends Handle {
  /** For each attribute of the plan, the position of its value in the published list. */
  readonly attributes: readonly number[];
  /**
   * Work for idle time. `public` does most of the next login or scan, which uses that work up.
   * `keyed` has none to do.
   */
  prepare(entropy: Uint8Array): void;
  login(claim: SessionClaim, entropy: Uint8Array): Uint8Array;
  reup(claim: SessionClaim, entropy: Uint8Array): Uint8Array;
  scan(run: TokenRun, entropy: Uint8Array): Uint8Array;
  spend(claim: SpendClaim, entropy: Uint8Array): Uint8Array;
}

/** What a ticket says: this session holds these epochs, both ends included. */
export interface Grant {
  readonly sessionId: Uint8Array;
  readonly plan: string;
  readonly attributes: Readonly<Record<string, string>>;
  readonly firstEpoch: number;
  readonly lastEpoch: number;
}

/** What a receipt says: the auth server claimed this spend for the gateway that chose the nonce. */
export interface Receipt {
  readonly serviceId: Uint8Array;
  /** 32 bytes. */
  readonly nonce: Uint8Array;
  /** The whole message, which holds the request's hash. */
  readonly spend: Uint8Array;
}

/** An Ed25519 key. Tickets, receipts and directories are signed under different labels. */
export interface Signer extends Handle {
  readonly publicKey: Uint8Array;
  signTicket(serviceId: Uint8Array, grant: Grant): Uint8Array;
  signReceipt(receipt: Receipt): Uint8Array;
  /** Signs the ASCII bytes `anonpass/1/directory` followed by `document`. */
  signDirectory(document: Uint8Array): Uint8Array;
}

export interface Signatures {
  signer(seed: Uint8Array): Signer;
  /**
   * Checks a ticket against the key that it names. The caller must still find `signerKey` in the
   * directory, for the ticket's period: anyone can sign a ticket under a key of their own.
   */
  openTicket(serviceId: Uint8Array, ticket: Uint8Array): { signerKey: Uint8Array; grant: Grant };
  /** `key` must be one of the directory's ticket keys. */
  verifyReceipt(key: Uint8Array, receipt: Receipt, signature: Uint8Array): boolean;
  verifyDirectory(rootKey: Uint8Array, document: Uint8Array, signature: Uint8Array): boolean;
}

/** Everything, as Node programs get it from `loadCore` in `node.ts`. */
export interface Core extends Signatures {
  readonly backend: 'wasm' | 'native' | 'native-ifma';
  suite(name: SuiteName): Promise<Suite>;
}
