// Lists and fingerprints source files, so that a build can skip what has not changed.

import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ROOT } from './run.mjs';

const NOT_SOURCES = /^(?:\..*|node_modules|dist|target|test|test-results|fuzz|mutants.*)$/;

/**
 * The files at or under these paths, without tests and build output. A missing path has none.
 * @param {string[]} paths From the project's root, as the results are.
 * @returns {string[]}
 */
export function sourceFiles(paths) {
  return paths.flatMap((path) => {
    const entry = statSync(join(ROOT, path), { throwIfNoEntry: false });
    if (!entry?.isDirectory()) return entry ? [path] : [];
    const names = readdirSync(join(ROOT, path)).filter((name) => !NOT_SOURCES.test(name));
    return sourceFiles(names.sort().map((name) => posix.join(path, name)));
  });
}

/** @param {string[]} paths */
export function digestOf(paths) {
  const hash = createHash('sha256');
  for (const path of sourceFiles(paths)) {
    hash.update(`${path}\0`).update(readFileSync(join(ROOT, path)));
  }
  return hash.digest('hex');
}
