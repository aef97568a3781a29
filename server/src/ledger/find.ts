// Finds the service's ledger (its database of orders) in SQLite or Redis, and refuses any other.
// Each ledger stores an id. The marker, a file in the service's folder, records which id to expect
// and where. A Redis's label is its URL without credentials.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { RedisConnection } from '../../../common/src/node/redis.ts';
import { expectsLedgerMarker } from '../keys/seed-file.ts';
import { waitForLock } from '../locks.ts';
import { changeIdentity, type Identity, identityOf } from './identity.ts';
import { MARKER_FILE, type Marker, markerFor, readMarker, writeMarker } from './marker.ts';
import { moveToRedis } from './move.ts';
import {
  countOrders,
  describeMismatch,
  type LedgerLocation,
  ledgerCommand,
  locationName,
  openExistingFile,
  sqliteFile,
} from './place.ts';
import { openRedisLedger } from './redis.ts';
import { sqliteLedger } from './sqlite.ts';
import type { Ledger } from './store.ts';

/** Who is opening the ledger. Only a server may move it, and a backup never creates one. */
export type Role = 'server' | 'billing' | 'backup';

export interface FoundLedger {
  readonly store: Ledger;
  /** Absent when the service has no ledger yet, and may start one here. */
  readonly identity: Identity | undefined;
}

type RedisLocation = LedgerLocation & { redis: RedisConnection };

/** For a server that cannot keep the id in its folder. */
export function ledgerIdFromEnvironment(): string | undefined {
  return process.env.ANONPASS_LEDGER_ID?.trim() || undefined;
}

export function findLedger(location: LedgerLocation, role: Role): Promise<FoundLedger> {
  const { redis } = location;
  return redis ? findInRedis({ ...location, redis }, role) : findInFile(location, role);
}

/**
 * Throws unless `found` is the ledger that the folder expects. If there is none and none is
 * expected, it throws unless this role may create one here.
 */
async function requireExpectedLedger(
  location: LedgerLocation,
  role: Role,
  marker: Marker | undefined,
  found: Identity | undefined,
): Promise<void> {
  const ledgerId = ledgerIdFromEnvironment() ?? marker?.ledgerId;
  if (found || ledgerId || marker?.store) {
    const problem = describeMismatch(location, ledgerId, found);
    if (!problem) return;
    const isInOtherRedis = marker?.label && marker.label !== location.redis?.label;
    throw new Error(isInOtherRedis ? `${ledgerIsInRedisMessage(marker)} ${problem}` : problem);
  }
  if (role === 'backup')
    throw new Error(`There is no ledger in ${locationName(location)} to back up.`);
  // An empty marker comes from `anonpass init`, so this is a new service.
  if (marker) return;
  const situation = `${location.dir} has no ${MARKER_FILE}, and ${locationName(location)} holds no ledger.`;
  if (role === 'server') {
    location.logger.warn(
      `${situation} Starting an empty one. If this service has orders, stop and check the flags, or ` +
        `run: ${ledgerCommand(location, 'restore FILE')}`,
    );
  } else if (await expectsLedgerMarker(location.dir)) {
    throw new Error(
      `${situation} It looks like a copy, and no server would know a code minted here. Use the ` +
        "server's own folder and Redis URL, or start the server here first.",
    );
  }
}

function ledgerIsInRedisMessage({ label }: Marker): string {
  return `The server keeps its ledger in Redis at ${label}. Give that URL with --redis.`;
}

async function findInFile(location: LedgerLocation, role: Role): Promise<FoundLedger> {
  const marker = await readMarker(location.dir);
  if (marker?.store === 'redis') {
    throw new Error(
      `${ledgerIsInRedisMessage(marker)} To take the ledger ${marker.ledgerId} back to SQLite, back it up from ` +
        `Redis and run: ${ledgerCommand(location, 'restore FILE')}`,
    );
  }
  const existing = await openExistingFile(location, { besideServer: role !== 'server' });
  try {
    const identity = existing && (await identityOf(existing));
    await requireExpectedLedger(location, role, marker, identity);
    const store = existing ?? (await sqliteLedger(sqliteFile(location.dir), location.logger));
    return { store, identity };
  } catch (error) {
    await existing?.close();
    throw error;
  }
}

async function findInRedis(location: RedisLocation, role: Role): Promise<FoundLedger> {
  const { dir, redis, keys } = location;
  const store = await openRedisLedger(redis, keys.serviceId);
  if ((await readMarker(dir))?.store !== 'redis' && existsSync(sqliteFile(dir))) {
    // Workers that start together wait here while the first of them moves the ledger.
    const release = await waitForLock(join(dir, 'move.lock'));
    await switchToRedis(location, role, store).finally(release);
  }
  const [marker, identity] = [await readMarker(dir), await identityOf(store)];
  if (marker?.store === 'sqlite' && !identity) {
    throw new Error(
      `The ledger is not in ${locationName(location)}, and cannot be moved there. ` +
        describeMismatch({ dir, redis: undefined }, marker.ledgerId, undefined),
    );
  }
  await requireExpectedLedger(location, role, marker, identity);
  // A restore into another Redis can't reach the one it leaves, so that copy is not marked as old.
  if (marker?.store === 'redis' && marker.formerLabels?.includes(redis.label)) {
    throw new Error(
      `${ledgerIsInRedisMessage(marker)} This folder no longer uses ${locationName(location)}. If the ledger there is ` +
        `the right one after all, run: ${ledgerCommand(location, 'use')}`,
    );
  }
  return { store, identity };
}

/**
 * Switches the folder from SQLite to Redis. Throws if that would leave any order behind in the
 * file.
 */
async function switchToRedis(location: RedisLocation, role: Role, target: Ledger): Promise<void> {
  const { dir, redis } = location;
  const marker = await readMarker(dir);
  const source =
    marker?.store === 'redis'
      ? undefined
      : await openExistingFile(location, { besideServer: role !== 'server' });
  if (!source) return;
  try {
    const [inFile, inRedis] = [await identityOf(source), await identityOf(target)];
    if (!inFile) return;
    if (inFile.movedTo && inFile.ledgerId === inRedis?.ledgerId) {
      // An earlier move was finished, except for the marker.
      return await writeMarker(dir, markerFor(inFile.ledgerId, redis));
    }
    // An earlier move marked the file as moved, but stopped before Redis had the ledger.
    const wasInterrupted = marker?.store === 'sqlite' && inFile.movedTo === redis.label && !inRedis;
    const fileLocation = { ...location, redis: undefined };
    await requireExpectedLedger(
      fileLocation,
      role,
      marker,
      wasInterrupted ? { ledgerId: inFile.ledgerId } : inFile,
    );
    if (role !== 'server') {
      throw new Error(
        wasInterrupted
          ? 'The move to Redis was cut off. Start the server with --redis to finish it.'
          : `The server keeps its ledger in ${sqliteFile(dir)}. Leave out --redis.`,
      );
    }
    if (!inRedis) await moveToRedis(source, inFile, location);
    else {
      // Redis already has a ledger, so the file may be given up only if it has no orders.
      await source.sql('BEGIN IMMEDIATE');
      const orders = await countOrders(source);
      if (orders > 0) throw await twoLedgersError(location, orders, target, [inFile, inRedis]);
      await changeIdentity(source, inFile, (stored) => ({ ...stored, movedTo: redis.label }));
      await source.sql('COMMIT');
    }
    await writeMarker(dir, markerFor((inRedis ?? inFile).ledgerId, redis));
  } finally {
    await source.close();
  }
}

async function twoLedgersError(
  location: LedgerLocation,
  orders: number,
  target: Ledger,
  [inFile, inRedis]: [Identity, Identity],
) {
  const fileLocation = { ...location, redis: undefined };
  return new Error(
    `${locationName(fileLocation)} holds the ledger ${inFile.ledgerId} with ${orders} orders, but ` +
      `${locationName(location)} already holds ${inRedis.ledgerId} with ${await countOrders(target)}. ` +
      `Nothing was moved. If the one in Redis is right, run: ${ledgerCommand(location, 'use')}. If the ` +
      `file is right, run: ${ledgerCommand(fileLocation, 'backup FILE')}, and then: ` +
      ledgerCommand(location, 'restore FILE'),
  );
}
