// Each script touches one key, so all of this runs on a Cluster. A script that is sent twice after
// a dropped connection costs the session at most one lease or block, and refuses nobody.

import { randomBytes } from 'node:crypto';
import type { Logger } from '../../../common/src/node/logger.ts';
import { RedisConnection, type RedisScript } from '../../../common/src/node/redis.ts';
import { type Holding, makeVisitor, NO_HOLDINGS, withHolding } from '../sessions/holdings.ts';
import type { Bucket, Lease, Limits, SessionStore, TicketListener } from './store.ts';

// A session is one hash, as a second key would double its size. It has these fields:
//   [plan, attributes]   the epochs held on those terms
//   r<epoch>             the requests leased in that epoch
//   s<replica>           `<epoch> <streams>`
//   b<bucket>            when the bucket will be full again, in microseconds

const ADD = `
local first, last, terms = tonumber(ARGV[1]), tonumber(ARGV[2]), ARGV[3]
local oldest, latest = tonumber(ARGV[4]), tonumber(ARGV[5])
local fields = redis.call('HGETALL', KEYS[1])
local epochs, held = {}, {}
for i = 1, #fields, 2 do
  local name = fields[i]
  if name:sub(1, 1) == '[' then
    local live = false
    for text in fields[i + 1]:gmatch('%d+') do
      local epoch = tonumber(text)
      if epoch >= oldest then
        live = true
        if name == terms then epochs[#epochs + 1], held[epoch] = text, true end
      end
    end
    if not live then redis.call('HDEL', KEYS[1], name) end
  end
end
local news = false
for epoch = math.max(first, oldest), last do
  if not held[epoch] then
    epochs[#epochs + 1] = string.format('%d', epoch)
    news = news or epoch == first or epoch <= latest
  end
end
if #epochs > 0 then redis.call('HSET', KEYS[1], terms, table.concat(epochs, ' ')) end
redis.call('PEXPIRE', KEYS[1], ARGV[6])
if news then
  redis.call('PUBLISH', ARGV[7], '["' .. ARGV[8] .. '",' .. first .. ',' .. last .. ',' .. terms .. ']')
end`;

const LEASE = `
local epoch, mine = tonumber(ARGV[1]), 's' .. ARGV[2]
local requestsLeft, streamsLeft = tonumber(ARGV[5]), tonumber(ARGV[6])
local fields = redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  local name, value = fields[i], fields[i + 1]
  local kind = name:sub(1, 1)
  if kind == 'r' then
    local of = tonumber(name:sub(2))
    if of == epoch then requestsLeft = requestsLeft - value
    elseif of < epoch - 1 then redis.call('HDEL', KEYS[1], name) end
  elseif kind == 's' and name ~= mine then
    local of, streams = value:match('(%d+) (%d+)')
    if tonumber(of) < epoch - 1 then redis.call('HDEL', KEYS[1], name)
    else streamsLeft = streamsLeft - streams end
  end
end
local requests = math.max(0, math.min(tonumber(ARGV[3]), requestsLeft))
local streams = math.max(0, math.min(tonumber(ARGV[4]), streamsLeft))
redis.call('HINCRBY', KEYS[1], 'r' .. ARGV[1], requests)
redis.call('HSET', KEYS[1], mine, ARGV[1] .. ' ' .. streams)
redis.call('PEXPIRE', KEYS[1], ARGV[7])
return { requests, streams }`;

// By Redis's clock, so that the replicas' own need not agree.
const RESERVE = `
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local field, perByte = 'b' .. ARGV[1], 1e6 / ARGV[4]
local fullAt = math.max(tonumber(redis.call('HGET', KEYS[1], field)) or 0, now) + ARGV[2] * perByte
redis.call('HSET', KEYS[1], field, string.format('%.0f', fullAt))
redis.call('PEXPIRE', KEYS[1], ARGV[5])
return math.max(0, math.floor((fullAt - now - ARGV[3] * perByte) / 1000))`;

type Terms = [plan: string, attributes: Record<string, string>];

function toHolding(sessionId: string, firstEpoch: number, lastEpoch: number, terms: Terms) {
  return { visitor: makeVisitor(sessionId, ...terms), firstEpoch, lastEpoch };
}

export interface RedisPair {
  readonly commands: RedisConnection;
  /** A connection that has subscribed can do nothing else. */
  readonly announcements: RedisConnection;
}

export async function openRedisPair(url: string, logger: Logger): Promise<RedisPair> {
  const commands = await RedisConnection.open(url, logger, { publishes: true });
  try {
    return { commands, announcements: await RedisConnection.open(url, logger) };
  } catch (error) {
    commands.close();
    throw error;
  }
}

export class RedisSessionStore implements SessionStore {
  readonly isShared = true;
  readonly #replica = randomBytes(6).toString('base64url');
  readonly #prefix: string;
  readonly #channel: string;
  readonly #add: RedisScript<null>;
  readonly #lease: RedisScript<[number, number]>;
  readonly #reserve: RedisScript<number>;

  /** A session's key goes `lifetimeMs` after its last change. */
  constructor(
    private readonly redis: RedisPair,
    serviceId: string,
    private readonly lifetimeMs: number,
  ) {
    // 120 bits of the id, since a ticket kept under another service's prefix would open that one.
    // With one character more, each key would take another 16 bytes.
    this.#prefix = `anonpass:${serviceId.slice(0, 8)}:g1:${serviceId.slice(8, 20)}`;
    this.#channel = `${this.#prefix}:tickets`;
    this.#add = redis.commands.script(ADD);
    this.#lease = redis.commands.script(LEASE);
    this.#reserve = redis.commands.script(RESERVE);
  }

  async add(holding: Holding, epoch: number, latestEpoch: number): Promise<undefined> {
    const { sessionId, plan, attributes } = holding.visitor;
    const terms = JSON.stringify([plan, attributes] satisfies Terms);
    const run = [holding.firstEpoch, holding.lastEpoch, terms];
    await this.#add(
      [this.#prefix + sessionId],
      [...run, epoch - 1, latestEpoch, this.lifetimeMs, this.#channel, sessionId],
    );
  }

  async holdings(sessionId: string): Promise<readonly Holding[]> {
    const fields = await this.redis.commands.run((client) =>
      client.hgetall(this.#prefix + sessionId),
    );
    const single: Holding[] = [];
    for (const [name, epochs] of Object.entries(fields)) {
      if (!name.startsWith('[')) continue;
      const terms = JSON.parse(name);
      for (const epoch of epochs.split(' ').map(Number)) {
        single.push(toHolding(sessionId, epoch, epoch, terms));
      }
    }
    single.sort((one, other) => one.firstEpoch - other.firstEpoch);
    return single.reduce((all, holding) => withHolding(all, holding, 0), NO_HOLDINGS);
  }

  async lease(sessionId: string, epoch: number, wanted: Lease, limits: Limits): Promise<Lease> {
    const amounts = [wanted.requests, wanted.streams, limits.requestsPerEpoch, limits.streams];
    const [requests, streams] = await this.#lease(
      [this.#prefix + sessionId],
      [epoch, this.#replica, ...amounts, this.lifetimeMs],
    );
    return { requests, streams };
  }

  reserve(sessionId: string, bucket: Bucket, bytes: number): Promise<number> {
    return this.#reserve(
      [this.#prefix + sessionId],
      [bucket.name, bytes, bucket.burstBytes, bucket.bytesPerSecond, this.lifetimeMs],
    );
  }

  async listen(listener: TicketListener): Promise<void> {
    const { announcements } = this.redis;
    const subscribe = () =>
      announcements.run((client) => client.subscribe(this.#channel).then(() => client));
    const client = await subscribe();
    client.on('message', (_channel: string, message: string) => {
      const holding = JSON.parse(message) as Parameters<typeof toHolding>;
      listener.announced(toHolding(...holding));
    });
    // If this fails, the connection has dropped again and will be ready again.
    client.on('ready', () => subscribe().then(listener.missed, () => {}));
  }

  ping(): Promise<void> {
    return this.redis.commands.ping();
  }
}
