import { randomFillSync } from 'node:crypto';

const ENTROPY_BYTES = 32;

/** Fresh random bytes for the cryptographic core, which has no generator of its own. */
export function entropy(): Uint8Array {
  return randomFillSync(new Uint8Array(ENTROPY_BYTES));
}

/** Base64url by Node's encoder, which is faster than the portable one. Every login uses it. */
export function encode(bytes: Uint8Array): string {
  const buffer = Buffer.isBuffer(bytes)
    ? bytes
    : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return buffer.toString('base64url');
}
