// Each ledger stores its own id, and every read and write checks it. A store that has been emptied,
// swapped or moved is therefore refused at once, even if the connection never dropped.
//
// The ledger also records the newest generation of the service's secret (each rotation adds one),
// so that a process with an outdated seed.json is noticed.

import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import type { SeedKeys } from '../keys/seed.ts';
import { type Ledger, type Store, update, withLedgerHelpers } from './store.ts';
import { TERMS_KEY } from './terms.ts';

export const IDENTITY_KEY = 'identity';

export interface Identity {
  /** The id stays the same through a move, a backup and a restore. */
  readonly ledgerId: string;
  /** The newest generation of secrets that has opened it. */
  readonly generation?: number;
  /** Identifies that generation's secret without revealing it. */
  readonly fingerprint?: string;
  /** Voucher codes of earlier generations are void. */
  readonly codesFrom?: number;
  /** This copy is out of use, since the ledger moved to this Redis URL (without credentials). */
  readonly movedTo?: string;
  /** This copy is out of use, since a restore began to replace it. */
  readonly restoring?: true;
}

export async function identityOf(store: Store): Promise<Identity | undefined> {
  const [identity, terms] = await store.readMany([IDENTITY_KEY, TERMS_KEY]);
  if (identity) return JSON.parse(identity);
  // Release 0.1 kept the id among the terms.
  return terms ? { ledgerId: JSON.parse(terms).ledgerId } : undefined;
}

/** Returns the changed identity. If the ledger has none yet, `change` is applied to `known`. */
export async function changeIdentity(
  ledger: Ledger,
  known: Identity,
  change: (identity: Identity) => Identity,
): Promise<Identity> {
  return (await update<Identity>(ledger, IDENTITY_KEY, (stored = known) => change(stored))).value;
}

/** Removes the two marks that put a copy of the ledger out of use. */
export function markedInUse({ movedTo, restoring, ...identity }: Identity): Identity {
  return identity;
}

/**
 * Records the seed's generation, unless the ledger knows a newer one, or another secret of the same
 * number.
 */
export function withGeneration(identity: Identity, keys: SeedKeys): Identity {
  if (seedLacksLedgersSecret(identity, keys)) return identity;
  const codesFrom = Math.max(identity.codesFrom ?? 0, keys.codesFrom);
  return { ...identity, generation: keys.generation, fingerprint: keys.fingerprint, codesFrom };
}

/**
 * Whether the ledger was opened with a secret that this process does not have. The fingerprint is
 * compared too, because two copies of a folder may each have been rotated to the same number.
 */
function seedLacksLedgersSecret(
  { generation = 0, fingerprint }: Identity,
  keys: SeedKeys,
): boolean {
  if (generation !== keys.generation) return generation > keys.generation;
  return (fingerprint ?? keys.fingerprint) !== keys.fingerprint;
}

/** Says what is wrong if another process has opened the ledger with a newer seed file. */
export function describeOutdatedSeed(identity: Identity, keys: SeedKeys): string | undefined {
  if (!seedLacksLedgersSecret(identity, keys) && (identity.codesFrom ?? 0) <= keys.codesFrom)
    return;
  return (
    `The ledger has been opened with a newer seed.json (generation ${identity.generation}) than ` +
    `this process has (generation ${keys.generation}). Copy seed.json from the folder where ` +
    'anonpass rotate ran, and restart.'
  );
}

/** Whether a rotation has voided the voucher codes that this process would mint or accept. */
function hasVoidCodes(identity: Identity, keys: SeedKeys): boolean {
  return (identity.codesFrom ?? 0) > keys.codesFrom;
}

export interface GuardedLedger extends Ledger {
  /** Rejects unless the ledger can be reached, is the right one, and knows no newer seed. */
  ready(): Promise<void>;
}

interface Guard {
  readonly identity: Identity;
  readonly keys: SeedKeys;
  readonly logger: Logger;
  /** Says what is wrong with what the store holds now, if anything. */
  readonly mismatch: (found: Identity | undefined) => string | undefined;
}

/**
 * Wraps a store so that every call fails unless the store still holds the expected ledger. An
 * outdated seed fails only `ready`, unless a rotation has also voided its voucher codes.
 */
export function guardLedger(
  store: Store,
  { identity, keys, logger, mismatch }: Guard,
): GuardedLedger {
  /** The stored identity, as text, that last passed the check. */
  let acceptedIdentity: string | undefined;
  let outdatedSeedProblem: string | undefined;
  let loggedProblem: string | undefined;

  function refuse(problem: string): never {
    if (problem !== loggedProblem) logger.error(problem);
    loggedProblem = problem;
    // The cause names files and hosts, so only the log has it.
    throw new AnonPassError('store_unavailable');
  }

  function checkIdentity(text: string | undefined): void {
    if (text !== undefined && text === acceptedIdentity) return;
    const found: Identity | undefined = text === undefined ? undefined : JSON.parse(text);
    const problem = mismatch(found);
    if (problem) refuse(problem);
    outdatedSeedProblem = describeOutdatedSeed(found as Identity, keys);
    if (outdatedSeedProblem && hasVoidCodes(found as Identity, keys)) refuse(outdatedSeedProblem);
    [acceptedIdentity, loggedProblem] = [text, undefined];
  }

  async function readMany(names: readonly string[]): Promise<(string | undefined)[]> {
    const [text, ...values] = await store.readMany([IDENTITY_KEY, ...names]);
    checkIdentity(text);
    return values;
  }

  const recheckIdentity = () => readMany([]);
  const withIdentityCheck = async <Result>(query: Promise<Result>): Promise<Result> =>
    (await Promise.all([query, recheckIdentity()]))[0];

  return withLedgerHelpers({
    readMany,
    async write(write) {
      for (;;) {
        const expected = acceptedIdentity ?? JSON.stringify(identity);
        if (acceptedIdentity === undefined) checkIdentity(expected);
        const expect = [[IDENTITY_KEY, expected] as const, ...(write.expect ?? [])];
        if (await store.write({ ...write, expect })) return true;
        // If the write failed on an identity that has changed but is still valid, try it again.
        await recheckIdentity();
        if (acceptedIdentity === expected) return false;
      }
    },
    range: (query) => withIdentityCheck(store.range(query)),
    count: (range) => withIdentityCheck(store.count(range)),
    close: async () => store.close?.(),
    async ready() {
      await recheckIdentity();
      if (outdatedSeedProblem) refuse(outdatedSeedProblem);
    },
  } satisfies Store & Pick<GuardedLedger, 'ready'>);
}
