// Paths where people give their name, such as checkout and sign-in. No session may meet them.

import * as v from 'valibot';
import { ROUTES } from './http.ts';

/** A path's segments as the most lenient server would read them. */
function segmentsOf(path: string): string[] {
  const decoded = path.replace(/(?:%[\da-f]{2})+/gi, (escapes) =>
    new TextDecoder().decode(
      Uint8Array.from(escapes.slice(1).split('%'), (byte) => Number.parseInt(byte, 16)),
    ),
  );
  const segments: string[] = [];
  for (const part of decoded.toLowerCase().split(/[/\\]/)) {
    const segment = part.replace(/;.*/s, '');
    if (segment === '..') segments.pop();
    else if (segment !== '' && segment !== '.') segments.push(segment);
  }
  return segments;
}

/**
 * Whether `url`, or a request's target, is one of `paths` or below one: `/account` covers
 * `/Account/` and `/%61ccount/bills?page=2`, but not `/accounting`.
 */
export function isAccountPath(paths: readonly string[], url: string | URL): boolean {
  if (paths.length === 0) return false;
  const path = String(url).replace(/^[a-z][a-z\d+.-]*:\/\/[^/?#]*|[?#].*/gis, '');
  const segments = segmentsOf(path);
  return paths.some((prefix) => segmentsOf(prefix).every((each, i) => each === segments[i]));
}

const AccountPath = v.pipe(
  v.string(),
  v.maxLength(200),
  v.regex(/^\/[^?#*\s]*$/, 'Expected a path such as /account, with no query or wildcard'),
  v.check(
    (path) => !isAccountPath([path], ROUTES.directory),
    "It would cover the whole site, or Anon-Pass's own routes",
  ),
);

export const AccountPaths = v.pipe(v.array(AccountPath), v.maxLength(32));
