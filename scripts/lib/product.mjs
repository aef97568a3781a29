// Builds everything that the package ships into dist/, a part at a time.

import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buildCore } from '../build-core.mjs';
import { installPackages } from './packages.mjs';
import { ROOT, runTool, step, together } from './run.mjs';
import { digestOf } from './sources.mjs';

const STAMPS = join(ROOT, 'dist/.built');
const SHARED_INPUTS = ['package.json', 'package-lock.json', 'tsconfig.base.json'];
/** What any bundle with the agent in it is made from. */
const AGENT = ['agent/src', 'common/src', 'wasm-core/src', 'dist/core/wasm.json'];
const EXTENSION_SOURCES = [
  ...SHARED_INPUTS,
  'tsconfig.json',
  'extension',
  'agent/src',
  'common/src',
  'wasm-core',
  'wasm-core/.cargo',
  'scripts',
];
/** @type {string[]} */
const COMPILED = JSON.parse(readFileSync(join(ROOT, 'tsconfig.json'), 'utf8')).include;

async function compile() {
  // tsc leaves behind the output of a source that has gone.
  for (const path of COMPILED) rmSync(join(ROOT, 'dist', path), { recursive: true, force: true });
  await runTool('tsc', ['-p', '.']);
  chmodSync(join(ROOT, 'dist/cli/src/bin.cjs'), 0o755);
  await (await import('../bundle-demo-server.mjs')).bundleDemoServer();
}

/** In the order of building. Scripts are imported late, because they need the npm packages. */
const PARTS = {
  typescript: {
    title: 'Compiling TypeScript',
    inputs: ['tsconfig.json', 'scripts/bundle-demo-server.mjs', ...COMPILED, ...AGENT],
    build: compile,
  },
  extension: {
    title: 'Building the extension',
    inputs: ['extension', 'scripts/build-extension.mjs', ...AGENT],
    build: async () => (await import('../build-extension.mjs')).buildExtension(),
  },
  source: {
    title: "Packing the extension's source",
    inputs: [...EXTENSION_SOURCES, 'dist/core/tools.json'],
    build: async () =>
      (await import('../build-source-archive.mjs')).buildSourceArchive(EXTENSION_SOURCES),
  },
  webClient: {
    title: 'Building the in-page client',
    inputs: ['web-client/src', 'scripts/build-web-client.mjs', ...AGENT],
    build: async () => (await import('../build-web-client.mjs')).buildWebClient(),
  },
  demo: {
    title: "Building the demo's pages",
    inputs: [
      'demo-site/browser',
      'demo-site/transit',
      'demo-site/src/transit',
      'scripts/build-demo.mjs',
      ...AGENT,
    ],
    build: async () => (await import('../build-demo.mjs')).buildDemo(),
  },
  wordpress: {
    title: 'Packing the WordPress plugin',
    inputs: ['integrations/wordpress/anonpass', 'scripts/build-wordpress.mjs'],
    build: async () => (await import('../build-wordpress.mjs')).buildWordPressPlugin(),
  },
};

/**
 * @param {object} [ways]
 * @param {() => unknown} [ways.install] Provides the npm packages, which the core doesn't need.
 * @param {() => unknown} [ways.core] Provides at least the core's WASM.
 */
export async function buildProduct({ install = installPackages, core = buildCore } = {}) {
  await together(install(), core());
  mkdirSync(STAMPS, { recursive: true });
  for (const [name, { title, inputs, build }] of Object.entries(PARTS)) {
    const stamp = join(STAMPS, name);
    const digest = digestOf([...SHARED_INPUTS, 'scripts/lib', ...inputs]);
    if (existsSync(stamp) && readFileSync(stamp, 'utf8') === digest) continue;
    // A build that fails half way must not pass for the one before it.
    rmSync(stamp, { force: true });
    await step(title, build);
    writeFileSync(stamp, digest);
  }
}
