// What `anonpass order import` writes: the links or a dry run's dates, each refused row, the totals.

import { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { stringify } from 'csv-stringify';
import { isoOrEmpty } from '../time.ts';
import type { Import, ImportedRow, RefusedRow } from './import.ts';
import { createLinksFile } from './links-file.ts';
import { quote } from './words.ts';

const MAX_ROWS_IN_JSON = 1000;
const LINK_COLUMNS = ['order_id', 'email', 'plan', 'ends_at', 'link'];
const DRY_RUN_COLUMNS = 'line outcome member plan seats ends_at grace_days reads_until'.split(' ');

export interface ReportOptions {
  readonly out?: string;
  readonly json?: boolean;
  readonly dryRun?: boolean;
}

export const emptyTotals = () => ({ created: 0, extended: 0, unchanged: 0, skipped: 0, bad: 0 });

/**
 * Says how the columns were read, so that a person can spot a mistake. If a status column were
 * missed, former members would get orders.
 */
export function describeColumns({ format, fields, unread, lacksStatus }: Import): string[] {
  const read = [...fields].map(([field, heading]) => `${field} from ${quote(heading)}`);
  return [
    `Reading it as ${format}: ${read.join(', ')}.`,
    ...(unread.length > 0 ? [`Other columns: ${unread.slice(0, 60).map(quote).join(', ')}.`] : []),
    ...(lacksStatus ? ['With no column of statuses, everyone counts as active.'] : []),
  ];
}

function linkRow({ member, link }: ImportedRow) {
  const { orderId, email, plan, endsAt } = member;
  return { order_id: orderId, email, plan, ends_at: isoOrEmpty(endsAt), link };
}

function dryRunRow({ line, outcome, member, graceDays }: ImportedRow) {
  const { orderId, email, plan, seats, endsAt, readsUntil } = member;
  const dates = {
    ends_at: isoOrEmpty(endsAt),
    grace_days: graceDays,
    reads_until: isoOrEmpty(readsUntil),
  };
  return { line, outcome, member: email ?? orderId, plan, seats, ...dates };
}

/** Runs the import, and gives whether every row was good. */
export async function reportImport(
  path: string,
  started: Import,
  { out, json, dryRun = false }: ReportOptions,
): Promise<boolean> {
  const totals = emptyTotals();
  const refused: RefusedRow[] = [];
  const dates: object[] = [];

  async function* rows(): AsyncGenerator<object> {
    for await (const result of started.results) {
      totals[result.outcome]++;
      if ('reason' in result) {
        console.error(`Line ${result.line}, ${result.outcome}: ${result.reason}`);
        if (refused.length < MAX_ROWS_IN_JSON) refused.push(result);
      } else if (dryRun) {
        if (dates.length < MAX_ROWS_IN_JSON) dates.push(dryRunRow(result));
        yield dryRunRow(result);
      } else yield linkRow(result);
    }
  }

  const file = out && !dryRun ? await createLinksFile(out, path) : undefined;
  try {
    for (const line of describeColumns(started)) console.error(line);
    const columns = dryRun ? DRY_RUN_COLUMNS : LINK_COLUMNS;
    const csv = stringify({ columns, header: true, quoted: true, escape_formulas: true });
    const nowhere = new Writable({ write: (_, __, done) => done() });
    const target = file?.stream ?? (json ? nowhere : process.stdout);
    // Standard output may be a socket, which ending would close for the rest of a script too.
    await pipeline(rows, csv, target, { end: target !== process.stdout });
    await file?.keep();
  } finally {
    await file?.close();
  }
  const counts = Object.entries(totals).map(([outcome, count]) => `${count} ${outcome}`);
  if (json) console.log(JSON.stringify({ dryRun, ...totals, refused, ...(dryRun && { dates }) }));
  else console.error(`${dryRun ? 'Dry run, so nothing was changed: ' : ''}${counts.join(', ')}.`);
  return totals.bad === 0;
}
