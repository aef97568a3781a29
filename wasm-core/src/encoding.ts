// Turns arguments into the bytes that the bindings take. Only what would be lost on the way is
// checked here (types, and numbers too wide for their field); the rules are the Rust core's.

import { CoreError, type Grant, type KeyTerms } from './core.ts';

/**
 * Longer than any message, key or ticket. WASM memory never shrinks, so nothing longer is copied
 * in.
 */
const MAX_MESSAGE_BYTES = 4096;
const ID_BYTES = 32;
const NOTHING = new Uint8Array();

const encoder = new TextEncoder();
const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

function invalid(): never {
  throw new CoreError('invalid_argument');
}

/** The WASM glue would quietly turn a string or an array into bytes. */
export function bytes(value: Uint8Array): Uint8Array {
  return value instanceof Uint8Array ? value : invalid();
}

/** For untrusted bytes. An oversized value becomes empty, so that the core refuses to decode it. */
export function message(value: Uint8Array): Uint8Array {
  return bytes(value).length <= MAX_MESSAGE_BYTES ? value : NOTHING;
}

export function integer(value: number, max = Number.MAX_SAFE_INTEGER): number {
  return Number.isInteger(value) && value >= 0 && value <= max ? value : invalid();
}

export function byte(value: number): number {
  return integer(value, 0xff);
}

/** Each message after its length in two bytes, so that a batch crosses over as one buffer. */
export function frame(messages: readonly Uint8Array[]): Uint8Array {
  const parts = messages.map(message);
  const framed = new Uint8Array(parts.reduce((sum, part) => sum + 2 + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    framed[offset++] = part.length >> 8;
    framed[offset++] = part.length;
    framed.set(part, offset);
    offset += part.length;
  }
  return framed;
}

function pushUint32(out: number[], value: number): void {
  out.push(value >>> 24, (value >>> 16) & 0xff, (value >>> 8) & 0xff, value & 0xff);
}

function pushEpochs(out: number[], span: { firstEpoch: number; lastEpoch: number }): void {
  for (const epoch of [span.firstEpoch, span.lastEpoch]) {
    pushUint32(out, Math.floor(integer(epoch) / 2 ** 32));
    pushUint32(out, epoch);
  }
}

// Tickets are signed on the hot path, where an ArrayBuffer for each string would show.
const textBuffer = new Uint8Array(0xff);

/** A lone surrogate has no UTF-8 form, and would be signed as another character. */
export function wellFormed(text: string): string {
  return typeof text === 'string' && !/\p{Surrogate}/u.test(text) ? text : invalid();
}

export function pushText(out: number[], text: string): void {
  const { read, written } = encoder.encodeInto(wellFormed(text), textBuffer);
  out.push(read === text.length ? written : invalid());
  for (let i = 0; i < written; i++) out.push(textBuffer[i] as number);
}

/** Encodes every term but the service id, in the form that the key id hashes. */
export function encodeTerms(terms: KeyTerms): Uint8Array {
  const out: number[] = [];
  pushEpochs(out, terms);
  pushUint32(out, integer(terms.epochSeconds, 2 ** 32 - 1));
  pushText(out, terms.plan);
  out.push(byte(terms.attributes.length));
  for (const { name, values } of terms.attributes) {
    pushText(out, name);
    out.push(byte(values.length));
    for (const value of values) pushText(out, value);
  }
  return new Uint8Array(out);
}

export function encodeGrant(grant: Grant): Uint8Array {
  if (bytes(grant.sessionId).length !== ID_BYTES) invalid();
  const out: number[] = [];
  pushEpochs(out, grant);
  pushText(out, grant.plan);
  const attributes = Object.entries(grant.attributes);
  out.push(byte(attributes.length));
  for (const [name, value] of attributes) {
    pushText(out, name);
    pushText(out, value);
  }
  const encoded = new Uint8Array(ID_BYTES + out.length);
  encoded.set(grant.sessionId);
  encoded.set(out, ID_BYTES);
  return encoded;
}

/** Checks nothing: for a ticket that the core has verified. */
export function readVerifiedTicket(ticket: Uint8Array): { signerKey: Uint8Array; grant: Grant } {
  let offset = 2;
  const take = (length: number): Uint8Array => {
    offset += length;
    return ticket.subarray(offset - length, offset);
  };
  const number = (length: number): number => take(length).reduce((sum, b) => sum * 256 + b, 0);
  const text = (): string => decoder.decode(take(number(1)));

  const signerKey = new Uint8Array(take(ID_BYTES));
  const sessionId = new Uint8Array(take(ID_BYTES));
  const [firstEpoch, lastEpoch, plan] = [number(8), number(8), text()];
  const attributes = Object.fromEntries(Array.from({ length: number(1) }, () => [text(), text()]));
  return { signerKey, grant: { sessionId, plan, attributes, firstEpoch, lastEpoch } };
}
