// The one path matcher: for guards, account paths, the access proxy and the extension. A lookup
// walks the path's segments, so its time does not depend on the number of entries.

import { foldCase, percentDecode, readingsOfTarget } from './readings.ts';

export interface PathEntry<Value> {
  /** Covers whole segments: `/a` covers `/a/b`, but neither `/ab` nor `/a.json`. */
  readonly path: string;
  /** Covers that path alone. */
  readonly exact?: boolean;
  readonly value: Value;
}

interface Stored<Value> extends PathEntry<Value> {
  /** As a browser sends it, and decoded. Every site takes these for the entry's own path. */
  readonly spellings: readonly string[];
}

interface Node<Value> {
  readonly parent?: Node<Value>;
  readonly children: Map<string, Node<Value>>;
  /** The entries for this path, with the exact ones first. */
  readonly entries: Stored<Value>[];
}

const withSlash = (path: string): string => (path.endsWith('/') ? path : `${path}/`);
const segmentsOf = (path: string): string[] => withSlash(foldCase(path)).split('/').slice(1, -1);

/** One spelling for all that a person may type for the same path. It ends in a slash. */
export const normalizePath = (path: string): string =>
  withSlash(foldCase(percentDecode(path).normalize('NFKC').replace(/\/+/g, '/')));

export class PathTable<Value> {
  readonly #root: Node<Value> = { children: new Map(), entries: [] };

  constructor(entries: Iterable<PathEntry<Value>>) {
    for (const entry of entries) {
      const sent = new URL(`http://host${entry.exact ? entry.path : withSlash(entry.path)}`)
        .pathname;
      const stored = { ...entry, spellings: [sent, percentDecode(sent)] };
      const nodes = [...stored.spellings, normalizePath(sent)].map((each) => this.#nodeAt(each));
      for (const node of new Set(nodes)) node.entries[entry.exact ? 'unshift' : 'push'](stored);
    }
  }

  /**
   * Adds to `found` the value of each entry that a site could take this reading for, from the most
   * specific outwards. A site may ignore case and a final slash, so only an entry's own spelling ends
   * the search. Tells whether one did.
   */
  collect(reading: string, found: Set<Value>): boolean {
    let deepest = this.#root;
    let isWhole = true;
    for (const segment of segmentsOf(reading)) {
      const child = deepest.children.get(segment);
      isWhole = child !== undefined;
      if (!child) break;
      deepest = child;
    }
    const slashed = withSlash(reading);
    for (let node: Node<Value> | undefined = deepest; node; node = node.parent) {
      for (const { exact, spellings, value } of node.entries) {
        if (exact && !(isWhole && node === deepest)) continue;
        found.add(value);
        if (spellings.some((each) => (exact ? reading === each : slashed.startsWith(each))))
          return true;
      }
    }
    return false;
  }

  /**
   * Whether any site could take a request's target for a listed path. Use it to forbid. A target
   * with too many readings (ways to decode and normalize it) counts as covered.
   */
  mayCover(target: string): boolean {
    return readingsOfTarget(target)?.some((reading) => this.covers(reading)) ?? true;
  }

  /** Whether every site takes a request's target for a listed path. Use it to permit. */
  surelyCovers(target: string): boolean {
    return readingsOfTarget(target)?.every((reading) => this.covers(reading)) ?? false;
  }

  /** Whether one reading is a listed path, or lies below one that is not `exact`. Ignores case. */
  covers(reading: string): boolean {
    // This runs for every request, and most differ from every entry in their first segment.
    const end = reading.indexOf('/', 1);
    const first = foldCase(reading.slice(1, end < 0 ? undefined : end));
    if (this.#root.entries.length === 0 && !this.#root.children.has(first)) return false;
    const found = new Set<Value>();
    this.collect(reading, found);
    return found.size > 0;
  }

  #nodeAt(path: string): Node<Value> {
    let node = this.#root;
    for (const segment of segmentsOf(path)) {
      const child = node.children.get(segment) ?? {
        parent: node,
        children: new Map(),
        entries: [],
      };
      node.children.set(segment, child);
      node = child;
    }
    return node;
  }
}

export function prefixTable(prefixes: readonly string[]): PathTable<true> {
  return new PathTable(prefixes.map((path) => ({ path, value: true })));
}
