// Parts of the test site that are built as other sites are: with a router, or a service worker.

import { fileURLToPath } from 'node:url';

const LIBRARIES = {
  turbo: '@hotwired/turbo/dist/turbo.es2017-umd.js',
  htmx2: 'htmx2/dist/htmx.js',
  htmx4: 'htmx.org/dist/htmx.js',
};

const fetchAndCache = `const response = await fetch(request);
  await (await caches.open('pages')).put(request, response.clone());
  return response;`;

/** What each answers to a navigation. The last keeps its copy where no page can delete it. */
const WORKERS = {
  'cache-first': `const kept = await caches.match(request); if (kept) return kept; ${fetchAndCache}`,
  'stale-while-revalidate': `const kept = await caches.match(request);
    const fresh = (async () => { ${fetchAndCache} })();
    return kept ?? fresh;`,
  'network-first': `try { ${fetchAndCache} } catch { return caches.match(request); }`,
  'app-shell':
    "return fetch(request.url.includes('.well-known') ? '/worker/app-shell/start' : request);",
  'own-store': `if (!request.url.includes('story')) return fetch(request);
    self.kept ??= await fetch(request);
    return self.kept.clone();`,
};

/** Adds pages for each router library and each service worker. `tag` is the client's script tag. */
export function addSetUps(app, pass, tag) {
  const story = (request) => `<h1>${request.anonpass ? 'Whole story' : 'First lines'}</h1>`;
  const page = (head, body, attributes = '') =>
    `<!doctype html><html lang="en"><head><meta name="viewport" content="width=device-width"><title>News</title>
    <link rel="icon" href="data:,">${head}</head><body ${attributes}>${body}</body></html>`;

  for (const [name, file] of Object.entries(LIBRARIES)) {
    const path = fileURLToPath(new URL(`../../node_modules/${file}`, import.meta.url));
    const script = `<script src="/${name}.js"></script>`;
    const links = `<a href="/${name}/story">Story</a> <a href="/${name}/locked">Locked</a>
      <a href="/account/${name}">Account</a>
      <button hx-get="/fragment" hx-target="#more">More</button><div id="more"></div>`;
    const routed = (body, head = tag) =>
      page(
        script + head,
        body + links,
        name === 'htmx4' ? 'hx-boost:inherited="true"' : 'hx-boost="true"',
      );
    app.get(`/${name}.js`, (_request, response) => response.sendFile(path, { dotfiles: 'allow' }));
    app.get(`/${name}/start`, (_request, response) => response.send(routed('<h1>Start</h1>')));
    app.get(`/${name}/story`, pass.guard({ optional: true }), (request, response) =>
      response.send(routed(story(request))),
    );
    app.get(`/${name}/locked`, pass.guard(), (_request, response) =>
      response.send(routed('<h1>Unlocked</h1>')),
    );
    // Turbo adds the tag as it leaves this page. htmx never changes a page's head.
    app.get(`/account/${name}`, (_request, response) =>
      response.send(routed('<h1>Your account</h1>', name === 'turbo' ? '' : tag)),
    );
  }
  app.get('/fragment', pass.guard(), (_request, response) => response.send('<p>The rest</p>'));

  for (const [name, answer] of Object.entries(WORKERS)) {
    app.get(`/worker-${name}.js`, (_request, response) =>
      response
        .type('js')
        .send(`addEventListener('activate', (event) => event.waitUntil(clients.claim()));
        const answer = async (request) => { ${answer} };
        addEventListener('fetch', (event) => event.request.mode === 'navigate' && event.respondWith(answer(event.request)));`),
    );
    app.get(`/worker/${name}/start`, (_request, response) =>
      response.send(
        page(
          `${tag}<script>navigator.serviceWorker.register('/worker-${name}.js')</script>`,
          '<h1>Start</h1>',
        ),
      ),
    );
  }
  app.get('/worker/story', pass.guard({ optional: true }), (request, response) =>
    response.send(page(tag, story(request))),
  );
}
