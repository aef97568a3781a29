// A scan as text. Base45 (RFC 9285) fills a QR code's alphanumeric mode, which every reader and
// hand scanner passes on unchanged; raw bytes they would take for text in some character set.

import { decode, encode } from '@digitalbazaar/base45';

// Names the format, and keeps a leading space, which is a Base45 digit, from being trimmed.
const PREFIX = 'AP1:';
// With a scan's version and kind. The prefix alone is Base45 too, and may turn up inside a code.
const OPENING = toCodeText(Uint8Array.of(1, 5));

export function toCodeText(message: Uint8Array): string {
  return PREFIX + encode(message);
}

/** Forgives Caps Lock, and keys pressed before the code. Base45 never ends in a space. */
export function fromCodeText(typed: string): Uint8Array<ArrayBuffer> | 'foreign' | 'damaged' {
  const text = typed.trimEnd().toUpperCase();
  const start = Math.max(text.lastIndexOf(OPENING), text.indexOf(PREFIX));
  if (start < 0) return 'foreign';
  try {
    return decode(text.slice(start + PREFIX.length));
  } catch {
    return 'damaged';
  }
}
