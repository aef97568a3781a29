// A backup is a SQLite ledger followed by a seal: one line with the format's version and a SHA-256
// of all that comes before. SQLite's own check would miss a changed byte inside a record.

import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { appendFile, chmod, copyFile, open, rm, stat, truncate } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';

const SEAL = /^\nanonpass-backup (\d) sha256 ([0-9a-f]{64})\n$/;
const sealOf = (digest: string): string => `\nanonpass-backup 1 sha256 ${digest}\n`;
const SEAL_BYTES = sealOf('0'.repeat(64)).length;
/** Every size of page that SQLite has is a multiple of this. */
const PAGE_UNIT = 512;

async function digestOf(file: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(file, { highWaterMark: 1 << 20 }), hash);
  return hash.digest('hex');
}

export async function seal(file: string): Promise<void> {
  await appendFile(file, sealOf(await digestOf(file)), { flush: true });
}

export async function readSeal(file: string): Promise<RegExpExecArray | null> {
  const handle = await open(file);
  try {
    const start = Math.max(0, (await handle.stat()).size - SEAL_BYTES);
    const { buffer } = await handle.read(Buffer.alloc(SEAL_BYTES), 0, SEAL_BYTES, start);
    return SEAL.exec(buffer.toString('latin1'));
  } finally {
    await handle.close();
  }
}

/**
 * Copies a backup to `copy`, and checks and removes its seal (the checksum line at its end). A
 * ledger's own SQLite file, which has no seal, is accepted too.
 */
export async function unseal(file: string, copy: string): Promise<void> {
  const [, version, digest] = (await readSeal(file)) ?? [];
  if (version && version !== '1') throw new Error('it was written by a newer Anon-Pass');
  // A ledger's own file may have its latest writes in a journal beside it.
  const hasJournal = !digest && existsSync(`${file}-wal`);
  for (const suffix of hasJournal ? ['', '-wal'] : ['']) {
    await copyFile(file + suffix, copy + suffix);
    await chmod(copy + suffix, 0o600);
  }
  const size = (await stat(copy)).size - (digest ? SEAL_BYTES : 0);
  await truncate(copy, size);
  const hasWholePages = size > 0 && size % PAGE_UNIT === 0;
  if (!hasWholePages || (digest && digest !== (await digestOf(copy)))) {
    throw new Error('it is cut short or damaged, or is not a backup');
  }
}

/** Removes a SQLite file together with its journal. */
export async function removeDatabase(file: string): Promise<void> {
  for (const suffix of ['', '-wal', '-shm', '-journal']) await rm(file + suffix, { force: true });
}
