// Compiles the libraries of wasm-core for release, and says what third-party code is in them.

import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { noticeOf } from './notices.mjs';
import { ROOT, runQuietly } from './run.mjs';
import { output } from './tools.mjs';

export const WORKSPACE = join(ROOT, 'wasm-core');
export const TARGET = resolve(process.env.CARGO_TARGET_DIR || join(WORKSPACE, 'target'));

const STANDARD_LIBRARY =
  'The Rust standard library (MIT OR Apache-2.0)\n\n' +
  'https://github.com/rust-lang/rust/blob/HEAD/COPYRIGHT';

/** @typedef {{ target: string, args: string[], flags?: string[], small?: boolean }} Library */

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 */
export function cargoQuietly(args, env) {
  const options = { cwd: WORKSPACE, env: { ...env, CARGO_TARGET_DIR: TARGET } };
  return runQuietly('cargo', [...args, '--locked'], options);
}

/**
 * Builds one library, and returns its folder. The target is always named, so that the flags reach
 * neither build scripts nor macros, and every build shares those.
 * @param {Library} library
 * @param {NodeJS.ProcessEnv} env
 */
export async function buildLibrary({ target, args, flags = [], small }, env) {
  const cargoHome = env.CARGO_HOME || join(homedir(), '.cargo');
  const registry = join(cargoHome, 'registry', 'src');
  // Panic messages name source files, and must not name this machine's folders.
  const remaps = [
    `${output('rustc', ['--print', 'sysroot'], env)}=rust`,
    `${cargoHome}=cargo`,
    `${TARGET}=target`,
    ...(existsSync(registry) ? readdirSync(registry) : []).map(
      (index) => `${join(registry, index)}=crates`,
    ),
  ].map((remap) => `--remap-path-prefix=${remap}`);
  await cargoQuietly(['build', '--release', '--target', target, ...args], {
    ...env,
    ...(small && { CARGO_PROFILE_RELEASE_OPT_LEVEL: 'z' }),
    CARGO_ENCODED_RUSTFLAGS: [...remaps, ...flags].join('\x1f'),
  });
  return join(TARGET, target, 'release');
}

/**
 * @param {Library} library
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<string[]>} A notice for each crate that is linked into it.
 */
export async function crateNotices({ target, args }, env) {
  const shape = ['--edges', 'normal,no-proc-macro', '--prefix', 'none', '--color', 'never'];
  const tree = await cargoQuietly(['tree', '--target', target, ...args, ...shape], env);
  const linked = new Set(tree.match(/^\S+ v\S+/gm));
  const metadata = await cargoQuietly(['metadata', '--format-version=1', '--all-features'], env);
  /** @type {(import('./notices.mjs').Package & { source?: string, manifest_path: string })[]} */
  const packages = JSON.parse(metadata).packages;
  const crates = packages
    .filter(({ name, version, source }) => source && linked.has(`${name} v${version}`))
    .map((crate) => {
      const folder = dirname(crate.manifest_path);
      // A library that a crate wraps, as mcl_rust wraps mcl, has its licence one folder down.
      const inner = readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isDirectory())
        .map(({ name }) => join(folder, name));
      return noticeOf(crate, [folder, ...inner.sort()]);
    });
  return [...crates, STANDARD_LIBRARY];
}
