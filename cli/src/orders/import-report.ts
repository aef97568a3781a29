// What `anonpass order import` writes: the links, each refused row, and the totals.

import { open, stat } from 'node:fs/promises';
import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import type { RowResult } from './import.ts';

const MAX_ROWS_IN_JSON = 1000;

export interface ReportOptions {
  readonly out?: string;
  readonly json?: boolean;
  readonly dryRun?: boolean;
}

/** A column of statuses that goes unread would make members of those who have left. */
export function reportColumns(
  fields: ReadonlyMap<string, string>,
  unread: readonly string[],
): void {
  const read = [...fields].map(([field, heading]) => `${field} from ${JSON.stringify(heading)}`);
  console.error(`Reading ${read.join(', ')}.`);
  if (unread.length > 0)
    console.error(`Not reading ${unread.map((each) => JSON.stringify(each)).join(', ')}.`);
  if (!fields.has('status'))
    console.error('With no column of statuses, everyone counts as active.');
}

/** Gives whether every row was good. */
export async function reportImport(
  file: string,
  results: AsyncIterable<RowResult>,
  options: ReportOptions,
): Promise<boolean> {
  const { json, dryRun = false } = options;
  const totals = { created: 0, extended: 0, unchanged: 0, skipped: 0, bad: 0 };
  const refused: RowResult[] = [];

  async function* links(): AsyncGenerator<string[]> {
    for await (const result of results) {
      totals[result.outcome]++;
      if ('reason' in result) {
        console.error(`Line ${result.line}, ${result.outcome}: ${result.reason}`);
        if (refused.length < MAX_ROWS_IN_JSON) refused.push(result);
      } else if (result.voucher) {
        const { orderId, plan, endsAt, link } = result.voucher;
        yield [orderId, result.email, plan, new Date(endsAt).toISOString(), link];
      }
    }
  }

  const columns = ['order_id', 'email', 'plan', 'ends_at', 'link'];
  const csv = stringify({ columns, header: true, quoted: true, escape_formulas: true });
  await pipeline(links, csv, await destination(file, options));
  const counts = Object.entries(totals).map(([outcome, rows]) => `${rows} ${outcome}`);
  if (json) console.log(JSON.stringify({ dryRun, ...totals, refused }));
  else console.error(`${dryRun ? 'Dry run, so nothing was changed: ' : ''}${counts.join(', ')}.`);
  return totals.bad === 0;
}

async function destination(file: string, { out, json, dryRun }: ReportOptions) {
  if (dryRun || (json && !out)) return new Writable({ write: (_, __, done) => done() });
  if (!out) return process.stdout;
  const [source, target] = [await stat(file), await stat(out).catch(() => undefined)];
  if (source.ino === target?.ino && source.dev === target.dev) {
    throw new Error('--out is the file being imported. Choose another.');
  }
  return (await open(out, 'w', 0o600)).createWriteStream();
}
