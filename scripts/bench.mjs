// Installs and builds what the benchmark needs, then runs it with the arguments given.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildSimulatorIfPossible } from './build-card.mjs';
import { buildProduct } from './lib/product.mjs';
import { main, ROOT, run, runTool, step } from './lib/run.mjs';
import { installTestPrograms } from './lib/test-programs.mjs';

const BENCH = join(ROOT, 'bench');
const STAMP = join(BENCH, 'node_modules/.anonpass-lock');

async function installPeers() {
  const lock = readFileSync(join(BENCH, 'package-lock.json'), 'utf8');
  if (existsSync(STAMP) && readFileSync(STAMP, 'utf8') === lock) return;
  const args = ['ci', '--prefix', BENCH, '--ignore-scripts', '--no-audit', '--no-fund'];
  await step('Installing the peers to compare with', () =>
    run('npm', args, { cwd: BENCH, stdio: ['ignore', 2, 2] }),
  );
  writeFileSync(STAMP, lock);
}

await main(async () => {
  const args = process.argv.slice(2);
  await installTestPrograms([
    'redis-server',
    'nginx',
    'chromium',
    'clang',
    'llvm',
    'cmake',
    'g++',
    'make',
  ]);
  await installPeers();
  await buildProduct();
  const measuresCards = args.length === 0 || args.some((arg) => arg.includes('cards'));
  if (measuresCards) await buildSimulatorIfPossible();
  await runTool('tsc', ['-p', 'bench']);
  const program = [join(BENCH, 'dist/main.js'), ...args];
  process.exitCode = spawnSync(process.execPath, program, { stdio: 'inherit' }).status ?? 1;
});
