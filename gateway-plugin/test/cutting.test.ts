import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { truncateSync, writeFileSync } from 'node:fs';
import { connect as connectHttp2 } from 'node:http2';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import compression from 'compression';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { cleanUp, tempDir, until } from '../../common/test/support/process.ts';
import { get, open } from './support/http.ts';
import { newService } from './support/service.ts';
import { EXPRESS_SITES, express5Site, fastifySite } from './support/sites.ts';

afterAll(cleanUp);

/** More than the kernel buffers for a reader who has stopped. */
const HUGE = Buffer.alloc(48 * 2 ** 20);
const UNMETERED = { bytesPerSecond: Number.POSITIVE_INFINITY };

function drip(_request, response) {
  response.setHeader('content-type', 'text/plain');
  const timer = setInterval(() => response.write(randomBytes(8192).toString('hex')), 20);
  response.on('close', () => clearInterval(timer));
}

function* endless() {
  for (;;) yield HUGE.subarray(0, 65_536);
}

const RAW_WAYS = {
  '/write': { handler: drip },
  '/pipe': { handler: (_request, response) => Readable.from(endless()).pipe(response) },
  '/end': { handler: (_request, response) => response.end(HUGE) },
};

/** Nothing is read until after the lapse, so each response has data buffered by then. */
async function expectAllCut(service, url, paths, headers = {}) {
  const reader = await service.logIn();
  const options = { headers: { ...reader.headers, ...headers } };
  const downloads = await Promise.all(paths.map((path) => open(url, path, options)));
  const witness = (await open(url, '/write', reader)).read();
  service.enter(1);
  expect(await witness).toBe(false);
  for (const download of downloads) {
    expect(download.status).toBe(200);
    expect(await download.read()).toBe(false);
    expect(download.bytes).toBeLessThan(HUGE.length / 2);
  }
  return downloads;
}

test.each(EXPRESS_SITES)('%s: every way of writing is cut at lapse', async (_name, startSite) => {
  const service = newService();
  const file = join(tempDir(), 'huge.bin');
  writeFileSync(file, '');
  truncateSync(file, HUGE.length);
  const routes = {
    ...RAW_WAYS,
    '/file': { handler: (_request, response) => response.sendFile(file) },
    '/gzip': { handler: drip },
  };
  const { url } = await startSite({ auth: service.auth, budgets: UNMETERED }, routes, (app) =>
    app.use('/gzip', compression()),
  );
  const gzip = { 'accept-encoding': 'gzip' };
  const downloads = await expectAllCut(service, url, Object.keys(routes), gzip);
  expect(downloads.at(-1).headers['content-encoding']).toBe('gzip');
});

const FASTIFY_WAYS = {
  ...RAW_WAYS,
  '/stream': { route: () => Readable.from(endless()) },
  '/buffer': { route: () => HUGE },
};

test('Fastify: every way of writing is cut at lapse', async () => {
  const service = newService();
  const { url } = await fastifySite({ auth: service.auth, budgets: UNMETERED }, FASTIFY_WAYS);
  await expectAllCut(service, url, Object.keys(FASTIFY_WAYS));
});

test("HTTP/2: the lapsed session's streams are cut, and the connection lives on", async () => {
  const service = newService();
  const { url } = await fastifySite({ auth: service.auth }, FASTIFY_WAYS, { http2: true });
  const client = connectHttp2(url);
  onTestFinished(() => client.destroy());
  const request = async (path, { headers }) => {
    const stream = client.request({ ':path': path, ...headers }).on('error', () => {});
    const closed = new Promise((resolve) => stream.on('close', resolve));
    const [head] = await once(stream, 'response');
    return { stream, head, closed };
  };
  const [lapsing, staying] = [await service.logIn(), await service.logIn({ to: 1 })];
  const kept = await request('/write', staying);
  const cut = await Promise.all(Object.keys(FASTIFY_WAYS).map((path) => request(path, lapsing)));
  service.enter(1);
  await until(() => cut.every(({ stream }) => stream.closed));
  for (const { stream, head } of cut) {
    expect(head).toMatchObject({ ':status': 200, 'cache-control': 'private, no-cache' });
    expect(stream.rstCode).not.toBe(0);
  }
  expect(kept.stream.closed).toBe(false);
  expect((await request('/write', lapsing)).head[':status']).toBe(401);
  service.enter(2);
  await kept.closed;
});

test('a stream lasts as long as tickets of its own plan follow one another', async () => {
  const service = newService();
  const { url } = await express5Site(
    { auth: service.auth },
    { '/': { handler: drip }, '/gold': { guards: [{}, { plans: ['gold'] }], handler: drip } },
  );
  const listener = await service.logIn({ plan: 'gold' });
  const [any, gold] = [await open(url, '/', listener), await open(url, '/gold', listener)];
  void Promise.all([any.read(), gold.read()]);

  /** Another session's stream, once cut, shows that the new epoch has been looked at. */
  async function enter(epoch) {
    const witness = await open(url, '/', await service.logIn({ from: epoch - 1 }));
    service.enter(epoch);
    await witness.read();
    const { bytes } = any;
    await until(() => any.over || any.bytes > bytes);
  }

  // A ticket that begins where the last one ends, as the login with the next period's pass gives.
  await service.hold(listener, { from: 1, plan: 'gold' });
  await enter(1);
  expect([any.over, gold.over]).toEqual([false, false]);

  await service.hold(listener, { from: 1, to: 2, plan: 'basic' });
  await service.hold(listener, { from: 4, plan: 'basic' });
  await enter(2);
  await until(() => gold.over);
  expect(any.over).toBe(false);

  await enter(3);
  await until(() => any.over);
});

test('a finished response is not cut, nor is the next on its connection', async () => {
  const service = newService();
  const routes = { '/': {}, '/write': { handler: drip }, '/free': { guards: [], handler: drip } };
  const { url, port } = await express5Site({ auth: service.auth }, routes);
  const reader = await service.logIn();
  const socket = connect(port, '127.0.0.1');
  onTestFinished(() => void socket.destroy());
  const ask = (path) => `GET ${path} HTTP/1.1\r\nHost: x\r\nCookie: ${reader.cookie}\r\n\r\n`;
  socket.resume().write(ask('/') + ask('/free'));
  await until(() => socket.bytesRead > 10_000);
  const witness = await open(url, '/write', reader);
  service.enter(1);
  await witness.read();
  const { bytesRead } = socket;
  await until(() => socket.bytesRead > bytesRead + 50_000);
  expect((await get(url, '/', reader)).status).toBe(401);
});

test('a guarded response pipelined behind a free one does not outlive its session', async () => {
  const service = newService();
  let queued = false;
  const secret = (_request, response) => {
    response.end('secret');
    queued = true;
  };
  const routes = { '/': { handler: secret }, '/free': { guards: [], handler: drip } };
  const { port } = await express5Site({ auth: service.auth }, routes);
  const { cookie } = await service.logIn();
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  const ask = (path) => `GET ${path} HTTP/1.1\r\nHost: x\r\nCookie: ${cookie}\r\n\r\n`;
  socket.resume().write(ask('/free') + ask('/'));
  await until(() => queued);
  service.enter(1);
  await until(() => socket.destroyed);
});
