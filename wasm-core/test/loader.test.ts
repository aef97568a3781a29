// Which backend the built loader picks, in a copy of the package whose addon can be taken away.

import { execFile } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { requireKnownAnswers } from '../src/known-answers.ts';
import { loadCore } from '../src/node.ts';

const ADDON = `dist/core/anonpass-${process.platform}-${process.arch}.node`;
const PROGRAM = `
  const { loadCore } = await import('./dist/wasm-core/src/node.js');
  const core = await loadCore();
  await core.suite('public');
  process.stdout.write(core.backend);`;

function copyOfPackage() {
  const root = mkdtempSync(join(tmpdir(), 'anonpass-loader-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  for (const path of ['package.json', 'dist/core', 'dist/wasm-core']) {
    cpSync(join(import.meta.dirname, '../..', path), join(root, path), { recursive: true });
  }
  return root;
}

function load(cwd, env = {}, before = '') {
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', before + PROGRAM], {
    cwd,
    env,
  });
}

test('prefers the addon, unless WASM is asked for', async () => {
  const root = copyOfPackage();
  expect(await load(root)).toEqual({ stdout: expect.stringMatching(/^native/), stderr: '' });
  expect(await load(root, { ANONPASS_CORE: 'wasm' })).toEqual({ stdout: 'wasm', stderr: '' });
});

test('uses WASM quietly when no addon was built, unless the addon is asked for', async () => {
  const root = copyOfPackage();
  rmSync(join(root, ADDON));
  expect(await load(root)).toEqual({ stdout: 'wasm', stderr: '' });
  await expect(load(root, { ANONPASS_CORE: 'native' })).rejects.toThrow('Cannot find module');
});

test('uses WASM with a warning when the addon does not load', async () => {
  const root = copyOfPackage();
  writeFileSync(join(root, ADDON), 'built for another system');
  expect(await load(root)).toEqual({
    stdout: 'wasm',
    stderr: expect.stringContaining('using a slower core'),
  });
});

test.each(['native', 'wasm'])('%s gives the known answers', async (backend) => {
  const core = await loadCore({ backend });
  const keyed = await core.suite('keyed');
  expect(() => requireKnownAnswers(keyed, core)).not.toThrow();
});

test.each([
  ['that is right', '', 'native-ifma'],
  ['that accepts every proof', 'Verifier.prototype, "verify", (all) => all.fill(1)', 'native'],
  ['that signs wrongly', 'Signer.prototype, "signTicket", (bytes) => bytes.reverse()', 'native'],
])('an IFMA addon %s', async (_, fault, backend) => {
  // A copy of the plain addon stands in for it, since few processors can run the real one.
  const [root, variant] = [copyOfPackage(), ADDON.replace('.node', '-ifma.node')];
  cpSync(join(root, ADDON), join(root, variant));
  const pretend = `
    const require = (await import('node:module')).createRequire(process.cwd() + '/');
    require('./${ADDON}').hasIfma = () => true;
    const spoil = (methods, name, change) => {
      const method = methods[name];
      methods[name] = function (...args) { return change(method.apply(this, args)); };
    };
    ${fault && `spoil(require('./${variant}').${fault});`}`;
  expect(await load(root, {}, pretend)).toEqual({
    stdout: backend,
    stderr: fault && expect.stringContaining('using a slower core'),
  });
});
