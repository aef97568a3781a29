import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const proseOf = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '');

/** The links from the README and the docs under `root` to other files there. */
export function localLinks(root) {
  const docs = readdirSync(join(root, 'docs')).filter((name) => name.endsWith('.md'));
  return ['README.md', 'SECURITY.md', ...docs.map((name) => `docs/${name}`)].flatMap((page) =>
    [...proseOf(join(root, page)).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(
      ([, file, anchor]) => ({ page, anchor, path: join(root, file ? dirname(page) : page, file) }),
    ),
  );
}
