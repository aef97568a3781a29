// Chromium's rules against the path matcher's own vectors.

import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { isAccountPath } from '../../common/src/account-paths.ts';

vi.stubGlobal('chrome', {});
const { pathPatterns } = await import('../src/adapters/chromium/barrier-rules.ts');

const vectors = new URL('../../common/test/vectors/paths.json', import.meta.url);
const { prefixes, covered, free } = JSON.parse(readFileSync(vectors, 'utf8'));
const { certain, possible } = pathPatterns({ accountPaths: prefixes, strict: false });

const addressOf = (path) => new URL(`https://news.example${path}`).href;
const meets = (patterns, path) =>
  patterns.some((pattern) => new RegExp(`^[^/]+//[^/]+${pattern}`, 'i').test(addressOf(path)));

test.each(covered)('%s is held, and the policy then asks the person', (path) => {
  expect(meets([...certain, ...possible], path)).toBe(true);
  expect(isAccountPath(prefixes, addressOf(path))).toBe(true);
});

test.each(free)('%s is let in, at once or by the policy', (path) => {
  expect(isAccountPath(prefixes, addressOf(path))).toBe(false);
  // No ordinary link escapes a letter, so only such a part of a page is blocked by mistake.
  expect(meets(certain, path)).toBe(path === '/%61ccounting');
});
