// A block holds if any reading of a path meets it, and a permission only if every reading does.

import { readingsOfTarget } from '../paths/readings.ts';
import { plainest } from '../paths/rules.ts';

/** `/account` covers `/account/email` and `/account.json`, but not `/accounting`. */
function isUnder(reading: string, prefix: string): boolean {
  const [path, stem] = [plainest(reading), plainest(prefix).slice(0, -1)];
  return path.startsWith(stem) && !/^[\w-]/.test(path.slice(stem.length));
}

function mayMeet(target: string, test: (reading: string) => boolean): boolean {
  return readingsOfTarget(target)?.some(test) ?? true;
}

export function mayBe(target: string, path: string): boolean {
  return mayMeet(target, (reading) => plainest(reading) === plainest(path));
}

export function mayBeUnder(target: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => mayMeet(target, (reading) => isUnder(reading, prefix)));
}

export function isSurelyUnder(target: string, prefixes: readonly string[]): boolean {
  return prefixes.some((prefix) => !mayMeet(target, (reading) => !isUnder(reading, prefix)));
}
