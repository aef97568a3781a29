// The last full run is kept in docs/, and the page's tables and charts are made from it alone.

import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import type { Results } from '../experiments/index.ts';
import type { Machine } from '../machine.ts';
import { charts } from './charts.ts';
import { fillSections } from './markdown.ts';
import { tables } from './tables.ts';

export interface Run {
  readonly machine: Machine;
  /** An experiment that failed has none. */
  readonly results: Partial<Results>;
}

const DOCS = new URL('../../../docs/', import.meta.url);
const [RECORD, PAGE] = [new URL('performance.json', DOCS), new URL('performance.md', DOCS)];

export function readRecord(): Run {
  return JSON.parse(readFileSync(RECORD, 'utf8'));
}

export function writeRecord(run: Run): void {
  writeFileSync(RECORD, `${JSON.stringify({ version: 1, ...run }, null, 2)}\n`);
  mkdirSync(new URL('images/', DOCS), { recursive: true });
  for (const [name, svg] of Object.entries(charts(run.results))) {
    writeFileSync(new URL(`images/performance-${name}.svg`, DOCS), svg);
  }
  writeFileSync(PAGE, fillSections(readFileSync(PAGE, 'utf8'), tables(run)));
}
