import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { get } from './support/http.ts';
import { newService } from './support/service.ts';
import { EXPRESS_SITES, fastifySite, SITES } from './support/sites.ts';

const SHARED = {
  'Cache-Control': 'public, max-age=60, s-maxage=600, private="x, y"',
  'CDN-Cache-Control': 'max-age=600',
  'Surrogate-Control': 'max-age=600',
  'X-Accel-Expires': '600',
  Expires: 'Fri, 01 Jan 2100 00:00:00 GMT',
  'X-Kept': 'yes',
};
const WAYS = {
  '/set': (_request, response) => response.setHeaders(new Headers(SHARED)).end('x'),
  '/object': (_request, response) => response.writeHead(200, SHARED).end('x'),
  '/reason': (_request, response) => response.writeHead(200, 'Fine', SHARED).end('x'),
  '/flat': (_request, response) => response.writeHead(200, Object.entries(SHARED).flat()).end('x'),
  '/pairs': (_request, response) => response.writeHead(200, Object.entries(SHARED)).end('x'),
};

function expectPrivate({ headers }) {
  const { date, connection, 'x-powered-by': _, ...rest } = headers;
  const names = Object.keys(rest).filter((name) => !/^(?:content|transfer)-/.test(name));
  expect(names.filter((name) => !/^(?:www-authenticate|server-timing)$/.test(name)).sort()).toEqual(
    ['cache-control', 'x-kept'],
  );
  expect(headers['cache-control']).toBe('private, max-age=60');
}

describe.each(SITES)('%s', (_name, startSite) => {
  test('no way of setting headers lets a shared cache keep a guarded response', async () => {
    const service = newService();
    const routes = Object.entries(WAYS).map(([path, handler]) => [path, { handler }]);
    const { url } = await startSite(
      { auth: service.auth },
      { ...Object.fromEntries(routes), '/free': { guards: [], handler: WAYS['/object'] } },
    );
    const reader = await service.logIn();
    for (const path in WAYS) expectPrivate(await get(url, path, reader));
    const free = await get(url, '/free', reader);
    expect(free.headers['cache-control']).toBe(SHARED['Cache-Control']);
  });

  test('nor a paywall', async () => {
    const paywall = (request, reply) => WAYS['/set'](request, reply.hijack?.().raw ?? reply);
    const { url } = await startSite({ auth: newService().auth, paywall });
    expectPrivate(await get(url, '/', { headers: { accept: 'text/html' } }));
  });
});

describe.each(EXPRESS_SITES)('%s', (_name, startSite) => {
  test('sendFile is private, and keeps its ranges', async () => {
    const service = newService();
    const handler = (_request, response) =>
      response.sendFile(fileURLToPath(import.meta.url), { maxAge: '1h', dotfiles: 'allow' });
    const { url } = await startSite({ auth: service.auth }, { '/': { handler } });
    const { cookie } = await service.logIn();
    const reply = await get(url, '/', { headers: { cookie, range: 'bytes=0-5' } });
    expect(reply).toMatchObject({ status: 206, text: 'import' });
    expect(reply.headers['cache-control']).toBe('private, max-age=3600');
  });

  test('middleware that sets its headers at the last moment cannot undo it', async () => {
    const service = newService();
    const { url } = await startSite({ auth: service.auth }, { '/': {} }, (app) =>
      app.use((_request, response, next) => {
        const { writeHead } = response;
        response.writeHead = (...args) => writeHead.apply(response.set(SHARED), args);
        next();
      }),
    );
    expectPrivate(await get(url, '/', await service.logIn()));
    expectPrivate(await get(url, '/'));
  });
});

test('each caching header is caught when it comes alone', async () => {
  const service = newService();
  const route = ({ query }, reply) => reply.header(query.name, 'public').send('x');
  const { url } = await fastifySite({ auth: service.auth }, { '/': { route } });
  const reader = await service.logIn();
  for (const name of [...Object.keys(SHARED), 'Edge-Control']) {
    const { headers } = await get(url, `/?name=${name}`, reader);
    expect(headers['cache-control']).toBe('private, no-cache');
    expect(Object.values(headers).includes('public')).toBe(name === 'X-Kept');
  }
});

test("Fastify's own headers are made private too, and repeated ones survive", async () => {
  const service = newService();
  const routes = {
    '/': { route: (_request, reply) => reply.headers(SHARED).send('x') },
    '/cookies': {
      handler: (_request, response) =>
        response.writeHead(200, ['Set-Cookie', 'a=1', 'Set-Cookie', 'b=2']).end(),
    },
  };
  const { url } = await fastifySite({ auth: service.auth }, routes);
  const reader = await service.logIn();
  expectPrivate(await get(url, '/', reader));
  expect((await get(url, '/cookies', reader)).headers['set-cookie']).toEqual(['a=1', 'b=2']);
});
