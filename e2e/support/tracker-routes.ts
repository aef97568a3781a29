// The tracking site's server. A mark is an id by which the site tries to recognise a later visit.
// Replies carry the mark only while the server is planting it.

import { setTimeout as sleep } from 'node:timers/promises';
import { html, type Route } from './site-routes.ts';

/** Long enough to arrive after a hasty wipe. */
const LATE_MS = 2000;
const CACHED = { 'cache-control': 'max-age=3600' };
const ICON = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
const SERVICE_WORKER = `addEventListener('fetch', (event) => {
  if (event.request.mode === 'navigate') event.respondWith(fetch(event.request));
});`;
const SHARED_WORKER = `onconnect = ({ ports: [port] }) => {
  port.onmessage = ({ data }) => port.postMessage((self.mark ||= data));
};`;
const FRAME = `<script type="module">
  const mark = location.hash.slice(1);
  const found = { cookies: '' };
  // A browser may deny another site's frame its storage.
  try {
    if (mark) {
      localStorage.mark = mark;
      await navigator.storageBuckets?.open(mark.replace(':', '-'));
      const cookie = mark + '; Secure; SameSite=None; Max-Age=3600';
      document.cookie = 'partitioned=' + cookie + '; Partitioned';
      document.cookie = 'plain=' + cookie;
    }
    found.cookies = document.cookie;
    found.buckets = (await navigator.storageBuckets?.keys())?.map((key) => key.replace('-', ':'));
    found.stored = localStorage.mark;
    found.locks = (await navigator.locks.query()).held.map(({ name }) => name);
  } finally {
    parent.postMessage(found, '*');
  }
</script>`;

const script = (body: string, headers = {}) => ({ type: 'text/javascript', headers, body });
const redirect = (status: number, location: string, headers = {}) => ({
  status,
  headers: { location, ...headers },
});

const toRoutes = (replies: Record<string, Route['reply']>): Record<string, Route> =>
  Object.fromEntries(Object.entries(replies).map(([path, reply]) => [path, { reply }]));

/** A cached script and an ETag that hold `markFor(url)`, a service worker, and a cookie echo. */
export function cacheAndWorkerRoutes(markFor: (url: URL) => string) {
  return toRoutes({
    '/kept.js': (_, url) => script(`kept = '${markFor(url)}'`, CACHED),
    '/etag': ({ headers }, url) => ({
      headers: { 'cache-control': 'no-cache', etag: `"${markFor(url)}"` },
      body: headers['if-none-match'] ?? markFor(url),
    }),
    '/tracker.js': () => script(SERVICE_WORKER),
    '/cookies': ({ headers }) => ({ body: headers.cookie ?? '' }),
  });
}

export function trackerRoutes(server: { planting: boolean; altSvc: string }) {
  const markIn = (url: URL) => url.searchParams.get('mark');
  const planted = (url: URL) => (server.planting ? markIn(url) : 'a-stranger');
  const replies: Record<string, Route['reply']> = {
    '/start': (_, url) => html('Start', `<a href="/marked${url.search}">Read</a>`),
    '/marked': () => html('Marked'),
    '/returned': () => html('Returned'),
    '/frame': () => html('Frame', FRAME),
    '/run': () => html('Run', '<script>eval(decodeURIComponent(location.hash.slice(1)))</script>'),
    '/shared.js': () => script(SHARED_WORKER, { 'cache-control': 'no-store' }),
    '/icon': () => ({ type: 'image/png', headers: CACHED, body: ICON }),
    '/alt-svc': () => ({ headers: { 'alt-svc': server.altSvc }, body: '' }),
    // One window goes by the HSTS host and the host that has moved, and tells where it landed.
    '/hop': ({ socket, headers }, url) =>
      redirect(
        302,
        `https://${headers.host.replace(/^[^.]+/, 'moved')}/moved${url.search}`,
        server.planting && socket.encrypted && { 'strict-transport-security': 'max-age=3600' },
      ),
    '/moved': (_, url) => redirect(301, `/run#opener.postMessage('${planted(url)}','*')`, CACHED),
    '/cookie': async (_, url) => {
      const name = url.searchParams.get('name');
      if (name.startsWith('late')) await sleep(name === 'late' ? LATE_MS / 2 : LATE_MS);
      const domain = name === 'lateDomain' ? '; Domain=tracker.test' : '';
      return { headers: { 'set-cookie': `${name}=${markIn(url)}; Max-Age=3600${domain}` } };
    },
  };
  return { ...cacheAndWorkerRoutes(planted), ...toRoutes(replies) };
}
