// Codes that people copy by hand: Crockford's base 32 in groups of four.

import { base32crockford } from '@scure/base';
import { AnonPassError } from './errors.ts';
import { ROUTES } from './http.ts';

export const VOUCHER_BYTES = 20;

/** Four characters of a code, which a line wrap may have split. */
const GROUP = '(?:[0-9a-z]\\n?){3}[0-9a-z]';
const LINK = new RegExp(`https?://[^/?#]+(?=${ROUTES.subscribe.replace('.', '\\.')})`, 'i');

export function formatCode(bytes: Uint8Array): string {
  return base32crockford.encode(bytes).replace(/(.{4})(?=.)/g, '$1-');
}

/** Undoes what mail programs, editors and link trackers do to text. */
function tidy(text: string): string {
  return (
    text
      .normalize('NFKC')
      .replace(/\p{Cf}/gu, '')
      // Each tracker that wraps a link escapes its percent signs once more.
      .replace(/%(?:25)*([0-7][0-9a-f])/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)))
      .replace(/[\p{Pd}\u2212]/gu, '-')
      .replace(/[^\S\n]+/g, ' ')
      .replace(/=? ?\n[ >]*/g, '\n')
      .replace(/\n*-\n*/g, '-')
  );
}

/**
 * Finds the one code of `length` bytes in pasted text. Forgives letter case, look-alike letters,
 * line wraps and words around it. It never takes a part of a longer code: that would send most of
 * a recovery code, pasted in the wrong field, to a server. `length` must give whole groups of four
 * characters.
 */
export function parseCode(text: string, length: number): Uint8Array | undefined {
  const characters = Math.ceil((length * 8) / 5);
  const tidied = tidy(text);
  // Groups of four joined by dashes, with no further group directly before or after them.
  const asPrinted = new RegExp(
    `(?<![0-9a-z]-?|${GROUP}-${GROUP}\\s)${GROUP}(?:-${GROUP}){${characters / 4 - 1}}` +
      `(?!-?[0-9a-z]|\\s${GROUP}-${GROUP})`,
    'gi',
  );
  // Without its dashes, a code is told from words only by standing apart from them. A link's
  // parameters are left out, as a tracker's id may look the same.
  const standalonePieces = tidied
    .replace(/[?&][\w-]+=[\w-]+(?![\w:])/g, '?')
    .split(/[^0-9a-z\s-]|\n\n/i);
  // The strictest search comes first. Text with two different codes in it gives neither.
  for (const candidates of [tidied.match(asPrinted) ?? [], [tidied], standalonePieces]) {
    const [code, ...others] = candidates
      .map((candidate) => candidate.replace(/[\s-]/g, ''))
      .filter((candidate) => candidate.length === characters && /^[0-9a-tv-z]+$/i.test(candidate))
      .map((candidate) => base32crockford.decode(candidate));
    if (code) return others.every((other) => `${other}` === `${code}`) ? code : undefined;
  }
  return undefined;
}

/** Matches by prefix, because a mailer that escapes the `#` makes the code part of the path. */
export function isVoucherPath(pathname: string): boolean {
  return pathname.startsWith(ROUTES.subscribe);
}

/** Reads a code or a voucher link, however it was wrapped. A bare code has no `origin`. */
export function readVoucher(text: string): { code: string; origin?: string } | undefined {
  const bytes = parseCode(text, VOUCHER_BYTES);
  if (!bytes) return undefined;
  const site = LINK.exec(tidy(text).replace(/\s/g, ''))?.[0] ?? '';
  return { code: formatCode(bytes), ...(URL.canParse(site) && { origin: new URL(site).origin }) };
}

export function parseVoucherCode(text: string): Uint8Array {
  const voucher = readVoucher(text);
  if (!voucher) throw new AnonPassError('voucher_malformed');
  return base32crockford.decode(voucher.code.replaceAll('-', ''));
}
