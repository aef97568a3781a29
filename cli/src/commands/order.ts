import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { Vouchers } from '../../../server/src/vouchers/billing.ts';
import type {
  Amended,
  OrderChange,
  PageQuery,
  Voucher,
} from '../../../server/src/vouchers/orders.ts';
import { addPair, wholeNumber } from '../options.ts';
import type { ImportOptions } from '../orders/import.ts';
import type { ReportOptions } from '../orders/import-report.ts';
import { countTable, orderDetails, orderLine, warnIfInactive } from '../orders/text.ts';
import { dirOption, redisOption, withVouchers } from '../server-options.ts';

interface Flags {
  readonly dir: string;
  readonly redis?: string;
  readonly json?: boolean;
}

const DEFAULT_DAYS = 30;
const PAGE_SIZE = 500;
const count = wholeNumber(1, 1_000_000);

/** Commander passes the verb's one argument, if it has one, and then its flags. */
function run<Own>(act: (vouchers: Vouchers, argument: string, flags: Own & Flags) => unknown) {
  return function (this: Command): Promise<void> {
    const flags = this.opts<Own & Flags>();
    return withVouchers(flags, (vouchers) => act(vouchers, this.args[0] as string, flags));
  };
}

function show(order: Voucher | Amended, { json }: Flags): void {
  if ('changed' in order && !order.changed) console.error('Nothing changed.');
  console.log(json ? JSON.stringify(order) : orderDetails(order));
}

function showServed(order: Amended, flags: Flags): void {
  show(order, flags);
  warnIfInactive(order);
}

export function addOrderCommand(program: Command): void {
  const order = program.command('order').description("look after members' orders");
  const verb = (usage: string, description: string): Command =>
    order
      .command(usage)
      .description(description)
      .addOption(dirOption().makeOptionMandatory())
      .addOption(redisOption())
      .option('--json', 'print JSON');

  verb('show <id>', 'show an order and its devices')
    .option('--link', 'with its link, to send again')
    .action(
      run<{ link?: boolean }>(async (vouchers, id, flags) =>
        show(await (flags.link ? vouchers.reveal(id) : vouchers.inspect(id)), flags),
      ),
    );

  verb('list', 'list orders, one on each line')
    .option('--plan <id>', 'only those of this plan')
    .addOption(
      new Option('--status <status>', 'only these').choices(['active', 'expired', 'cancelled']),
    )
    .option('--limit <n>', 'only one page, of up to this many', count)
    .option('--after <place>', 'go on from where a page ended')
    .action(run<PageQuery>((vouchers, _, flags) => print(listing(vouchers, flags))));

  verb('count', 'count orders by plan and status').action(
    run(async (vouchers, _, { json }) => {
      const counted = await vouchers.count();
      console.log(json ? JSON.stringify(counted) : countTable(counted));
    }),
  );

  verb('import <file>', "mint an order for each row of a members' CSV, and print their links")
    .option('--out <file>', 'write the links to this file')
    .option('--dry-run', 'check every row, and change nothing')
    .option('--column <field=heading>', "a field's column, such as end=Renews", addPair)
    .addOption(new Option('--dates <order>', 'how to read 01/02/2030').choices(['dmy', 'mdy']))
    .option('--map-plan <name=id>', "a plan's name in the file, such as Gold=premium", addPair)
    .option('--plan <id>', 'for rows with no plan')
    .option('--seats <n>', 'for rows with no seats (default: 1)', count)
    .option('--days <n>', 'for rows with no end', count)
    .action(run(importFile));

  verb('extend <id>', "move an order's end forwards")
    .option('--days <n>', `add to its end, or to today if later (default: ${DEFAULT_DAYS})`, count)
    .addOption(new Option('--until <date>', 'its new end, such as 2030-12-31').conflicts('days'))
    .action(
      run<{ days?: number; until?: string }>(async (vouchers, id, flags) => {
        const { days = DEFAULT_DAYS, until } = flags;
        const { parseEnd } = await import('../orders/dates.ts');
        const extension = until === undefined ? { days } : { endsAt: parseEnd(until) };
        showServed(await vouchers.extend(id, extension), flags);
      }),
    );

  verb('change <id>', "change an order's plan, seats or attributes")
    .option('--plan <id>', "served at once, beside the old plan's passes")
    .option('--no-overlap', "start the plan only after the old plan's passes")
    .option('--seats <n>', 'how many devices it serves', count)
    .option('--attribute <name=value>', 'repeat it for each attribute', addPair)
    .action(
      run<OrderChange & { attribute?: Record<string, string> }>(async (vouchers, id, flags) => {
        const { plan, seats, overlap, attribute: attributes } = flags;
        if (!plan && !seats && !attributes) {
          throw new Error('Give --plan, --seats or --attribute.');
        }
        showServed(await vouchers.change(id, { plan, seats, overlap, attributes }), flags);
      }),
    );

  verb('cancel <id>', 'issue no more passes').action(
    run(async (vouchers, id, flags) => show(await vouchers.cancel(id), flags)),
  );

  verb('resume <id>', 'undo a cancellation').action(
    run(async (vouchers, id, flags) => showServed(await vouchers.resume(id), flags)),
  );

  verb('replace-device <id>', "print a new code, which takes a lost device's seat at once")
    .option('--device <id>', 'which one, if the order has several')
    .option('--link', 'print the link to open in place of the code')
    .action(
      run<{ device?: string; link?: boolean }>(async (vouchers, id, { device, link, json }) => {
        const replaced = await vouchers.replaceDevice(id, { deviceId: device });
        console.log(json ? JSON.stringify(replaced) : link ? replaced.link : replaced.code);
        warnIfInactive(replaced);
      }),
    );
}

/** Waits for a slow reader, and stops quietly for one that has had enough, such as `head`. */
function print(texts: AsyncIterable<string>): Promise<void> {
  return pipeline(texts, process.stdout).catch((error) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

async function* listing(vouchers: Vouchers, flags: PageQuery & Flags): AsyncGenerator<string> {
  const { json, plan, status, limit } = flags;
  let next = flags.after;
  let listed = 0;
  if (json) yield '{"orders":[';
  do {
    const page = await vouchers.listPage({ plan, status, limit: limit ?? PAGE_SIZE, after: next });
    const text = page.orders.map((order) =>
      json ? `${listed++ ? ',' : ''}${JSON.stringify(order)}` : `${orderLine(order)}\n`,
    );
    yield text.join('');
    next = page.next;
  } while (next && !limit);
  if (json) yield next ? `],"next":"${next}"}\n` : ']}\n';
  else if (next) console.error(`For the next page, add: --after ${next}`);
}

async function importFile(
  vouchers: Vouchers,
  file: string,
  flags: ImportOptions & ReportOptions & Flags,
): Promise<void> {
  const { loadService } = await import('../../../server/src/service-dir.ts');
  const { importMembers } = await import('../orders/import.ts');
  const { reportColumns, reportImport } = await import('../orders/import-report.ts');
  const { plans } = (await loadService({ dir: flags.dir })).config;
  const results = await importMembers(file, vouchers, plans, {
    ...flags,
    onColumns: reportColumns,
  });
  if (!(await reportImport(file, results, flags))) process.exitCode = 1;
}
