// Records in Redis which session (the holder) has each token. A pass gives one token for each
// epoch, a short slot of time. A holder whose token another session shows is marked as contested.
//
// An epoch's records are spread over 4,096 small hashes, which Redis packs tightly and which
// expire whole. The tokens of one message lie in unrelated slots, so a Cluster takes its steps
// one at a time; any other Redis takes them all in one call.
//
// Sessions are kept out of the append-only file, where their position would link them to the order
// that was redeemed just before. Redis still logs the name of each expired key there, so tokens and
// holders are only ever hash fields.

import type { RedisConnection, RedisScript } from '../../../common/src/node/redis.ts';
import { redisPrefix } from '../redis-prefix.ts';
import {
  type ClaimResult,
  expiryOf,
  type HeldTokens,
  lastContestedEpoch,
  type StoreTerms,
  type TokenClaim,
} from './store.ts';

// ARGV is the holder, the tokens' use, and then (action, subject, expiry) for each key.
// The script stops at the first refusal, and otherwise returns 1 if it wrote a token's record. A
// contest is a field named after its holder, with the value "<epoch> <expiry>".
const STEPS = `
local holder = ARGV[1]
if ARGV[2] == 'sessions' then redis.set_repl(redis.REPL_REPLICA) end
local time
local function now()
  time = time or redis.call('TIME')
  return time[1] * 1000 + time[2] / 1000
end
local function contestIn(text)
  local epoch, expiry = string.match(text or '', '(%d+) (%d+)')
  if epoch and now() < tonumber(expiry) then return tonumber(epoch), expiry end
end
local wrote = 0
for i, key in ipairs(KEYS) do
  local action, subject, expiry = ARGV[3 * i], ARGV[3 * i + 1], ARGV[3 * i + 2]
  if action == 'claim' or action == 'find' then
    local by = redis.call('HGET', key, subject)
    if by ~= holder then
      if by and action == 'claim' then return {'taken', by, subject} end
      if now() >= tonumber(expiry) then return {'stale'} end
      if action == 'find' then return {'unknown'} end
      redis.call('HSET', key, subject, holder)
      redis.call('PEXPIREAT', key, expiry)
      wrote = 1
    end
  elseif action ~= 'release' or wrote == 1 or i == 1 then
    local contested = contestIn(redis.call('HGET', key, holder))
    if action == 'check' then
      if contested then return {'contested'} end
    elseif action == 'release' then
      if contested and contested < tonumber(subject) then redis.call('HDEL', key, holder) end
    elseif (contested or -1) < tonumber(subject) then
      local others, latest = redis.call('HGETALL', key), expiry
      for j = 1, #others, 2 do
        local _, ends = contestIn(others[j + 1])
        if not ends then redis.call('HDEL', key, others[j])
        elseif tonumber(ends) > tonumber(latest) then latest = ends end
      end
      redis.call('HSET', key, holder, subject .. ' ' .. expiry)
      redis.call('PEXPIREAT', key, latest)
    end
  end
end
return wrote`;

const COUNT = `
local fields = 0
for _, key in ipairs(KEYS) do fields = fields + redis.call('HLEN', key) end
return fields`;

/**
 * A Cluster is asked for each hash's size separately. Asking for all at once would hold up logins,
 * and on a busy machine could miss the deadline for Redis's answer.
 */
const COUNT_BATCH = 128;

/** Every pair of base64url characters. */
const BUCKETS = Array.from({ length: 4096 }, (_, i) =>
  Buffer.of(i >> 4, (i & 15) << 4)
    .toString('base64url')
    .slice(0, 2),
);

type Action =
  | 'claim' // Take the token, unless another holder has it.
  | 'find' // Refuse unless this holder already has the token.
  | 'check' // Refuse if this holder is contested.
  | 'contest' // Mark this holder as contested in an epoch.
  | 'release'; // If the first token was newly claimed, clear a contest of an earlier epoch.
/** `subject` is a token for `claim` and `find`, and an epoch for `contest` and `release`. */
type Step = [key: string, action: Action, subject: string | number, expiry: number];
type Reply = 0 | 1 | ['stale' | 'unknown' | 'contested'] | ['taken', by: string, token: string];

export class RedisHeldTokens implements HeldTokens {
  readonly #script: RedisScript<Reply>;
  readonly #count: RedisScript<number>;
  readonly #prefix: string;

  constructor(
    private readonly terms: StoreTerms,
    private readonly redis: RedisConnection,
    /** Only sessions can be contested, and only their tokens are lost when Redis restarts. */
    private readonly use: 'sessions' | 'scans' | 'spends' = 'sessions',
  ) {
    this.#script = redis.script(STEPS);
    this.#count = redis.script(COUNT);
    this.#prefix = redisPrefix(terms.serviceId);
  }

  claim(claim: TokenClaim): Promise<ClaimResult> {
    const steps = this.#tokenSteps(claim, 'claim');
    if (this.use === 'sessions') {
      steps.splice(1, 0, [this.#contestKey(claim.holder), 'release', claim.firstEpoch, 0]);
    }
    return this.#runSteps(claim, steps);
  }

  extend(claim: TokenClaim): Promise<ClaimResult> {
    const steps = this.#tokenSteps(claim, 'find');
    steps.splice(1, 0, [this.#contestKey(claim.holder), 'check', 0, 0]);
    return this.#runSteps(claim, steps);
  }

  async contest(holder: string, epoch: number): Promise<void> {
    const expiry = expiryOf(this.terms, lastContestedEpoch(this.terms, epoch));
    await this.#runScript(holder, [[this.#contestKey(holder), 'contest', epoch, expiry]]);
  }

  async count(epoch: number): Promise<number> {
    const keys = BUCKETS.map((bucket) => this.#tokenKey(epoch, bucket));
    if (!this.redis.isSharded) return this.#count(keys, []);
    let total = 0;
    while (keys.length > 0) {
      const batch = keys.splice(0, COUNT_BATCH);
      const sizes = await this.redis.run((client) =>
        Promise.all(batch.map((key) => client.hlen(key))),
      );
      for (const size of sizes) total += size;
    }
    return total;
  }

  #tokenKey(epoch: number, bucket: string): string {
    return `${this.#prefix}${this.use === 'spends' ? 's' : 't'}:${epoch}:${bucket}`;
  }

  #contestKey(holder: string): string {
    return `${this.#prefix}c:${holder.slice(-2)}`;
  }

  #tokenSteps({ firstEpoch, tokens }: TokenClaim, firstAction: Action): Step[] {
    return tokens.map((token, i) => [
      // A token is a curve point and begins with flag bits, so later characters pick the bucket.
      this.#tokenKey(firstEpoch + i, token.slice(4, 6)),
      i === 0 ? firstAction : 'claim',
      token,
      expiryOf(this.terms, firstEpoch + i),
    ]);
  }

  async #runSteps({ holder, firstEpoch, tokens }: TokenClaim, steps: Step[]): Promise<ClaimResult> {
    let reply: Reply | undefined;
    const calls = this.redis.isSharded ? steps.map((step) => [step]) : [steps];
    for (const stepsOfCall of calls) {
      // A contest is released only if the previous step wrote a record. On a Cluster the script
      // sees one step at a time, so the check is made here.
      const firstAction = stepsOfCall[0]?.[1];
      if (reply === 0 && firstAction === 'release') continue;
      reply = await this.#runScript(holder, stepsOfCall);
      if (typeof reply === 'number') continue;
      if (reply[0] !== 'taken') return { status: reply[0] };
      return { status: 'taken', by: reply[1], epoch: firstEpoch + tokens.indexOf(reply[2]) };
    }
    return { status: 'held' };
  }

  #runScript(holder: string, steps: Step[]): Promise<Reply> {
    const keys: string[] = [];
    const args: (string | number)[] = [holder, this.use];
    for (const [key, action, subject, expiry] of steps) {
      keys.push(key);
      args.push(action, subject, expiry);
    }
    return this.#script(keys, args);
  }
}
