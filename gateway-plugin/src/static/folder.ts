// One build of a static site. It is read at each request, so the site can be rebuilt while it is served.

import { realpathSync, type Stats, statSync } from 'node:fs';
import { join, resolve, sep } from 'node:path';

export interface FoundFile {
  /** With symbolic links resolved. */
  readonly path: string;
  readonly stats: Stats;
  /** It is the index of a directory, which was asked for without its final slash. */
  readonly needsSlash: boolean;
}

/** A segment such as `.git` or `..`, and characters that are no part of a name. */
const FORBIDDEN = /\/\.(?!well-known\/)|[\\\0]/;

const isInside = (folder: string, path: string): boolean =>
  join(path, sep).startsWith(join(folder, sep));

/** The decoded path of a request's target, or undefined if no file may be served for it. */
export function filePathOf(target: string): string | undefined {
  try {
    const path = decodeURIComponent(target.replace(/\?.*/s, ''));
    return FORBIDDEN.test(path) ? undefined : path;
  } catch {
    return undefined;
  }
}

export class Folder {
  readonly #root: string;

  constructor(root: string) {
    this.#root = resolve(root);
    if (!statSync(this.#root, { throwIfNoEntry: false })?.isDirectory()) {
      throw new Error(`${this.#root} is not a folder. Build the site first.`);
    }
  }

  contains(other: Folder): boolean {
    return isInside(realpathSync(this.#root), realpathSync(other.#root));
  }

  /** `/about` finds `about`, `about.html` or `about/index.html`, in that order. */
  find(path: string): FoundFile | undefined {
    if (path.endsWith('/')) return this.#file(`${path}index.html`, false);
    return (
      this.#file(path, false) ??
      this.#file(`${path}.html`, false) ??
      this.#file(`${path}/index.html`, true)
    );
  }

  /**
   * Finds a regular file inside the folder. It is synchronous, because asynchronous calls would
   * queue behind the verification of logins on Node's thread pool.
   */
  #file(name: string, needsSlash: boolean): FoundFile | undefined {
    try {
      const given = join(this.#root, name);
      const stats = statSync(given, { throwIfNoEntry: false });
      if (!stats?.isFile()) return undefined;
      const path = realpathSync.native(given);
      // A link out of the strangers' folder could lead to a paid file, or to the service's seed.
      return isInside(realpathSync.native(this.#root), path)
        ? { path, stats, needsSlash }
        : undefined;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === 'ENOTDIR' || code === 'ENAMETOOLONG' || code === 'ENOENT') return undefined;
      throw error;
    }
  }
}
