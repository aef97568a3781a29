// A paid search API. Each request is paid from an allowance, so no two can be linked.

import { html } from 'anonpass/membership';
import type { FastifyInstance } from 'fastify';
import { heading, sendPage } from './layout.ts';
import { ARTICLES } from './news/articles.ts';
import type { Records } from './news/records.ts';

export const SEARCHES = { name: 'search', count: 100 };

const QUERY = {
  type: 'object',
  required: ['q'],
  properties: { q: { type: 'string', minLength: 1, maxLength: 80 } },
};

export async function searchApi(
  app: FastifyInstance,
  { records }: { records: Records },
): Promise<void> {
  app.get<{ Querystring: { q: string } }>(
    '/api/search',
    { onRequest: app.anonpass.guard({ allowance: SEARCHES.name }), schema: { querystring: QUERY } },
    ({ query: { q } }) => {
      records.noteSearch(q);
      const found = ARTICLES.filter(({ title, summary, paragraphs }) =>
        [title, summary, ...paragraphs].some((text) =>
          text.toLowerCase().includes(q.toLowerCase()),
        ),
      );
      return found.map(({ title, slug }) => ({ title, path: `/articles/${slug}` }));
    },
  );

  app.get('/search', ({ host }, reply) => {
    const body = html`<div class="column">
      ${heading('Search API', 'A stranger with every search', `A subscription includes ${SEARCHES.count} searches a period. The publisher can count them, but cannot tell which two are yours.`)}
      <p><a href="/checkout">Get a subscription</a>, and run the command on its receipt to put it in a wallet file.
        Then search twice. There is no wait between the two.</p>
      <pre><code>npx anonpass fetch 'http://${host}/api/search?q=lighthouse' --wallet wallet.json --allowance search
npx anonpass fetch 'http://${host}/api/search?q=tide' --wallet wallet.json --allowance search
npx anonpass wallet show --wallet wallet.json</code></pre>
      <p>Now see <a href="/records#searches">what the publisher has</a>. The two searches share no session and no token.</p>
    </div>`;
    return sendPage(reply, { title: 'Search API', body });
  });
}
