// Locks between processes. Each is SQLite's lock on an empty file, because the operating system
// releases that lock when its process dies, and Node has no file locks of its own.

import { setTimeout as sleep } from 'node:timers/promises';
import { createPrivately, fileError } from './files.ts';

const POLL_MS = 25;

export type LockMode = 'exclusive' | 'shared';
export type Release = () => void;

/** Keeps each connection reachable, since garbage collection would close it and drop its lock. */
const openLocks = new Set<unknown>();

/** Returns undefined while any process, including this one, holds a conflicting lock. */
export async function tryLock(file: string, mode: LockMode): Promise<Release | undefined> {
  const { DatabaseSync } = await import('@photostructure/sqlite');
  createPrivately(file);
  let database: InstanceType<typeof DatabaseSync> | undefined;
  const release = (): void => {
    if (openLocks.delete(database)) database?.close();
  };
  try {
    database = new DatabaseSync(file, { timeout: 0 });
    openLocks.add(database);
    // With the journal in memory, locking writes nothing, and so works on a full disk.
    database.exec('PRAGMA journal_mode = MEMORY');
    // SQLite takes a shared lock only at a transaction's first read.
    database.exec(mode === 'shared' ? 'BEGIN; SELECT 1 FROM sqlite_schema' : 'BEGIN EXCLUSIVE');
    return release;
  } catch (error) {
    release();
    const { message, sqliteCodeName: code } = error as Error & { sqliteCodeName?: string };
    if (code === 'SQLITE_BUSY') return undefined;
    throw fileError(file, { message, code });
  }
}

/** `whileWaiting` is told how long the wait has lasted, and throws to give up. */
export async function waitForLock(
  file: string,
  mode: LockMode = 'exclusive',
  whileWaiting?: (waitedMs: number) => void,
): Promise<Release> {
  const startedAt = performance.now();
  for (;;) {
    const release = await tryLock(file, mode);
    if (release) return release;
    whileWaiting?.(performance.now() - startedAt);
    await sleep(POLL_MS);
  }
}
