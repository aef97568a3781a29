// Notices for the third-party code in a bundle, made from its own licence files.

import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const NOTICES_FILE = 'THIRD-PARTY-NOTICES.txt';

const LICENCE_FILE = /^(?:licen[cs]e|copying|copyright|notice)/i;
const RULE = '='.repeat(80);

/** @typedef {{ name: string, version: string, license?: string }} Package */

/**
 * @param {Package} about
 * @param {string[]} folders Where its licence files lie.
 */
export function noticeOf({ name, version, license = 'see below' }, folders) {
  const texts = folders.flatMap((folder) =>
    readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name))
      .map((entry) => entry.name)
      .sort()
      .map((file) => readFileSync(join(folder, file), 'utf8').trim()),
  );
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}

/**
 * @param {string} module The path of a bundled file.
 * @returns {string[]}
 */
function noticesFor(module) {
  const npmPackage = /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(module)?.[0];
  if (npmPackage) {
    const about = JSON.parse(readFileSync(join(npmPackage, 'package.json'), 'utf8'));
    return [noticeOf(about, [npmPackage])];
  }
  const glue = /\/dist\/core\/(\w+)\.js$/.exec(module)?.[1];
  return glue
    ? JSON.parse(readFileSync(join(dirname(module), `${glue}.notices.json`), 'utf8'))
    : [];
}

/**
 * A Vite plugin that writes the notices beside a bundle, for npm packages and the core's crates.
 * Several builds into one folder can share one plugin, and the last then writes them all.
 * @returns {import('vite').Plugin}
 */
export function notices() {
  const found = new Set();
  return {
    name: 'notices',
    generateBundle(_options, bundle) {
      const modules = Object.values(bundle)
        .flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []))
        .filter((module) => !module.startsWith('\0'));
      for (const notice of modules.flatMap(noticesFor)) found.add(notice);
      if (found.size === 0) return;
      const parts = ['This bundle contains the following third-party code.', ...[...found].sort()];
      const source = `${parts.join(`\n\n${RULE}\n`)}\n`;
      this.emitFile({ type: 'asset', fileName: NOTICES_FILE, source });
    },
  };
}
