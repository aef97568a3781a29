// What a browser needs must fit in what the pace sends in time. So here a response gets its head
// start, two and a half seconds' worth more for a seek, and nothing else however long it waits.

import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import puppeteer from 'puppeteer-core';
import { tempDir } from '../common/test/support/process.ts';
import { readLibrary } from '../dist/demo-site/src/music/library.js';
import { headStart, steadyRate, throttleFor } from '../dist/demo-site/src/music/pacing.js';
import { cookieFor, expect, LONG_EPOCHS, test } from './support/demo.ts';
import { FORMATS, writeSong } from './support/music.ts';
import { CHROMIUM, CHROMIUM_ARGS, findFirefox } from './support/programs.ts';

const BROWSERS = {
  chromium: () => ({
    executablePath: CHROMIUM,
    args: [...CHROMIUM_ARGS, '--no-sandbox', '--autoplay-policy=no-user-gesture-required'],
  }),
  firefox: () => ({
    browser: 'firefox',
    executablePath: findFirefox(),
    // Firefox plays nothing without a sound card, real or not.
    extraPrefsFirefox: { 'media.autoplay.default': 0, 'media.cubeb.force_mock_context': true },
  }),
};

function rationing(site, tracks, cookie) {
  const server = createServer(({ url, headers: { range, 'user-agent': agent } }, response) => {
    const track = tracks.find(({ file }) => url === `/music/tracks/${file}`);
    const headers = { cookie: cookie(), 'user-agent': agent, ...(range && { range }) };
    const upstream = request(site + url, { headers }, (answer) => {
      response.writeHead(answer.statusCode, answer.headers);
      if (!track) return answer.pipe(response);
      const offset = Number(/\d+/.exec(range)?.[0] ?? 0);
      const forSeek = 2.5 * steadyRate(track, agent);
      let left = headStart(track, offset) + (offset > headStart(track, 0) ? forSeek : 0);
      answer.on('end', () => response.end());
      answer.on('data', (chunk) => {
        response.write(chunk);
        left -= chunk.length;
        if (left <= 0) answer.pause();
      });
      server.once('seek', () => {
        left += forSeek;
        answer.resume();
      });
    });
    upstream.on('error', () => response.destroy()).end();
    response.on('close', () => upstream.destroy());
  });
  return server.setMaxListeners(0);
}

test(
  'full-length songs with covers start and seek on what the pace sends in time',
  { tag: '@firefox' },
  async ({ demo }, { project }) => {
    test.slow();
    const music = tempDir();
    for (const format of FORMATS)
      await writeSong(join(music, `song${format}`), `Song${format}`, 240);
    for (const format of ['.mp3', '.m4a'])
      await writeSong(join(music, `hour${format}`), `Hour${format}`, 3600);
    for (const [format, name] of [
      ['.m4a', 'film.mp4'],
      ['.m4a', 'misnamed.mp3'],
      ['.mp3', 'bare'],
      ['.mp3', 'misnamed.wav'],
    ]) {
      await writeSong(join(music, `new${format}`), name, 240);
      renameSync(join(music, `new${format}`), join(music, name));
    }
    const { tracks } = await readLibrary(music);
    const uncovered = tracks.filter(({ coverBytes }) => coverBytes < 400_000);
    expect([tracks.length, ...uncovered.map(({ file }) => file)]).toEqual([13, 'song.aac']);
    expect(tracks.filter(({ seconds }) => seconds < 240)).toEqual([]);
    expect(throttleFor(tracks).bytesPerSecond).toBe(600_000);

    const url = await demo({ music, ...LONG_EPOCHS });
    let cookie = await cookieFor(url);
    const proxy = rationing(url, tracks, () => cookie);
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const browser = await puppeteer.launch({ ...BROWSERS[project.name](), timeout: 90_000 });
    try {
      const page = await browser.newPage();
      await page.goto(`http://127.0.0.1:${proxy.address().port}/music/`);
      const playsPast = (seconds, what) =>
        expect
          .poll(() => page.$eval('audio', (audio) => audio.currentTime), {
            message: what,
            intervals: [100],
          })
          .toBeGreaterThan(seconds + 0.1);

      for (const { title, seconds } of tracks) {
        // A slow machine wastes more of a session's burst than a listener would.
        cookie = await cookieFor(url);
        await page.$eval(`[data-title="${title}"]`, (button) => button.click());
        await playsPast(0, `${title} starts`);
        const target = Math.round(seconds * 0.7);
        await page.$eval(
          '#position',
          (slider, value) => {
            slider.value = value;
            for (const type of ['input', 'change']) slider.dispatchEvent(new Event(type));
          },
          target,
        );
        proxy.emit('seek');
        await playsPast(target, `${title} seeks`);
        expect(await page.$eval('#title', (heading) => heading.textContent)).toBe(title);
      }
    } finally {
      await browser.close();
      proxy.close().closeAllConnections();
    }
  },
);
