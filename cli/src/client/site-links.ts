// Rewrites a site's links in playlists and feeds to point at the local proxy. A link straight to
// the site would lead the player around the proxy, and into the paywall.

import { domainToUnicode } from 'node:url';

// XML may write a colon or a slash as a character reference.
const COLON = '(?::|&#0*58;|&#x0*3a;)';
const SLASH = '(?:/|&#0*47;|&#x0*2f;)';
/** Matches where a link starts, but not inside another site's link, as in `?next=https://…`. */
const LINK_START = String.raw`(?<=^|[\s"'>[]|&quot;|^File\d+=|^\xEF\xBB\xBF)`;
const HOST_END = String.raw`(?=$|[\s"'<\]/?#]|&quot;|${SLASH})`;
/**
 * Skips feed ids and XML namespaces. They look like links, but a player would take an episode with
 * a rewritten id for a new one.
 */
const NOT_AN_ID = String.raw`(?<!<(?:guid|id)(?:\s[^<>]{0,99})?>\s{0,99}(?:<!\[CDATA\[)?|xmlns(?::[\w.-]{1,99})?=["'])`;

/** How much text is kept between pieces: more than the pattern reads on either side of a link. */
const CONTEXT = 4096;

export interface LinkRewriter {
  (text: string, proxyOrigin: string): string;
  /** The same for a text that comes in pieces, of which it holds back only a little. */
  inPieces(pieces: AsyncIterable<string>, proxyOrigin: string): AsyncGenerator<string>;
}

/** Makes a function that points the site's links at `proxyOrigin`, and changes nothing else. */
export function linkRewriter(site: URL): LinkRewriter {
  const unicode = domainToUnicode(site.hostname);
  // An international host may be in Punycode, in Unicode, or in UTF-8 that was read as Latin-1.
  const names = [site.hostname, unicode, Buffer.from(unicode).toString('latin1')];
  const host = names.map((name) => name.replace(/[.[\]]/g, '\\$&')).join('|');
  const port = site.port ? COLON + site.port : `(?:${COLON}(?:443|80))?`;
  // Either scheme: old feeds keep their http links after a site has moved to https.
  const origin = `(?:https?${COLON})?${SLASH}{2}(?:${host})${port}${HOST_END}`;
  // The lookahead comes first, so that the slow lookbehinds run only where the origin matches.
  const link = new RegExp(`(?=${origin})${LINK_START}${NOT_AN_ID}${origin}`, 'gim');

  /**
   * Rewrites the links that start between `from` and `to`. Returns that stretch of text and its
   * end, which is past `to` if a link crosses it.
   */
  function rewritePart(
    text: string,
    proxyOrigin: string,
    from: number,
    to: number,
  ): [string, number] {
    let [rewritten, end] = ['', from];
    link.lastIndex = from;
    for (let match = link.exec(text); match && match.index < to; match = link.exec(text)) {
      rewritten += text.slice(end, match.index) + proxyOrigin;
      end = link.lastIndex;
    }
    return [rewritten + text.slice(end, to), Math.max(end, to)];
  }

  async function* inPieces(
    pieces: AsyncIterable<string>,
    proxyOrigin: string,
  ): AsyncGenerator<string> {
    let [text, from] = ['', 0];
    for await (const piece of pieces) {
      text += piece;
      const [rewritten, end] = rewritePart(
        text,
        proxyOrigin,
        from,
        Math.max(from, text.length - CONTEXT),
      );
      yield rewritten;
      // Keep some of the text that was already sent, for the pattern's lookbehinds.
      from = Math.min(end, CONTEXT);
      text = text.slice(end - from);
    }
    yield rewritePart(text, proxyOrigin, from, text.length)[0];
  }

  return Object.assign((text: string, proxyOrigin: string) => text.replace(link, proxyOrigin), {
    inPieces,
  });
}
