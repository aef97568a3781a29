import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatCode, parseCode, readVoucher } from '../src/typed-codes.ts';

const ORIGIN = 'https://news.example';
const PAGE = `${ORIGIN}/.well-known/anonpass/subscribe`;
const TRACKER_ID = '0123456789abcdef0123456789abcdef';
const wrap = (text, width, end) => text.match(new RegExp(`.{1,${width}}`, 'g')).join(end);
const forCodes = (length, check) =>
  fc.assert(
    fc.property(fc.uint8Array({ minLength: length, maxLength: length }), (bytes) => {
      check(formatCode(bytes), bytes);
    }),
    { seed: 1, numRuns: 50 },
  );

const PASTES = {
  'in lower case': (code) => code.toLowerCase(),
  'with look-alike letters': (code) => code.replaceAll('0', 'O').replaceAll('1', 'l'),
  'without dashes': (code) => code.replaceAll('-', ''),
  'with spaces, after a label': (code) => `Your code: ${code.replaceAll('-', ' ')}.`,
  'with spaced long dashes': (code) => code.replaceAll('-', ' \u2013 '),
  'a group on each line': (code) => code.replaceAll('-', '\r\n\r\n'),
  'padded invisibly': (code) => `\ufeff\u00a0\t${wrap(code, 7, '\u200b\u00ad')}\u200e\r\n`,
  'in quotes': (code) => `\u201c${code}\u201d,`,
  'in Markdown': (code) => `**\`${code}\`**`,
  'in a sentence': (code) => `Keep this code ${code} safe from 2027 on`,
  'between dashes': (code) => `Your code - ${code} - keep it`,
  'wrapped in a quoted reply': (code) => `> > Here\r\n> > ${wrap(code, 13, ' \r\n> > ')}\r\n> Bye`,
  'from a raw mail': (code) => wrap(code, 17, '=\r\n'),
  'in a receipt': (code) => `Order: 123e4567-e89b-12d3-a456-426614174000\n${code}\n2026-12-25`,
};

test.each(Object.entries(PASTES))('a voucher or recovery code is read %s', (_, paste) => {
  forCodes(20, (code) => expect(readVoucher(paste(code))).toEqual({ code }));
  forCodes(35, (code, bytes) => expect(parseCode(paste(code), 35)).toEqual(bytes));
});

test.each([
  (code) => `${PAGE}#${code}`,
  (code) => `${PAGE}#${code}?utm_source=x&id=${TRACKER_ID}`,
  (code) => `${PAGE}#${code.replaceAll('-', '')}&id=${TRACKER_ID}`,
  (code) => `${PAGE}?id=${TRACKER_ID}#${code}`,
  (code) => `${PAGE}%23${code}`,
  (code) => `${PAGE}%2523${code.replaceAll('-', '%2D')}/`,
  (code) => `<${PAGE}/#${code}>.`,
  (code) => `Open ${wrap(`${PAGE}#${code}`, 20, '\n')} today`,
  (code) => `https://scanner.example/?url=${encodeURIComponent(`${PAGE}#${code}`)}&data=05%7C`,
  (code) => `[${PAGE}#${code}](${PAGE}#${code})`,
])('a link gives its code and site: %s', (link) => {
  forCodes(20, (code) => expect(readVoucher(link(code))).toEqual({ code, origin: ORIGIN }));
});

test('no part of a recovery code passes for a voucher', () => {
  const onTwoLines = (code) => `${code.slice(0, 39)}\n${code.slice(40)}`;
  for (const paste of [...Object.values(PASTES).slice(0, -1), onTwoLines]) {
    forCodes(35, (code) => expect(readVoucher(paste(code))).toBeUndefined());
  }
});

test('a code that is cut, lengthened or one of two is not guessed at', () => {
  const [code, other] = [1, 2].map((byte) => formatCode(new Uint8Array(20).fill(byte)));
  for (const text of [
    code.slice(1),
    `${code}0`,
    `${code}-0000`,
    `U${code.slice(1)}`,
    `${code} or ${other}`,
    `${PAGE}?id=${TRACKER_ID}`,
    'news.example',
  ]) {
    expect([text, readVoucher(text)]).toEqual([text, undefined]);
  }
});
