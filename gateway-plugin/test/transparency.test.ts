// An open path of the reverse proxy, beside nginx as a plain proxy: the same bytes go into both, and
// what comes out at the other end must not differ.

import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { cleanUp, freePort } from '../../common/test/support/process.ts';
import { listen } from './support/http.ts';
import { startNginx } from './support/nginx.ts';
import { newService } from './support/service.ts';
import { startGateway } from './support/sites.ts';

afterAll(cleanUp);

const ROOMY = { maxHeaderSize: 128 * 1024 };
/** Each proxy has its own say in these. */
const OWN = /^(?:connection|keep-alive|transfer-encoding|date|server|x-forwarded-(?:host|proto))$/i;
const utf8 = (text) => Buffer.from(text).toString('latin1');
const message = (lines, body = '') => `${lines.join('\r\n')}\r\n\r\n${body}`;
const sized = (lines, body) => message([...lines, `Content-Length: ${body.length}`], body);
const ask = (target, lines = [], method = 'GET') => [
  `${method} ${target} HTTP/1.1`,
  'Host: news.example',
  'Connection: close',
  ...lines,
];
const OK = 'HTTP/1.1 200 OK';

/** Repeated names keep their order, but HTTP gives none to different ones. */
function fields({ rawHeaders }, ignored = /^$/) {
  const pairs = rawHeaders.flatMap((name, i) => (i % 2 ? [] : [[name, rawHeaders[i + 1]]]));
  return pairs
    .filter(([name]) => !OWN.test(name) && !ignored.test(name))
    .map(([name, value]) => [name.toLowerCase(), value])
    .sort(([one], [other]) => one.localeCompare(other));
}

async function start() {
  const site = { pieces: [], seen: undefined };
  const answer = async (incoming) => {
    const body = (await buffer(incoming)).toString('latin1');
    const { method, url, socket } = incoming;
    // nginx reads a body whole, and then states its length.
    site.seen = { method, url, body, headers: fields(incoming, /^content-length$/i) };
    for (const piece of site.pieces) {
      socket.write(piece, 'latin1');
      await nextTurn().then(nextTurn);
    }
    socket.end();
  };
  const upstream = await listen(undefined, createServer(ROOMY, answer));
  const paths = [{ prefix: '/', open: true }, { prefix: '/paid' }];
  const auth = newService().auth;
  const { gateway } = await startGateway({ auth, upstream: upstream.url, config: { paths } });
  const ours = await listen(undefined, createServer(ROOMY, gateway.handle));
  const port = await freePort();
  await startNginx(
    port,
    `server {
      listen 127.0.0.1:${port};
      proxy_http_version 1.1; proxy_buffer_size 32k; proxy_buffers 8 32k;
      location / { proxy_pass ${upstream.url}; proxy_redirect ${upstream.url}/ /; absolute_redirect off; }
    }`,
  );

  async function through(proxyPort, sent) {
    site.seen = undefined;
    const socket = connect(proxyPort, '127.0.0.1');
    onTestFinished(() => void socket.destroy());
    socket.write(sent, 'latin1');
    // Node's client reads the reply, though the request that it makes itself goes nowhere.
    socket.write = (...args) => !args.find((each) => typeof each === 'function')?.();
    const [method] = sent.split(' ', 1);
    const reading = request({ ...ROOMY, method, createConnection: () => socket }).end();
    const [reply] = await once(reading, 'response');
    const body = (await buffer(reply)).toString('latin1');
    const { statusCode, statusMessage } = reply;
    return { seen: site.seen, statusCode, statusMessage, headers: fields(reply), body };
  }

  return {
    origin: upstream.url,
    ours(sent, ...pieces) {
      site.pieces = pieces;
      return through(ours.port, sent);
    },
    async compare(sent, ...pieces) {
      site.pieces = pieces;
      const expected = await through(port, sent);
      expect(expected.seen, `nginx did not pass ${sent.slice(0, 80)}`).toBeDefined();
      expect(await through(ours.port, sent)).toEqual(expected);
    },
  };
}

test('requests arrive as through nginx', async () => {
  const { compare } = await start();
  const targets = [
    ...['/a/../b', '/./a', '//a//b/', '/a%2Fb', '/%2525', '/na%EFve', '/%E7%9B%AE', '/a;b=c/d'],
    ...[
      '/a\\b',
      '/a.',
      '/...',
      '/?',
      '/a?b=%&c=/paid/../',
      '/{a}|[b]^"',
      `/${'%C3%A9'.repeat(1000)}`,
    ],
    ...['/web/2020/https://a.example/b%2Fc;d/../e%20', 'http://news.example/a?b'],
  ];
  const chunked = '3;a=b\r\nabc\r\n1\r\n\xff\r\n0\r\n\r\n';
  for (const sent of [
    ...targets.map((target) => message(ask(target))),
    ...['HEAD', 'OPTIONS', 'DELETE', 'POST', 'PROPFIND'].map((verb) => message(ask('/', [], verb))),
    ...['GET', 'DELETE', 'PUT', 'PATCH', 'SEARCH'].map((verb) =>
      sized(ask('/', [], verb), '\0\xff'),
    ),
    message(ask('/', ['Transfer-Encoding: chunked'], 'POST'), chunked),
    sized(ask('/', ['Expect: 100-continue'], 'POST'), 'abc'),
    message(['GET / HTTP/1.0']),
    message(
      ask('/', [
        'Accept: a',
        'X-A: 1',
        'accept: b',
        'X-A: 2',
        'X-Empty:',
        'Referer: a',
        'Referer: b',
      ]),
    ),
    message(ask('/', ['Cookie: a=1;b="2" ;c', 'Cookie: d=4', `X-Name: ${utf8('目録')}\t\xe9`])),
    message(
      ask('/', ['Authorization: Basic YQ==', 'Proxy-Authorization: Basic Yg==', 'Range: bytes=0-']),
    ),
    message(ask('/', Array(3).fill(`Cookie: a=${'b'.repeat(7000)}`))),
  ]) {
    await compare(sent, message(['HTTP/1.1 204 No Content']));
  }
});

test('replies arrive as through nginx', async () => {
  const { compare, origin } = await start();
  const download = `Content-Disposition: attachment; filename="${utf8('目録.pdf')}"`;
  const cookies = Array.from({ length: 5 }, (_, i) => `Set-Cookie: c${i}=${'v'.repeat(3800)}`);
  const proceed = message(['HTTP/1.1 100 Continue']);
  for (const pieces of [
    [message([OK, 'Content-Length: 3', download], 'pdf')],
    [message(['HTTP/1.1 302 Found', `Location: ${utf8('/menú')}`])],
    [message(['HTTP/1.1 304 Not Modified', 'Content-Length: 1234', 'ETag: "a"'])],
    [sized([OK, ...cookies], 'x')],
    [sized([`HTTP/1.1 299 ${utf8('Très bien')}`, 'Vary: a', 'X-Empty:', 'Vary: b'], '\0\xff')],
    [sized(['HTTP/1.1 999 Odd', 'Proxy-Status: a', 'Proxy-Authenticate: Basic'], '')],
    [sized(['HTTP/1.1 401 Unauthorized', 'WWW-Authenticate: a', 'Cache-Control: public'], 'x')],
    [sized([OK, 'Content-Encoding: gzip', 'Content-Type: text/html'], 'not gzip')],
    [message(['HTTP/1.0 200 OK'], 'until '), 'the end'],
    [message([OK, 'Transfer-Encoding: chunked'], '2;a\r\nab\r\n'), '0\r\nX-Sum: 1\r\n\r\n'],
    [sized(['HTTP/1.1 302 Found', `Location: ${origin}/a?b#c`, `Refresh: 5; url=${origin}/d`], '')],
    [sized([OK], proceed)],
  ]) {
    await compare(message(ask('/')), ...pieces);
  }
  await compare(message(ask('/', [], 'HEAD')), message([OK, 'Content-Length: 1234', download]));
});

test('interim replies are passed over, however they are split', async () => {
  const { ours } = await start();
  const [proceed, hints] = ['100 Continue', '103 Early Hints'].map((status) =>
    message([`HTTP/1.1 ${status}`]),
  );
  const reply = sized([OK], proceed);
  for (const pieces of [
    [proceed + reply],
    [proceed, reply],
    [hints, proceed, proceed + reply],
    [...(proceed + reply)],
  ]) {
    for (const sent of [message(ask('/')), sized(ask('/', [], 'POST'), 'x')]) {
      expect(await ours(sent, ...pieces)).toMatchObject({ statusCode: 200, body: proceed });
    }
  }
});

test('made-up exchanges arrive as through nginx', async () => {
  const { compare } = await start();
  const bytes = (min, max, maxLength) =>
    fc.array(fc.integer({ min, max }), { maxLength }).map((all) => String.fromCharCode(...all));
  const value = bytes(0x20, 0xff, 20).map((text) => text.replaceAll('\x7f', '\t'));
  const name = fc.constantFrom('X-A', 'x-a', 'Link', 'Warning', 'Content-Disposition', 'Pragma');
  const lines = fc.array(
    fc.tuple(name, value).map((pair) => `${pair.join(': a')}z`),
    { maxLength: 5 },
  );
  const segment = fc.constantFrom(...'a B . é%20 %2F %25 %E9 ;b a:b ~ ... %5C'.split(' '), '');
  const target = fc
    .array(segment, { maxLength: 5 })
    .map((all) => `/free/${all.join('/').replaceAll('é', '%C3%A9')}`);
  const method = fc.constantFrom('GET', 'POST', 'PUT', 'DELETE', 'OPTIONS');
  const status = fc.constantFrom(200, 201, 206, 302, 404, 418, 500, 503);
  const body = bytes(0, 255, 200);
  const exchange = fc.asyncProperty(
    fc.record({ target, method, asked: lines, sent: body, status, told: lines, given: body }),
    (one) =>
      compare(
        sized(ask(one.target, one.asked, one.method), one.sent),
        message(
          [`HTTP/1.1 ${one.status} X`, `Content-Length: ${one.given.length}`, ...one.told],
          one.given,
        ),
      ),
  );
  await fc.assert(exchange, { seed: 1, numRuns: 100 });
});

test('a reply that is not HTTP gets 502, and harms no other', async () => {
  const { ours } = await start();
  for (const broken of [
    'nonsense\r\n\r\n',
    sized([OK, 'X-A: \x01'], 'x'),
    sized([OK, 'Content-Length: 2'], 'x'),
    sized([OK, `X-A: ${'a'.repeat(70_000)}`], 'x'),
    message(['HTTP/1.1 101 Switching Protocols', 'Connection: upgrade', 'Upgrade: h2c']),
    message(['HTTP/1.1 100 Continue']),
  ]) {
    expect((await ours(message(ask('/')), broken)).statusCode, broken.slice(0, 40)).toBe(502);
  }
  expect((await ours(message(ask('/')), sized([`${OK}\x01`], 'x'))).body).toBe('x');
});

test("no redirect shows the site's inner address, or leads to another host", async () => {
  const { ours, origin } = await start();
  const host = origin.slice('http:'.length);
  for (const [to, expected] of [
    [origin, '/'],
    [`${origin}?a#b`, '/?a#b'],
    [`HTTPS:${host}/a`, '/a'],
    [`${host}/a`, '/a'],
    [`${origin}//other.example`, '/.//other.example'],
    [`${origin}@other.example/`, `${origin}@other.example/`],
    ['https://other.example/', 'https://other.example/'],
  ]) {
    const { headers } = await ours(
      message(ask('/x')),
      sized(['HTTP/1.1 302 Found', `Location: ${to}`], ''),
    );
    expect(Object.fromEntries(headers).location).toBe(expected);
  }
});
