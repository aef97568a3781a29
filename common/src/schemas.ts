// Building blocks for the schemas of directories, replies, wallets and config.

import { base64urlnopad } from '@scure/base';
import * as v from 'valibot';
import { isLoopbackHost } from './loopback.ts';

export const toBase64url: (bytes: Uint8Array) => string = base64urlnopad.encode;
export const fromBase64url: (text: string) => Uint8Array = base64urlnopad.decode;

/** Only the one canonical spelling of some bytes, so that `fromBase64url` cannot throw on it. */
export const base64url = v.pipe(
  v.string(),
  v.maxLength(4096),
  v.regex(/^(?:[\w-]{4})*(?:[\w-][AQgw]|[\w-]{2}[AEIMQUYcgkosw048])?$/, 'Expected base64url'),
);

/** 32 bytes. */
export const id = v.pipe(base64url, v.length(43, 'Expected 32 bytes in base64url'));

export const wholeNumber = v.pipe(v.number(), v.safeInteger(), v.minValue(0));

export const between = (min: number, max: number) =>
  v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));

/** Plan ids and attribute names, which travel in headers unescaped. */
export const slug = v.pipe(
  v.string(),
  v.regex(/^[a-z][a-z0-9-]{0,31}$/, 'Expected up to 32 lower-case letters, digits and dashes'),
);

/** Browsers keep a Secure cookie only for these. */
export function isSecureOrigin({ protocol, hostname }: URL): boolean {
  return protocol === 'https:' || (protocol === 'http:' && isLoopbackHost(hostname));
}

/** Tor itself encrypts and authenticates these. An https onion is an origin like any other. */
export function isOnionOrigin(origin: string): boolean {
  return /^http:\/\/(?:[a-z0-9-]+\.)*[a-z2-7]{56}\.onion(?::\d+)?$/.test(origin);
}

export const origin = v.pipe(
  v.string(),
  v.maxLength(300),
  v.check(
    (text) =>
      URL.canParse(text) &&
      new URL(text).origin === text &&
      (isSecureOrigin(new URL(text)) || isOnionOrigin(text)),
    'Expected an origin with no path, such as https://news.example (http only on localhost or an onion address)',
  ),
);

/** Whether no two items have the same key. */
export function distinct<T>(items: readonly T[], key: (item: T) => unknown): boolean {
  return new Set(items.map(key)).size === items.length;
}

/** Says where the first fault is. It never quotes the value, which may be a secret. */
export function describeIssue([issue]: readonly [v.BaseIssue<unknown>, ...unknown[]]): string {
  const fault =
    issue.received === 'undefined' ? 'Missing' : issue.message.split(' but received')[0];
  return `${v.getDotPath(issue) ?? 'top level'}: ${fault}.`;
}
