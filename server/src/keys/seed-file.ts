// Reads and writes the service's secret: seed.json, or ANONPASS_SEED in its place. Version 1 is one
// seed. A rotation writes version 2, which lists numbered secrets, called generations.

import { join } from 'node:path';
import * as v from 'valibot';
import { fromBase64url, id, toBase64url, wholeNumber } from '../../../common/src/schemas.ts';
import { expectShape, parseJson, readJson, throwMissingFile } from '../files.ts';
import type { Generations } from './generations.ts';

export const SEED_FILE = 'seed.json';
export const SEED_BYTES = 32;

const secret = v.pipe(id, v.transform(fromBase64url));
const SeedFile = v.variant('version', [
  v.object({ version: v.literal(1), seed: secret, recordsLedger: v.optional(v.boolean()) }),
  v.object({
    version: v.literal(2),
    root: secret,
    generations: v.pipe(
      v.array(v.object({ number: wholeNumber, secret, startsAt: v.number() })),
      v.nonEmpty(),
    ),
    codesFrom: wholeNumber,
  }),
]);

export function seedFromEnvironment(): string | undefined {
  return process.env.ANONPASS_SEED?.trim() || undefined;
}

async function readSeedFile(dir: string): Promise<v.InferOutput<typeof SeedFile>> {
  const [override, path] = [seedFromEnvironment(), join(dir, SEED_FILE)];
  if (!override)
    return expectShape(SeedFile, (await readJson(path)) ?? throwMissingFile(path), path);
  if (override.startsWith('{')) {
    return expectShape(SeedFile, parseJson(override, 'ANONPASS_SEED'), 'ANONPASS_SEED');
  }
  if (v.is(id, override)) return { version: 1, seed: fromBase64url(override) };
  throw new Error(
    `ANONPASS_SEED must be the 43 characters of "seed" in ${SEED_FILE}, or that file's whole text.`,
  );
}

/** Returns the bytes of a seed that was never rotated, and otherwise its generations. */
export async function loadSeed(dir: string): Promise<Uint8Array | Generations> {
  const file = await readSeedFile(dir);
  return file.version === 1 ? file.seed : file;
}

/**
 * Whether the service's own folder is sure to have ledger-in-use.json, so that a folder without
 * that file must be a copy. The `init` of release 0.1 did not write the file.
 */
export async function expectsLedgerMarker(dir: string): Promise<boolean> {
  const file = await readSeedFile(dir);
  return file.version !== 1 || file.recordsLedger === true;
}

export function seedFileOf(seed: Uint8Array | Generations): v.InferInput<typeof SeedFile> {
  if (seed instanceof Uint8Array) {
    return { version: 1, seed: toBase64url(seed), recordsLedger: true };
  }
  return {
    version: 2,
    root: toBase64url(seed.root),
    generations: seed.generations.map((one) => ({ ...one, secret: toBase64url(one.secret) })),
    codesFrom: seed.codesFrom,
  };
}
