// A members' CSV file as rows of named cells, one at a time.

import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { type CsvError, type Info, parse } from 'csv-parse';

/** The headings that each field goes by, best first, as `simplify` leaves them. */
const HEADINGS = {
  id: ['orderid', 'order', 'stripecustomerid', 'customerid', 'memberid', 'userid', 'id'],
  email: ['email', 'emailaddress', 'customeremail', 'memberemail', 'useremail'],
  plan: [
    ...['plan', 'planid', 'planname', 'tier', 'tiers', 'level'],
    ...['membership', 'membershiplevel', 'membershipname', 'membershipplan'],
  ],
  seats: ['seats', 'devices', 'quantity'],
  end: [
    ...['end', 'ends', 'endsat', 'enddate', 'until', 'paiduntil', 'paidthrough', 'validuntil'],
    ...['expires', 'expiresat', 'expireson', 'expiry', 'expirydate', 'expiration'],
    ...['expirationdate', 'currentperiodend', 'renewaldate', 'nextchargedate', 'nextpaymentdate'],
  ],
  days: ['days'],
  status: ['status', 'subscriptionstatus', 'memberstatus', 'membershipstatus', 'patronstatus'],
};

const DELIMITERS = [',', ';', '\t', '|'];
/** A title may stand above the headings. */
const LINES_BEFORE_HEADINGS = 20;
const MAX_ROW_BYTES = 128 * 1024;

/** `cells` has the fields that the file has a column for. `line` is where the row ends. */
export type Row = { line: number } & ({ cells: Record<string, string> } | { fault: string });

export interface MembersFile {
  /** The heading of each field that it has. */
  readonly fields: Map<string, string>;
  readonly unread: string[];
  readonly rows: AsyncGenerator<Row>;
}

export function simplify(text: string): string {
  return text.toLowerCase().replace(/\([^)]*\)|[^\p{L}\p{N}]/gu, '');
}

/** `chosen` gives the heading of any field, and `attributes` are fields too. */
export async function openMembers(
  file: string,
  attributes: string[],
  chosen: Record<string, string> = {},
): Promise<MembersFile> {
  const own = attributes.map((name) => [`attributes.${name}`, [simplify(name)]] as const);
  const headings = new Map<string, readonly string[]>([...Object.entries(HEADINGS), ...own]);
  for (const [field, heading] of Object.entries(chosen)) {
    if (!headings.has(field)) {
      throw new Error(`--column takes one of ${[...headings.keys()].join(', ')}.`);
    }
    headings.set(field, [simplify(heading)]);
  }

  for (const delimiter of DELIMITERS) {
    const records = recordsOf(file, delimiter);
    for (let skipped = 0; skipped < LINES_BEFORE_HEADINGS; skipped++) {
      const { value } = await records.next();
      if (!value || 'fault' in value) break;
      const columns = findColumns(value.record, headings);
      if (!columns.has('id') && !columns.has('email')) continue;
      const missing = Object.keys(chosen).find((field) => !columns.has(field));
      if (missing) throw new Error(`${file} has no column "${chosen[missing]}".`);
      const header: string[] = value.record;
      const fields = new Map([...columns].map(([field, i]) => [field, header[i] as string]));
      const unread = header.filter((heading) => heading && ![...fields.values()].includes(heading));
      return { fields, unread, rows: rowsOf(records, columns, header) };
    }
    await records.return(undefined);
  }
  throw new Error(
    `${file} has no column headed "order id" or "email". Save it as CSV in UTF-8, and add such ` +
      'a heading or give --column id=HEADING.',
  );
}

function findColumns(record: string[], headings: Map<string, readonly string[]>) {
  const found = record.map(simplify);
  const columns = new Map<string, number>();
  for (const [field, names] of headings) {
    const name = names.find((candidate) => found.includes(candidate));
    if (name === undefined) continue;
    if (found.indexOf(name) !== found.lastIndexOf(name)) {
      throw new Error(`Two columns are headed "${record[found.indexOf(name)]}". Remove one.`);
    }
    columns.set(field, found.indexOf(name));
  }
  return columns;
}

type Records = AsyncGenerator<{ line: number } & ({ record: string[] } | { fault: string })>;

async function* recordsOf(file: string, delimiter: string): Records {
  let line = 0;
  const parser = parse({
    delimiter,
    bom: true,
    info: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    max_record_size: MAX_ROW_BYTES,
    // A stream that fails drops the rows that it has read ahead.
    skip_records_with_error: true,
    on_skip: (error) => void parser.push({ error }),
  });
  const items: AsyncIterable<{ record: string[]; info: Info } | { error: CsvError }> = pipeline(
    createReadStream(file),
    parser,
    () => {},
  );
  for await (const item of items) {
    if ('error' in item) {
      yield {
        line: line + 1,
        fault: 'A quote is left open, so the rest of the file was not read.',
      };
      return;
    }
    line = item.info.lines;
    // Spreadsheets keep leading zeros with ="007".
    const record = item.record.map((cell) =>
      cell
        .replace(/\p{Cf}/gu, '')
        .trim()
        .replace(/^="(.*)"$/, '$1'),
    );
    if (record.some(Boolean)) yield { line, record };
  }
}

async function* rowsOf(
  records: Records,
  columns: Map<string, number>,
  header: string[],
): AsyncGenerator<Row> {
  for await (const item of records) {
    if ('fault' in item) {
      yield item;
      continue;
    }
    const { line, record } = item;
    // Files that were joined repeat their headings.
    if (header.every((heading, i) => heading === record[i])) continue;
    const cells = Object.fromEntries([...columns].map(([field, i]) => [field, record[i] ?? '']));
    if (record.slice(header.length).some(Boolean)) {
      yield { line, fault: 'It has more cells than there are headings.' };
    } else if (Object.values(cells).some((cell) => cell.includes('\ufffd'))) {
      yield { line, fault: 'It is not in UTF-8. Save the file as "CSV UTF-8".' };
    } else yield { line, cells };
  }
}
