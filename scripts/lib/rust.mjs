// Finds a Rust toolchain that can build for WASM, and fetches one if the machine has none.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { PINNED } from './pins.mjs';
import { ROOT, run } from './run.mjs';
import { fetchTools, installWith, output, withFetched } from './tools.mjs';

export const WASM_TARGET = 'wasm32-unknown-unknown';

const OLDEST_MINOR = 89;
const FETCHED_VERSION = PINNED.rust ?? '1.96.0';
const CONDA_PACKAGES = ['rust', `rust-std-${WASM_TARGET}`].map(
  (name) => `${name}=${FETCHED_VERSION}`,
);

/** @param {NodeJS.ProcessEnv} env */
export function rustVersion(env) {
  return output('rustc', ['--version'], env)?.match(/^rustc ([\d.]+)/)?.[1];
}

/** @param {NodeJS.ProcessEnv} env */
function isSuitable(env) {
  const version = rustVersion(env);
  return PINNED.rust ? version === PINNED.rust : Number(version?.split('.')[1]) >= OLDEST_MINOR;
}

/** @param {NodeJS.ProcessEnv} env */
function buildsWasm(env) {
  const libraries = output('rustc', ['--print', 'target-libdir', '--target', WASM_TARGET], env);
  return libraries !== undefined && existsSync(libraries) && isSuitable(env);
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

  const added = isSuitable(own) && installWith('rustup', ['target', 'add', WASM_TARGET]);
  if (added && buildsWasm(own)) return own;
  if (PINNED.rust) {
    const toolchain = [PINNED.rust, '--profile', 'minimal', '--target', WASM_TARGET];
    const installed = installWith('rustup', ['toolchain', 'install', ...toolchain]);
    if (installed) return { ...own, RUSTUP_TOOLCHAIN: PINNED.rust };
  }
  if (fetchTools('rust', CONDA_PACKAGES) && buildsWasm(fetched)) return fetched;
  const wanted = PINNED.rust ?? `1.${OLDEST_MINOR} or later`;
  throw new Error(
    `Building needs Rust ${wanted} with its WASM target. Install rustup ` +
      `(https://rustup.rs) and run: rustup update && rustup target add ${WASM_TARGET}`,
  );
}

/** @param {string[]} args */
export function cargo(...args) {
  return run('cargo', args, { cwd: join(ROOT, 'wasm-core'), env: rustEnvironment() });
}
