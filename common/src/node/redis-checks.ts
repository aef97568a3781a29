// What is asked of a Redis at start-up, so that a fault in its set-up is named there and then.

import type { Redis } from 'ioredis';

const MAX_CLOCK_ERROR_MS = 5000;
export const PROBE_KEY = 'anonpass:ping';
/** Enough keys that some lie on every shard. */
const SCATTERED_KEYS = Array.from({ length: 32 }, (_, i) => `${PROBE_KEY}:${i}`);

/** Each command of the stores, with arguments that change nothing or are refused. `@` is the probe key. */
const COMMANDS = [
  'GET @',
  'SET @ 1 XX',
  'DEL @',
  'EXISTS @',
  'HGET @ a',
  'HGETALL @',
  'HSET @ a 1 b',
  'HINCRBY @ a b',
  'HDEL @ a',
  'PEXPIRE @ 1',
  'PEXPIREAT @ 1',
  'SCAN -',
  'TIME',
  'EVAL return 0',
  'EVALSHA 0 0',
];

/** The further commands that a server with a ledger needs. */
export const LEDGER_COMMANDS = [
  'HLEN @',
  'HSCAN @ -',
  'RENAME @ @',
  'UNLINK @',
  'ZADD @ a b',
  'ZLEXCOUNT @ - +',
  'ZRANGE @ 0 0',
  'ZREM @ a',
];

type Call = (command: string, ...args: (string | number)[]) => Promise<unknown>;

/** A command's error message, or an empty string if it succeeded. */
async function failureOf(reply: Promise<unknown>): Promise<string> {
  return reply.then(
    () => '',
    (error: Error) => error.message,
  );
}

/** Throws unless every command that the stores use is allowed. */
export async function requireCommands(call: Call, commands = COMMANDS): Promise<void> {
  const denied = [];
  for (const line of commands) {
    const [name, ...args] = line.replaceAll('@', PROBE_KEY).split(' ') as [string, ...string[]];
    const failure = await failureOf(call(name, ...args));
    if (failure.startsWith('READONLY')) throw new Error('it is a replica. Name its master.');
    if (failure.startsWith('NOPERM')) denied.push(name);
  }
  if (denied.length > 0) throw forbidden(`${denied.join(', ')} on the keys anonpass:*`);
}

/**
 * Rejects unless Redis would take a write now, on every shard. The write changes nothing, but a
 * Redis that is demoted, full or short of replicas refuses it all the same.
 */
export async function probeWrites(client: Pick<Redis, 'set'>, sharded: boolean): Promise<void> {
  const keys = sharded ? SCATTERED_KEYS : [PROBE_KEY];
  await Promise.all(keys.map((key) => client.set(key, 1, 'XX')));
}

/** Throws if the ACL forbids the channels on which gateways tell each other of tickets. */
export async function requireChannels(call: Call): Promise<void> {
  const failure = await failureOf(call('PUBLISH', PROBE_KEY, ''));
  if (failure.startsWith('NOPERM')) throw forbidden('PUBLISH on the channels anonpass:*');
}

function forbidden(what: string): Error {
  return new Error(`its ACL does not allow ${what}. The deployment guide has one that suffices.`);
}

/**
 * Whether one call's keys must share a slot, as behind a proxy or on a Cluster of one shard.
 * Throws if this is one node of a larger Cluster, which serves only some keys.
 */
export async function isSharded(call: Call): Promise<boolean> {
  const multiKeyError = await failureOf(
    call('EVAL', 'return', SCATTERED_KEYS.length, ...SCATTERED_KEYS),
  );
  if (!/CROSSSLOT|MOVED|CLUSTERDOWN/.test(multiKeyError)) return false;
  const singleKeyErrors = await Promise.all(
    SCATTERED_KEYS.map((key) => failureOf(call('EXISTS', key))),
  );
  if (singleKeyErrors.some((failure) => /^(MOVED|CLUSTERDOWN)/.test(failure))) {
    throw new Error(
      'it is a node of a Cluster. Begin its URL with redis+cluster or rediss+cluster.',
    );
  }
  return true;
}

export interface Expectations {
  /** It holds data that must survive a restart: the orders, or the lockouts of transit gates. */
  readonly durable: boolean;
  /** A replica can take its place even if none is connected at this moment. */
  readonly failsOver: boolean;
}

/**
 * Returns a warning for each setting under which a master could lose keys or writes. The stores use
 * those to notice a pass that is used twice.
 */
export async function unsafeSettings(node: Redis, expected: Expectations): Promise<string[]> {
  const askedAt = Date.now();
  // INFO, unlike CONFIG, is open on hosted Redis too.
  const info = await node.info().catch((error: Error) => {
    if (error.name !== 'ReplyError') throw error;
  });
  if (!info) return ['does not allow INFO, so its settings were not checked.'];
  const field = (name: string) => new RegExp(`^${name}:(.*)`, 'm').exec(info)?.[1];
  const time = Number(field('server_time_usec')) / 1000;
  const warnings = [];
  if (time < askedAt - MAX_CLOCK_ERROR_MS || time > Date.now() + MAX_CLOCK_ERROR_MS) {
    warnings.push(
      "has a clock far from this machine's, so logins may be refused as stale. Run NTP.",
    );
  }
  if (field('maxmemory_policy') !== 'noeviction') {
    warnings.push(
      'may evict keys, which would let a pass be used twice. Set maxmemory-policy noeviction.',
    );
  }
  // INFO has that field only while the setting is in force.
  if (
    (expected.failsOver || Number(field('connected_slaves'))) &&
    !field('min_slaves_good_slaves')
  ) {
    warnings.push(
      'would go on taking writes if it were cut off and replaced, which lets a pass be used ' +
        'twice for as long as that lasts. Set min-replicas-to-write 1 on every node.',
    );
  }
  if (!expected.durable) return warnings;
  const [, sync] = (await node.config('GET', 'appendfsync').catch(() => [])) as string[];
  if (field('aof_enabled') !== '1') {
    warnings.push(
      'may lose the voucher ledger or transit lockouts when it restarts. Set appendonly yes.',
    );
  } else if (sync === 'no') {
    warnings.push('may lose recent vouchers in a power cut. Set appendfsync everysec or always.');
  }
  return warnings;
}
