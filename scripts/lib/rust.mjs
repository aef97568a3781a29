// Finds a Rust toolchain that can build for WASM, and fetches one if the machine has none.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT, run } from './run.mjs';
import { fetchTools, installWith, output, withFetched } from './tools.mjs';

export const WASM_TARGET = 'wasm32-unknown-unknown';

const OLDEST_MINOR = 89;
const CONDA_PACKAGES = ['rust=1.96.0', `rust-std-${WASM_TARGET}=1.96.0`];

/** @param {NodeJS.ProcessEnv} env */
function isRecent(env) {
  const minor = output('rustc', ['--version'], env)?.match(/^rustc 1\.(\d+)/)?.[1];
  return Number(minor) >= OLDEST_MINOR;
}

/** @param {NodeJS.ProcessEnv} env */
function buildsWasm(env) {
  const libraries = output('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET], env);
  return libraries !== undefined && existsSync(libraries) && isRecent(env);
}

/**
 * The environment in which `cargo` has the WASM target, and finds CMake if that was fetched.
 * @returns {NodeJS.ProcessEnv}
 */
export function rustEnvironment() {
  const own = withFetched('cmake', process.env);
  const fetched = withFetched('rust', own);
  const ready = [own, fetched].find(buildsWasm);
  if (ready) return ready;

  const added = isRecent(own) && installWith('rustup', ['target', 'add', WASM_TARGET]);
  if (added && buildsWasm(own)) return own;
  if (fetchTools('rust', CONDA_PACKAGES) && buildsWasm(fetched)) return fetched;
  throw new Error(
    `Building needs Rust 1.${OLDEST_MINOR} or later with its WASM target. Install rustup ` +
      `(https://rustup.rs) and run: rustup update && rustup target add ${WASM_TARGET}`,
  );
}

/** @param {string[]} args */
export function cargo(...args) {
  return run('cargo', args, { cwd: join(ROOT, 'wasm-core'), env: rustEnvironment() });
}
