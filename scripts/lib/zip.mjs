import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import { zipSync } from 'fflate';

/**
 * Every file below a folder, by its path there, in an order that no file system changes.
 * @param {string} folder
 */
export async function filesIn(folder) {
  /** @type {Record<string, Buffer>} */
  const files = {};
  for (const entry of await readdir(folder, { recursive: true, withFileTypes: true })) {
    const path = join(entry.parentPath, entry.name);
    if (entry.isFile()) files[relative(folder, path).replaceAll('\\', '/')] = await readFile(path);
  }
  return Object.fromEntries(Object.entries(files).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/**
 * @param {string} target
 * @param {import('fflate').Zippable} files
 */
export async function writeZip(target, files) {
  await mkdir(dirname(target), { recursive: true });
  // A fixed date makes the same source give the same zip.
  await writeFile(target, zipSync(files, { mtime: new Date(2020, 0, 1) }));
}
