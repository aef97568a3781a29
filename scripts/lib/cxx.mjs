// Finds the tools that build mcl, the C++ pairing library, and fetches those that are missing.

import { PINNED } from './pins.mjs';
import { fetchTools, output, withFetched } from './tools.mjs';

/** No newer than the LLVM of the oldest Rust that the core builds with. */
const FETCHED_LLVM = Number.parseInt(PINNED.clang ?? '19', 10);
const IS_MAC = process.platform === 'darwin';

/** @param {NodeJS.ProcessEnv} env */
export function clangVersion(env) {
  return output(env.CXX ?? 'clang++', ['--version'], env)?.match(/clang version ([\d.]+)/)?.[1];
}

/**
 * mcl reaches Rust's linker as LLVM bitcode, which an older LLVM can't read. Apple's clang has no
 * WASM target.
 * @param {NodeJS.ProcessEnv & { CXX: string, AR: string }} env
 */
function compilesWasm(env) {
  const clang = clangVersion(env) ?? '';
  const rust = output('rustc', ['-vV'], env)?.match(/LLVM version: (\d+)/)?.[1];
  return (
    clang === (PINNED.clang ?? clang) &&
    Number.parseInt(clang, 10) <= Number(rust) &&
    Boolean(output(env.CXX, ['--print-targets'], env)?.includes('wasm32')) &&
    output(env.AR, ['--version'], env) !== undefined
  );
}

/**
 * The environment in which mcl builds for WASM.
 * @param {NodeJS.ProcessEnv} env
 * @returns {NodeJS.ProcessEnv}
 */
export function wasmCxxEnvironment(env) {
  const own = { ...env, CXX: 'clang++', AR: 'llvm-ar' };
  const [CXX, AR] = [`clang-${FETCHED_LLVM}`, `llvm-ar-${FETCHED_LLVM}`];
  const fetched = { ...withFetched('llvm', env), CXX, AR };
  const ready = [own, fetched].find(compilesWasm);
  if (ready) return ready;

  const packages = [`${CXX}=${PINNED.clang ?? FETCHED_LLVM}`, `llvm-tools-${FETCHED_LLVM}`];
  if (fetchTools('llvm', packages) && compilesWasm(fetched)) return fetched;
  if (PINNED.clang) throw new Error(`This build needs clang++ ${PINNED.clang} and its llvm-ar.`);
  const remedy = IS_MAC
    ? `brew install llvm@${FETCHED_LLVM}, and put its bin folder on PATH`
    : 'sudo apt-get install clang llvm, or the same from your distribution';
  throw new Error(
    'Building the pairing library for WASM needs clang++ and llvm-ar, from an LLVM no newer ' +
      `than Rust's (see rustc -vV). Run: ${remedy}.`,
  );
}

/**
 * Throws, naming what to install, unless mcl can be built for this machine.
 * @param {NodeJS.ProcessEnv} env From `rustEnvironment`, which has a fetched CMake on its PATH.
 */
export function requireNativeCxx(env) {
  // Off x86-64, mcl's assembly is LLVM's own.
  const compiler = process.arch === 'x64' ? env.CXX || 'c++' : 'clang++';
  const lacks = (/** @type {string} */ name) => output(name, ['--version'], env) === undefined;
  if (!lacks(compiler) && ['cmake', 'make'].some(lacks)) fetchTools('cmake', ['cmake', 'make']);

  const missing = [compiler, 'cmake', 'make'].filter(lacks);
  if (missing.length === 0) return;
  const remedy = IS_MAC
    ? 'xcode-select --install && brew install cmake'
    : 'sudo apt-get install g++ clang cmake make, or the same from your distribution';
  throw new Error(`The native pairing library needs ${missing.join(' and ')}. Run: ${remedy}.`);
}
