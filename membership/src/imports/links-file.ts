// The file of links that an import writes. Links are secrets, so only its owner can read it. It
// appears whole or not at all, because a member who is missing from it would never get their link.

import { open, readFile, rename, rm, stat } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { parse } from 'csv-parse/sync';
import { lock } from 'proper-lockfile';
import { ignoreCode } from '../orders.ts';

/** An import that was killed leaves its lock, so the retries last until that counts as stale. */
const LOCK_OPTIONS = {
  realpath: false,
  stale: 10_000,
  retries: { retries: 24, factor: 1, minTimeout: 500 },
};

export interface LinksFile {
  readonly stream: Writable;
  /** Puts the file in place. Call it after the stream has finished. */
  keep(): Promise<void>;
  close(): Promise<void>;
}

/** Locks `path` and opens a draft beside it. `imported` is the file being read. */
export async function createLinksFile(path: string, imported: string): Promise<LinksFile> {
  const [source, target] = [await stat(imported), await stat(path).catch(ignoreCode('ENOENT'))];
  if (source.ino === target?.ino && source.dev === target.dev) {
    throw new Error('--out is the file being imported. Choose another.');
  }
  if (target && !target.isFile()) {
    throw new Error('--out is not a plain file. Leave it out to print the links.');
  }
  const release = await lock(path, LOCK_OPTIONS).catch((error) => {
    if (error.code !== 'ELOCKED') throw error;
    throw new Error(`Another import is writing ${path}. Wait for it, or choose another --out.`);
  });
  const draft = `${path}.partial`;
  const close = () => rm(draft, { force: true }).finally(release);
  try {
    await rm(draft, { force: true });
    const stream = (await open(draft, 'wx', 0o600)).createWriteStream({ flush: true });
    return { stream, close, keep: () => replaceUnlessLinksAreLost(path, draft) };
  } catch (error) {
    await close();
    throw error;
  }
}

async function replaceUnlessLinksAreLost(path: string, draft: string): Promise<void> {
  const former = await orderIdsIn(path);
  const present = former.size > 0 ? await orderIdsIn(draft) : former;
  if ([...former].some((orderId) => !present.has(orderId))) {
    throw new Error(
      `The members were imported, but ${path} holds other members' links, so it was left as it ` +
        'is. Run the import again with another --out, which gives the same links.',
    );
  }
  await rename(draft, path);
}

/** Empty unless the file is one of links that an import wrote. */
async function orderIdsIn(path: string): Promise<Set<string>> {
  const text = await readFile(path, 'utf8').catch(ignoreCode('ENOENT'));
  if (!text?.startsWith('"order_id",')) return new Set();
  const orders = new Set<string>();
  const note = ([orderId]: string[]) => void orders.add(orderId as string);
  parse(text, { from: 2, on_record: note, skip_records_with_error: true });
  return orders;
}
