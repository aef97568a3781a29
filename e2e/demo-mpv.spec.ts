// An unmodified player, through `anonpass proxy`.

import { randomBytes } from 'node:crypto';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import express from 'express';
import { startSite } from '../cli/test/support/site.ts';
import {
  cleanUp,
  runCli,
  startCli,
  startProcess,
  tempDir,
} from '../common/test/support/process.ts';
import {
  buy,
  expect,
  PCM_BYTES_PER_SECOND,
  sessionsAt,
  stopReups,
  test,
  writeTrack,
} from './support/demo.ts';
import { ffmpeg } from './support/music.ts';

async function listenTo(demo, tracks, identity = 'playlist') {
  const music = tempDir();
  const samples = Buffer.concat(
    Object.entries(tracks).map(([file, seconds]) => writeTrack(join(music, file), seconds)),
  );
  const url = await demo({ music, epochSeconds: 4 });
  const wallet = ['--wallet', join(tempDir(), 'wallet.json')];
  expect((await runCli(['subscribe', url, (await buy(url)).code, ...wallet])).code).toBe(0);
  const proxy = await startCli(['proxy', url, ...wallet, '--port', '0', '--identity', identity]);
  return { url, proxy, samples };
}

/** mpv writes what it decodes to a file, as fast as it arrives. */
function mpv(address) {
  const file = join(tempDir(), 'heard.pcm');
  const output = [
    '--ao=pcm',
    `--ao-pcm-file=${file}`,
    '--ao-pcm-append=yes',
    '--ao-pcm-waveheader=no',
    '--audio-format=s16',
  ];
  const player = startProcess('mpv', [
    '--no-config',
    '--load-scripts=no',
    '--ytdl=no',
    ...output,
    address,
  ]);
  return {
    hasStarted: () => existsSync(file) && statSync(file).size > 0,
    heard: player.exited.then(() => readFileSync(file)),
  };
}

test('mpv decodes every sample of a playlist, under one session', async ({ demo }) => {
  const { url, proxy, samples } = await listenTo(demo, { 'a é.flac': 12, 'b.wav': 6 });
  const heard = await mpv(`${proxy.url}/music/playlist.m3u`).heard;
  expect(heard.length).toBe(samples.length);
  expect(heard.equals(samples)).toBe(true);
  expect(await sessionsAt(url)).toMatchObject([{ tracks: ['a é.flac', 'b.wav'] }]);
});

test('with an identity for each song, the server sees a different session for each', async ({
  demo,
}) => {
  const { url, proxy, samples } = await listenTo(demo, { 'a.flac': 1, 'b.flac': 1 }, 'song');
  expect((await mpv(`${proxy.url}/music/playlist.m3u`).heard).equals(samples)).toBe(true);
  const played = (await sessionsAt(url))
    .map(({ tracks }) => tracks)
    .filter((tracks) => tracks.length > 0);
  expect(played).toEqual([['a.flac'], ['b.flac']]);
});

test('mpv stops when re-ups do', async ({ demo }) => {
  const { proxy, samples } = await listenTo(demo, { 'long.wav': 300 });
  const player = mpv(`${proxy.url}/music/tracks/long.wav`);
  await expect.poll(player.hasStarted).toBe(true);
  stopReups();
  const heard = await player.heard;
  expect(heard.length).toBeLessThan(60 * PCM_BYTES_PER_SECOND);
  expect(heard.equals(samples.subarray(0, heard.length))).toBe(true);
});

test('mpv plays an HLS stream with absolute links and a key, as one song', async () => {
  const finishers = [];
  const site = await startSite({ onTestFinished: (finish) => finishers.push(finish) });
  try {
    const folder = tempDir();
    const [source, key, keyInfo] = ['a.wav', 'key', 'key-info'].map((name) => join(folder, name));
    writeTrack(source, 6);
    writeFileSync(key, randomBytes(16));
    writeFileSync(keyInfo, `${site.url}/hls/key\n${key}\n`);
    await ffmpeg(
      ['-i', source, '-hls_key_info_file', keyInfo],
      `-hls_time 2 -hls_playlist_type vod -hls_base_url ${site.url}/hls/`,
      [join(folder, 'low.m3u8')],
    );
    const master = `#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=70000\n${site.url}/hls/low.m3u8\n`;
    site.app.get('/master.m3u8', site.guard(), (_request, response) =>
      response.type('text/plain').set('content-encoding', 'gzip').send(gzipSync(master)),
    );
    site.app.use('/hls', site.guard(), express.static(folder));

    const proxy = await startCli([
      'proxy',
      site.url,
      '--wallet',
      await site.wallet(),
      '--port',
      '0',
      '--identity',
      'song',
    ]);
    const heard = await mpv(`${proxy.url}/master.m3u8`).heard;
    expect(heard.length / PCM_BYTES_PER_SECOND).toBeCloseTo(6, 0);
    expect(site.visits.map(({ path }) => path)).toEqual(
      expect.arrayContaining(['/key', '/low0.ts', '/low2.ts']),
    );
    expect(new Set(site.visits.map(({ sessionId }) => sessionId)).size).toBe(1);
  } finally {
    for (const finish of finishers) await finish();
    await cleanUp();
  }
});
