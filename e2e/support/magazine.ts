// Pages of the kinds that a daily reader meets, and a blog that links to them.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { listen } from './publisher.ts';
import { html, type Route } from './site-routes.ts';

const HLS = fileURLToPath(import.meta.resolve('hls.js/dist/hls.light.min.js'));
const PLAYLIST = '#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n/segment.ts\n#EXT-X-ENDLIST\n';
const TONE = '-v error -f lavfi -i sine=d=4 -c:a aac -b:a 24k -f mpegts -'.split(' ');

const APP = `<link rel="manifest" href="/manifest.json"><textarea></textarea>
  <button onclick="load()">Load the story</button> <button onclick="play()">Play</button>
  <p id="story"></p><audio></audio><script src="/hls.js"></script>
  <script>
    async function load() {
      history.pushState(null, '', '/app?story');
      story.textContent = await (await fetch('/story.txt')).text();
    }
    function play() {
      const hls = new Hls({ enableWorker: false });
      hls.loadSource('/stream.m3u8');
      hls.attachMedia(document.querySelector('audio'));
      document.querySelector('audio').play();
    }
  </script>`;

const link = (href: string, label: string) => `<p><a href="${href}">${label}</a></p>`;

export function magazineRoutes(blog: string): Record<string, Route> {
  const story = (name: string) => {
    const related = ['a', 'b', 'c', 'd'].map((each) =>
      link(`/story?${name}${each}`, `Story ${each}`),
    );
    const links = [...related, link('/app', 'The app'), link(blog, 'The blog')].join('');
    return html(
      `The story ${name}.`,
      `<nav style="position: fixed">${links}</nav><p style="height: 5000px">`,
    );
  };
  return {
    '/story': { guard: {}, reply: (_, { search }) => story(search.slice(1)) },
    '/teased': {
      guard: { optional: true },
      reply: ({ anonpass }) => html(anonpass ? 'The whole piece' : 'Only its start'),
    },
    '/app': { reply: () => html('The app', APP) },
    '/manifest.json': { guard: {}, reply: () => ({ type: 'application/json', body: '{}' }) },
    '/story.txt': { guard: {}, reply: () => ({ body: 'A paid story' }) },
    '/hls.js': { reply: () => ({ type: 'text/javascript', body: readFileSync(HLS) }) },
    '/stream.m3u8': { guard: {}, reply: () => ({ type: 'application/x-mpegurl', body: PLAYLIST }) },
    '/segment.ts': {
      guard: {},
      reply: () => ({ type: 'video/mp2t', body: execFileSync('ffmpeg', TONE) }),
    },
  };
}

/** Starts a blog that links to the magazine. Set its `site` to the magazine's origin before use. */
export async function startBlog() {
  const server = createServer((_, response) => {
    const links = ['first', 'later'].map((name) =>
      link(`${blog.site}/story?${name}`, `The ${name} story`),
    );
    response.setHeader('content-type', 'text/html').end(html('A blog', links.join('')).body);
  });
  const { port, close } = await listen(server);
  const blog = { url: `http://blog.localhost:${port}/`, site: '', close };
  return blog;
}
