// A members' CSV file as rows of named cells: finds its headings, and which platform wrote it.

import { type Cells, type Format, recognise } from './formats.ts';
import { type CsvRecord, recordsOf, type Source } from './records.ts';
import { quote, simplify } from './words.ts';

/** The headings that each field goes by, best first, as `simplify` leaves them. */
const HEADINGS = {
  id: ['orderid', 'order', 'stripecustomerid', 'customerid', 'memberid', 'userid', 'id'],
  email: ['email', 'emailaddress', 'customeremail', 'memberemail', 'useremail'],
  stripe: ['stripecustomerid', 'stripeconnectedcustomerid', 'gatewaycustomerid', 'customerid'],
  language: ['language', 'locale'],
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
  status: [
    ...['status', 'subscriptionstatus', 'memberstatus', 'membershipstatus', 'patronstatus'],
    ...['subscriptionstate', 'active', 'isactive'],
  ],
};

const DELIMITERS = [',', ';', '\t', '|'];
/** A title may stand above the headings. */
const LINES_BEFORE_HEADINGS = 20;
const MAX_COLUMNS = 1000;

export type Row = { line: number } & (Cells | { fault: string });

export interface MembersFile {
  readonly format: Format;
  /** The heading of each field that it has. */
  readonly fields: Map<string, string>;
  /** The headings of the columns that belong to no field. A format may still consult them. */
  readonly unread: string[];
  /** Each call reads the file again. */
  rows(): AsyncGenerator<Row>;
}

/**
 * Tries each delimiter until one of the first rows has an id or e-mail heading. `chosen` overrides
 * the heading of any field. Each of the plans' `attributes` is a field too.
 */
export async function openMembers(
  source: Source,
  attributes: string[],
  chosen: Record<string, string> = {},
): Promise<MembersFile> {
  const attributeHeadings = attributes.map((name) => [`attributes.${name}`, [simplify(name)]]);
  const usual: Record<string, readonly string[]> = {
    ...HEADINGS,
    ...Object.fromEntries(attributeHeadings),
  };
  if (Object.keys(chosen).some((field) => !Object.hasOwn(usual, field))) {
    throw new Error(`--column takes one of ${Object.keys(usual).join(', ')}.`);
  }
  const chosenHeadings = Object.entries(chosen).map(([field, heading]) => [
    field,
    [simplify(heading)],
  ]);

  let fault: string | undefined;
  for (const delimiter of DELIMITERS) {
    let skipped = 0;
    for await (const record of recordsOf(source, delimiter)) {
      if ('fault' in record) fault ??= `Line ${record.line}: ${record.fault}`;
      if ('fault' in record || skipped++ === LINES_BEFORE_HEADINGS) break;
      const header = record.cells;
      const simplified = header.slice(0, MAX_COLUMNS).map(simplify);
      const format = recognise(simplified);
      if (format.unusable) throw new Error(`${source.name} can't be used. ${format.unusable}`);
      const wanted = { ...usual, ...format.headings, ...Object.fromEntries(chosenHeadings) };
      const columns = findColumns(header, simplified, wanted);
      if (!columns.has('id') && !columns.has('email')) continue;
      const missing = Object.keys(chosen).find((field) => !columns.has(field));
      if (missing) throw new Error(`${source.name} has no column "${chosen[missing]}".`);
      const fields = new Map([...columns].map(([field, i]) => [field, header[i] as string]));
      const read = new Set(fields.values());
      const unread = header.slice(0, MAX_COLUMNS).filter((each) => each && !read.has(each));
      const layout = { header, simplified, columns, line: record.line };
      return { format, fields, unread, rows: () => rowsOf(recordsOf(source, delimiter), layout) };
    }
  }
  const advice =
    'It has no column headed "order id" or "email". Save it as CSV in UTF-8, and add such a ' +
    'heading or give --column id=HEADING.';
  throw new Error(`${source.name} can't be used. ${fault?.includes('1 MB') ? fault : advice}`);
}

/** Maps each field to the index of the first of its headings that the file has. */
function findColumns(header: string[], simplified: string[], wanted: Record<string, string[]>) {
  const columns = new Map<string, number>();
  for (const [field, names] of Object.entries(wanted)) {
    const name = names.find((candidate) => simplified.includes(candidate));
    if (name === undefined) continue;
    if (simplified.indexOf(name) !== simplified.lastIndexOf(name)) {
      const heading = quote(header[simplified.indexOf(name)] as string);
      throw new Error(`Two columns are headed ${heading}. Remove one.`);
    }
    columns.set(field, simplified.indexOf(name));
  }
  return columns;
}

interface Layout {
  readonly header: string[];
  /** The header, simplified. */
  readonly simplified: string[];
  readonly columns: Map<string, number>;
  readonly line: number;
}

async function* rowsOf(records: AsyncIterable<CsvRecord>, layout: Layout): AsyncGenerator<Row> {
  const { header, simplified, columns } = layout;
  const hasColumn = (heading: string): boolean => simplified.includes(heading);
  for await (const record of records) {
    if ('fault' in record) return yield record;
    const { line, cells } = record;
    // Skips the headings, also where they come again because two files were joined.
    if (line <= layout.line || header.every((heading, i) => heading === cells[i])) continue;
    const fields = Object.fromEntries([...columns].map(([field, i]) => [field, cells[i] ?? '']));
    if (cells.slice(header.length).some(Boolean)) {
      yield { line, fault: 'It has more cells than there are headings.' };
    } else if (Object.values(fields).some((cell) => cell.includes('\ufffd'))) {
      yield { line, fault: 'It is not in UTF-8. Save the file as "CSV UTF-8".' };
    } else {
      yield {
        line,
        fields,
        hasColumn,
        cell: (heading) => cells[simplified.indexOf(heading)] ?? '',
      };
    }
  }
}
