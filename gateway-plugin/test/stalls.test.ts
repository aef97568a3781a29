import { once } from 'node:events';
import { connect } from 'node:net';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { BINARY_TYPE, ROUTES } from '../../common/src/http.ts';
import { cleanUp, until } from '../../common/test/support/process.ts';
import { Turns } from '../src/gate/turns.ts';
import { get, listen, open } from './support/http.ts';
import { newService } from './support/service.ts';
import { fastifySite, startGateway } from './support/sites.ts';
import { startUpstream } from './support/upstream.ts';

afterAll(cleanUp);

const HUGE = Buffer.alloc(48 * 2 ** 20);
const OPEN = { paths: [{ prefix: '/', open: true }] };

/** Sends `text`, and then neither sends nor reads. */
function stall(port, text) {
  const socket = connect(port, '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  socket.write(text);
  return socket;
}
const partial = (path, type = 'text/plain') =>
  `POST ${path} HTTP/1.1\r\nHost: x\r\nContent-Type: ${type}\r\nContent-Length: 400\r\n\r\nx`;

const start = (upstream, config = OPEN) =>
  startGateway({ auth: newService().auth, upstream: upstream.url, config, stallMs: 100 });

test('an upload or a reader that stops is let go, at the site too', async () => {
  let held = 0;
  const site = await listen((request, response) => {
    held++;
    request.socket.once('close', () => held--);
    if (request.method === 'GET') response.end(HUGE);
    else if (request.url === '/early') response.write('x');
  });
  const { port, server } = await start(site);
  let closed = 0;
  server.on('connection', (socket) => socket.on('close', () => closed++));
  const upload = stall(port, partial('/'));
  stall(port, partial('/early'));
  stall(port, 'GET / HTTP/1.1\r\nHost: x\r\n\r\n'.repeat(2));
  expect(`${await once(upload, 'data')}`).toMatch(/^HTTP\/1.1 408 .*request_timeout/s);
  await until(() => closed === 3 && held === 0);
});

test('a silent site, a quiet WebSocket and a throttle are no stall; a deaf WebSocket is', async () => {
  const upstream = await startUpstream();
  const service = newService();
  const throttle = { burstBytes: 1, bytesPerSecond: 1 };
  const config = { paths: [...OPEN.paths, { prefix: '/slow', throttle }] };
  const options = { auth: service.auth, upstream: upstream.url, config, stallMs: 100 };
  const { url, port } = await startGateway(options);
  const events = await open(url, '/events');
  void events.read();
  const { cookie } = await service.logIn();
  const paced = stall(port, `GET /slow HTTP/1.1\r\nHost: x\r\nCookie: ${cookie}\r\n\r\n`);
  await once(paced.resume(), 'data');
  const [quiet, deaf] = [new WebSocket(`${url}/quiet`), new WebSocket(`${url}/deaf`)];
  onTestFinished(() => void [quiet, deaf].map((socket) => socket.terminate()));
  await Promise.all(
    [quiet, deaf].map((socket) =>
      once(
        socket.on('error', () => {}),
        'message',
      ),
    ),
  );
  deaf.pause();
  deaf.send(HUGE);
  await until(() => upstream.sockets.clients.size === 1);
  quiet.send('still here');
  expect(`${await once(quiet, 'message')}`).toContain('still here');
  expect([events.over, paced.destroyed]).toEqual([false, false]);
});

test('a ticket that never arrives gets 408, in an app with no timeout of its own', async () => {
  const { app } = await fastifySite({ auth: newService().auth });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const socket = stall(app.server.address().port, partial(ROUTES.ticket, BINARY_TYPE));
  await once(app.server, 'request');
  await vi.advanceTimersByTimeAsync(30_000);
  expect(`${await once(socket, 'data')}`).toMatch(/^HTTP\/1.1 408 /);
});

test('a flood of refusals is spread over turns of the event loop, in order and within bounds', async () => {
  const [turns, served] = [new Turns(4, 10), []];
  for (let i = 0; i < 11; i++) Promise.resolve(turns.next()).then(() => served.push(i));
  const counts = [];
  while (served.length < 11) {
    await new Promise(setImmediate);
    counts.push(served.length);
  }
  expect(counts).toEqual([5, 9, 11]);
  expect(served).toEqual([10, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9]);
});

test('a request that meets a connection as the site closes it is sent again, if that is safe', async () => {
  let drops = 0;
  const site = await listen((request, response) =>
    drops-- > 0 ? request.socket.destroy() : response.end(),
  );
  const { url } = await start(site);
  const statuses = [];
  for (const [count, method] of [
    [1, 'GET'],
    [2, 'GET'],
    [1, 'POST'],
  ]) {
    drops = count;
    statuses.push((await get(url, '/', { method })).status);
  }
  expect(statuses).toEqual([200, 502, 502]);
});
