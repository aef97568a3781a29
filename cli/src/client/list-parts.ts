import { LRUCache } from 'lru-cache';

/** More than a day of segments, so a live stream forgets only what is long past. */
const MAX_PARTS = 100_000;

/** The addresses that belong to what is playing, such as an HLS stream's variants and segments. */
export class ListParts {
  readonly #paths = new LRUCache<string, true>({ max: MAX_PARTS });

  get isEmpty(): boolean {
    return this.#paths.size === 0;
  }

  has({ pathname, search }: URL): boolean {
    return this.#paths.has(pathname + search);
  }

  /** `list` is a playlist, or the single address of a redirect. */
  add(list: string, base: URL): void {
    for (const { pathname, search } of linksIn(list, base))
      this.#paths.set(pathname + search, true);
  }

  clear(): void {
    this.#paths.clear();
  }
}

/** The addresses in an M3U or HLS playlist: lines that are no comment, and `URI="…"` in tags. */
function linksIn(playlist: string, base: URL): URL[] {
  const matches = playlist.matchAll(/^[ \t]*([^#\s].*)|[:,]URI="([^"\n]*)"/gm);
  return [...matches].flatMap(
    ([, line, attribute = '']) => URL.parse(line ?? attribute, base) ?? [],
  );
}
