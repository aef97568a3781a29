// Reads the headers of binary messages, so that a server can choose a key and refuse stale
// messages before any arithmetic. Nothing read here is trusted until the core has verified the
// same bytes; the core also refuses every other spelling of a token.
//
// A token is the value that a pass yields for one epoch, by which a server notices a pass used
// twice. A suite is the cryptography that a plan uses, and fixes the size of a token.

import type { SpendClaim, SuiteName } from '../../wasm-core/src/core.ts';
import { AnonPassError } from './errors.ts';

const WIRE_VERSION = 1;
const KINDS = {
  passRequest: 1,
  passResponse: 2,
  login: 3,
  reup: 4,
  scan: 5,
  ticket: 6,
  spend: 8,
} as const;
const SUITES: Record<number, { name: SuiteName; pointBytes: number }> = {
  1: { name: 'keyed', pointBytes: 32 },
  2: { name: 'public', pointBytes: 48 },
};
const ID_BYTES = 32;

export const MAX_TOKENS = 17;
export const MAX_MESSAGE_BYTES = 4096;

export interface Disclosure {
  /** Position in the plan's schema. */
  readonly index: number;
  /** Position in that attribute's published values. */
  readonly value: number;
}

/** A message that proves possession of a pass: a login, a re-up (renewal) or a transit scan. */
export interface Presentation {
  readonly suite: SuiteName;
  readonly keyId: Uint8Array;
  /** Empty in a scan. */
  readonly sessionId: Uint8Array;
  readonly firstEpoch: number;
  readonly disclosed: readonly Disclosure[];
  /** One for each epoch from `firstEpoch` on. */
  readonly tokens: readonly Uint8Array[];
  readonly proof: Uint8Array;
}

/** The proof that pays for one request from an allowance, which is a quota of single requests. */
export interface Spend extends SpendClaim {
  readonly suite: SuiteName;
  readonly keyId: Uint8Array;
  readonly token: Uint8Array;
}

export interface PassRequest {
  readonly suite: SuiteName;
  readonly keyId: Uint8Array;
  /** `M`: the same in every retry, unlike the proof after it. */
  readonly commitment: Uint8Array;
}

class Reader {
  private offset = 0;

  constructor(private readonly message: Uint8Array) {}

  byte(): number {
    return this.message[this.offset++] ?? malformed();
  }

  bytes(length: number): Uint8Array {
    if (this.offset + length > this.message.length) malformed();
    this.offset += length;
    return this.message.subarray(this.offset - length, this.offset);
  }

  /** Reads a big-endian 64-bit epoch. It must leave room to count `MAX_TOKENS` further exactly. */
  epoch(): number {
    let epoch = 0;
    for (let i = 0; i < 8; i++) epoch = epoch * 256 + this.byte();
    return Number.isSafeInteger(epoch + MAX_TOKENS) ? epoch : malformed();
  }

  rest(): Uint8Array {
    return this.message.subarray(this.offset);
  }
}

function malformed(): never {
  throw new AnonPassError('malformed_message');
}

function readCommonHeader(reader: Reader, kind: keyof typeof KINDS) {
  if (reader.byte() !== WIRE_VERSION) throw new AnonPassError('unsupported_version');
  if (reader.byte() !== KINDS[kind]) malformed();
  const suite = SUITES[reader.byte()] ?? malformed();
  return { suite, keyId: reader.bytes(ID_BYTES) };
}

export function readPassRequest(message: Uint8Array): PassRequest {
  const reader = new Reader(message);
  const { suite, keyId } = readCommonHeader(reader, 'passRequest');
  return { suite: suite.name, keyId, commitment: reader.bytes(suite.pointBytes) };
}

export function readPresentation(
  message: Uint8Array,
  kind: 'login' | 'reup' | 'scan',
): Presentation {
  const reader = new Reader(message);
  const { suite, keyId } = readCommonHeader(reader, kind);
  const sessionId = reader.bytes(kind === 'scan' ? 0 : ID_BYTES);
  const firstEpoch = reader.epoch();
  const tokenCount = reader.byte();
  // A re-up shows the token of an epoch that its session already has, and at least one new token.
  if (tokenCount < (kind === 'reup' ? 2 : 1) || tokenCount > MAX_TOKENS) malformed();
  const disclosed: Disclosure[] = [];
  for (let left = reader.byte(); left > 0; left--) {
    disclosed.push({ index: reader.byte(), value: reader.byte() });
  }
  const tokens: Uint8Array[] = [];
  while (tokens.length < tokenCount) tokens.push(reader.bytes(suite.pointBytes));
  return {
    suite: suite.name,
    keyId,
    sessionId,
    firstEpoch,
    disclosed,
    tokens,
    proof: reader.rest(),
  };
}

export function readSpend(message: Uint8Array): Spend {
  const reader = new Reader(message);
  const { suite, keyId } = readCommonHeader(reader, 'spend');
  const request = reader.bytes(ID_BYTES);
  const index = reader.bytes(4).reduce((sum, byte) => sum * 256 + byte, 0);
  // `ignoreBOM` keeps a leading byte order mark. If it were stripped, one allowance would have two
  // spellings, each with tokens of its own, and so twice the quota.
  const allowance = new TextDecoder('utf-8', { ignoreBOM: true }).decode(
    reader.bytes(reader.byte()),
  );
  return {
    suite: suite.name,
    keyId,
    request,
    index,
    allowance,
    token: reader.bytes(suite.pointBytes),
  };
}
