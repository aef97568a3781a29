// Builds the card's applet and its simulator with Maven.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { main, ROOT, run, step } from './lib/run.mjs';
import { digestOf } from './lib/sources.mjs';

const PROJECT = join(ROOT, 'card/applet');
const TARGET = join(PROJECT, 'target');
const STAMP = join(TARGET, 'sources.sha256');

const digestOfSources = () => digestOf(['card/applet', 'card/applet/src/test']);

function isUpToDate() {
  const built = existsSync(STAMP) && existsSync(join(TARGET, 'simulator.jar'));
  return built && readFileSync(STAMP, 'utf8') === digestOfSources();
}

/** @param {string[]} args */
async function maven(...args) {
  if (!isUpToDate()) rmSync(TARGET, { recursive: true, force: true });
  // Standard output is the caller's: the benchmark prints its result there.
  await run('mvn', ['--batch-mode', '--quiet', ...args], { cwd: PROJECT, stdio: ['ignore', 2, 2] });
  writeFileSync(STAMP, digestOfSources());
}

/** Runs the applet's Java tests, and builds the simulator that the other tests need. */
export function testCard() {
  return maven(isUpToDate() ? 'test' : 'package');
}

/** The demo and the benchmark use the simulator where there is one, and go on without it. */
export async function buildSimulatorIfPossible() {
  if (isUpToDate() || spawnSync('mvn', ['--version']).status !== 0) return;
  try {
    await step('Building the card simulator', () => maven('-Dmaven.test.skip', 'package'));
  } catch {
    console.error('Maven could not build the card simulator, so cards will run in software.');
  }
}

if (process.argv[1] === import.meta.filename) await main(testCard);
