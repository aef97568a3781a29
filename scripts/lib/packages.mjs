// Installs the npm packages, once for each version of the lock file.

import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, runQuietly, step } from './run.mjs';

const STAMP = join(ROOT, 'node_modules/.anonpass-lock');

/** Set while installing, so that npm's `prepare` leaves the build to the script that asked. */
export const INSTALLING = 'ANONPASS_INSTALLING';

/**
 * SQLite is compiled where no binary can be downloaded, and optimizing it takes minutes. The ledger
 * waits for the disk, so it would gain little.
 */
const QUICK_COMPILE = { CFLAGS: '-O0', CXXFLAGS: '-O0' };

/** @param {string[]} [optional] Optional packages to try again if an earlier install left them out. */
export async function installPackages(optional = []) {
  const lock = createHash('sha256')
    .update(readFileSync(join(ROOT, 'package-lock.json')))
    .digest('hex');
  const complete = optional.every((name) => existsSync(join(ROOT, 'node_modules', name)));
  if (complete && existsSync(STAMP) && readFileSync(STAMP, 'utf8') === lock) return;

  const command = existsSync(join(ROOT, 'node_modules')) ? ['install', '--no-save'] : ['ci'];
  await step('Installing npm packages', () =>
    runQuietly('npm', [...command, '--include=dev', '--no-audit', '--no-fund'], {
      env: { ...QUICK_COMPILE, ...process.env, [INSTALLING]: '1' },
    }),
  );
  writeFileSync(STAMP, lock);
}
