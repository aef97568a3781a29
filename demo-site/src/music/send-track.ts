import { createReadStream } from 'node:fs';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import parseRange from 'range-parser';
import type { Track } from './library.ts';
import { headStart, steadyRate } from './pacing.ts';

/**
 * The head start is spread over this time, because a seek in Ogg opens a dozen responses and drops
 * each after a few kilobytes.
 */
const HEAD_START_MS = 500;
const CHUNK_BYTES = 32 * 1024;
const UNSATISFIABLE = -1;

export function sendTrack(reply: FastifyReply, track: Track): FastifyReply {
  const { headers, method } = reply.request;
  const ranges = parseRange(track.bytes, headers.range ?? '', { combine: true });
  if (ranges === UNSATISFIABLE) {
    return reply.code(416).header('content-range', `bytes */${track.bytes}`).send();
  }
  const range = Array.isArray(ranges) && ranges.length === 1 ? ranges[0] : undefined;
  const { start, end } = range ?? { start: 0, end: track.bytes - 1 };
  if (range) reply.code(206).header('content-range', `bytes ${start}-${end}/${track.bytes}`);
  const rate = steadyRate(track, headers['user-agent']);
  reply.type(track.type).headers({ 'accept-ranges': 'bytes', 'content-length': end - start + 1 });
  return reply.send(
    Readable.from(method === 'HEAD' ? [] : paced(track, start, end, rate), { objectMode: false }),
  );
}

/** Yields the bytes that a player needs to start quickly, and the rest at `rate` bytes a second. */
async function* paced(
  track: Track,
  start: number,
  end: number,
  rate: number,
): AsyncGenerator<Buffer> {
  const quickBytes = headStart(track, start);
  const began = performance.now();
  let sent = 0;
  for await (const chunk of createReadStream(track.path, {
    start,
    end,
    highWaterMark: CHUNK_BYTES,
  })) {
    const due =
      HEAD_START_MS * Math.min(1, sent / quickBytes) +
      (1000 * Math.max(0, sent - quickBytes)) / rate;
    const wait = began + due - performance.now();
    if (wait > 0) await sleep(wait, undefined, { ref: false });
    sent += chunk.length;
    yield chunk;
  }
}
