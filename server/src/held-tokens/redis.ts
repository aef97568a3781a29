// An epoch's records are spread over 4,096 small hashes, which Redis packs tightly and which
// expire whole. The tokens of one message lie in unrelated slots, so a Cluster takes its steps
// one at a time; any other Redis takes them all in one call.

import type { RedisConnection, RedisScript } from '../../../common/src/node/redis.ts';
import { redisPrefix } from '../redis-prefix.ts';
import {
  type Claim,
  contestReach,
  expiryOf,
  type HeldTokens,
  type Outcome,
  type StoreTerms,
} from './store.ts';

// ARGV is the holder, then (action, subject, expiry) for each key. It stops at the first refusal,
// and otherwise tells whether it wrote a record.
const STEPS = `
local holder = ARGV[1]
local now
local wrote = 0
for i, key in ipairs(KEYS) do
  local action, subject, expiry = ARGV[3 * i - 1], ARGV[3 * i], ARGV[3 * i + 1]
  if action == 'claim' or action == 'find' then
    local by = redis.call('HGET', key, subject)
    if by ~= holder then
      if by and action == 'claim' then return {'taken', by, subject} end
      if not now then
        local time = redis.call('TIME')
        now = time[1] * 1000 + time[2] / 1000
      end
      if now >= tonumber(expiry) then return {'stale'} end
      if action == 'find' then return {'unknown'} end
      redis.call('HSET', key, subject, holder)
      redis.call('PEXPIREAT', key, expiry)
      wrote = 1
    end
  elseif action ~= 'release' or wrote == 1 or i == 1 then
    local contested = tonumber(redis.call('GET', key))
    if action == 'check' then
      if contested then return {'contested'} end
    elseif action == 'contest' then
      if (contested or -1) < tonumber(subject) then redis.call('SET', key, subject, 'PXAT', expiry) end
    elseif contested and contested < tonumber(subject) then
      redis.call('DEL', key)
    end
  end
end
return wrote`;

type Action = 'claim' | 'find' | 'check' | 'contest' | 'release';
type Step = [key: string, action: Action, subject: string | number, expiry: number];
type Reply = 0 | 1 | ['stale' | 'unknown' | 'contested'] | ['taken', by: string, token: string];

export class RedisHeldTokens implements HeldTokens {
  readonly #script: RedisScript<Reply>;
  readonly #prefix: string;

  constructor(
    private readonly terms: StoreTerms,
    private readonly redis: RedisConnection,
  ) {
    this.#script = redis.script(STEPS);
    this.#prefix = redisPrefix(terms.serviceId);
  }

  claim(claim: Claim): Promise<Outcome> {
    const steps = this.#tokenSteps(claim, 'claim');
    steps.splice(1, 0, [this.#contestKey(claim.holder), 'release', claim.firstEpoch, 0]);
    return this.#settle(claim, steps);
  }

  extend(claim: Claim): Promise<Outcome> {
    const steps = this.#tokenSteps(claim, 'find');
    steps.splice(1, 0, [this.#contestKey(claim.holder), 'check', 0, 0]);
    return this.#settle(claim, steps);
  }

  async contest(holder: string, epoch: number): Promise<void> {
    const expiry = expiryOf(this.terms, contestReach(this.terms, epoch));
    await this.#call(holder, [[this.#contestKey(holder), 'contest', epoch, expiry]]);
  }

  #contestKey(holder: string): string {
    return `${this.#prefix}c:${holder}`;
  }

  #tokenSteps({ firstEpoch, tokens }: Claim, firstAction: Action): Step[] {
    return tokens.map((token, i) => [
      // A point's first byte has flag bits; these two characters are uniform.
      `${this.#prefix}t:${firstEpoch + i}:${token.slice(4, 6)}`,
      i === 0 ? firstAction : 'claim',
      token,
      expiryOf(this.terms, firstEpoch + i),
    ]);
  }

  async #settle({ holder, firstEpoch, tokens }: Claim, steps: Step[]): Promise<Outcome> {
    let reply: Reply | undefined;
    for (const together of this.redis.isSharded ? steps.map((step) => [step]) : [steps]) {
      // The script skips this itself when it is given the step before it too.
      if (reply === 0 && together[0]?.[1] === 'release') continue;
      reply = await this.#call(holder, together);
      if (typeof reply === 'number') continue;
      if (reply[0] !== 'taken') return { status: reply[0] };
      return { status: 'taken', by: reply[1], epoch: firstEpoch + tokens.indexOf(reply[2]) };
    }
    return { status: 'held' };
  }

  #call(holder: string, steps: Step[]): Promise<Reply> {
    const keys: string[] = [];
    const args: (string | number)[] = [holder];
    for (const [key, action, subject, expiry] of steps) {
      keys.push(key);
      args.push(action, subject, expiry);
    }
    return this.#script(keys, args);
  }
}
