// Builds the extension for each browser into dist/extension/, as a folder and as a store's zip.

import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Resvg } from '@resvg/resvg-js';
import { build } from 'vite';
import { ICON_SIZES, manifest } from '../extension/manifest.mjs';
import { notices } from './lib/notices.mjs';
import { filesIn, writeZip } from './lib/zip.mjs';

const REPO = fileURLToPath(new URL('..', import.meta.url));
const SOURCE = join(REPO, 'extension');
const OUTPUT = join(REPO, 'dist/extension');
const PAGE_SCRIPTS = { uniform: 'src/uniform.ts', content: 'src/content/main.ts' };
const PAGES = ['gate', 'options', 'parked', 'popup', 'relay', 'subscribe', 'welcome'];

/**
 * @param {'chromium' | 'firefox'} browser
 * @param {string} outDir
 */
async function bundle(browser, outDir) {
  const pages = browser === 'chromium' ? [...PAGES, 'offscreen'] : PAGES;
  /** @type {import('vite').InlineConfig} */
  const shared = {
    configFile: false,
    root: SOURCE,
    logLevel: 'warn',
    plugins: [notices()],
    define: { FIREFOX: browser === 'firefox' },
  };
  // Left readable, for the stores' reviewers and for anyone who wants to check what they run.
  const options = { outDir, minify: false, target: 'es2023', cssTarget: 'chrome130' };
  await build({
    ...shared,
    build: {
      ...options,
      emptyOutDir: true,
      modulePreload: false,
      assetsInlineLimit: 0,
      rolldownOptions: {
        input: {
          background: join(SOURCE, 'src/background/main.ts'),
          ...Object.fromEntries(pages.map((page) => [page, join(SOURCE, `${page}.html`)])),
        },
        output: { entryFileNames: '[name].js' },
      },
    },
  });
  // A script that runs in sites' pages cannot be a module.
  for (const [name, entry] of Object.entries(PAGE_SCRIPTS)) {
    /** @type {import('vite').LibraryOptions} */
    const lib = { entry, formats: ['iife'], name, fileName: () => `${name}.js` };
    await build({ ...shared, publicDir: false, build: { ...options, emptyOutDir: false, lib } });
  }
}

/** @param {string} outDir */
async function drawIcons(outDir) {
  const svg = await readFile(join(SOURCE, 'public/icon.svg'));
  await mkdir(join(outDir, 'icons'));
  for (const value of ICON_SIZES) {
    /** @type {import('@resvg/resvg-js').ResvgRenderOptions} */
    const options = { fitTo: { mode: 'width', value }, font: { loadSystemFonts: false } };
    await writeFile(join(outDir, `icons/${value}.png`), new Resvg(svg, options).render().asPng());
  }
}

export async function buildExtension() {
  const { version } = JSON.parse(await readFile(join(REPO, 'package.json'), 'utf8'));
  for (const browser of /** @type {const} */ (['chromium', 'firefox'])) {
    const outDir = join(OUTPUT, browser);
    await bundle(browser, outDir);
    await drawIcons(outDir);
    const text = JSON.stringify(manifest(browser, version), null, 2);
    await writeFile(join(outDir, 'manifest.json'), `${text}\n`);
    await writeZip(join(OUTPUT, `anonpass-${browser}.zip`), await filesIn(outDir));
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildExtension();
