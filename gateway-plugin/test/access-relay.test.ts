import { once } from 'node:events';
import { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ask, listen, redirect, startProxy, startUpstream } from './support/access.ts';

async function relay(pages = {}, site = {}) {
  const upstream = await startUpstream({ pages });
  const proxy = await startProxy(upstream.config(site));
  const seen = (path) => upstream.requests.filter(({ url }) => url.startsWith(path));
  return { upstream, proxy, seen, get: await proxy.visitor() };
}

test('without a session nothing reaches the site', async () => {
  const { proxy, seen } = await relay();
  expect(await ask(proxy.origins[0], '/story')).toMatchObject({
    status: 401,
    code: 'session_required',
  });
  expect(seen('/story')).toEqual([]);
});

test("the operator's own routes are not served on a relayed origin", async () => {
  const { proxy, get } = await relay();
  expect((await ask(proxy.home, '/')).body).toBe("the operator's own page");
  expect((await get('/')).body).toBe('hello first');
  expect((await ask(proxy.origins[0], '/.well-known/anonpass')).status).toBe(200);
});

test('links, stylesheets and redirects lead back through the proxy, also between sites', async () => {
  const images = await startUpstream({ open: { '/a.png': (res) => res.end('picture') } });
  const gzipped = (type, body) => (res) =>
    res.writeHead(200, { 'content-type': type, 'content-encoding': 'gzip' }).end(gzipSync(body));
  const pages = {};
  const upstream = await startUpstream({ pages });
  Object.assign(pages, {
    '/story': gzipped('text/html', `<a href="${upstream.origin}/é">`),
    '/a.css': gzipped('text/css', `a{background:url(${images.origin}/a.png)}`),
    '/a.js': gzipped('text/javascript', 'run()'.repeat(99)),
    '/old': redirect('new?a=1#top'),
    '/photo': redirect(`${images.origin}/a.png`),
  });
  const { origins, visitor } = await startProxy(upstream.config(), { upstream: images.origin });
  const get = await visitor();
  expect((await get('/story')).body).toBe(`<a href="${origins[0]}/é">`);
  expect((await get('/a.css')).body).toBe(`a{background:url(${origins[1]}/a.png)}`);
  expect((await get('/a.js')).body).toBe('run()'.repeat(99));
  expect((await get('/old')).headers.location).toBe(`${origins[0]}/new?a=1#top`);
  expect((await get('/photo')).headers.location).toBe(`${origins[1]}/a.png`);
  expect((await get('/a.png', { site: 1 })).body).toBe('picture');
  expect(images.requests[0].headers.cookie).toBeUndefined();
});

test('ranges, HEAD and missing pages pass through', async () => {
  const headers = {
    'content-type': 'audio/wav',
    'content-range': 'bytes 2-4/9',
    'content-length': '3',
  };
  const { get, seen } = await relay({
    '/a.wav': (res) => res.writeHead(206, headers).end('cde'),
    '/gone': (res) => res.writeHead(404).end('no such page'),
  });
  expect(await get('/a.wav', { headers: { range: 'bytes=2-4' } })).toMatchObject({
    status: 206,
    headers,
    body: 'cde',
  });
  expect(seen('/a.wav')[0].headers.range).toBe('bytes=2-4');
  expect(await get('/a.wav', { method: 'HEAD' })).toMatchObject({ headers, body: '' });
  expect(await get('/gone')).toMatchObject({ status: 404, body: 'no such page' });
});

test('a page too large to rewrite is refused', async () => {
  const { get } = await relay({ '/huge': (res) => res.end('x'.repeat(5_000_000)) });
  expect((await get('/huge')).code).toBe('page_too_large');
});

test("a subscriber who leaves frees the site's connection", async () => {
  let closed: Promise<unknown> | undefined;
  const { get } = await relay({
    '/radio': (res) => {
      closed = once(res, 'close');
      res.writeHead(200, { 'content-type': 'audio/wav' }).write('x');
    },
  });
  const leaving = new AbortController();
  const reply = get('/radio', { signal: leaving.signal }).catch((error) => error);
  await expect.poll(() => closed !== undefined, { timeout: 20_000 }).toBe(true);
  leaving.abort();
  expect(await reply).toBeInstanceOf(Error);
  await closed;
});

describe('what crosses', () => {
  test('two subscribers on one account send the site the very same request', async () => {
    const upstream = await startUpstream();
    const { login, ...site } = upstream.config();
    const proxy = await startProxy({
      ...site,
      login: { ...login, accounts: login.accounts.slice(0, 1) },
    });
    const names = [
      'user-agent',
      'accept',
      'accept-language',
      'referer',
      'authorization',
      'x-forwarded-for',
      'if-none-match',
      'sec-ch-ua',
      'x-new-header',
    ];
    for (const mark of ['marked-a', 'marked-b']) {
      const headers = Object.fromEntries(names.map((name) => [name, mark]));
      await (await proxy.visitor())('/story', { headers: { ...headers, cookie: `tier=${mark}` } });
    }
    const [a, b] = upstream.requests.filter(({ url }) => url === '/story');
    expect(a.headers).toEqual(b.headers);
    expect(JSON.stringify(a)).not.toMatch(/marked|anonpass=/);
  });

  test("the site's cookies and tags stay on the server, but for a cookie that is named", async () => {
    const tagging = {
      'set-cookie': 'visitor=7',
      etag: '"7"',
      'last-modified': 'tagged',
      link: '<//ads.example>; rel=preconnect',
      'access-control-allow-origin': '*',
    };
    const { get, seen } = await relay(
      { '/story': (res) => res.writeHead(200, tagging).end() },
      { passCookies: ['tier'] },
    );
    const { headers } = await get('/story');
    expect(Object.keys(tagging).filter((name) => name in headers)).toEqual(['set-cookie']);
    expect(headers['set-cookie']).toEqual(['tier=gold; Path=/; Secure; SameSite=Lax']);
    expect(headers['cache-control']).toContain('no-store');
    await get('/next');
    expect(seen('/next')[0].headers.cookie).toContain('visitor=7');
  });

  test('account pages, the sign-in form and service workers are blocked', async () => {
    const { get, seen } = await relay({}, { block: ['/account'] });
    for (const path of [
      ...['/account', '/news/../account', '/%41ccount/email', '/account.json', '/x/..%2faccount'],
      ...['/login?next=/', '/%6cogin', '/LOGIN/', '//login', '/login;x', '/%256cogin', '/login.'],
    ]) {
      expect(await get(path)).toMatchObject({ status: 403, code: 'page_blocked' });
    }
    for (const path of ['/accounting', '/login-tips', '/caf%C3%A9%20100%25']) {
      expect((await get(path)).status).toBe(200);
    }
    expect((await get('/sw.js', { headers: { 'service-worker': 'script' } })).code).toBe(
      'page_blocked',
    );
    expect([...seen('/account.'), ...seen('/%6c'), ...seen('/%41'), ...seen('/sw.js')]).toEqual([]);
  });

  test("only the site's own pages can post, and only where the config allows", async () => {
    const { get, seen, proxy, upstream } = await relay({}, { allowPost: ['/search'] });
    const post = (path, body, origin = proxy.origins[0], method = 'POST') =>
      get(path, { method, body, headers: { origin, 'content-type': 'text/plain' } });
    expect((await post('/search/..%2fcomment', 'q')).code).toBe('method_not_allowed');
    expect((await post('/comment', 'q')).code).toBe('method_not_allowed');
    expect((await post('/search', 'q', proxy.home)).code).toBe('method_not_allowed');
    expect((await post('/search', 'q', proxy.origins[0], 'PUT')).code).toBe('method_not_allowed');
    expect((await post('/search', 'q'.repeat(66_000))).code).toBe('message_too_large');
    expect((await post('/search', 'q=tides')).body).toBe('hello first');
    expect([...seen('/search'), ...seen('/comment')]).toMatchObject([
      { body: 'q=tides', headers: { origin: upstream.origin } },
    ]);
  });

  test('a form that stops on its way gets 408', async () => {
    const { get, proxy } = await relay({}, { allowPost: ['/search'] });
    const { setTimeout } = ServerResponse.prototype;
    const hurried = vi
      .spyOn(ServerResponse.prototype, 'setTimeout')
      .mockImplementation(function (_, onTimeout) {
        return setTimeout.call(this, 50, onTimeout);
      });
    onTestFinished(() => hurried.mockRestore());
    const headers = { origin: proxy.origins[0], 'content-length': 400 };
    expect((await get('/search', { method: 'POST', headers, body: 'q' })).code).toBe(
      'request_timeout',
    );
    expect(proxy.log).toEqual([]);
  });
});

describe('a server that is not configured', () => {
  async function bystander() {
    const { server, origin } = await listen((_req, res) => res.end('reached'));
    const connections = [];
    server.on('connection', (socket) => connections.push(socket));
    return { origin, host: new URL(origin).host, connections };
  }

  test('is not reached by any spelling of a request', async () => {
    const other = await bystander();
    const { get } = await relay();
    expect((await get(`${other.origin}/`)).code).toBe('destination_refused');
    for (const path of [`//${other.host}/`, `/\\${other.host}/`, `/@${other.host}/`]) {
      expect((await get(path)).body).toBe('hello first');
    }
    expect((await get('/story', { headers: { host: other.host } })).status).toBe(404);
    expect((await get('/', { headers: { 'x-forwarded-host': other.host } })).body).toBe(
      'hello first',
    );
    expect(other.connections).toEqual([]);
  });

  test('is not reached by a redirect, nor is the browser sent there', async () => {
    const other = await bystander();
    const { get } = await relay({
      '/out': redirect(`${other.origin}/`),
      '/bare': redirect(`//${other.host}/`),
      '/script': redirect('javascript:void(0)'),
    });
    for (const path of ['/out', '/bare', '/script']) {
      const reply = await get(path);
      expect(reply).toMatchObject({ status: 502, code: 'destination_refused' });
      expect(reply.headers.location).toBeUndefined();
    }
    expect(other.connections).toEqual([]);
  });

  test.each([
    ['the sign-in page redirects', (origin) => ({ '/login': redirect(origin) })],
    [
      'the form posts',
      (origin) => ({
        '/login': (res) =>
          res.end(`<form action=${origin}><input name=user><input name=password></form>`),
      }),
    ],
    [
      'the post is redirected',
      (origin) => ({ '/session': (res) => res.writeHead(307, { location: origin }).end() }),
    ],
  ])('gets no password when %s there', async (_, open) => {
    const other = await bystander();
    const upstream = await startUpstream({ open: open(other.origin) });
    const get = await (await startProxy(upstream.config())).visitor();
    expect((await get('/')).code).toBe('upstream_login_failed');
    expect(other.connections).toEqual([]);
  });
});
