import { parse } from 'cookie';
import { COOKIE_NAME } from '../../../common/src/http.ts';

const AS_IT_IS = { decode: (value: string) => value };

/** The session's secret in a Cookie header, or an empty string. */
export function secretIn(header: string | null | undefined): string {
  return (header && parse(header, AS_IT_IS)[COOKIE_NAME]) || '';
}

/** The others stay as they were sent, which parsing and printing them again would not promise. */
export function withoutSessionCookie(header = ''): string {
  if (!header.includes(COOKIE_NAME)) return header;
  const others = header.split(';').filter((pair) => pair.split('=', 1)[0]?.trim() !== COOKIE_NAME);
  return others.join(';').trim();
}
