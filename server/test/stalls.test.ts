// Clients that stall, on a server with no timeouts of its own.

import { once } from 'node:events';
import { connect } from 'node:net';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { BINARY_TYPE, JSON_TYPE, ROUTES } from '../../common/src/http.ts';
import { limitExchange } from '../../common/src/node/stalls.ts';
import { until } from '../../common/test/support/process.ts';
import { createWorld, listen } from './support/world.ts';

afterEach(() => void vi.useRealTimers());

async function start(handle?) {
  const { auth } = await createWorld();
  const exchanges = [];
  const url = await listen((request, response) => {
    exchanges.push({ socket: request.socket, response });
    (handle ?? auth.handle)(request, response);
  });
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  const socket = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {});
  onTestFinished(() => void socket.destroy());
  return { socket, exchanges };
}

test.each([
  [ROUTES.login, BINARY_TYPE, 408],
  [ROUTES.reup, BINARY_TYPE, 408],
  [ROUTES.register, JSON_TYPE, 408],
  [ROUTES.login, 'text/plain', 415],
  [`${ROUTES.directory}/nowhere`, BINARY_TYPE, 404],
  [`${ROUTES.directory}/%zz`, BINARY_TYPE, 400],
])('a body that stops on its way to %s as %s gets %i, and is cut', async (path, type, status) => {
  const { socket, exchanges } = await start();
  let text = '';
  const closed = once(
    socket.on('data', (data) => (text += data)),
    'close',
  );
  socket.write(
    `POST ${path} HTTP/1.1\r\nhost: a\r\ncontent-type: ${type}\r\ncontent-length: 4000\r\n\r\n1`,
  );
  await until(() => exchanges.length > 0 && (status === 408 || text));
  vi.advanceTimersByTime(19_999);
  expect(exchanges[0].socket.writable).toBe(true);
  vi.advanceTimersByTime(1);
  expect(exchanges[0].socket.destroyed).toBe(status !== 408);
  await closed;
  expect(text.match(/HTTP\/1.1 \d+/g)).toEqual([`HTTP/1.1 ${status}`]);
});

test('a client that reads its replies keeps its connection, and one that does not is cut', async () => {
  const { socket, exchanges } = await start();
  const request = `GET ${ROUTES.directory} HTTP/1.1\r\nhost: a\r\n\r\n`;
  socket.write(request);
  await until(() => exchanges[0].response.writableFinished);
  const [{ socket: accepted }] = exchanges;
  vi.advanceTimersByTime(60_000);
  expect(accepted.destroyed).toBe(false);

  await until(() => {
    socket.write(request.repeat(500));
    return accepted.writableLength > 0;
  });
  vi.advanceTimersByTime(20_000);
  expect(accepted.destroyed).toBe(true);
});

test('a client is not cut for waiting on a slow server', async () => {
  const { socket, exchanges } = await start(limitExchange);
  socket.write('GET / HTTP/1.1\r\nhost: a\r\n\r\n');
  await until(() => exchanges.length > 0);
  vi.advanceTimersByTime(70_000);
  exchanges[0].response.end('counted');
  expect(`${await once(socket, 'data')}`).toMatch(/counted$/);
});
