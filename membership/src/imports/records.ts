// The records of a CSV file, one at a time, in bounded memory.

import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream';
import { type CsvError, type Info, parse } from 'csv-parse';

const MAX_ROW_BYTES = 1024 * 1024;
/** The parser builds an error for each row of another width than the first, which is slow. */
const MAX_UNEVEN_EMPTY_ROWS = 10_000;

/** A file that can be read more than once. */
export interface Source {
  readonly name: string;
  /** Gives chunks of up to 64 kB, as a file stream does. */
  open(): Readable;
}

/**
 * `line` is the line on which the record ends or, if it could not be parsed, the line after the
 * previous record. A record with a fault is always the last.
 */
export type CsvRecord = { line: number } & ({ cells: string[] } | { fault: string });

type Parsed = { record: string[]; info: Info } | { error: CsvError | 'too long' };

export async function* recordsOf(source: Source, delimiter: string): AsyncGenerator<CsvRecord> {
  const parser = parse({
    delimiter,
    bom: true,
    info: true,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: true,
    relax_quotes: true,
    relax_column_count: true,
    skip_empty_lines: true,
    // Errors are passed on as items, because a failed stream would drop the rows before them.
    skip_records_with_error: true,
    on_skip: (error) => void parser.push({ error }),
  });

  // Ends the input at an overlong row. The parser's own limit does not count empty cells, so a
  // line of commas would pass it.
  async function* limitRows(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let [rowsEnded, rowBytes] = [0, 0];
    for await (const chunk of chunks) {
      const rows = parser.info.records + parser.info.empty_lines;
      rowBytes = chunk.length + (rows === rowsEnded ? rowBytes : 0);
      rowsEnded = rows;
      if (rowBytes > MAX_ROW_BYTES) return void parser.push({ error: 'too long' });
      yield chunk;
    }
  }

  let [line, width, unevenEmptyRows] = [0, 0, 0];
  const items: AsyncIterable<Parsed> = pipeline(source.open(), limitRows, parser, () => {});
  for await (const item of items) {
    if ('error' in item) {
      const spansLines = parser.info.lines > line + 1 + parser.info.empty_lines;
      const cause = faultOf(item.error, spansLines);
      return yield { line: line + 1, fault: `${cause}, so the rest of the file was not read.` };
    }
    line = item.info.lines;
    width ||= item.record.length;
    if (!item.record.some(Boolean)) {
      if (item.record.length === width || ++unevenEmptyRows <= MAX_UNEVEN_EMPTY_ROWS) continue;
      const cause = 'Over 10,000 rows hold only separators';
      return yield { line, fault: `${cause}, so the rest of the file was not read.` };
    }
    const cells = item.record.map(cleanCell);
    if (cells.some(Boolean)) yield { line, cells };
  }
}

/** Only a quoted cell can hold a line break, so a row of many lines has an open quote. */
function faultOf(error: CsvError | 'too long', spansLines: boolean): string {
  if (error === 'too long' && !spansLines) return 'The row is longer than 1 MB';
  return error === 'too long' || error.code === 'CSV_QUOTE_NOT_CLOSED'
    ? 'A quote is left open'
    : 'Text follows a closing quote';
}

/** Removes invisible characters, and unwraps ="007", with which spreadsheets keep leading zeros. */
function cleanCell(cell: string): string {
  return cell
    .replace(/\p{Cf}/gu, '')
    .trim()
    .replace(/^="(.*)"$/, '$1');
}
