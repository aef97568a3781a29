// Songs as a shop sells them: full length, tagged, and with a cover.

import { execFile } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { extname, join } from 'node:path';
import { promisify } from 'node:util';
import { tempDir } from '../../common/test/support/process.ts';

const LOOP_SECONDS = 10;
const ENCODERS = {
  '.mp3': '-c:a libmp3lame -b:a 256k -compression_level 9',
  '.m4a': '-c:a aac -b:a 192k -aac_coder fast',
  '.flac': '-c:a flac -sample_fmt s16 -compression_level 0',
  '.ogg': '-c:a libvorbis -b:a 160k',
  '.opus': '-c:a libopus -b:a 96k -compression_level 0',
  '.mka': '-c:a libopus -b:a 96k -compression_level 0',
  '.aac': '-c:a aac -b:a 192k -aac_coder fast',
};
export const FORMATS = Object.keys(ENCODERS);

/** Runs ffmpeg. A string is split at spaces, so pass paths in an array. */
export function ffmpeg(...parts) {
  const words = parts.flatMap((part) => (Array.isArray(part) ? part : part.split(' ')));
  return promisify(execFile)('ffmpeg', ['-v', 'error', ...words]);
}

/** Ogg keeps its picture in a comment, as a FLAC picture block in base64. */
function pictureComment(jpeg) {
  const number = (value) => Buffer.from(value.toString(16).padStart(8, '0'), 'hex');
  const frontCover = 3;
  const type = Buffer.from('image/jpeg');
  // The description's length, width, height, colour depth, palette size and the image's length.
  const sizes = [0, 1000, 1000, 24, 0, jpeg.length].map(number);
  const block = Buffer.concat([number(frontCover), number(type.length), type, ...sizes, jpeg]);
  return `METADATA_BLOCK_PICTURE=${block.toString('base64').replaceAll('=', '\\=')}`;
}

/** Encodes ten seconds and repeats them, so that even an hour is made in a moment. */
export async function writeSong(path, title, seconds) {
  const [format, scratch] = [extname(path), tempDir()];
  const [loop, cover, tags] = [`loop${format}`, 'cover.jpg', 'tags'].map((name) =>
    join(scratch, name),
  );
  const noise = `-f lavfi -i anoisesrc=d=${LOOP_SECONDS}:c=pink:a=0.1 -ac 2`;
  await ffmpeg(noise, ENCODERS[format], [loop]);
  await ffmpeg('-f lavfi -i color=s=1000x1000,noise=alls=60 -frames:v 1 -q:v 4', [cover]);

  const isOgg = format === '.ogg' || format === '.opus';
  const picture = isOgg ? pictureComment(await readFile(cover)) : '';
  await writeFile(tags, `;FFMETADATA1\ntitle=${title}\nartist=The Tide Tables\n${picture}\n`);
  await ffmpeg(
    `-stream_loop ${Math.ceil(seconds / LOOP_SECONDS) - 1}`,
    ['-i', loop, '-i', tags, '-i', cover],
    '-map 0 -map_metadata 1 -c copy',
    { '.mka': ['-attach', cover, '-metadata:s:t', 'mimetype=image/jpeg'], '.aac': [] }[format] ??
      (isOgg ? [] : '-map 2 -disposition:v attached_pic'),
    // A FLAC frame holds its own position, so copies of one would not seek.
    format === '.flac' ? ENCODERS[format] : [],
    [path],
  );
}
