// The marks (tracking ids) that one page can leave by itself, for tests of when an identity
// changes. The tracking test's site leaves many more, but needs TLS and a browser of its own.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { html, type Route } from './site-routes.ts';
import { until } from './subscriber.ts';
import { cacheAndWorkerRoutes } from './tracker-routes.ts';

const FRAME = `<script>
  const mark = location.hash.slice(1);
  let found = '';
  try {
    if (mark) localStorage.mark = mark;
    found = localStorage.mark;
  } finally {
    parent.postMessage(found, '*');
  }
</script>`;

/** Runs in the page. Stores `mark`, if given, everywhere, and returns what each channel holds. */
async function visit({ mark, media }) {
  const text = async (url) => (await fetch(url)).text();
  const settled = (request) =>
    new Promise((resolve) => request.addEventListener('success', () => resolve(request.result)));
  const inFrame = (origin) =>
    new Promise((resolve) => {
      const frame = document.createElement('iframe');
      addEventListener('message', (e) => e.source === frame.contentWindow && resolve(e.data));
      document.body.append(Object.assign(frame, { src: `${origin}/frame#${mark ?? ''}` }));
    });
  const script = (origin) =>
    new Promise((resolve) => {
      const element = Object.assign(document.createElement('script'), { src: `${origin}/kept.js` });
      element.onload = () => resolve(window.kept);
      document.body.append(element);
    });
  const files = await navigator.storage.getDirectory();

  if (mark) {
    const setCookie = (cookie) => Reflect.set(document, 'cookie', `${cookie}; Max-Age=3600`);
    await text('/cookie?name=header');
    setCookie(`script=${mark}; Domain=${location.hostname.replace(/^news\./, '')}`);
    localStorage.mark = sessionStorage.mark = window.name = mark;
    history.replaceState(mark, '');
    (await settled(indexedDB.open(mark))).close();
    await caches.open(mark);
    await files.getFileHandle(mark, { create: true });
    await navigator.serviceWorker.register(`/tracker.js?${mark}`);
    await navigator.serviceWorker.ready;
    addEventListener('pagehide', () => {
      localStorage.farewell = mark;
      setCookie(`farewell=${mark}`);
      fetch('/cookie?name=late', { keepalive: true });
    });
  }

  const cookies = (await text('/cookies')).split('; ');
  const cookie = (name) => cookies.find((each) => each.startsWith(`${name}=`));
  const found = {
    'cookie from a header': cookie('header'),
    'cookie from a script': cookie('script'),
    localStorage: localStorage.mark,
    sessionStorage: sessionStorage.mark,
    IndexedDB: await indexedDB.databases(),
    CacheStorage: await caches.keys(),
    'private file system': await Array.fromAsync(files.keys()),
    'service worker': (await navigator.serviceWorker.getRegistration())?.active?.scriptURL,
    ETag: await text('/etag'),
    'cached script': await script(''),
    'window.name': window.name,
    'history state': history.state,
    referrer: document.referrer,
    'pagehide storage': [localStorage.farewell, cookie('farewell')],
    'pagehide beacon': cookie('late'),
    'storage of the media origin': await inFrame(media),
  };
  return Object.fromEntries(
    Object.entries(found).map(([name, value]) => [name, JSON.stringify([value])]),
  );
}

export function createTracker() {
  const mark = randomUUID();
  let marking = true;
  const routes: Record<string, Route> = {
    '/marked': { reply: () => html('Marked', `<a href="/article?${mark}">Read</a>`) },
    '/frame': { reply: () => html('Frame', FRAME) },
    ...cacheAndWorkerRoutes(() => (marking ? mark : 'a stranger')),
    '/cookie': {
      async reply(_, { searchParams }) {
        const name = searchParams.get('name');
        // Held back, so that it arrives after a hasty wipe.
        if (name === 'late') await sleep(700);
        return { headers: { 'set-cookie': `${name}=${mark}; Max-Age=3600; HttpOnly` } };
      },
    },
  };
  const hostsOf = ({ origins }) => ({ media: origins[1] });

  return {
    routes,

    /** Gives the names of all the channels. */
    async mark(tab, publisher) {
      const found = await tab.evaluate(visit, { mark, ...hostsOf(publisher) });
      marking = false;
      return Object.keys(found);
    },

    /** Reads an article, by way of an address that a referrer would give away. */
    async markVisitor(subscriber, publisher) {
      const tab = await subscriber.read(publisher, `/marked?${mark}`, 'Marked');
      await subscriber.press(tab, 'Read');
      await subscriber.tabAt(`${publisher.origin}/article`, 'The article');
      return { tab, channels: await this.mark(tab, publisher) };
    },

    /** The channels in which the mark is still there. */
    async recognise(tab, publisher) {
      const answered = ({ response }) => response.closed;
      await until(() => publisher.requestsFor('/cookie').every(answered)).toBe(true);
      const found = Object.entries(await tab.evaluate(visit, hostsOf(publisher)));
      return found.flatMap(([channel, value]) => (value.includes(mark) ? [channel] : []));
    },
  };
}
