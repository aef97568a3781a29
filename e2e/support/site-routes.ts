// A small paywalled site, described apart from the framework that serves it.

import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  type?: string;
  body?: string | Buffer | Readable;
}

export interface Route {
  guard?: { plans?: string[]; attributes?: Record<string, true | string[]>; optional?: true };
  reply(request: IncomingMessage & { anonpass?: object }, url: URL): Reply | Promise<Reply>;
}

export const html = (title: string, body = '') => ({
  type: 'text/html',
  body: `<!doctype html><title>${title}</title><link rel="icon" href="data:,"><h1>${title}</h1>${body}`,
});

export const PAYWALL = html('Subscribers only', '<a href="/checkout">Buy a subscription</a>').body;
export const DOWNLOAD_BYTES = 1024 * 1024;

const SAMPLES = 8000 * 60;
const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>';
// Cache first, and it keeps whatever it is given, the paywall included.
const SERVICE_WORKER = `
  addEventListener('activate', (event) => event.waitUntil(clients.claim()));
  addEventListener('fetch', (event) => event.respondWith((async () => {
    const cache = await caches.open('pages');
    const kept = await cache.match(event.request);
    if (kept) return kept;
    const fresh = await fetch(event.request);
    await cache.put(event.request, fresh.clone());
    return fresh;
  })()));`;

/** A minute of tone, as 8-bit mono WAV. */
function tone() {
  const wav = Buffer.alloc(44 + SAMPLES);
  wav.write('RIFF....WAVEfmt ');
  // The chunk's size; PCM and one channel; samples and bytes per second; block size and bit depth.
  const fields = [16, 0x10001, 8000, 8000, 0x80001];
  for (const [index, value] of fields.entries()) wav.writeUInt32LE(value, 16 + 4 * index);
  wav.write('data', 36);
  wav.writeUInt32LE(36 + SAMPLES, 4);
  wav.writeUInt32LE(SAMPLES, 40);
  for (let i = 0; i < SAMPLES; i++) wav[44 + i] = 128 + 60 * Math.sin(i / 3);
  return wav;
}

/** Takes 100 seconds, unless it is cut. */
async function* trickle() {
  for (let sent = 0; sent < DOWNLOAD_BYTES; sent += 1024) {
    yield Buffer.alloc(1024);
    await sleep(100);
  }
}

export function siteRoutes(media: string, mintLink: () => Promise<string>): Record<string, Route> {
  const pictures = (tab: string | null) =>
    Array.from({ length: 50 }, (_, n) => `<img src="${media}/picture?tab=${tab}&n=${n}">`).join('');
  return {
    '/': { reply: () => html('Front page', '<a href="/article">Read</a>') },
    '/checkout': {
      reply: async () => ({
        ...html('Thank you', `<a href="${await mintLink()}">Your voucher</a>`),
        headers: { 'set-cookie': 'account=alice; Path=/; Max-Age=3600; HttpOnly' },
      }),
    },
    '/article': {
      guard: {},
      reply: () =>
        html('The article', '<a href="/article?next">Next</a> <a href="/download">Download</a>'),
    },
    '/students': { guard: { attributes: { status: ['student'] } }, reply: () => html('Campus') },
    '/premium': { guard: { plans: ['premium'] }, reply: () => html('Premium') },
    '/download': {
      guard: {},
      reply: () => ({
        type: 'application/octet-stream',
        headers: {
          'content-disposition': 'attachment; filename=archive.bin',
          'content-length': `${DOWNLOAD_BYTES}`,
        },
        body: Readable.from(trickle()),
      }),
    },
    '/listen': {
      reply: () =>
        html('Listen', `<audio controls loop preload="none" src="${media}/tone"></audio>`),
    },
    '/tone': { guard: {}, reply: () => ({ type: 'audio/wav', body: tone() }) },
    '/gallery': { reply: (_, url) => html('Gallery', pictures(url.searchParams.get('tab'))) },
    '/picture': { guard: {}, reply: () => ({ type: 'image/svg+xml', body: PICTURE }) },
    '/leave': {
      guard: {},
      reply: (_, url) => ({ status: 302, headers: { location: `${url.searchParams.get('to')}` } }),
    },
    '/worker.js': { reply: () => ({ type: 'text/javascript', body: SERVICE_WORKER }) },
  };
}
