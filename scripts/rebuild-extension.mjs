// Builds the extension alone. This is what its source archive runs.

import { buildWasm } from './build-core.mjs';
import { main, runQuietly, step, together } from './lib/run.mjs';

const install = () => runQuietly('npm', ['ci', '--ignore-scripts', '--include=dev', '--no-audit']);
const bundle = async () => (await import('./build-extension.mjs')).buildExtension();

await main(
  () => together(step('Installing npm packages', install), buildWasm()),
  () => step('Building the extension', bundle),
);
