import { afterAll, describe, expect, test } from 'vitest';
import { parseChallenge, ROUTES } from '../../common/src/http.ts';
import { cleanUp, freePort } from '../../common/test/support/process.ts';
import { examples } from './support/docs.ts';
import { get } from './support/http.ts';
import { startNginx } from './support/nginx.ts';
import { newService, newSession } from './support/service.ts';
import { startGateway } from './support/sites.ts';
import { startUpstream } from './support/upstream.ts';

afterAll(cleanUp);

const PATHS = [
  { prefix: '/free', open: true },
  { prefix: '/gold', plans: ['gold'] },
];

describe("forward-auth, with the manual's nginx config", () => {
  async function start(budgets = {}) {
    const [service, upstream, port] = [newService(), await startUpstream(), await freePort()];
    const gateway = await startGateway({ auth: service.auth, config: { paths: PATHS, budgets } });
    const ports = { 8080: gateway.port, 3000: upstream.port, 8000: port };
    const [config] = examples('gateway.md', 'nginx');
    await startNginx(
      port,
      config.replace(/(?<=:)\d{4}/g, (shown) => ports[shown]),
    );
    return { service, upstream, gateway, url: `http://127.0.0.1:${port}` };
  }

  test('each refusal reaches the client whole, and none reaches the site', async () => {
    const { service, upstream, url } = await start({ requestsPerEpoch: 1 });
    const reader = await service.deliver(url, newSession());
    const claimsFree = { method: 'POST', body: 'x', headers: { 'x-original-uri': '/free' } };
    const [stranger, cheap] = [await get(url, '/', claimsFree), await get(url, '/gold', reader)];
    expect(stranger).toMatchObject({ status: 401, code: 'session_required' });
    expect(parseChallenge(stranger.headers['www-authenticate']).serviceId).toBe(service.serviceId);
    expect(cheap).toMatchObject({ status: 403, code: 'plan_required' });
    expect(parseChallenge(cheap.headers['www-authenticate']).plans).toEqual(['gold']);
    expect(await get(url, '/free/../gold')).toMatchObject({ status: 401 });
    expect((await get(url, '/', { headers: { accept: 'text/html' } })).text).toContain('<h1>');
    expect(upstream.seen).toEqual([]);

    expect((await get(url, '/', reader)).status).toBe(200);
    expect(await get(url, '/', reader)).toMatchObject({ status: 429, code: 'budget_exceeded' });
    service.enter(1);
    expect((await get(url, '/', reader)).status).toBe(401);
  });

  test('the site gets the true plan, and a guarded response is private', async () => {
    const { service, upstream, url } = await start();
    const reader = await service.logIn({ attributes: { age: 'adult' } });
    const cookie = `a=${'b'.repeat(6000)}`;
    const forged = { 'anonpass-plan': 'gold', anonpass_plan: 'gold', 'x-original-url': '/gold' };
    const headers = { ...forged, cookie: `${cookie}; ${reader.cookie}` };
    const replies = [await get(url, '/page', { headers }), await get(url, '/free', { headers })];
    expect(replies.map((reply) => [reply.text, reply.headers['cache-control']])).toEqual([
      ['content of /page', 'private, no-store'],
      ['content of /free', 'public, max-age=600'],
    ]);
    const told = upstream.seen.map(({ headers: { host, connection, ...rest } }) => rest);
    const visitor = {
      'anonpass-plan': 'basic',
      'anonpass-attributes': 'age=adult',
      'anonpass-session': reader.sessionId,
    };
    expect(told).toEqual([{ cookie, ...visitor }, { cookie }]);
  });

  test("no client gets the gateway's answer, which quotes its cookies", async () => {
    const { service, url, gateway } = await start();
    const { cookie } = await service.logIn();
    const headers = { cookie: `${cookie}; secret=1`, 'x-original-uri': '/' };
    const ask = async (at, path) => (await get(at, path, { headers })).headers['anonpass-cookie'];
    expect(await ask(gateway.url, '/forward-auth')).toBe('secret=1');
    expect(await ask(gateway.url, '/forward-auth/refusal')).toBeUndefined();
    for (const path of ['/forward-auth', '/.anonpass/ask', `/forward-auth/..${ROUTES.directory}`]) {
      expect(await ask(url, path)).toBeUndefined();
    }
  });

  test('with the gateway down, nobody gets in', async () => {
    const { service, upstream, url, gateway } = await start();
    const reader = await service.logIn();
    gateway.server.close();
    expect((await get(url, '/', reader)).status).toBe(502);
    expect(upstream.seen).toEqual([]);
  });
});

test('a throttle, which forward-auth could not keep, is refused at start', async () => {
  const paths = [{ prefix: '/', throttle: { burstBytes: 1, bytesPerSecond: 1 } }];
  const starting = startGateway({ auth: newService().auth, config: { paths } });
  await expect(starting).rejects.toThrow('A throttle needs --upstream');
});

test('nginx as a cache keeps open pages, and neither guarded ones nor refusals', async () => {
  const [service, upstream, port] = [newService(), await startUpstream(), await freePort()];
  const config = { paths: PATHS };
  const gateway = await startGateway({ auth: service.auth, upstream: upstream.url, config });
  await startNginx(
    port,
    `proxy_cache_path cache keys_zone=pages:1m;
    server {
      listen 127.0.0.1:${port};
      location / {
        proxy_pass ${gateway.url};
        proxy_cache pages;
        proxy_cache_valid any 10m;
        add_header X-Cache $upstream_cache_status always;
      }
    }`,
  );
  const reader = await service.logIn();
  const visit = async (path, who) => {
    const { status, headers } = await get(`http://127.0.0.1:${port}`, path, who);
    return `${status} ${headers['x-cache']}`;
  };
  expect([await visit('/free'), await visit('/free')]).toEqual(['200 MISS', '200 HIT']);
  for (const path of ['/article', '/file']) {
    const visits = [await visit(path), await visit(path, reader), await visit(path)];
    expect(visits).toEqual(['401 MISS', '200 MISS', '401 MISS']);
  }
});
