// How fast a listener gets a track. The gateway's throttle gives each session a burst of bytes at
// full speed, and then a steady rate. A browser reads far ahead and would use up the burst on one
// song, so that the next seek or song had to wait. So each response is paced here, and the throttle
// only slows a client that opens many at once.

import type { Throttle } from 'anonpass/fastify';
import type { Track } from './library.ts';

/** What a player buffers before it makes a sound. */
const BUFFER_SECONDS = 10;
/** Chromium reads this far into some kinds of file if they have a cover picture. */
const PROBE_SECONDS = 60;
/** An M4A's table of frames. In an MP3 it covers a seek that lands short. */
const INDEX_BYTES_PER_SECOND = 200;
const TAG_BYTES = 64 * 1024;

/** A response goes at least this much faster than its track plays. */
const HEADROOM = 1.5;
/**
 * To seek a little past what it has, a browser waits for the open response to get there: for up to
 * 1 MiB in Firefox, and 160 KiB in Chromium. These rates cover that in about two seconds.
 */
const FIREFOX_RATE = 500_000;
const LOWEST_RATE = 70_000;

/** How many seeks or new songs in quick succession a session's burst should cover. */
const STARTS_AT_ONCE = 10;
/** A session's rate exceeds one response's by this factor, and the surplus refills its burst. */
const SESSION_HEADROOM = 1.2;

function playingRate({ bytes, coverBytes, seconds }: Track): number {
  return (bytes - coverBytes) / seconds;
}

/** Bytes a second, after the head start. A false User-Agent is still held by the throttle. */
export function steadyRate(track: Track, userAgent = ''): number {
  const lowest = userAgent.includes('Firefox') ? FIREFOX_RATE : LOWEST_RATE;
  return Math.max(lowest, HEADROOM * playingRate(track));
}

/** How many bytes a player needs at once, to start playing from byte `offset`. */
export function headStart(track: Track, offset: number): number {
  if (!track.hasIndex) return track.bytes;
  const rate = playingRate(track);
  // Ogg holds its cover in base64.
  const overhead = (track.coverBytes * 4) / 3 + track.seconds * INDEX_BYTES_PER_SECOND + TAG_BYTES;
  const probe = track.coverBytes > 0 && track.isProbed ? PROBE_SECONDS * rate : 0;
  return Math.ceil(overhead + BUFFER_SECONDS * rate + Math.max(0, probe - offset));
}

/** A session limit that is generous enough for the most demanding of these tracks. */
export function throttleFor(tracks: readonly Track[]): Throttle {
  // A file with no index goes whole, which also covers every seek in it.
  const bursts = tracks.map((track) => headStart(track, 0) * (track.hasIndex ? STARTS_AT_ONCE : 2));
  const rate = Math.max(FIREFOX_RATE, ...tracks.map((track) => steadyRate(track)));
  return {
    burstBytes: Math.max(TAG_BYTES, ...bursts),
    bytesPerSecond: Math.ceil(SESSION_HEADROOM * rate),
  };
}
