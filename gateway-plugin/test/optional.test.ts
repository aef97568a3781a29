// Optional guards, account paths and preflights, which every adapter must treat alike.

import { afterAll, describe, expect, test } from 'vitest';
import { parseChallenge } from '../../common/src/http.ts';
import { cleanUp } from '../../common/test/support/process.ts';
import { get, open } from './support/http.ts';
import { newService, newSession } from './support/service.ts';
import { EVERY_SITE, SITES } from './support/sites.ts';

afterAll(cleanUp);

/** Like many a site, it gives the teaser and the whole page one date. */
function article(request, response) {
  const query = new URL(request.url, 'http://site').searchParams;
  response.setHeader('cache-control', 'public, max-age=600');
  response.setHeader('vary', 'Accept-Encoding');
  response.setHeader('last-modified', 'Thu, 01 Jan 2026 00:00:00 GMT');
  for (const [name, value] of query) response.setHeader(name, value);
  if (request.headers['if-modified-since']) response.writeHead(304).end();
  else response.end(request.anonpass ? `whole, for ${request.anonpass.plan}` : 'teaser');
}

const ROUTES = {
  '/any': { guards: [{ optional: true }], handler: article },
  '/gold': { guards: [{ optional: true, plans: ['gold'] }], handler: article },
  '/live': { guards: [{ optional: true }], handler: (_request, response) => response.write('a') },
  '/paid': { handler: article },
};
const plansOf = ({ headers }) => parseChallenge(headers['www-authenticate'])?.plans;

describe.each(EVERY_SITE)('%s', (_name, startSite) => {
  async function start(options = {}) {
    const service = newService();
    return { service, ...(await startSite({ auth: service.auth, ...options }, ROUTES)) };
  }

  test("a stranger's teaser keeps its status and its caching, and carries the challenge", async () => {
    const { url } = await start();
    const reply = await get(url, '/gold', { headers: { 'anonpass-plan': 'gold' } });
    expect(reply).toMatchObject({ status: 200, text: 'teaser' });
    expect(reply.headers).toMatchObject({
      'cache-control': 'public, max-age=600',
      vary: 'Accept-Encoding, Cookie',
    });
    expect(plansOf(reply)).toEqual(['gold']);
    expect((await get(url, '/gold', { headers: { 'if-modified-since': 'x' } })).status).toBe(304);
  });

  test('a subscriber gets a private page, even when a cache asks to keep its teaser', async () => {
    const { service, url } = await start();
    const { cookie } = await service.logIn();
    const reply = await get(url, '/any', { headers: { cookie, 'if-modified-since': 'x' } });
    expect(reply).toMatchObject({ status: 200, text: 'whole, for basic' });
    expect(reply.headers).toMatchObject({
      'cache-control': 'private, max-age=600',
      vary: 'Accept-Encoding, Cookie',
    });
    expect([plansOf(reply), reply.headers['last-modified']]).toEqual([undefined, undefined]);
    const file = await get(url, '/any?accept-ranges=bytes', { headers: { cookie } });
    expect(file.headers['last-modified']).toBeDefined();
    const page = await get(url, '/any?accept-ranges=none', { headers: { cookie } });
    expect(page.headers['last-modified']).toBeUndefined();
  });

  test('a teaser for a cookie that may yet fit is never reused unasked', async () => {
    const { service, url } = await start();
    for (const reader of [newSession(), await service.logIn()]) {
      const reply = await get(url, '/gold', reader);
      expect([reply.text, plansOf(reply)]).toEqual(['teaser', ['gold']]);
      expect(reply.headers['cache-control']).toBe('private, no-cache');
      const unstored = await get(url, '/gold?cache-control=no-store', reader);
      expect(unstored.headers['cache-control']).toContain('no-store');
    }
  });

  test('the site may say that a page is no teaser, or which plans open it', async () => {
    const { service, url } = await start();
    const say = (word, reader) => get(url, `/any?anonpass-teaser=${word}`, reader);
    const replies = [await say('no'), await say('any'), await say('gold', await service.logIn())];
    expect(replies.map(plansOf)).toEqual([undefined, [], ['gold']]);
    expect(replies[2].headers['cache-control']).toBe('private, no-cache');
    for (const { headers } of replies) expect(headers['anonpass-teaser']).toBeUndefined();
  });

  test("a subscriber's reply is counted and cut, and a stranger's is neither", async () => {
    const { service, url } = await start({ budgets: { streams: 1 } });
    const reader = await service.logIn();
    const [stranger, subscriber] = [await open(url, '/live'), await open(url, '/live', reader)];
    void stranger.read();
    expect((await get(url, '/any', reader)).code).toBe('budget_exceeded');
    service.enter(1);
    expect(await subscriber.read()).toBe(false);
    expect(stranger.over).toBe(false);
  });

  test("a preflight gets the site's answer, and none of its content", async () => {
    const { url } = await start();
    const headers = { origin: 'https://app.example', 'access-control-request-method': 'GET' };
    const path = '/paid?access-control-allow-origin=*&x-title=secret';
    const reply = await get(url, path, { method: 'OPTIONS', headers });
    expect(reply).toMatchObject({ status: 200, text: '', complete: true });
    expect(reply.headers['access-control-allow-origin']).toBe('*');
    expect(reply.headers['x-title']).toBeUndefined();
    for (const other of [
      { method: 'OPTIONS' },
      { method: 'GET', headers },
      { method: 'OPTIONS', headers: { ...headers, 'content-length': 1 }, body: 'x' },
    ]) {
      expect((await get(url, path, other)).status).toBe(401);
    }
  });

  test('on an account path no session is honoured, or seen by the site', async () => {
    const service = newService({ accountPaths: ['/account'] });
    const handler = ({ anonpass, headers }, response) =>
      response.end(
        `${anonpass} ${headers.cookie} ${response.req.rawHeaders.join().includes('__Host')}`,
      );
    const { url } = await startSite(
      { auth: service.auth },
      {
        '/account': { guards: [], handler },
        '/account/new': { guards: [{ optional: true }], handler },
        '/account/paid': { handler },
      },
    );
    const headers = { cookie: `a=b; ${(await service.logIn()).cookie}` };
    for (const path of ['/account', '/account/new']) {
      const reply = await get(url, path, { headers });
      expect([reply.text, plansOf(reply)]).toEqual(['undefined a=b false', undefined]);
    }
    expect((await get(url, '/account/paid', { headers })).status).toBe(401);
  });

  test('while the directory is out of reach, everyone gets a teaser that no cache keeps', async () => {
    const directory = Object.assign(await newService().serve(), { down: true });
    const { url } = await start({ auth: directory.url });
    const reply = await get(url, '/any', newSession());
    expect([reply.text, reply.headers['cache-control']]).toEqual(['teaser', 'private, no-cache']);
  });
});

describe.each(SITES)('%s', (_name, startSite) => {
  test("a signed-in member's page is private, with no challenge", async () => {
    const { url } = await startSite({ auth: newService().auth, isSubscriber: () => true }, ROUTES);
    const reply = await get(url, '/any');
    expect([reply.headers['cache-control'], plansOf(reply)]).toEqual([
      'private, max-age=600',
      undefined,
    ]);
  });

  test('an optional guard on the whole site weakens no guard behind it', async () => {
    const service = newService();
    const guards = [{ optional: true }, { plans: ['gold'] }];
    const { url } = await startSite({ auth: service.auth }, { '/': { guards, handler: article } });
    const refused = await get(url, '/');
    expect([refused.status, refused.headers['cache-control']]).toEqual([401, 'private, no-store']);
    expect((await get(url, '/', await service.logIn())).status).toBe(403);
    expect((await get(url, '/', await service.logIn({ plan: 'gold' }))).status).toBe(200);
  });
});
