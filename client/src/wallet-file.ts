// A wallet in one file that several processes may share.

import { mkdir, open, readFile, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import lockfile from 'proper-lockfile';
import { AnonPassError, type WalletStorage } from '../../agent/src/index.ts';

// A lock is held for milliseconds, so one this old belongs to a process that was killed.
const STALE_LOCK_MS = 5000;
const LOCK_TIMEOUT_MS = 20_000;

function unlessMissing<Fallback>(fallback: Fallback): (error: NodeJS.ErrnoException) => Fallback {
  return (error) => {
    if (error.code === 'ENOENT') return fallback;
    throw error;
  };
}

export function walletFile(path: string): WalletStorage {
  const read = (): Promise<string | undefined> =>
    readFile(path, 'utf8').catch(unlessMissing(undefined));

  async function update(change: (text: string | undefined) => string): Promise<void> {
    // Resolve symbolic links, so that every path to the file uses the same lock.
    const file = await realpath(path).catch(unlessMissing(resolve(path)));
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    const release = await lock(file);
    try {
      // The draft's name is fixed, so that the next update removes one left by a killed process.
      const draft = `${file}.anonpass-draft`;
      await rm(draft, { force: true });
      const before = await read();
      const after = change(before);
      if (after !== before) await replaceDurably(file, draft, after);
    } finally {
      await release();
    }
  }

  function rethrowWithPath(error: NodeJS.ErrnoException): never {
    if (!error.syscall) throw error;
    const detail = `The wallet ${path} cannot be written: ${error.message}.`;
    const code = error.code === 'ENOSPC' ? 'storage_full' : 'device_error';
    throw new AnonPassError(code, detail, { cause: error });
  }

  let queue: Promise<unknown> = Promise.resolve();
  return {
    read,
    update(change) {
      const done = queue.then(() => update(change)).catch(rethrowWithPath);
      queue = done.catch(() => {});
      return done;
    },
  };
}

/** Waits for the file's lock, and returns the function that releases it. */
async function lock(file: string): Promise<() => Promise<void>> {
  const giveUpAt = performance.now() + LOCK_TIMEOUT_MS;
  for (;;) {
    try {
      return await lockfile.lock(file, { realpath: false, stale: STALE_LOCK_MS });
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ELOCKED') throw error;
    }
    const held = await stat(`${file}.lock`).catch(unlessMissing(undefined));
    // A lock that is dated in the future would not go stale, so waiting is no use.
    const isDatedAhead = held && held.mtimeMs > Date.now() + STALE_LOCK_MS;
    if (isDatedAhead || performance.now() > giveUpAt) {
      const fault = isDatedAhead ? 'is dated in the future' : 'was not released';
      const advice = 'If no other program is using the wallet, remove that folder.';
      throw new AnonPassError('device_error', `The lock ${file}.lock ${fault}. ${advice}`);
    }
    // A random pause keeps waiting processes from trying in step.
    await sleep(5 + Math.random() * 25);
  }
}

/** Writes a draft and renames it over the file, so that a crash leaves the old text or the new. */
async function replaceDurably(file: string, draft: string, text: string): Promise<void> {
  const handle = await open(draft, 'wx', 0o600);
  try {
    await handle.writeFile(text);
    await handle.sync();
  } finally {
    await handle.close();
  }
  await rename(draft, file);
  if (process.platform === 'win32') return;
  // Until the folder is synced, a power cut could undo the rename.
  const directory = await open(dirname(file), 'r');
  await directory.sync().finally(() => directory.close());
}
