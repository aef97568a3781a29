// What the gateway's own pages share. They load nothing from another site, so they tell no third
// party of the visit.

import { hash } from 'node:crypto';
import escapeHtml from 'escape-html';
import { type ClientFile, clientFiles } from '../in-page/files.ts';
import type { PageContext } from '../page-context.ts';
import { STYLE } from './style.ts';
import { accentOf, supportLink, translatorFor } from './texts.ts';

/** What a page's Content-Security-Policy must allow. */
interface PageNeeds {
  readonly inlineScript?: string;
  readonly client?: boolean;
  readonly form?: boolean;
}

const NO_SERVICE: PageContext = { service: undefined, links: {} };

const hashOf = (source: string): string => `'sha256-${hash('sha256', source, 'base64')}'`;

const STYLE_HASH = hashOf(STYLE);

/** The publisher's colour may be too pale or too dark for text, so links don't take it. */
function brandStyle(context: PageContext): string | undefined {
  const accent = accentOf(context);
  return (
    accent &&
    `:root { --accent: ${accent.background}; --on-accent: ${accent.text}; --link: var(--ink); }`
  );
}

function clientFile({ service }: PageContext): ClientFile | undefined {
  return service?.inPage && clientFiles().client;
}

/** Empty where the in-page client is off. */
export function scriptTag(context: PageContext): string {
  const file = clientFile(context);
  if (!file) return '';
  // Cloudflare's Rocket Loader would rewrite the tag without that attribute.
  return `<script src="${file.path}" integrity="${file.integrity}" data-cfasync="false"></script>`;
}

/** Headers for one of these pages, with a Content-Security-Policy that allows only its needs. */
export function pageHeaders(context = NO_SERVICE, needs: PageNeeds = {}): Record<string, string> {
  const { inlineScript, client, form } = needs;
  const { service } = context;
  const file = client ? clientFile(context) : undefined;
  const brand = brandStyle(context);
  const sources = {
    'default-src': ["'none'"],
    'style-src': [STYLE_HASH, brand && hashOf(brand)],
    'img-src': [service?.branding?.logo && "'self' data:"],
    'script-src': [inlineScript && hashOf(inlineScript), file && `'${file.integrity}'`],
    'connect-src': [file && "'self'"],
    'frame-src': file ? ["'self'", service?.inPage?.origin] : [],
    'base-uri': ["'none'"],
    'form-action': [form ? "'self'" : "'none'"],
    'frame-ancestors': ["'none'"],
  };
  return {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': Object.entries(sources)
      .filter(([, allowed]) => allowed.some(Boolean))
      .map(([name, allowed]) => [name, ...allowed.filter(Boolean)].join(' '))
      .join('; '),
    // Under `no-referrer` a form is sent with `Origin: null`.
    'referrer-policy': form ? 'same-origin' : 'no-referrer',
    'x-content-type-options': 'nosniff',
  };
}

/** `html` is the link's content. */
export function link(href: string, html: string, kind = ''): string {
  return `<a href="${escapeHtml(href)}"${kind && ` class="${kind}"`}>${html}</a>`;
}

/** `heading`, `content` and `head` are HTML. */
export function page(context: PageContext, heading: string, content: string, head = ''): string {
  const t = translatorFor(context);
  const { name = 'Anon-Pass', branding } = context.service ?? {};
  const brand = brandStyle(context);
  const logo = branding?.logo ? `<img class="logo" src="${escapeHtml(branding.logo)}" alt="">` : '';
  const support = supportLink(context);
  const contact = support?.startsWith('mailto:') ? branding?.support : t('basic.support');
  const footer = support
    ? `<footer><p>${escapeHtml(t('page.help'))} ${link(support, escapeHtml(contact))}</p></footer>`
    : '';
  // Turbo would otherwise merge this page into the site's, under the site's policy.
  return `<!doctype html>
<html lang="${escapeHtml(t.language)}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<meta name="turbo-visit-control" content="reload">${head}
<title>${heading} · ${escapeHtml(name)}</title>
<style>${STYLE}</style>${brand ? `<style>${brand}</style>` : ''}
<main>
${logo}<p class="name">${escapeHtml(name)}</p>
<h1>${heading}</h1>
${content}
${footer}</main>
</html>
`;
}
