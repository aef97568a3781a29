// The test suites, and what they need.

import { testCard } from '../build-card.mjs';
import { installPackages } from './packages.mjs';
import { buildProduct } from './product.mjs';
import { fetchReaderDriver } from './reader-driver.mjs';
import { runEvery, runTool, together } from './run.mjs';
import { cargo } from './rust.mjs';
import { installTestPrograms } from './test-programs.mjs';

const testRust = () => cargo('test', '--quiet', '--locked', '--workspace');

export async function prepareForAllTests() {
  const install = () => installPackages(['pcsclite']);
  await installTestPrograms(undefined, () => buildProduct({ install }));
  await fetchReaderDriver();
}

/** Those that need no browser, Maven or package install. */
export function runQuickTests() {
  // These reach no outside host, and Node would parse the certificates in every process they start.
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  return runEvery({
    'Rust tests': testRust,
    'Node tests': () => runTool('vitest', ['run', '--exclude', '**/*.slow.test.ts'], env),
  });
}

export function runAllTests() {
  return runEvery({
    'Applet and Rust tests': () => together(testCard(), testRust()),
    'Node tests': () => runTool('vitest', ['run']),
    'Browser tests': () => runTool('playwright', ['test']),
  });
}
