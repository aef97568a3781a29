// The extension's source archive names the compilers that built it, since others give other bytes.
// A checkout has no such file, and builds with any that are recent enough.

import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './run.mjs';

export const PINS_FILE = 'pinned-tools.json';

const path = join(ROOT, PINS_FILE);

/** @type {{ rust?: string, clang?: string }} */
export const PINNED = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
