import type { Refusal, Visitor } from 'anonpass/fastify';
import { type Html, html } from 'anonpass/membership';
import type { FastifyInstance, FastifyReply } from 'fastify';
import { heading, sendPage } from '../layout.ts';
import { ARTICLES, type Article } from './articles.ts';

const APPLICATIONS = [
  ['/listen', 'Listening room', 'A free page with audio for subscribers, from a second origin.'],
  ['/music/', 'Music', 'Stream in the browser, or in mpv with a new identity for each song.'],
  ['/transit', 'Transit', 'A pass that opens gates offline, and leaves no trail of journeys.'],
  ['/access', 'Access proxy', 'Read other sites through accounts that are not yours.'],
  ['/search', 'Search API', 'A hundred searches a period, and no two can be linked.'],
  ['/console', 'Support console', 'Find a member, replace a lost device, import a list.'],
  ['/mailbox', 'Mailbox', 'The mail that members get, which never leaves this computer.'],
] as const;

const pathOf = (article: Article): string => `/articles/${article.slug}`;

export async function newsPages(app: FastifyInstance): Promise<void> {
  app.get('/', (_request, reply) => sendPage(reply, { title: 'Front page', body: frontPage() }));
  const onRequest = app.anonpass.guard({ optional: true });
  for (const article of ARTICLES) {
    app.get(pathOf(article), { onRequest }, ({ anonpass: visitor }, reply) => {
      const body = visitor
        ? story(article, article.paragraphs, sessionNote(visitor))
        : story(article, article.paragraphs.slice(0, 1), offer('Keep reading, unwatched'));
      return sendPage(reply, { title: article.title, body });
    });
  }
}

/** The paywall is also shown on the access proxy's origins, so its links start from `homeUrl`. */
export function sendPaywall(reply: FastifyReply, refusal: Refusal, homeUrl: string): void {
  const body = html`<div class="column">${offer('This is for subscribers', refusal.message)}</div>`;
  sendPage(reply, { title: 'For subscribers', body, base: homeUrl });
}

function offer(title: string, reason?: string): Html {
  return html`<section class="card paywall">
    <h2>${title}</h2>
    <p>Pay once. After that we can tell that you are a subscriber, but not which one.</p>
    <a class="button" href="/checkout">Get a subscription</a>
    ${reason && html`<p class="small">${reason}</p>`}
  </section>`;
}

function sessionNote({ sessionId }: Visitor): Html {
  return html`<aside class="notice">
    The publisher knows you only as session <code>${sessionId.slice(0, 8)}</code>.
    <a href="/records">See what the publisher sees</a>.
  </aside>`;
}

function story(article: Article, paragraphs: readonly string[], ending: Html): Html {
  return html`<article class="story">
    ${heading(article.section, article.title, article.summary)}
    <img class="art" src="/assets/art/${article.art}.svg" alt="">
    <div class="column">
      <div class="prose">${paragraphs.map((paragraph) => html`<p>${paragraph}</p>`)}</div>
      ${ending}
    </div>
  </article>`;
}

function frontPage(): Html {
  const teasers = ARTICLES.map(
    (article) => html`<article class="teaser">
      <img class="art" src="/assets/art/${article.art}.svg" alt="">
      <div>
        <p class="eyebrow">${article.section}</p>
        <h2><a href="${pathOf(article)}">${article.title}</a></h2>
        <p>${article.summary}</p>
      </div>
    </article>`,
  );
  const applications = APPLICATIONS.map(
    ([path, name, summary]) =>
      html`<a class="card" href="${path}"><h3>${name}</h3><p>${summary}</p></a>`,
  );
  return html`<h1 class="unseen">Front page</h1>
    <p class="notice"><strong>Try it:</strong> open a story, subscribe at the pretend checkout, read on,
      then look at <a href="/records">what the publisher sees</a>.</p>
    <div class="teasers">${teasers}</div>
    <section class="more">
      <h2>More with Anon-Pass</h2>
      <div class="tiles">${applications}</div>
    </section>`;
}
