import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { readBody } from '../src/node/read-body.ts';

/** Sends the start of a request, and gives what the server made of it. */
async function begin(headers, start) {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const client = request({ ...server.address(), host: '127.0.0.1', method: 'POST', headers });
  client.on('error', () => {}).write(start);
  onTestFinished(() => void server.close().closeAllConnections());
  const [incoming, response] = await once(server, 'request');
  const outcome = readBody(incoming, 4).then(String, ({ code }) => code);
  outcome.then((result) => response.end(result));
  return { client, outcome, reply: async () => text((await once(client, 'response'))[0]) };
}

test('a body at the limit is read whole', async () => {
  const { client, reply } = await begin({}, 'ab');
  client.end('cd');
  expect(await reply()).toBe('abcd');
});

test.each([
  ['is declared too long', { 'content-length': 5 }, 'a'],
  ['grows too long', {}, 'abcde'],
])('a body that %s is answered before its end', async (_, headers, start) => {
  const { reply } = await begin(headers, start);
  expect(await reply()).toBe('message_too_large');
});

test('a body that breaks off is not taken for a whole one', async () => {
  const { client, outcome } = await begin({ 'content-length': 4 }, 'ab');
  client.destroy();
  expect(await outcome).toBe('malformed_message');
});
