// The operator's lists of a site's paths. Many sites serve `/account.json` from the same code as
// `/account`, so a list is also asked about each path without its format.
//
// A reading of a path is one way in which a server might decode and normalize it. A path with too
// many readings to check counts as blocked, and as not permitted.

import { readingsOfTarget } from '../../../common/src/paths/readings.ts';
import { prefixTable } from '../../../common/src/paths/table.ts';

/** Matches the characters at which a suffix such as `.json` may begin. */
const NAME_END = /[^\w/-]/g;

export class SitePaths {
  readonly #covers: (reading: string) => boolean;

  constructor(prefixes: readonly string[]) {
    const table = prefixTable(prefixes);
    const longest = Math.max(0, ...prefixes.map(({ length }) => length));
    this.#covers = (reading) => {
      // A suffix that begins after the longest prefix cannot change the answer.
      const ends = [...reading.slice(0, longest + 1).matchAll(NAME_END)].map(({ index }) => index);
      return [reading.length, ...ends].some((end) => table.covers(reading.slice(0, end)));
    };
  }

  /** For blocking: true if any reading of the path is listed. */
  mayCover(target: string): boolean {
    return readingsOfTarget(target)?.some(this.#covers) ?? true;
  }

  /** For permitting: true only if every reading of the path is listed. */
  surelyCovers(target: string): boolean {
    return readingsOfTarget(target)?.every(this.#covers) ?? false;
  }
}
