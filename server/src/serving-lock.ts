// The lock that a server holds on its folder. Without Redis, the tokens that stop a pass being
// shared are in one process's memory, so that process takes the lock exclusively. Servers on Redis
// take it shared, which keeps the two kinds from running side by side.

import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from '../../common/src/node/logger.ts';
import { createPrivately } from './files.ts';
import type { HeldTokens } from './held-tokens/store.ts';
import { type LockMode, type Release, tryLock, waitForLock } from './locks.ts';

const LOCK_FILE = 'serving.lock';
/** A server that is stopping finishes its requests for up to ten seconds. */
const WAIT_MS = 12_000;
/**
 * Shorter waits are not logged, because a billing command takes the lock briefly to see whether a
 * server runs.
 */
const QUIET_MS = 200;

function waitToServe(dir: string, mode: LockMode, logger: Logger): Promise<Release> {
  const problem =
    `Another process is serving ${dir}. To run several servers or workers at once, give each of ` +
    'them the same Redis (--redis, or the redis option). Otherwise a pass would serve a session on each.';
  let hasWarned = false;
  return waitForLock(join(dir, LOCK_FILE), mode, (waitedMs) => {
    if (waitedMs > WAIT_MS) throw new Error(problem);
    if (hasWarned || waitedMs < QUIET_MS) return;
    hasWarned = true;
    logger.warn(`${problem} Waiting up to ${WAIT_MS / 1000} s, in case it is stopping.`);
  });
}

export interface ServingLock {
  /** Absent with Redis. */
  readonly heldTokens?: HeldTokens;
  readonly release: Release;
}

/** For a server on Redis. Takes no lock if the lock file cannot be created. */
export async function lockFolderShared(dir: string, logger: Logger): Promise<ServingLock> {
  try {
    createPrivately(join(dir, LOCK_FILE));
  } catch {
    // A read-only folder needs no lock, because no server could use it without Redis.
    return { release() {} };
  }
  return { release: await waitToServe(dir, 'shared', logger) };
}

interface ServedFolder {
  readonly opening: Promise<Required<ServingLock>>;
  users: number;
}

// Hot reloading evaluates this module again in the same process, so the map is kept in a global.
const SERVED = Symbol.for('anonpass.served-folders');
const registry = globalThis as { [SERVED]?: Map<string, ServedFolder> };
registry[SERVED] ??= new Map();
const servedFolders = registry[SERVED];

/**
 * Takes the exclusive lock. Auth servers on one folder in one process share the lock and the token
 * store, which are released when the last of them closes.
 */
export async function lockFolderAlone(
  dir: string,
  logger: Logger,
  openTokens: () => HeldTokens,
): Promise<ServingLock> {
  createPrivately(join(dir, LOCK_FILE));
  const folder = realpathSync(dir);
  const entry = servedFolders.get(folder) ?? {
    users: 0,
    opening: waitToServe(dir, 'exclusive', logger).then(
      (release) => ({ release, heldTokens: openTokens() }),
      (error) => {
        servedFolders.delete(folder);
        throw error;
      },
    ),
  };
  servedFolders.set(folder, entry);
  entry.users++;
  const { heldTokens, release } = await entry.opening;
  let isReleased = false;
  return {
    heldTokens,
    release() {
      if (isReleased) return;
      isReleased = true;
      if (--entry.users > 0) return;
      servedFolders.delete(folder);
      heldTokens.close?.();
      release();
    },
  };
}

/**
 * Locks the folder for a command that replaces the ledger, or throws. `shared` refuses only a
 * server without Redis, and `exclusive` refuses any server.
 */
export async function requireStopped(dir: string, mode: LockMode): Promise<Release> {
  const release = await tryLock(join(dir, LOCK_FILE), mode);
  if (release) return release;
  throw new Error(
    `A server is running on ${dir}, so nothing was changed. Stop it first, or if it uses Redis, ` +
      'give its URL with --redis.',
  );
}

/** Whether a server without Redis is running on the folder. */
export async function isServed(dir: string): Promise<boolean> {
  const release = await tryLock(join(dir, LOCK_FILE), 'shared');
  release?.();
  return !release;
}
