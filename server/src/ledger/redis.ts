import type { Redis } from 'ioredis';
import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { redisPrefix } from '../redis-prefix.ts';
import type { Entry, Ledger } from './store.ts';

const SWAP = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[2])
return 1`;

const MIN_SCAN = 20;

/** The node, its SCAN cursor, and the few keys that SCAN gave beyond the last page's limit. */
const Place = v.pipe(
  v.string(),
  v.parseJson(),
  v.tuple([v.number(), v.pipe(v.string(), v.digits()), v.array(v.string())]),
);

export function redisLedger(redis: RedisConnection, serviceId: string): Ledger {
  const namespace = `${redisPrefix(serviceId)}l:`;
  const swap = redis.script<number>(SWAP);
  const get = (fullKey: string): Promise<string | null> =>
    redis.run((client) => client.get(fullKey));
  return {
    read: async (key) => (await get(namespace + key)) ?? undefined,
    swap: async (key, expected, next) =>
      (await swap([namespace + key], [expected ?? '', next])) === 1,
    async page(prefix, limit, after) {
      const masters = await redis.onMasters(async (master) => master);
      const nodes = masters.toSorted((a, b) => addressOf(a).localeCompare(addressOf(b)));
      let [node, cursor, names] = after === undefined ? [0, '0', []] : readPlace(after);
      const start = namespace + prefix;
      for (let master = nodes[node]; master && names.length < limit; master = nodes[node]) {
        const count = Math.max(limit - names.length, MIN_SCAN);
        const [next, keys] = await redis.run(() =>
          master.scan(cursor, 'MATCH', `${start}*`, 'COUNT', count),
        );
        names.push(...keys.map((key) => key.slice(start.length)));
        cursor = next;
        if (cursor === '0') node++;
      }
      const taken = names.splice(0, limit);
      const values = await Promise.all(taken.map((name) => get(start + name)));
      const more = node < nodes.length || names.length > 0;
      return {
        entries: taken.flatMap((name, i): Entry[] =>
          values[i] ? [[prefix + name, values[i]]] : [],
        ),
        next: more ? JSON.stringify([node, cursor, names]) : undefined,
      };
    },
  };
}

const addressOf = ({ options }: Redis): string => `${options.host}:${options.port}`;

function readPlace(text: string): v.InferOutput<typeof Place> {
  const place = v.safeParse(Place, text);
  if (!place.success) throw new AnonPassError('order_invalid', 'after: No page gave this.');
  return place.output;
}
