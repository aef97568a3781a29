import { parse } from 'parse5';
import { type Element, elementsOf } from '../../../gateway-plugin/src/access/dom.ts';
import type { Reply } from './probe.ts';

export { attribute, type Element } from '../../../gateway-plugin/src/access/dom.ts';

const MAX_PARSED_BYTES = 2 * 2 ** 20;
const parsed = new WeakMap<Reply, Element[]>();

export const isHtml = ({ headers }: Reply): boolean =>
  /html/i.test(headers.get('content-type') ?? '');

/**
 * The elements with these tag names in the reply's first `MAX_PARSED_BYTES`, in document order. A
 * reply that is not HTML has none.
 */
export function elementsIn(reply: Reply, ...tagNames: string[]): Element[] {
  const all =
    parsed.get(reply) ??
    (isHtml(reply) ? [...elementsOf(parse(reply.body.toString('utf8', 0, MAX_PARSED_BYTES)))] : []);
  parsed.set(reply, all);
  return all.filter(({ tagName }) => tagNames.includes(tagName));
}

/** Resolves links against `base`, and keeps those on `origins`, so no other host is contacted. */
export function urlsOnOrigins(
  origins: readonly string[],
  base: URL,
  written: Iterable<string | undefined>,
): URL[] {
  return [...written].flatMap((each) => {
    if (!each || !URL.canParse(each, base)) return [];
    const url = new URL(each, base);
    url.hash = '';
    return origins.includes(url.origin) && /^https?:$/.test(url.protocol) ? [url] : [];
  });
}
