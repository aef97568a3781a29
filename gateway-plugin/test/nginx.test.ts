import { afterAll, describe, expect, test } from 'vitest';
import { cleanUp, freePort } from '../../common/test/support/process.ts';
import { testForwardAuth } from './support/forward-auth.ts';
import { get } from './support/http.ts';
import { startNginx } from './support/nginx.ts';
import { newService } from './support/service.ts';
import { startGateway } from './support/sites.ts';
import { startUpstream } from './support/upstream.ts';

afterAll(cleanUp);

const PATHS = [
  { prefix: '/free', open: true },
  { prefix: '/news', optional: true },
  { prefix: '/gold', plans: ['gold'] },
];

describe('behind nginx', () =>
  testForwardAuth('nginx.conf', startNginx, { unshared: 'private, no-cache' }));

test('a proxy that passes on a forged header of the other kind is not fooled by it', async () => {
  const { url } = await startGateway({ auth: newService().auth, config: { paths: PATHS } });
  const ask = async (headers, path = '/forward-auth') => (await get(url, path, { headers })).status;
  expect(await ask({ 'x-original-uri': '/free' })).toBe(204);
  expect(await ask({ 'x-forwarded-uri': '/free' }, '/forward-auth?a=b')).toBe(204);
  expect(await ask({ 'x-original-uri': '/free', 'x-forwarded-uri': '/gold' })).toBe(401);
  expect(await ask({ 'x-original-uri': '/gold', 'x-forwarded-uri': '/free' })).toBe(401);
  expect(await ask({})).toBe(400);
  expect(await ask({ 'x-original-uri': '/free' }, '/forward-auth/refusal')).toBe(503);
});

test('a throttle, which forward-auth could not keep, is refused at start', async () => {
  const paths = [{ prefix: '/', throttle: { burstBytes: 1, bytesPerSecond: 1 } }];
  const starting = startGateway({ auth: newService().auth, config: { paths } });
  await expect(starting).rejects.toThrow('A throttle needs --upstream');
});

test('nginx as a cache keeps open pages, and teasers, and gives a subscriber neither', async () => {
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
  const teased = [];
  for (const who of [reader, {}, {}, reader]) teased.push(await visit('/news', who));
  expect(teased).toEqual(['200 MISS', '200 MISS', '200 HIT', '200 MISS']);
  for (const path of ['/article', '/file']) {
    const visits = [await visit(path), await visit(path, reader), await visit(path)];
    expect(visits).toEqual(['401 MISS', '200 MISS', '401 MISS']);
  }
});
