import type { Throttle } from 'anonpass/fastify';
import { type Html, html } from 'anonpass/membership';
import type { FastifyInstance } from 'fastify';
import { heading, sendPage } from '../layout.ts';
import type { Library, Track } from './library.ts';
import { throttleFor } from './pacing.ts';
import { sendTrack } from './send-track.ts';

interface MusicOptions {
  readonly library: Library;
  readonly mediaPort: number;
}

export async function musicPages(
  app: FastifyInstance,
  { library, mediaPort }: MusicOptions,
): Promise<void> {
  const { tracks } = library;
  const files = new Map(tracks.map((track) => [track.file, track]));
  const throttle = throttleFor(tracks);
  const onRequest = app.anonpass.guard();

  app.get<{ Params: { '*': string } }>(
    '/music/tracks/*',
    { onRequest: app.anonpass.guard({ throttle }) },
    (request, reply) => {
      const track = files.get(request.params['*']);
      return track ? sendTrack(reply, track) : reply.callNotFound();
    },
  );
  app.get('/music/playlist.m3u', { onRequest }, (_request, reply) =>
    reply.type('audio/x-mpegurl; charset=utf-8').send(playlist(tracks)),
  );
  app.get('/music', (_request, reply) => reply.redirect('/music/'));
  app.get('/music/', { onRequest }, (request, reply) => {
    const body = player(library, throttle, `http://${request.host}`);
    return sendPage(reply, { title: 'Music', body, script: 'player' });
  });
  app.get('/listen', (request, reply) => {
    const body = listeningRoom(tracks[0], `http://${request.hostname}:${mediaPort}`);
    return sendPage(reply, { title: 'Listening room', body });
  });
}

/** Relative, so that it works under whichever address a player reached the playlist. */
function addressOf(track: Track): string {
  return `tracks/${track.file.split('/').map(encodeURIComponent).join('/')}`;
}

function playlist(tracks: readonly Track[]): string {
  const entries = tracks.map(
    (track) =>
      `#EXTINF:${Math.round(track.seconds)},${track.title.replace(/\p{Cc}/gu, ' ')}\n${addressOf(track)}\n`,
  );
  return `#EXTM3U\n${entries.join('')}`;
}

function player({ tracks, skipped }: Library, throttle: Throttle, site: string): Html {
  const kilobytes = (bytes: number): number => Math.round(bytes / 1000);
  const rows = tracks.map(
    (
      track,
    ) => html`<li><button type="button" data-src="${addressOf(track)}" data-title="${track.title}" data-seconds="${track.seconds}">
      <span>${track.title} <span class="small">${track.artist}</span></span><time></time>
    </button></li>`,
  );
  const deck = html`<section class="card player">
    <img class="art" src="/assets/art/tides.svg" alt="">
    <div class="deck">
      <button type="button" id="toggle" class="button" aria-label="Play"></button>
      <h2 id="title">${tracks[0]?.title}</h2>
      <input id="position" type="range" value="0" step="any" aria-label="Position">
      <time id="elapsed">0:00</time>
      <span id="loading" class="small" role="status"></span>
    </div>
    <p id="fault" class="notice" role="alert" hidden>Playback stopped, because the session has ended or
      the site is out of reach. It goes on when the site answers, or press Play to try now.</p>
    <p id="skipped" class="notice" role="status" hidden></p>
    <audio preload="none"></audio>
    <ol class="tracks">${rows}</ol>
  </section>`;
  return html`<div class="column">
    ${heading('Music', 'Listen without a history', 'The service knows that a subscriber is listening, but not which one.')}
    ${tracks.length > 0 ? deck : html`<p class="notice">The music folder holds no audio files.</p>`}
    ${skipped.length > 0 && html`<p class="notice">Left out, as not audio or not readable: ${skipped.join(', ')}</p>`}
    <p class="small">Each session gets ${kilobytes(throttle.burstBytes)} kB at once and then ${kilobytes(throttle.bytesPerSecond)} kB a second,
      however many requests it opens. To listen in your own player, as a stranger for each song:</p>
    <pre><code>npx anonpass proxy ${site} --wallet wallet.json \\
  --port 8500 --identity song
mpv http://127.0.0.1:8500/music/playlist.m3u</code></pre>
    <p class="small">Becoming a stranger takes one or two epochs, so expect that much silence between songs.
      Leave out <code>--identity song</code> to listen with no gaps, under one identity.</p>
  </div>`;
}

function listeningRoom(track: Track | undefined, mediaOrigin: string): Html {
  return html`<div class="column">
    ${heading('Free to read', 'The listening room', 'Anyone may read this page. The recording on it is for subscribers.')}
    <section class="card player">
      <img class="art" src="/assets/art/fog.svg" alt="">
      <h2>${track?.title ?? 'The music folder holds no audio files'}</h2>
      ${track && html`<audio controls preload="none" src="${mediaOrigin}/music/${addressOf(track)}"></audio>`}
    </section>
    <p>The audio comes from a second origin, <code>${mediaOrigin}</code>, as it might from a publisher's media host.
      When you press play, the extension logs in, and that one session serves both.</p>
    <p class="small">If it won't play, <a href="/checkout">get a subscription</a> first.</p>
  </div>`;
}
