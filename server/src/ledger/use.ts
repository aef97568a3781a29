// `anonpass ledger use`: writes the id of the ledger that the operator has chosen into the folder's
// marker file, so that servers accept that ledger from then on.

import { requireStopped } from '../serving-lock.ts';
import { changeIdentity, identityOf, markedInUse } from './identity.ts';
import { type Marker, markerFor, readMarker, writeMarker } from './marker.ts';
import { initializeLedger } from './open.ts';
import {
  countOrders,
  type LedgerLocation,
  locationName,
  openExistingFile,
  sqliteFile,
} from './place.ts';
import { openRedisLedger } from './redis.ts';
import { sqliteLedger } from './sqlite.ts';
import type { Ledger } from './store.ts';

export interface Chosen {
  readonly ledgerId: string;
  readonly orders: number;
  /** What the folder used until now. */
  readonly before: Marker | undefined;
}

/** With `empty`, creates a ledger, and throws if there is one already. */
export async function useLedger(location: LedgerLocation, { empty = false } = {}): Promise<Chosen> {
  const { keys, dir, redis, logger } = location;
  const release = await requireStopped(dir, redis ? 'shared' : 'exclusive');
  let store: Ledger | undefined;
  try {
    store = await (redis ? openRedisLedger(redis, keys.serviceId) : openExistingFile(location));
    const known = store && (await identityOf(store));
    if (!known && !empty) {
      throw new Error(
        `${locationName(location)} holds no ledger. To start one with no orders, add --empty.`,
      );
    }
    if (known && empty) {
      throw new Error(
        `${locationName(location)} holds the ledger ${known.ledgerId}. Leave out --empty.`,
      );
    }
    store ??= await sqliteLedger(sqliteFile(dir), logger);
    const found = { store, identity: known && (await changeIdentity(store, known, markedInUse)) };
    const { ledgerId } = (await initializeLedger(found, { ...location, role: 'billing' })).identity;
    const before = await readMarker(dir).catch(() => undefined);
    await writeMarker(dir, markerFor(ledgerId, redis));
    return { ledgerId, orders: await countOrders(store), before };
  } finally {
    await store?.close?.();
    release();
  }
}
