// The marker is a file in the service's folder that records which ledger (database of orders) is
// the service's own, and where it is kept. A start on an empty or wrong store can then be refused.

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { expectShape, fileError, readJson, replaceJson } from '../files.ts';

export const MARKER_FILE = 'ledger-in-use.json';

/** With no `store`, the service has no ledger yet. */
export interface Marker {
  readonly store?: 'sqlite' | 'redis';
  /** Release 0.1 recorded none for SQLite. */
  readonly ledgerId?: string;
  /** The Redis URL, without its credentials. */
  readonly label?: string;
  /** Redis URLs that this folder used before. Each may still hold an old copy with the same id. */
  readonly formerLabels?: readonly string[];
}

const MarkerFile = v.variant('version', [
  v.object({
    version: v.literal(1),
    redis: v.optional(v.object({ label: v.string(), ledgerId: v.string() })),
  }),
  v.object({
    version: v.literal(2),
    store: v.optional(v.picklist(['sqlite', 'redis'])),
    ledgerId: v.optional(v.string()),
    label: v.optional(v.string()),
    formerLabels: v.optional(v.array(v.string())),
  }),
]);

export async function readMarker(dir: string): Promise<Marker | undefined> {
  const path = join(dir, MARKER_FILE);
  try {
    const file = expectShape(v.optional(MarkerFile), await readJson(path), path);
    return file?.version === 1 ? { store: file.redis ? 'redis' : 'sqlite', ...file.redis } : file;
  } catch (error) {
    throw new Error(
      `${(error as Error).message} To write it anew, run: anonpass ledger use --dir ${dir} ` +
        '(with --redis URL if the ledger is in Redis).',
    );
  }
}

export function markerFor(ledgerId: string, redis: { label: string } | undefined): Marker {
  return { store: redis ? 'redis' : 'sqlite', ledgerId, label: redis?.label };
}

/** Also remembers each Redis that the folder used before, so that its old copy is refused. */
export async function writeMarker(dir: string, marker: Marker): Promise<void> {
  const path = join(dir, MARKER_FILE);
  await mkdir(dir, { recursive: true, mode: 0o700 }).catch((error) => {
    throw fileError(path, error);
  });
  const before = await readMarker(dir).catch(() => undefined);
  const formerLabels = [...(before?.formerLabels ?? []), before?.label].filter(
    (label) => label && label !== marker.label,
  );
  await replaceJson(path, {
    version: 2,
    ...marker,
    ...(formerLabels.length > 0 && { formerLabels }),
  });
}
