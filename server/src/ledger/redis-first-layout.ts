// Migrates a ledger of release 0.1, which kept each entry in a Redis string of its own.

import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { redisPrefix } from '../redis-prefix.ts';
import type { Ledger } from './store.ts';

const SCAN_COUNT = 1000;
/**
 * Replaces the old `service` entry, so that release 0.1 refuses to start rather than take the
 * ledger for empty.
 */
const CONVERTED = '{"version":2}';

/**
 * Moves each old string into the ledger, unless the ledger already has that key, and only then
 * deletes the string. Any process can therefore finish an interrupted run, and each start picks up
 * the orders that a replica of release 0.1 has made since.
 */
export async function convertFirstLayout(
  redis: RedisConnection,
  serviceId: string,
  ledger: Ledger,
): Promise<void> {
  const namespace = `${redisPrefix(serviceId)}l:`;
  const termsKey = `${namespace}service`;
  const get = (name: string) => redis.run((client) => client.get(name));
  if ((await get(termsKey)) === null) return;

  async function convert(name: string): Promise<void> {
    const [key, value] = [name.slice(namespace.length), await get(name)];
    if (value === null || value === CONVERTED) return;
    await ledger.write({ expect: [[key, undefined]], set: [[key, value]] });
    await redis.run<unknown>((client) =>
      name === termsKey ? client.set(name, CONVERTED) : client.del(name),
    );
  }

  await convert(termsKey);
  for (const master of await redis.onMasters(async (node) => node)) {
    let cursor = '0';
    do {
      const [next, names] = await redis.run(() =>
        master.scan(cursor, 'MATCH', `${namespace}*`, 'COUNT', SCAN_COUNT),
      );
      await Promise.all(names.map(convert));
      cursor = next;
    } while (cursor !== '0');
  }
}
