// After changing the claims, `npx vitest run extension/test/claims.test.ts -u` rewrites the docs.

import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CLAIMS, NEVER_HIDDEN } from '../src/claims.ts';
import { en } from '../src/messages/en.ts';

const THREAT_MODEL = fileURLToPath(
  new URL('../../docs/developers/threat-model.md', import.meta.url),
);
const SETTINGS = { fullAccess: 'Hide more', proxy: 'a proxy', uniform: 'the same-browser setting' };

function cell(requirements) {
  if (!requirements) return '**No**';
  const settings = requirements.flatMap((each) => SETTINGS[each] ?? []).join(' and ');
  if (!requirements.includes('laterVisit')) return settings ? `Only with ${settings}` : 'Yes';
  return `Only from the second visit${settings && `, with ${settings}`}`;
}

/** Marks that fare alike share a row. */
function table() {
  const rows = new Map();
  for (const [mark, { everyday, strict }] of Object.entries(CLAIMS)) {
    const covers = [everyday, strict].flatMap(({ chromium, firefox }) => [chromium, firefox]);
    const cells = covers.map(cell).join(' | ');
    rows.set(cells, [...(rows.get(cells) ?? []), en[`claim_${mark}`]]);
  }
  return [
    '| Hidden? | Everyday, Chromium | Everyday, Firefox | Strict, Chromium | Strict, Firefox |',
    '|---|---|---|---|---|',
    ...[...rows].map(([cells, marks]) => `| ${marks.join('. ')} | ${cells} |`),
    '',
    'No level hides:',
    '',
    ...NEVER_HIDDEN.chromium.map((gap) => `- ${en[`gap_${gap}`]}.`),
  ].join('\n');
}

test('the threat model claims what the popup does', async () => {
  const section = /(?<=<!-- claims -->\n).*(?=\n<!-- \/claims -->)/s;
  const text = await readFile(THREAT_MODEL, 'utf8');
  expect(text).toMatch(section);
  await expect(text.replace(section, table)).toMatchFileSnapshot(THREAT_MODEL);
});
