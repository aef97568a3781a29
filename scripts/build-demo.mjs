// Builds what the demo's pages load into dist/demo-site/, beside its compiled server code.

import { fileURLToPath } from 'node:url';
import { build } from 'vite';
import { notices } from './lib/notices.mjs';

export async function buildDemo() {
  for (const app of ['browser', 'transit']) {
    const configFile = fileURLToPath(
      new URL(`../demo-site/${app}/vite.config.ts`, import.meta.url),
    );
    await build({ configFile, logLevel: 'warn', plugins: [notices()] });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) await buildDemo();
