// Builds what the demo needs, starts it, and builds the rest while it runs.

import { spawn } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { join } from 'node:path';
import { buildWasm } from './build-core.mjs';
import { buildProduct } from './lib/product.mjs';
import { main } from './lib/run.mjs';

function buildExtrasMeanwhile() {
  // In a process group of its own, so that its compilers can be stopped with it.
  const child = spawn(process.execPath, [join(import.meta.dirname, 'build-extras.mjs')], {
    detached: true,
    stdio: 'ignore',
  });
  const { pid } = child;
  if (pid === undefined) return;
  setPriority(pid, constants.priority.PRIORITY_LOW);
  child.unref();
  process.once('exit', () => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-pid);
  });
}

await main(() => buildProduct({ core: buildWasm }), buildExtrasMeanwhile);

// In this process, so that a signal sent to `npm start` stops the demo.
process.argv.splice(2, 0, 'demo', '--open');
await import(new URL('../dist/cli/src/main.js', import.meta.url).href);
