// A link straight to the site would lead a player around the proxy, and into the paywall.

import { domainToUnicode } from 'node:url';

// XML may spell either as a character reference.
const COLON = '(?::|&#0*58;|&#x0*3a;)';
const SLASH = '(?:/|&#0*47;|&#x0*2f;)';
/** What comes before a link of its own, and not before one inside another site's link. */
const LINK_START = String.raw`(?<=^|[\s"'>[]|&quot;|^File\d+=|^\xEF\xBB\xBF)`;
const HOST_END = String.raw`(?=$|[\s"'<\]/?#]|&quot;|${SLASH})`;
/** These look like links, but are names: an episode with another id is another episode. */
const NOT_A_NAME = String.raw`(?<!<(?:guid|id)(?:\s[^<>]{0,99})?>\s{0,99}(?:<!\[CDATA\[)?|xmlns(?::[\w.-]{1,99})?=["'])`;

/** Makes a function that points the site's links at `local`, and changes no other character. */
export function linkRewriter(site: URL): (text: string, local: string) => string {
  const unicode = domainToUnicode(site.hostname);
  const names = [site.hostname, unicode, Buffer.from(unicode).toString('latin1')];
  const host = names.map((name) => name.replace(/[.[\]]/g, '\\$&')).join('|');
  const port = site.port ? COLON + site.port : `(?:${COLON}(?:443|80))?`;
  // Either scheme: old feeds keep their http links after a site has moved to https.
  const origin = `(?:https?${COLON})?${SLASH}{2}(?:${host})${port}${HOST_END}`;
  const link = new RegExp(`(?=${origin})${LINK_START}${NOT_A_NAME}${origin}`, 'gim');
  return (text, local) => text.replace(link, local);
}
