import { type Html, html, type Message } from 'anonpass/membership';
import type { FastifyReply } from 'fastify';
import { heading, SITE_NAME } from '../layout.ts';

/** Avoids the site's layout, whose script could start an anonymous session on a page with names. */
function send(reply: FastifyReply, homeUrl: string, title: string, body: Html): FastifyReply {
  const page = html`<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>${title} · ${SITE_NAME}</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="/site.css">
  <style>.card { margin-bottom: 1rem; } .message { white-space: pre-wrap; overflow-wrap: anywhere; }</style>
</head>
<body>
  <header class="masthead">
    <a class="wordmark" href="${homeUrl}">${SITE_NAME}</a>
    <nav aria-label="Sections"><a href="/">Console</a><a href="/mailbox">Mailbox</a></nav>
  </header>
  <main><div class="column">${body}</div></main>
</body>
</html>`;
  const headers = { 'cache-control': 'no-store', 'x-frame-options': 'DENY' };
  return reply.headers(headers).type('text/html; charset=utf-8').send(String(page));
}

export function sendEntrance(reply: FastifyReply, homeUrl: string, token: string): FastifyReply {
  const summary = 'Support staff see who has paid, and never what anyone reads.';
  const body = html`${heading('For staff', 'The support console', summary)}
    <form class="card" method="post" action="/console/sign-in">
      <p>Real staff sign in with the admin token. The demo fills it in for you.</p>
      <input type="hidden" name="token" value="${token}">
      <button class="button">Open the console</button>
    </form>`;
  return send(reply, homeUrl, 'Support console', body);
}

export function sendMailbox(reply: FastifyReply, homeUrl: string, messages: Message[]) {
  const linked = (word: string) =>
    word.startsWith(`${homeUrl}/`) ? html`<a href="${word}">${word}</a>` : word;
  const cards = messages.map(
    ({ to, subject, text, language }) => html`<article class="card" lang="${language}">
      <h2>${subject}</h2>
      <p class="small message">To: <bdi>${to}</bdi></p>
      <p class="message">${text.split(/(\s+)/).map(linked)}</p>
    </article>`,
  );
  const empty = html`<p class="card">No mail yet. <a href="${homeUrl}/checkout">Subscribe</a> with any
    address, or <a href="/">add a member in the console</a>. Then load this page again.</p>`;
  const summary = 'The demo sends no real mail. What members would get arrives here, newest first.';
  const body = html`${heading('Pretend mailbox', 'Mail to members', summary)}
    ${cards.length > 0 ? cards : empty}`;
  return send(reply, homeUrl, 'Mailbox', body);
}
