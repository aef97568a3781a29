import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { strFromU8, unzipSync } from 'fflate';
import { expect, test } from 'vitest';
import { NOTICES_FILE } from '../lib/notices.mjs';
import { ROOT } from '../lib/run.mjs';

const licenceOf = (name) =>
  readFileSync(join(ROOT, 'node_modules', name, 'LICENSE'), 'utf8').trim();

test.each(['chromium', 'firefox'])(
  'the zip for %s credits its packages, crates and C++',
  (browser) => {
    const files = unzipSync(readFileSync(join(ROOT, `dist/extension/anonpass-${browser}.zip`)));
    const notices = strFromU8(files[NOTICES_FILE]);
    for (const name of ['@noble/curves', '@scure/base', 'tldts-core']) {
      expect(notices).toContain(`=\n${name} `);
      expect(notices).toContain(licenceOf(name));
    }
    expect(notices).not.toContain('fastify');
    expect(notices).toMatch(/^curve25519-dalek [^=]*isis agora lovecruft/m);
    expect(notices).toMatch(/^mcl_rust [^=]*MITSUNARI Shigeo/m);
  },
);

test("the demo's server credits the libraries that are bundled into it", () => {
  const notices = readFileSync(join(ROOT, 'dist/demo-site/src', NOTICES_FILE), 'utf8');
  expect(notices).toContain(licenceOf('@fastify/static'));
});
