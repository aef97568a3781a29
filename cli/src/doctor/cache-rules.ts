// What a shared cache may do with a reply, by its headers.

import type { Reply } from './probe.ts';

/** A cache that knows one of these obeys it in place of Cache-Control. */
const OVERRIDES = /^(?:.+-cache-control|surrogate-control|edge-control)$/;
/** Does not match `private="set-cookie"`, which keeps only that one header out of caches. */
const FORBIDS_KEEPING = /(?:^|,)\s*(?:private|no-store)\s*(?:,|$)/i;

/**
 * Names the header, or the lack of one, that lets a shared cache keep the reply. Returns undefined
 * if none may keep it.
 */
export function whyCacheable({ headers }: Reply): string | undefined {
  const given = headers.get('cache-control');
  if (given === null) return 'no Cache-Control';
  if (!FORBIDS_KEEPING.test(given)) return `Cache-Control: ${given}`;
  const override = [...headers].find(
    ([name, value]) => OVERRIDES.test(name) && !FORBIDS_KEEPING.test(value),
  );
  return override?.join(': ');
}

export function variesByCookie({ headers }: Reply): boolean {
  return /(?:^|,)\s*(?:cookie|\*)\s*(?:,|$)/i.test(headers.get('vary') ?? '');
}
