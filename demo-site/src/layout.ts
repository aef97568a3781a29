import { type Html, html } from 'anonpass/membership';
import type { FastifyReply } from 'fastify';

export const SITE_NAME = 'The Harbour Light';

const NAVIGATION = [
  ['/', 'News'],
  ['/music/', 'Music'],
  ['/transit', 'Transit'],
  ['/access', 'Access proxy'],
  ['/records', 'What the publisher sees'],
] as const;

export interface Page {
  readonly title: string;
  readonly body: Html;
  /** The name of a script in the demo's `browser` folder. */
  readonly script?: string;
  /** Where the page's links and assets are, if it may be shown on another origin. */
  readonly base?: string;
}

export function sendPage(reply: FastifyReply, page: Page): FastifyReply {
  const { hostname, port } = reply.request;
  const here = reply.request.routeOptions.url;
  const document = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${page.title} · ${SITE_NAME}</title>
  ${page.base && html`<base href="${page.base}">`}
  <link rel="icon" href="/assets/art/mark.svg">
  <link rel="stylesheet" href="/assets/site.css">
  ${!here?.startsWith('/checkout') && html`<script src="/.well-known/anonpass/client.js" async></script>`}
  ${page.script && html`<script type="module" src="/assets/${page.script}.js"></script>`}
</head>
<body>
  <header class="masthead">
    <a class="wordmark" href="/"><img src="/assets/art/mark.svg" alt="">${SITE_NAME}</a>
    <nav aria-label="Sections">
      ${NAVIGATION.map(([path, name]) => html`<a href="${path}" aria-current="${path === here ? 'page' : 'false'}">${name}</a>`)}
    </nav>
    <a class="button" href="/checkout">Subscribe</a>
  </header>
  <main>${hostname === '127.0.0.1' && otherNameNotice(`http://localhost:${port}`)}${page.body}</main>
  <footer>A demonstration of Anon-Pass, running on this computer. No money changes hands.
    <a href="/.well-known/anonpass/subscribe">Your subscription</a></footer>
</body>
</html>`;
  return reply.type('text/html; charset=utf-8').send(String(document));
}

/** A browser treats 127.0.0.1 and localhost as two sites, and keeps an in-page wallet for each. */
function otherNameNotice(origin: string): Html {
  return html`<p class="notice">Without the extension, a subscription made at localhost does not work at
    127.0.0.1. <a href="${origin}/">Open the demo at localhost</a>.</p>`;
}

export function heading(eyebrow: string, title: string, summary: string): Html {
  return html`<header class="heading">
    <p class="eyebrow">${eyebrow}</p>
    <h1>${title}</h1>
    <p class="summary">${summary}</p>
  </header>`;
}

export function sendTrouble(
  reply: FastifyReply,
  status: number,
  title: string,
  advice: string,
): FastifyReply {
  const body = html`<div class="column">${heading(`Error ${status}`, title, advice)}</div>`;
  return sendPage(reply.code(status), { title, body });
}

export function clockTime(time: number): string {
  return new Date(time).toLocaleTimeString('en-GB');
}
