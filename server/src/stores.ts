// Chooses between Redis and the process's own memory.

import type { Logger } from '../../common/src/node/logger.ts';
import type { RedisConnection } from '../../common/src/node/redis.ts';
import { MemoryHeldTokens } from './held-tokens/memory.ts';
import { RedisHeldTokens } from './held-tokens/redis.ts';
import type { HeldTokens, StoreTerms } from './held-tokens/store.ts';

/**
 * Connects to Redis if there is a `url`, and calls `build`. The connection stays open for the
 * result, whose owner must close it. It is closed here only on failure. `durable` says that the
 * caller keeps data there that must survive a restart of Redis, which affects only the warnings
 * about its settings.
 */
export async function withRedis<Built>(
  url: string | undefined,
  { logger, durable }: { logger: Logger; durable: boolean },
  build: (redis: RedisConnection | undefined) => Promise<Built>,
): Promise<Built> {
  if (url === undefined) return build(undefined);
  const { RedisConnection } = await import('../../common/src/node/redis.ts');
  const redis = await RedisConnection.open(url, logger);
  try {
    await redis.warnOfUnsafeSettings({ durable });
    return await build(redis);
  } catch (error) {
    redis.close();
    throw error;
  }
}

/** Opens the record of which session holds each epoch's tokens, which stops a pass being shared. */
export function openHeldTokens(
  terms: StoreTerms,
  redis: RedisConnection | undefined,
  now: () => number,
  logger: Logger,
): HeldTokens {
  return redis ? new RedisHeldTokens(terms, redis) : new MemoryHeldTokens(terms, now, logger);
}
