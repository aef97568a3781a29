// What the gateway's own pages share. They load nothing but the in-page client, so they tell no
// third party of the visit.

import { createHash } from 'node:crypto';
import escapeHtml from 'escape-html';
import type { Service } from '../../../common/src/directory.ts';
import type { PagePart } from '../in-page/pages.ts';
import type { Links } from '../options.ts';

export interface PageContext {
  /** Undefined until a remote directory has been fetched. */
  readonly service: Service | undefined;
  readonly links: Links;
}

const STYLE = `
:root { color-scheme: light dark; --paper: #f6f4ef; --card: #fff; --ink: #1c2230; --muted: #565e6e;
  --line: #dedad0; --accent: #0b6b5d; --on-accent: #fff; }
@media (prefers-color-scheme: dark) {
  :root { --paper: #12151c; --card: #1b202a; --ink: #edf0f5; --muted: #a5adbd; --line: #313847;
    --accent: #5fd4bf; --on-accent: #0c1f1b; }
}
* { box-sizing: border-box; }
body { margin: 0; padding: clamp(1rem, 8vh, 5rem) 1rem; background: var(--paper); color: var(--ink);
  font: 1rem/1.55 system-ui, sans-serif; }
main { max-width: 38rem; margin: auto; padding: clamp(1.25rem, 5vw, 2.75rem); background: var(--card);
  border: 1px solid var(--line); border-radius: 1rem; }
h1 { margin: 0.25rem 0 0.75rem; font: 600 2rem/1.15 Georgia, serif; }
h2 { margin: 0; font-size: 1.05rem; }
p { margin: 0.25rem 0 0; color: var(--muted); }
a { color: var(--accent); font-weight: 600; }
a.button, button:not([hidden]) { display: inline-block; border: 0; font: inherit; font-weight: 600;
  margin-top: 1.25rem; padding: 0.65rem 1.4rem; border-radius: 0.5rem;
  background: var(--accent); color: var(--on-accent); text-decoration: none; }
.name { color: var(--accent); font-size: 0.8rem; font-weight: 700; letter-spacing: 0.08em;
  text-transform: uppercase; overflow-wrap: anywhere; }
ol { margin: 1.75rem 0; padding: 0; list-style: none; counter-reset: step; }
li { position: relative; margin-top: 1.25rem; padding-left: 2.75rem; counter-increment: step; }
li::before { content: counter(step); position: absolute; left: 0; width: 1.8rem; border-radius: 50%;
  background: var(--accent); color: var(--on-accent); font-weight: 700; line-height: 1.8rem;
  text-align: center; }
code, pre { font: 0.875rem/1.5 ui-monospace, monospace; color: var(--ink); }
pre { margin: 0.6rem 0 0; padding: 0.7rem 0.9rem; border-radius: 0.5rem; background: var(--paper);
  white-space: pre-wrap; overflow-wrap: anywhere; user-select: all; }
#pasted { width: 100%; margin-top: 0.6rem; padding: 0.7rem 0.9rem; border: 1px solid var(--muted);
  border-radius: 0.5rem; font: 1rem ui-monospace, monospace; }
button { cursor: pointer; }
button:disabled { opacity: 0.6; }
iframe { display: block; width: 100%; height: 0; border: 0; }
.settled ~ * { display: none; }
.phone { margin-top: 1rem; color: var(--ink); font-weight: 600; }
section { margin-top: 1.5rem; padding-top: 1.5rem; border-top: 1px solid var(--line); }
`;

const hashOf = (source: string): string =>
  `'sha256-${createHash('sha256').update(source).digest('base64')}'`;

const STYLE_HASH = hashOf(STYLE);

/** `script` is the page's one inline script, if it has one. */
export function pageHeaders(script?: string, allow?: PagePart['allow']): Record<string, string> {
  const scripts = [script && hashOf(script), allow?.script].filter(Boolean);
  return {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': [
      "default-src 'none'",
      `style-src ${STYLE_HASH}`,
      ...(scripts.length > 0 ? [`script-src ${scripts.join(' ')}`] : []),
      ...(allow ? [`frame-src ${allow.frames}`] : []),
      "base-uri 'none'",
      "form-action 'none'",
      "frame-ancestors 'none'",
    ].join('; '),
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  };
}

export function link(href: string, text: string, kind = ''): string {
  return `<a href="${escapeHtml(href)}"${kind && ` class="${kind}"`}>${text}</a>`;
}

export function page(
  { service }: PageContext,
  heading: string,
  content: string,
  head = '',
): string {
  const name = escapeHtml(service?.name ?? 'Anon-Pass');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">${head}
<title>${heading} · ${name}</title>
<style>${STYLE}</style>
<main>
<p class="name">${name}</p>
<h1>${heading}</h1>
${content}
</main>
</html>
`;
}
