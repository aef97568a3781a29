// The session store that several gateway replicas share through Redis. A span is a run of epochs for
// which a session has tickets, and a lease is one replica's share of the session's budgets.
//
// Each script touches one key, so all of this runs on a Cluster. A script that is sent twice after
// a dropped connection costs the session at most one lease or block, and refuses nobody.

import { randomBytes } from 'node:crypto';
import type { Logger } from '../../../common/src/node/logger.ts';
import { RedisConnection, type RedisScript } from '../../../common/src/node/redis.ts';
import { makeVisitor, NO_SPANS, type TicketSpan, withSpan } from '../sessions/spans.ts';
import type { Bucket, Lease, Limits, SessionStore, TicketListener } from './store.ts';

// Sessions stay out of Redis's append-only file. Redis writes the name of each expired key there
// all the same, so a session is a field in one of 4,096 hashes. Its value is a JSON object of texts:
//   [plan, attributes]   the epochs held on those terms
//   r<epoch>             the requests leased in that epoch
//   s<replica>           `<epoch> <streams>`
//   b<bucket>            when the bucket will be full again, in microseconds
//   x                    when the session may be dropped, in milliseconds

/**
 * Wraps Lua that changes `session` and sets `reply`. ARGV begins with the session id and its
 * lifetime. Once in each lifetime, a write also drops the ended sessions of its hash.
 */
const onSession = (change: string): string => `
redis.set_repl(redis.REPL_REPLICA)
local id, lifetime, time = ARGV[1], tonumber(ARGV[2]), redis.call('TIME')
local nowMs = time[1] * 1000 + math.floor(time[2] / 1000)
local function whole(number) return string.format('%.0f', number) end
if tonumber(redis.call('HGET', KEYS[1], 'sweepAt') or 0) <= nowMs then
  local fields = redis.call('HGETALL', KEYS[1])
  for i = 1, #fields, 2 do
    if fields[i] ~= 'sweepAt' and tonumber(cjson.decode(fields[i + 1]).x) <= nowMs then
      redis.call('HDEL', KEYS[1], fields[i])
    end
  end
  redis.call('HSET', KEYS[1], 'sweepAt', whole(nowMs + lifetime))
end
local session, reply = cjson.decode(redis.call('HGET', KEYS[1], id) or '{}')
${change}
session.x = whole(nowMs + lifetime)
redis.call('HSET', KEYS[1], id, cjson.encode(session))
redis.call('PEXPIRE', KEYS[1], lifetime)
return reply`;

/**
 * Adds a ticket's epochs, and forgets those before `oldest`. It publishes the ticket if another
 * replica may already have looked for one of the new epochs and not found it.
 */
const ADD = onSession(`
local first, last, terms = tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local oldest, latest = tonumber(ARGV[6]), tonumber(ARGV[7])
local epochs, held = {}, {}
for name, value in pairs(session) do
  if name:sub(1, 1) == '[' then
    local live = false
    for text in value:gmatch('%d+') do
      local epoch = tonumber(text)
      if epoch >= oldest then
        live = true
        if name == terms then epochs[#epochs + 1], held[epoch] = text, true end
      end
    end
    if not live then session[name] = nil end
  end
end
local news = false
for epoch = math.max(first, oldest), last do
  if not held[epoch] then
    epochs[#epochs + 1] = whole(epoch)
    news = news or epoch == first or epoch <= latest
  end
end
if #epochs > 0 then session[terms] = table.concat(epochs, ' ') end
if news then
  redis.call('PUBLISH', ARGV[8], '["' .. id .. '",' .. first .. ',' .. last .. ',' .. terms .. ']')
end`);

/**
 * Grants this replica as many of the wanted requests and streams (open responses) as the other
 * replicas have left. ARGV 5 and 6 are the wanted amounts, and 7 and 8 the session's limits.
 */
const LEASE = onSession(`
local epoch, leased, mine = tonumber(ARGV[3]), 'r' .. ARGV[3], 's' .. ARGV[4]
local requestsLeft, streamsLeft = ARGV[7] - (session[leased] or 0), tonumber(ARGV[8])
for name, value in pairs(session) do
  local kind = name:sub(1, 1)
  if kind == 'r' then
    if tonumber(name:sub(2)) < epoch - 1 then session[name] = nil end
  elseif kind == 's' and name ~= mine then
    local of, streams = value:match('(%d+) (%d+)')
    if tonumber(of) < epoch - 1 then session[name] = nil
    else streamsLeft = streamsLeft - streams end
  end
end
local requests = math.max(0, math.min(tonumber(ARGV[5]), requestsLeft))
local streams = math.max(0, math.min(tonumber(ARGV[6]), streamsLeft))
session[leased], session[mine] = whole((session[leased] or 0) + requests), ARGV[3] .. ' ' .. streams
reply = { requests, streams }`);

/**
 * Takes ARGV[4] bytes from a token bucket of ARGV[5] bytes that refills at ARGV[6] a second, and
 * replies with the milliseconds to wait. It uses Redis's clock, so the replicas' need not agree.
 */
const RESERVE = onSession(`
local now = time[1] * 1e6 + time[2]
local name, perByte = 'b' .. ARGV[3], 1e6 / ARGV[6]
local fullAt = math.max(tonumber(session[name] or 0), now) + ARGV[4] * perByte
session[name] = whole(fullAt)
reply = math.max(0, math.floor((fullAt - now - ARGV[5] * perByte) / 1000))`);

type Terms = [plan: string, attributes: Record<string, string>];

function toSpan(sessionId: string, firstEpoch: number, lastEpoch: number, terms: Terms) {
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

  /** A session is kept for at least `lifetimeMs` after its last change. */
  constructor(
    private readonly redis: RedisPair,
    serviceId: string,
    private readonly lifetimeMs: number,
  ) {
    // 120 bits of the id, since a ticket kept under another service's prefix would open that one.
    this.#prefix = `anonpass:${serviceId.slice(0, 8)}:g2:${serviceId.slice(8, 20)}`;
    this.#channel = `${this.#prefix}:tickets`;
    this.#add = redis.commands.script(ADD);
    this.#lease = redis.commands.script(LEASE);
    this.#reserve = redis.commands.script(RESERVE);
  }

  async add(span: TicketSpan, epoch: number, latestEpoch: number): Promise<undefined> {
    const { sessionId, plan, attributes } = span.visitor;
    const terms = JSON.stringify([plan, attributes] satisfies Terms);
    const run = [span.firstEpoch, span.lastEpoch, terms];
    await this.#add(
      [this.#keyOf(sessionId)],
      [sessionId, this.lifetimeMs, ...run, epoch - 1, latestEpoch, this.#channel],
    );
  }

  /** Redis lists a session's epochs one by one, so this merges consecutive ones into spans. */
  async spans(sessionId: string): Promise<readonly TicketSpan[]> {
    const text = await this.redis.commands.run((client) =>
      client.hget(this.#keyOf(sessionId), sessionId),
    );
    const fields: Record<string, string> = JSON.parse(text ?? '{}');
    const oneEpochSpans: TicketSpan[] = [];
    for (const [name, epochs] of Object.entries(fields)) {
      if (!name.startsWith('[')) continue;
      const terms = JSON.parse(name);
      for (const epoch of epochs.split(' ').map(Number)) {
        oneEpochSpans.push(toSpan(sessionId, epoch, epoch, terms));
      }
    }
    oneEpochSpans.sort((one, other) => one.firstEpoch - other.firstEpoch);
    return oneEpochSpans.reduce((all, span) => withSpan(all, span, 0), NO_SPANS);
  }

  async lease(sessionId: string, epoch: number, wanted: Lease, limits: Limits): Promise<Lease> {
    const amounts = [wanted.requests, wanted.streams, limits.requestsPerEpoch, limits.streams];
    const [requests, streams] = await this.#lease(
      [this.#keyOf(sessionId)],
      [sessionId, this.lifetimeMs, epoch, this.#replica, ...amounts],
    );
    return { requests, streams };
  }

  reserve(sessionId: string, bucket: Bucket, bytes: number): Promise<number> {
    return this.#reserve(
      [this.#keyOf(sessionId)],
      [sessionId, this.lifetimeMs, bucket.name, bytes, bucket.burstBytes, bucket.bytesPerSecond],
    );
  }

  /** Reports the tickets that any replica publishes, and subscribes again after a reconnection. */
  async listen(listener: TicketListener): Promise<void> {
    const { announcements } = this.redis;
    const subscribe = () =>
      announcements.run((client) => client.subscribe(this.#channel).then(() => client));
    const client = await subscribe();
    client.on('message', (_channel: string, message: string) => {
      const span = JSON.parse(message) as Parameters<typeof toSpan>;
      listener.announced(toSpan(...span));
    });
    // If this fails, the connection has dropped again and will be ready again.
    client.on('ready', () => subscribe().then(listener.missed, () => {}));
  }

  ping(): Promise<void> {
    return this.redis.commands.ping();
  }

  /** Two base64url characters choose one of the 4,096 hashes. */
  #keyOf(sessionId: string): string {
    return `${this.#prefix}:${sessionId.slice(0, 2)}`;
  }
}
