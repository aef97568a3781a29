// A ledger in Redis is a hash of its values (KEYS[1]) and a sorted set of its keys (KEYS[2]), for
// range queries. Both lie in one slot, so that a write of several keys is atomic on a Cluster too.

import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { LEDGER_COMMANDS, requireCommands } from '../../../common/src/node/redis-checks.ts';
import { redisPrefix } from '../redis-prefix.ts';
import { convertFirstLayout } from './redis-first-layout.ts';
import { boundsOf, type Entry, type Ledger, type Range, withLedgerHelpers } from './store.ts';

const READ = `
local values = {}
for i, key in ipairs(ARGV) do values[i] = redis.call('HGET', KEYS[1], key) end
return values`;

// ARGV holds (action, key, value) for each step, with the expectations first. While a backup runs,
// KEYS[3] exists and collects the value that each changed key had when the backup began.
const WRITE = `
local backingUp = redis.call('EXISTS', KEYS[3]) == 1
for i = 1, #ARGV, 3 do
  local action, key, value = ARGV[i], ARGV[i + 1], ARGV[i + 2]
  local old = redis.call('HGET', KEYS[1], key)
  if action == 'equals' then
    if old ~= value then return 0 end
  elseif action == 'absent' then
    if old then return 0 end
  else
    if backingUp and not redis.call('HGET', KEYS[3], key) then
      redis.call('HSET', KEYS[3], key, old and '=' .. old or '')
    end
    if action == 'add' then
      value = string.format('%.0f', (old or 0) + value)
      if value == '0' then action = 'delete' end
    end
    if action == 'delete' then
      redis.call('HDEL', KEYS[1], key)
      redis.call('ZREM', KEYS[2], key)
    else
      redis.call('HSET', KEYS[1], key, value)
      if not old then redis.call('ZADD', KEYS[2], 0, key) end
    end
  end
end
return 1`;

const RANGE = `
local entries = {}
for i, key in ipairs(redis.call('ZRANGE', KEYS[2], unpack(ARGV))) do
  entries[i] = {key, redis.call('HGET', KEYS[1], key)}
end
return entries`;

/** The name of one of a ledger's keys in Redis. The braces put them all in one Cluster slot. */
export function ledgerKey(serviceId: string, name: string): string {
  return `${redisPrefix(serviceId)}{ledger:${serviceId.slice(0, 8)}}:${name}`;
}

export function ledgerKeys(serviceId: string): [values: string, keys: string, undo: string] {
  const key = (name: string): string => ledgerKey(serviceId, name);
  return [key('values'), key('keys'), key('undo')];
}

/** In Redis's syntax, where `[` includes a bound and `(` excludes it. */
function lexBounds(range: Range): [min: string, max: string] {
  const [from, to] = boundsOf(range);
  return [`[${from}`, `(${to}`];
}

export function redisLedger(redis: RedisConnection, serviceId: string): Ledger {
  const keys = ledgerKeys(serviceId);
  const read = redis.script<(string | null)[]>(READ);
  const write = redis.script<number>(WRITE);
  const range = redis.script<Entry[]>(RANGE);
  return withLedgerHelpers({
    readMany: async (names) => (await read(keys, [...names])).map((value) => value ?? undefined),
    async write({ expect = [], set = [], add = [] }) {
      const steps = [
        ...expect.map(([key, value]) => [value === undefined ? 'absent' : 'equals', key, value]),
        ...set.map(([key, value]) => [value === undefined ? 'delete' : 'set', key, value]),
        ...add.map(([key, amount]) => ['add', key, amount]),
      ];
      const args = steps.flat().map((part) => part ?? '');
      return (await write(keys, args)) === 1;
    },
    range(query) {
      const [min, max] = lexBounds(query);
      const span = query.reverse ? [max, min, 'BYLEX', 'REV'] : [min, max, 'BYLEX'];
      return range(keys, [...span, 'LIMIT', 0, query.limit]);
    },
    count: (within) => redis.run((client) => client.zlexcount(keys[1], ...lexBounds(within))),
  });
}

/** Also checks that Redis allows the ledger's commands, and converts a ledger of release 0.1. */
export async function openRedisLedger(redis: RedisConnection, serviceId: string): Promise<Ledger> {
  // The error is returned, because `run` would hide a thrown one behind `store_unavailable`.
  const denial = await redis.run((client) =>
    requireCommands((name, ...args) => client.call(name, ...args), LEDGER_COMMANDS).catch(
      (error: Error) => error,
    ),
  );
  if (denial) throw new Error(`Redis at ${redis.label} cannot hold the ledger: ${denial.message}`);
  const ledger = redisLedger(redis, serviceId);
  await convertFirstLayout(redis, serviceId, ledger);
  return ledger;
}
