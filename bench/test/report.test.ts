import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { charts } from '../src/report/charts.ts';
import { figure, fillSections } from '../src/report/markdown.ts';
import { readRecord } from '../src/report/record.ts';
import { machinesFor } from '../src/report/sizing.ts';
import { ticks } from '../src/report/svg-chart.ts';
import { tables } from '../src/report/tables.ts';

const doc = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8');

test("the page's tables and charts are those of the recorded run", () => {
  const [run, page] = [readRecord(), doc('performance.md')];
  expect(fillSections(page, tables(run))).toBe(page);
  for (const [name, svg] of Object.entries(charts(run.results))) {
    expect(doc(`images/performance-${name}.svg`)).toBe(svg);
    expect(svg).not.toContain('NaN');
  }
});

test('a section is replaced in place, and a missing one is an error', () => {
  const page = 'a\n<!-- x -->old<!-- /x -->\nb';
  expect(fillSections(page, { x: '$& new' })).toBe('a\n<!-- x -->\n\n$& new\n\n<!-- /x -->\nb');
  expect(() => fillSections(page, { y: '' })).toThrow('no section <!-- y -->');
});

test('figures keep three digits, and counts all of theirs', () => {
  expect([0.012345, 987.6, 12_345, 0, null].map(figure)).toEqual([
    '0.0123',
    '988',
    '12,345',
    '0',
    '–',
  ]);
});

test('an axis reaches the largest value in round steps', () => {
  expect(ticks(1.1).map(figure)).toEqual(['0', '0.2', '0.4', '0.6', '0.8', '1', '1.2']);
  expect(ticks(31_000)).toEqual([0, 10_000, 20_000, 30_000, 40_000]);
});

test('sizing leaves headroom on every machine', () => {
  expect(machinesFor(22_815 / 2)).toBe(4);
});

test('a run that lacks any one experiment still fills the page with the others', () => {
  const [run, page] = [readRecord(), doc('performance.md')];
  for (const name of Object.keys(run.results)) {
    const { [name]: _, ...results } = run.results;
    const filled = fillSections(page, tables({ ...run, results }));
    expect(filled).not.toBe(page);
    expect(filled + Object.values(charts(results))).not.toMatch(/NaN|undefined/);
  }
});
