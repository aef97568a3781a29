// Copies a whole ledger into Redis or out of it, while servers go on using Redis.

import { randomUUID } from 'node:crypto';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { ledgerKey, ledgerKeys, redisLedger } from './redis.ts';
import { type Ledger, pagesOf } from './store.ts';

/** Redis serves nobody else while it handles one page. */
const PAGE_SIZE = 1000;
/** How long a backup's undo log stays in Redis if the process that makes the backup is killed. */
const UNDO_LIFE_MS = 60_000;

// An upload goes into a draft, which is renamed over the ledger when complete. KEYS are the draft's
// values, sorted keys and owner, and then the ledger's values, sorted keys and undo log. ARGV[1] is
// a random id of the upload, so that it notices if another upload takes over the draft.
const BEGIN_DRAFT = `
redis.call('UNLINK', KEYS[1], KEYS[2])
redis.call('SET', KEYS[3], ARGV[1])`;

const ADD_TO_DRAFT = `
if redis.call('GET', KEYS[3]) ~= ARGV[1] then return -1 end
local members = {}
for i = 2, #ARGV, 2 do members[i - 1], members[i] = '0', ARGV[i] end
redis.call('HSET', KEYS[1], unpack(ARGV, 2))
redis.call('ZADD', KEYS[2], unpack(members))
return redis.call('ZLEXCOUNT', KEYS[2], '-', '+')`;

const PUBLISH_DRAFT = `
local owner = redis.call('GET', KEYS[3])
if owner == 'published ' .. ARGV[1] then return 1 end
if owner ~= ARGV[1] or redis.call('ZLEXCOUNT', KEYS[2], '-', '+') ~= tonumber(ARGV[2]) then return 0 end
if ARGV[3] ~= 'replace' and redis.call('EXISTS', KEYS[4]) == 1 then return 0 end
redis.call('UNLINK', KEYS[4], KEYS[5], KEYS[6])
redis.call('RENAME', KEYS[1], KEYS[4])
redis.call('RENAME', KEYS[2], KEYS[5])
redis.call('SET', KEYS[3], 'published ' .. ARGV[1])
return 1`;

export type Progress = (done: number, total: number) => void;

/** A whole copy that no server sees until it is published, in one step. */
export interface Draft {
  /** `create` fails if Redis already holds a ledger. */
  publish(mode: 'replace' | 'create'): Promise<void>;
}

/**
 * Copies `source`, which nothing may write to meanwhile, into a draft in Redis. Any draft of an
 * earlier, unfinished upload is dropped.
 */
export async function uploadDraft(
  source: Ledger,
  redis: RedisConnection,
  serviceId: string,
  progress: Progress,
): Promise<Draft> {
  const draftKeys = ['values', 'keys', 'owner'].map((name) =>
    ledgerKey(serviceId, `draft:${name}`),
  );
  const keys = [...draftKeys, ...ledgerKeys(serviceId)];
  const [owner, addToDraft] = [randomUUID(), redis.script<number>(ADD_TO_DRAFT)];
  const copyFailed = (): Error =>
    new Error(
      `Redis at ${redis.label} lost part of the copy, or another process put a ledger there ` +
        'meanwhile. Nothing was replaced. Try again.',
    );
  const total = await source.count({ prefix: '' });
  await redis.script(BEGIN_DRAFT)(keys, [owner]);
  let done = 0;
  for await (const entries of pagesOf(source, '', PAGE_SIZE)) {
    done += entries.length;
    const draftSize = await addToDraft(keys, [owner, ...entries.flat()]);
    if (draftSize !== done) throw copyFailed();
    progress(done, total);
  }
  return {
    async publish(mode) {
      if (!(await redis.script(PUBLISH_DRAFT)(keys, [owner, total, mode]))) throw copyFailed();
    },
  };
}

// While the undo log (KEYS[3]) exists, each write to the ledger saves there the value that it
// replaces: "=" and the old value, or "" if the key was absent. The field with the empty name,
// which no ledger key has, holds the id of the backup that owns the log.
const BEGIN_UNDO = `
redis.call('UNLINK', KEYS[3])
redis.call('HSET', KEYS[3], '', ARGV[1])
redis.call('PEXPIRE', KEYS[3], ARGV[2])`;

const KEEP_UNDO = `
if redis.call('HGET', KEYS[3], '') ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[3], ARGV[2])`;

/**
 * Copies the ledger to `target` as it was when the call began. It copies the live ledger first, and
 * then reverts the writes made meanwhile from the undo log.
 */
export async function downloadSnapshot(
  redis: RedisConnection,
  serviceId: string,
  target: Ledger,
  progress: Progress,
): Promise<void> {
  const keys = ledgerKeys(serviceId);
  const [, , undoKey] = keys;
  const source = redisLedger(redis, serviceId);
  const owner = randomUUID();
  const keepUndo = redis.script<number>(KEEP_UNDO);
  async function expireUndoLogIn(lifeMs: number): Promise<void> {
    if (await keepUndo(keys, [owner, lifeMs])) return;
    throw new Error(`Another backup or a restore began in Redis at ${redis.label}. Try again.`);
  }

  await redis.script(BEGIN_UNDO)(keys, [owner, UNDO_LIFE_MS]);
  const total = await source.count({ prefix: '' });
  let done = 0;
  for await (const set of pagesOf(source, '', PAGE_SIZE)) {
    await Promise.all([target.write({ set }), expireUndoLogIn(UNDO_LIFE_MS)]);
    done += set.length;
    progress(Math.min(done, total), total);
  }
  let cursor = '0';
  do {
    const [next, fields] = await redis.run((client) =>
      client.hscan(undoKey, cursor, 'COUNT', PAGE_SIZE),
    );
    const set: [string, string | undefined][] = [];
    for (let i = 0; i < fields.length; i += 2) {
      const [key, old] = fields.slice(i, i + 2) as [string, string];
      if (key) set.push([key, old ? old.slice('='.length) : undefined]);
    }
    await Promise.all([target.write({ set }), expireUndoLogIn(UNDO_LIFE_MS)]);
    cursor = next;
  } while (cursor !== '0');
  await expireUndoLogIn(0);
}
