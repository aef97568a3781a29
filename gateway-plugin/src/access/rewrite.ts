// Points a page's addresses at the proxy. Each site keeps its paths and gets an origin of its own,
// so only the origin at the start of an absolute URL ever changes.
//
// Sources are bytes read as Latin-1, and whatever is not rewritten is copied. A page therefore
// keeps its own encoding, whichever that is.

import {
  type CSSToken,
  isTokenFunction,
  isTokenString,
  isTokenURL,
  isTokenWhiteSpaceOrComment,
  tokenize,
} from '@csstools/css-tokenizer';
import { parse } from 'parse5';
import type { SiteConfig } from './config.ts';
import { attribute, type Element, elementsOf } from './dom.ts';

export type MapUrl = (url: string) => string;

const URL_ATTRIBUTES = new Set([
  'href',
  'src',
  'action',
  'formaction',
  'poster',
  'data',
  'cite',
  'background',
  'data-src',
]);
const SRCSET_ATTRIBUTES = new Set(['srcset', 'imagesrcset', 'data-srcset']);

/** A URL may hold commas, so only one before white space or after a descriptor ends a candidate. */
const SRCSET_CANDIDATE = /[^\s,](?:\S*,(?=\s|$)|\S*[^,]*)/g;
const REFRESH_TARGET = /^(\s*[\d.]+[\s;,]*(?:url\s*=\s*)?['"]?)(.*)$/is;
const AUTHORITY = /^\s*(?:https?:)?[/\\]{2}[^/\\?#\s,'")]+/i;

/** By host, since an HTTPS site's older pages often still link to it as HTTP. */
export function urlMapper(sites: readonly SiteConfig[]): MapUrl {
  const origins = new Map(sites.map((site) => [new URL(site.upstream).host, site.origin]));
  return (url) =>
    url.replace(
      AUTHORITY,
      (start) => origins.get(URL.parse(start, 'https://base.invalid')?.host ?? '') ?? start,
    );
}

export function rewriteCss(css: string, mapUrl: MapUrl): string {
  let previous: CSSToken | undefined;
  const rewritten = tokenize({ css }).map((token) => {
    const isUrl = isTokenURL(token) || (isTokenString(token) && takesUrl(previous));
    if (!isTokenWhiteSpaceOrComment(token)) previous = token;
    // The raw text is mapped, which leaves its quotes and escapes as they are.
    return isUrl
      ? token[1].replace(/^(url\(|['"])(.*)$/is, (_, open, rest) => open + mapUrl(rest))
      : token[1];
  });
  return rewritten.join('');
}

/** A string is a URL after `@import`, in `url()`, and as each choice of `image-set()`. */
function takesUrl(previous: CSSToken | undefined): boolean {
  if (isTokenFunction(previous))
    return /^(?:url|src|(?:-webkit-)?image-set)$/i.test(previous[4].value);
  return /^(?:@import|,)$/i.test(previous?.[1] ?? '');
}

interface Edit {
  readonly startOffset: number;
  readonly endOffset: number;
  readonly text: string;
}

/** Edits the source text in place, since serializing the parsed page would change other bytes. */
export function rewriteHtml(source: string, mapUrl: MapUrl): string {
  const document = parse(source, { sourceCodeLocationInfo: true, scriptingEnabled: false });
  const edits = [...elementsOf(document)].flatMap((element) => [
    ...editsOf(element, source, mapUrl),
  ]);
  let result = '';
  let copied = 0;
  for (const { startOffset, endOffset, text } of edits.sort(
    (a, b) => a.startOffset - b.startOffset,
  )) {
    // The parser clones misnested tags, which gives one place in the source two edits.
    if (startOffset < copied) continue;
    result += source.slice(copied, startOffset) + text;
    copied = endOffset;
  }
  return result + source.slice(copied);
}

/** The replacements in the source text that one element needs. */
function* editsOf(element: Element, source: string, mapUrl: MapUrl): Generator<Edit> {
  const location = element.sourceCodeLocation;
  if (!location) return;
  if (mustBeRemoved(element)) {
    yield { ...location, text: '' };
    return;
  }
  for (const { prefix, name, value } of element.attrs) {
    const fullName = prefix ? `${prefix}:${name}` : name;
    const span = location.attrs?.[fullName];
    if (!span) continue;
    // A stylesheet may be rewritten, after which its digest no longer matches.
    if (name === 'integrity' && /\bstylesheet\b/i.test(attribute(element, 'rel') ?? '')) {
      yield { ...span, text: '' };
    }
    const mapped = rewriteAttribute(element, name, value, mapUrl);
    if (mapped === value) continue;
    const raw = source.slice(span.startOffset, span.endOffset);
    yield { ...span, text: `${fullName}="${escapeAttribute(mapped, raw)}"` };
  }
  const sheet = element.tagName === 'style' && element.childNodes[0]?.sourceCodeLocation;
  if (sheet) {
    yield { ...sheet, text: rewriteCss(source.slice(sheet.startOffset, sheet.endOffset), mapUrl) };
  }
}

/**
 * Connection hints would send the browser straight to other hosts, which no CSP stops. The page's
 * own CSP names origins that it is no longer served from, and its referrer policy would undo ours.
 */
function mustBeRemoved(element: Element): boolean {
  const has = (name: string, pattern: RegExp): boolean =>
    pattern.test(attribute(element, name) ?? '');
  if (element.tagName === 'link') return has('rel', /\b(?:preconnect|dns-prefetch)\b/i);
  return (
    element.tagName === 'meta' &&
    (has('http-equiv', /^content-security-policy$/i) || has('name', /^referrer$/i))
  );
}

function rewriteAttribute(element: Element, name: string, value: string, mapUrl: MapUrl): string {
  if (URL_ATTRIBUTES.has(name)) return mapUrl(value);
  if (SRCSET_ATTRIBUTES.has(name)) return value.replace(SRCSET_CANDIDATE, mapUrl);
  if (name === 'style') return rewriteCss(value, mapUrl);
  if (name === 'content' && attribute(element, 'http-equiv')?.toLowerCase() === 'refresh') {
    return value.replace(REFRESH_TARGET, (_, delay, target) => delay + mapUrl(target));
  }
  return value;
}

/**
 * Escapes a value for a double-quoted attribute. A non-ASCII character that is in `raw`, the
 * attribute's source text, is a byte of the page's own encoding and is kept. Any other came from a
 * character reference such as `&eacute;`, and is written as one again.
 */
function escapeAttribute(value: string, raw: string): string {
  return value.replace(/[&"]|\P{ASCII}/gu, (character) =>
    character > '~' && raw.includes(character) ? character : `&#${character.codePointAt(0)};`,
  );
}
