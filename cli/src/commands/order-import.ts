import { createReadStream } from 'node:fs';
import { type Command, Option } from 'commander';
import type { ImportOptions } from '../../../membership/src/imports/import.ts';
import type { ReportOptions } from '../../../membership/src/imports/report.ts';
import { addPair, count } from '../options.ts';
import { withVouchers } from '../server-options.ts';

interface Flags extends ImportOptions, ReportOptions {
  readonly dir: string;
  readonly redis?: string;
}

/** `subcommand` adds a subcommand of `anonpass order`, with the flags that all of them take. */
export function addImportSubcommand(
  subcommand: (usage: string, description: string) => Command,
): void {
  subcommand(
    'import <file>',
    'give each paying member in a CSV file an order, and print their links',
  )
    .option('--out <file>', 'write the links to this file')
    .option('--dry-run', "print each row's dates, and change nothing")
    .option('--column <field=heading>', "a field's column, such as end=Renews", addPair)
    .addOption(new Option('--dates <order>', 'how to read 01/02/2030').choices(['dmy', 'mdy']))
    .option('--map-plan <name=id>', "a plan's name in the file, such as Gold=premium", addPair)
    .option('--plan <id>', 'for rows with no plan')
    .option('--seats <n>', 'for rows with no seats (default: 1)', count)
    .option('--days <n>', 'for rows with no end', count)
    .action(run);
}

function run(file: string, flags: Flags): Promise<void> {
  return withVouchers(flags, async (vouchers) => {
    const { loadService } = await import('../../../server/src/service-dir.ts');
    const { importMembers } = await import('../../../membership/src/imports/import.ts');
    const { reportImport } = await import('../../../membership/src/imports/report.ts');
    const { plans, stripe } = (await loadService({ dir: flags.dir })).config;
    const source = { name: file, open: () => createReadStream(file) };
    const started = await importMembers(source, vouchers, plans, { ...flags, stripe });
    if (!(await reportImport(file, started, flags))) process.exitCode = 1;
  });
}
