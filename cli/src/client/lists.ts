// Tells lists (playlists and podcast feeds) from a site's other replies, so that the proxy can
// rewrite their links. Sites give lists any content type or none, so the first bytes count too.

import type { IncomingHttpHeaders } from 'node:http';
import type { Readable } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import type { Dispatcher } from 'undici';
import { decompressed } from '../../../client/src/decoding.ts';
import { AnonPassError } from '../../../common/src/errors.ts';

/** A longer list is rewritten as it streams, and so has no `Content-Length`. */
const MAX_WHOLE_BYTES = 4 * 1024 * 1024;
const MAX_OPENING_BYTES = 64 * 1024;

export const PLAYLIST_NAME = /\.(?:m3u8?|pls|xspf)"?$/i;
export const PLAYLIST_TYPE = /mpegurl|scpls|xspf/i;
const FEED_TYPE = /(?:rss|atom)\+xml/i;
const LIST_OPENING = /^(?:#EXTM3U|\[playlist\]|<(?:rss|feed|rdf:RDF|playlist)[\s>])/i;
/** The oldest playlists are bare links, but so is the start of many a table or log. */
const BARE_LINK = /^https?:\/\//i;
const VAGUE_TYPE = /^(?:$|text\/plain|application\/octet-stream|audio\/)/i;
const XML_TYPE = /^(?:text|application)\/xml\b/i;
/** A byte-order mark and blanks, and XML's declarations and comments. */
const PREAMBLE = /^(?:[\s\xEF\xBB\xBF]|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>]*>)*/is;
/** Matches a start that is too short to classify, or that is still inside the preamble. */
const UNFINISHED = /^(?:<[?!]|\xFF?$|[#[<h][\w:/]{0,8}$)/i;

/** Drops the headers that decoding or rewriting a body makes untrue. */
const REENCODED = {
  'accept-ranges': undefined,
  'content-encoding': undefined,
  'content-length': undefined,
  'content-range': undefined,
};

export type ClassifiedReply = { readonly status: number; readonly headers: IncomingHttpHeaders } & (
  | { readonly chunks: AsyncIterable<Buffer> }
  | List
);

interface List {
  /** Byte for byte unless it is UTF-16, so that any character set comes through unchanged. */
  readonly text: string;
  readonly encoding: 'latin1' | 'utf16le';
  /** With this, `text` is only the start. */
  readonly rest?: AsyncIterable<string>;
}

/**
 * Returns a list as text, and anything else as bytes. Rewriting shifts a list's bytes, so a range
 * of one is useless. The whole list is fetched in its place with `refetchWithoutRange`, and without
 * that function the call throws.
 */
export async function classifyReply(
  url: URL,
  method: string | undefined,
  { statusCode: status, headers, body }: Dispatcher.ResponseData,
  refetchWithoutRange?: () => Promise<Dispatcher.ResponseData>,
): Promise<ClassifiedReply> {
  if (status !== 200 && status !== 206) return { status, headers, chunks: body };
  const isLabelled = isLabelledList(url, headers);
  const asRewritten = { status: 200, headers: { ...headers, ...REENCODED } };
  if (method === 'HEAD')
    return { ...(isLabelled ? asRewritten : { status, headers }), chunks: body };

  const isWhole = isWholeBody(headers);
  const decoded = isWhole ? decompressed(body, headers['content-encoding']) : undefined;
  const isUnreadable =
    isWhole && !decoded && (headers['content-encoding'] ?? 'identity') !== 'identity';
  if (isUnreadable) return { status, headers, chunks: body };
  const type = String(headers['content-type'] ?? '');
  const { start, chunks } = await sniff(decoded ?? body);
  const isFromStart = /^(?:bytes 0-|$)/.test(String(headers['content-range'] ?? ''));
  const opensAsList = LIST_OPENING.test(start) || (BARE_LINK.test(start) && VAGUE_TYPE.test(type));
  const isList = isLabelled || (isFromStart && opensAsList);
  // A range of an XML file may not show whether the file is a feed, so fetch all of that too.
  if (!isWhole && (isList || (XML_TYPE.test(type) && refetchWithoutRange))) {
    body.destroy();
    if (!refetchWithoutRange)
      throw new AnonPassError('unexpected_reply', 'It is only part of a list.');
    return classifyReply(url, method, await refetchWithoutRange());
  }
  const asPassedOn = decoded ? asRewritten : { status, headers };
  if (!isList) return { ...asPassedOn, chunks };
  const { read, isAll } = await readUpTo(chunks, MAX_WHOLE_BYTES);
  if (isAll) return { ...asRewritten, ...decodeText(read) };
  // So many bare links are more likely a log than a playlist.
  if (!isLabelled && !LIST_OPENING.test(start))
    return { ...asPassedOn, chunks: prepend(read, chunks) };
  // The list is too long to hold in memory, so its rest is decoded as it arrives.
  const { encoding } = decodeText(read.subarray(0, 2));
  const decoder = new StringDecoder(encoding);
  async function* rest(): AsyncGenerator<string> {
    for await (const chunk of chunks) yield decoder.write(chunk);
    yield decoder.end();
  }
  return { ...asRewritten, text: decoder.write(read), encoding, rest: rest() };
}

function isLabelledList(url: URL, headers: IncomingHttpHeaders): boolean {
  const type = String(headers['content-type']);
  const names = [url.pathname, String(headers['content-disposition'])];
  return (
    PLAYLIST_TYPE.test(type) ||
    FEED_TYPE.test(type) ||
    names.some((name) => PLAYLIST_NAME.test(name))
  );
}

function isWholeBody(headers: IncomingHttpHeaders): boolean {
  const range = headers['content-range'];
  const [, last, size] = /^bytes 0-(\d+)\/(\d+)$/.exec(range ?? '') ?? [];
  return !range || Number(last) + 1 === Number(size);
}

/**
 * Reads only enough to classify the body, so that a live stream is not held up. `chunks` yields the
 * whole body, including what was read.
 */
async function sniff(body: Readable): Promise<{ start: string; chunks: AsyncGenerator<Buffer> }> {
  const rest: AsyncIterableIterator<Buffer> = body[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  let start = '';
  while (head.length < MAX_OPENING_BYTES && UNFINISHED.test(start)) {
    const { done, value } = await rest.next();
    if (done) break;
    head = Buffer.concat([head, value]);
    start = decodeText(head.subarray(0, MAX_OPENING_BYTES)).text.replace(PREAMBLE, '');
  }
  return { start, chunks: prepend(head, rest) };
}

async function* prepend(head: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  yield head;
  yield* rest;
}

/** Stops at the first chunk past `limit`. The rest can still be read from `chunks`. */
async function readUpTo(chunks: AsyncIterator<Buffer>, limit: number) {
  const parts: Buffer[] = [];
  let size = 0;
  while (size <= limit) {
    const { done, value } = await chunks.next();
    if (done) break;
    size += value.length;
    parts.push(value);
  }
  return { read: Buffer.concat(parts), isAll: size <= limit };
}

/** UTF-16 is known by its byte-order mark. Latin-1 keeps every other text byte for byte. */
function decodeText(bytes: Buffer): List {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'latin1';
  return { text: bytes.toString(encoding), encoding };
}
