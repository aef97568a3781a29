// Bundles the libraries that only the demo uses into its compiled code, so that a publisher
// installs none of them. Each of the demo's own files stays where it is.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'vite';
import { notices } from './lib/notices.mjs';
import { ROOT } from './lib/run.mjs';

const COMPILED = join(ROOT, 'dist/demo-site/src');

export async function bundleDemoServer() {
  const { name, dependencies } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  const installed = ['.', '..', name, ...Object.keys(dependencies)];
  const isInstalled = (/** @type {string} */ id) =>
    installed.some((start) => `${id}/`.startsWith(`${start}/`));
  const input = Object.fromEntries(
    readdirSync(COMPILED, { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('.js'))
      .map((file) => [file.slice(0, -'.js'.length), join(COMPILED, file)]),
  );
  await build({
    configFile: false,
    root: ROOT,
    publicDir: false,
    logLevel: 'warn',
    plugins: [notices()],
    ssr: { noExternal: true },
    build: {
      ssr: true,
      ssrEmitAssets: true,
      outDir: COMPILED,
      emptyOutDir: false,
      rolldownOptions: {
        input,
        external: (id, importer) => Boolean(importer?.startsWith(COMPILED)) && isInstalled(id),
        makeAbsoluteExternalsRelative: false,
        output: { chunkFileNames: 'vendor/[name]-[hash].js' },
      },
    },
  });
}
