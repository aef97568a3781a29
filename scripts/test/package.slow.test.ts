// The package as a publisher gets it: installed outside the checkout.

import { execFile } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  cleanUp,
  freePort,
  startProcess,
  tempDir,
  until,
} from '../../common/test/support/process.ts';
import { localLinks } from './links.ts';

const ROOT = resolve(import.meta.dirname, '../..');
const INSTALL_MS = 600_000;
const MAX_PACKAGES = 140;
const EXPORTS = Object.keys(createRequire(import.meta.url)('../../package.json').exports)
  .filter((path) => path !== './package.json')
  .map((path) => path.slice('./'.length));
const { version } = createRequire(import.meta.url)('better-sqlite3/package.json');

const exec = async (cwd, program, args, env = {}) =>
  (
    await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env } })
  ).stdout.trim();

afterAll(cleanUp);

/** Hands SQLite's installer the binary that it would download, which saves compiling it. */
async function prebuiltSqlite() {
  const folder = tempDir();
  const { platform, arch, versions } = process;
  const name = `better-sqlite3-v${version}-node-v${versions.modules}-${platform}-${arch}.tar.gz`;
  const binary = 'build/Release/better_sqlite3.node';
  await exec(join(ROOT, 'node_modules/better-sqlite3'), 'tar', ['czf', join(folder, name), binary]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

async function tarball() {
  const folder = tempDir();
  await exec(ROOT, 'npm', ['pack', '--pack-destination', folder]);
  const PATH = process.env.PATH.split(delimiter)
    .filter((each) => each === '/usr/bin' || !existsSync(join(each, 'cargo')))
    .join(delimiter);
  return { spec: join(folder, readdirSync(folder)[0]), env: { PATH } };
}

/** The working tree as it stands, with nothing built in it. */
async function gitUrl() {
  const repository = tempDir();
  await exec(repository, 'git', ['init', '--bare']);
  const git = (...args) =>
    exec(ROOT, 'git', ['--git-dir', repository, '--work-tree', ROOT, ...args]);
  await git('add', '--all');
  await git('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '-qm', 'Test');
  const env = {
    CARGO_TARGET_DIR: process.env.CARGO_TARGET_DIR ?? join(ROOT, 'wasm-core/target'),
    ANONPASS_TOOLS: process.env.ANONPASS_TOOLS ?? join(ROOT, '.tools'),
  };
  return { spec: `git+file://${repository}`, env };
}

describe.each([
  ['a tarball, with no Rust', tarball],
  ['a git URL', gitUrl],
])('installed from %s', (_, source) => {
  const app = tempDir();
  const bin = join(app, 'node_modules/.bin/anonpass');
  const anonpass = (...args) => exec(app, bin, args);
  let alone = [];

  beforeAll(async () => {
    const { spec, env } = await source();
    writeFileSync(join(app, 'package.json'), '{ "private": true }');
    const flags = ['--prefer-offline', '--no-audit', '--no-fund'];
    const variables = { ...env, ...(await prebuiltSqlite()) };
    const install = (...names) => exec(app, 'npm', ['install', ...flags, ...names], variables);
    await install(spec, `better-sqlite3@${version}`);
    alone = (await exec(app, 'npm', ['ls', '--all', '--parseable'])).split('\n').slice(1);
    await install('express', '@types/express', '@types/node@20', 'stripe');
  }, INSTALL_MS);

  test(`it brings at most ${MAX_PACKAGES} packages, and leaves frameworks to the app`, () => {
    expect(alone.length).toBeLessThanOrEqual(MAX_PACKAGES);
    const names = alone.map((path) => basename(path));
    expect(names).toContain('anonpass');
    for (const name of ['express', 'stripe', 'music-metadata']) expect(names).not.toContain(name);
  });

  test('it has the docs, and the examples that they link to', () => {
    const folder = join(app, 'node_modules/anonpass');
    expect(readdirSync(join(folder, 'docs'))).toEqual(readdirSync(join(ROOT, 'docs')));
    const examples = localLinks(folder).filter(({ path }) => path.includes('examples'));
    expect(examples.length).toBeGreaterThan(0);
    expect(examples.filter(({ path }) => !existsSync(path))).toEqual([]);
  });

  test("the README's Express app lets in a subscriber, and nobody else", async () => {
    const [, code] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
    expect(code.trim().split('\n').length).toBeLessThanOrEqual(10);
    writeFileSync(join(app, 'app.mjs'), code);
    const port = await freePort();
    const site = `http://127.0.0.1:${port}`;
    await anonpass('init', '--dir', 'service', '--origin', site);
    startProcess('sh', ['-c', 'cd "$0" && exec node app.mjs', app], { PORT: String(port) });

    expect((await until(() => fetch(`${site}/article`))).status).toBe(401);
    const voucher = await anonpass('voucher', '--dir', 'service');
    await anonpass('subscribe', site, voucher, '--wallet', 'wallet.json');
    expect(await anonpass('fetch', `${site}/article`, '--wallet', 'wallet.json')).toBe(
      'For the standard plan',
    );
  });

  test('the demo serves its pages, and has the extension', async () => {
    const demo = startProcess(bin, ['demo', '--port', String(await freePort())]);
    const [, url, extension] = await demo.waitFor(/listening on (\S+).* pick\n(.+?)\n/s);
    const page = await (await fetch(url)).text();
    const files = [...page.matchAll(/(?:src|href)="(\/[^"]*\.\w+)"/g)].map(([, path]) => path);
    expect(files.length).toBeGreaterThan(2);
    for (const path of files) expect((await fetch(url + path)).status, path).toBe(200);
    expect(JSON.parse(readFileSync(join(extension, 'manifest.json'))).manifest_version).toBe(3);
    expect(await demo.stop()).toBe(0);
  });

  test('every export loads, by import and by require, and has types', async () => {
    await exec(app, 'node', ['-e', EXPORTS.map((name) => `require('anonpass/${name}');`).join('')]);
    writeFileSync(
      join(app, 'types.mts'),
      `${EXPORTS.map((name) => `export * as ${name} from 'anonpass/${name}';`).join('\n')}
      import { anonpass } from 'anonpass/express';
      // @ts-expect-error A guard has no such option.
      anonpass({ auth: 'https://auth.example' }).guard({ plan: 'gold' });`,
    );
    const flags = ['--noEmit', '--strict', '--module', 'nodenext', '--types', 'node'];
    expect(await exec(app, join(ROOT, 'node_modules/.bin/tsc'), [...flags, 'types.mts'])).toBe('');
  });
});
