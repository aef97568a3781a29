// The linters and the type checker.

import { basename, dirname } from 'node:path';
import { run, runEvery, runTool } from './run.mjs';
import { cargo } from './rust.mjs';
import { sourceFiles } from './sources.mjs';

export function lint() {
  const firefox = ['--source-dir', 'dist/extension/firefox', '--warnings-as-errors'];
  return runEvery({
    Biome: () => runTool('biome', ['ci', '--error-on-warnings']),
    rustfmt: async () => {
      await cargo('fmt', '--all', '--check');
      await cargo('fmt', '--check', '--manifest-path', 'fuzz/Cargo.toml');
    },
    'web-ext': () => runTool('web-ext', ['lint', ...firefox]),
    PHP_CodeSniffer: () => run('phpcs', ['-q', '--standard=integrations/wordpress/phpcs.xml']),
    Clippy: () =>
      cargo('clippy', '--quiet', '--locked', '--workspace', '--all-targets', '--', '-Dwarnings'),
  });
}

/** Checks every folder that has a tsconfig.json, except the root, which building checks. */
export function typecheck() {
  const projects = sourceFiles(['.'])
    .filter((path) => basename(path) === 'tsconfig.json' && dirname(path) !== '.')
    .map(dirname);
  return runEvery(
    Object.fromEntries(
      projects.map((path) => [`Types of ${path}`, () => runTool('tsc', ['-p', path, '--noEmit'])]),
    ),
  );
}
