import { createHash } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { defineConfig, type Plugin } from 'vite';

const here = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
const WORKER = 'app/service-worker.js';

/** Tells the service worker which files the rider's app needs, and which build they are from. */
function listOfflineFiles(): Plugin {
  return {
    name: 'list-offline-files',
    enforce: 'post',
    generateBundle(_options, bundle) {
      const worker = bundle[WORKER];
      if (worker?.type !== 'chunk') throw new Error(`${WORKER} was not built`);
      const built = Object.values(bundle).filter(
        ({ fileName }) =>
          fileName === 'app/index.html' || /^assets\/(?!gate|zxing|overview)/.test(fileName),
      );
      const hash = createHash('sha256');
      for (const file of built) hash.update(file.type === 'chunk' ? file.code : file.source);
      const paths = [
        ...built.map(({ fileName }) => `/${fileName.replace(/index\.html$/, '')}`),
        ...readdirSync(here('public/app')).map((name) => `/app/${name}`),
      ];
      const offline = { build: hash.digest('hex').slice(0, 16), paths };
      worker.code = `const OFFLINE=${JSON.stringify(offline)};${worker.code}`;
    },
  };
}

export default defineConfig({
  root: here('.'),
  logLevel: 'warn',
  plugins: [listOfflineFiles()],
  build: {
    outDir: here('../../dist/demo-site/transit'),
    emptyOutDir: true,
    // The pages' content security policy allows no data: URLs.
    assetsInlineLimit: 0,
    rolldownOptions: {
      input: {
        overview: here('index.html'),
        app: here('app/index.html'),
        gate: here('gate/index.html'),
        missing: here('not-found.html'),
        worker: here('src/app/service-worker.ts'),
      },
      output: {
        entryFileNames: ({ name }) => (name === 'worker' ? WORKER : 'assets/[name]-[hash].js'),
      },
    },
  },
});
