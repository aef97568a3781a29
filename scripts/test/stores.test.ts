// What the stores are told about the extension, against what is built.

import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../lib/run.mjs';

const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');
const { api } = createRequire(import.meta.url)('@mdn/browser-compat-data').webextensions;
const CHROME_TYPES = read('node_modules/@types/chrome/index.d.ts').split(
  /^ {4}(?:export )?namespace /m,
);

/** By the notes in Chrome's type declarations, which cover APIs that MDN does not. */
function chromeSince(namespace, member) {
  const block = CHROME_TYPES.find((text) => text.startsWith(`${namespace} `)) ?? '';
  const declared = block.search(new RegExp(`(?:function|const|enum) ${member}\\b`));
  if (declared < 0) return undefined;
  const note = block.slice(block.lastIndexOf('/**', declared), declared);
  return Number(/@since Chrome (\d+)/.exec(note)?.[1] ?? 0);
}

function firefoxSince(namespace, member) {
  const [support] = [api[namespace]?.[member]?.__compat.support.firefox].flat();
  return support?.version_added
    ? Number.parseFloat(support.version_added.replace('≤', ''))
    : undefined;
}

test('the sources of versions know a late API, and an absent one', () => {
  expect(chromeSince('offscreen', 'hasDocument')).toBe(150);
  expect(firefoxSince('runtime', 'getContexts')).toBe(127);
  expect(firefoxSince('offscreen', 'createDocument')).toBeUndefined();
});

describe.each([
  ['chromium', chromeSince],
  ['firefox', firefoxSince],
])('for %s', (browser, since) => {
  const folder = `dist/extension/${browser}`;
  const manifest = JSON.parse(read(folder, 'manifest.json'));

  test('every permission has a reason, and every reason a permission', () => {
    const rows = [
      ...read('extension/store/permissions.md').matchAll(/^\| (`.*?) \| (\w+) \| (.*?) \| \w/gm),
    ];
    const explained = (atInstall) =>
      rows
        .filter(([, , where]) => where === 'both' || where === browser)
        .filter(([, , , when]) => (when === 'at install') === atInstall)
        .flatMap(([, names]) => names.replaceAll('`', '').split(', '))
        .sort();
    const listed = (...keys) => keys.flatMap((key) => manifest[key] ?? []).sort();
    expect(explained(true)).toEqual(listed('permissions', 'host_permissions'));
    expect(explained(false)).toEqual(listed('optional_permissions', 'optional_host_permissions'));
  });

  test('the oldest browser that may install it has every API that it calls', () => {
    const oldest = Number.parseFloat(
      manifest.minimum_chrome_version ??
        manifest.browser_specific_settings.gecko.strict_min_version,
    );
    const code = readdirSync(join(ROOT, folder), { recursive: true })
      .filter((file) => file.endsWith('.js'))
      .map((file) => read(folder, file))
      .join('\n');
    const calls = [...code.matchAll(/(?<![\w./])(?:chrome|browser)\.(\w+)\??\.(\w+)/g)];
    expect(calls.length).toBeGreaterThan(50);
    const missing = calls.filter(([, namespace, member]) => !(since(namespace, member) <= oldest));
    expect([...new Set(missing.map(([call]) => call))]).toEqual([]);
  });
});
