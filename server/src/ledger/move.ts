// Moves the ledger from SQLite to Redis. At every moment at most one of the two takes
// writes:
//
//   1. Take SQLite's write lock, and copy it into a draft that no server reads.
//   2. Mark the file as moved, and let go of the lock. A kill before this leaves SQLite in use.
//   3. Publish the draft. After a kill before this, the next start with Redis copies it again.

import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { changeIdentity, type Identity, markedInUse } from './identity.ts';
import { countOrders, type LedgerLocation, locationName, sqliteFile } from './place.ts';
import { logProgress } from './progress.ts';
import { uploadDraft } from './redis-copy.ts';
import type { SqliteLedger } from './sqlite.ts';
import { pinTerms } from './terms.ts';

/**
 * `known` is the identity that the caller read from `source`. If the move fails, the caller must
 * close `source`, which undoes whatever was not committed.
 */
export async function moveToRedis(
  source: SqliteLedger,
  known: Identity,
  location: LedgerLocation & { redis: RedisConnection },
): Promise<void> {
  const { keys, dir, redis, logger } = location;
  await source.sql('BEGIN IMMEDIATE');
  const identity = await changeIdentity(source, known, markedInUse);
  await pinTerms(source, keys);
  const orders = await countOrders(source);
  logger.info(`Moving ${orders} orders from ${sqliteFile(dir)} to ${locationName(location)}.`);
  const progress = logProgress(logger, 'Moving the ledger');
  const draft = await uploadDraft(source, redis, keys.serviceId, progress);
  await changeIdentity(source, identity, (stored) => ({ ...stored, movedTo: redis.label }));
  await source.sql('COMMIT');
  await draft.publish('create');
  logger.info(`Vouchers copied from ${sqliteFile(dir)} to Redis: ${orders}.`);
}
