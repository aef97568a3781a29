import { pipeline } from 'node:stream/promises';
import { type Command, Option } from 'commander';
import type { Action, Member } from '../../../server/src/vouchers/members.ts';
import type { Amended, OrderChange, PageQuery } from '../../../server/src/vouchers/orders.ts';
import type { Vouchers } from '../../../server/src/vouchers/vouchers.ts';
import { addPair, count } from '../options.ts';
import { addLedgerOptions, withVouchers } from '../server-options.ts';
import { addImportSubcommand } from './order-import.ts';
import { countTable, historyLine, orderDetails, orderLine, warnIfInactive } from './order-text.ts';

interface Flags {
  readonly dir: string;
  readonly redis?: string;
  readonly json?: boolean;
}

const DEFAULT_DAYS = 30;
const PAGE_SIZE = 500;
const BY_SUPPORT = { by: 'support' } as const;
const FORCE_HELP = 'act even while earlier passes of this order still overlap';

/**
 * Makes a Commander action that opens the orders, and calls `act` with the subcommand's argument
 * (if it has one) and its flags.
 */
function orderAction<OwnFlags>(
  act: (vouchers: Vouchers, argument: string, flags: OwnFlags & Flags) => unknown,
) {
  return function (this: Command): Promise<void> {
    const flags = this.opts<OwnFlags & Flags>();
    return withVouchers(flags, (vouchers) => act(vouchers, this.args[0] as string, flags));
  };
}

function show(order: Member | Amended<Member>, { json }: Flags): void {
  if ('changed' in order && !order.changed) console.error('Nothing changed.');
  console.log(json ? JSON.stringify(order) : orderDetails(order));
}

async function amend(vouchers: Vouchers, id: string, action: Action, flags: Flags): Promise<void> {
  // The code and link are secrets, and are printed only when asked for.
  const { code, link, ...order } = await vouchers.act(id, action, BY_SUPPORT);
  show(order, flags);
  if (action.kind !== 'cancel') warnIfInactive(order);
}

export function addOrderCommand(program: Command): void {
  const order = program.command('order').description("look after members' orders");
  const subcommand = (usage: string, description: string): Command =>
    addLedgerOptions(order.command(usage).description(description)).option('--json', 'print JSON');

  subcommand('show <id>', 'show an order and its devices')
    .option('--link', 'with its link, to send again')
    .action(
      orderAction<{ link?: boolean }>(async (vouchers, id, flags) => {
        const revealed = flags.link ? await vouchers.reveal(id, BY_SUPPORT) : {};
        show({ ...(await vouchers.member(id)), ...revealed }, flags);
      }),
    );

  subcommand('search <text>', 'find members by address, order id or Stripe id').action(
    orderAction(async (vouchers, text, { json }) => {
      const members = await vouchers.search(text);
      if (json) return console.log(JSON.stringify({ members }));
      if (members.length === 0) throw new Error('No member has that address or id.');
      for (const member of members) console.log(`${orderLine(member)}\t${member.email ?? ''}`);
    }),
  );

  subcommand('history <id>', 'list what was done to an order, newest first').action(
    orderAction(async (vouchers, id, { json }) => {
      const history = await vouchers.history(id);
      console.log(json ? JSON.stringify({ history }) : history.map(historyLine).join('\n'));
    }),
  );

  subcommand('list', 'list orders, one on each line')
    .option('--plan <id>', 'only those of this plan')
    .addOption(
      new Option('--status <status>', 'only these').choices(['active', 'expired', 'cancelled']),
    )
    .option('--limit <n>', 'only one page, of up to this many', count)
    .option('--after <place>', 'go on from where a page ended')
    .action(orderAction<PageQuery>((vouchers, _, flags) => print(listOrders(vouchers, flags))));

  subcommand('count', 'count orders by plan and status').action(
    orderAction(async (vouchers, _, { json }) => {
      const counted = await vouchers.count();
      console.log(json ? JSON.stringify(counted) : countTable(counted));
    }),
  );

  addImportSubcommand(subcommand);

  subcommand('extend <id>', "move an order's end forwards")
    .option('--days <n>', `add to its end, or to today if later (default: ${DEFAULT_DAYS})`, count)
    .addOption(new Option('--until <date>', 'its new end, such as 2030-12-31').conflicts('days'))
    .action(
      orderAction<{ days?: number; until?: string }>(async (vouchers, id, flags) => {
        const { days = DEFAULT_DAYS, until } = flags;
        const { parseEnd } = await import('../../../membership/src/imports/dates.ts');
        const extension = until === undefined ? { days } : { endsAt: parseEnd(until) };
        await amend(vouchers, id, { kind: 'extend', ...extension }, flags);
      }),
    );

  subcommand('change <id>', "change an order's plan, seats or attributes")
    .option('--plan <id>', "served at once, beside the old plan's passes")
    .option('--no-overlap', "start the plan only after the old plan's passes")
    .option('--force', FORCE_HELP)
    .option('--seats <n>', 'how many devices it serves', count)
    .option('--attribute <name=value>', 'repeat it for each attribute', addPair)
    .action(
      orderAction<OrderChange & { attribute?: Record<string, string> }>(
        async (vouchers, id, flags) => {
          const { plan, seats, overlap, force, attribute: attributes } = flags;
          if (!plan && !seats && !attributes) {
            throw new Error('Give --plan, --seats or --attribute.');
          }
          const change = { plan, seats, overlap, force, attributes };
          await amend(vouchers, id, { kind: 'change', ...change }, flags);
        },
      ),
    );

  subcommand('cancel <id>', 'issue no more passes').action(
    orderAction((vouchers, id, flags) => amend(vouchers, id, { kind: 'cancel' }, flags)),
  );

  subcommand('resume <id>', 'undo a cancellation').action(
    orderAction((vouchers, id, flags) => amend(vouchers, id, { kind: 'resume' }, flags)),
  );

  subcommand('erase <id>', "remove a member's address and name for good").action(
    orderAction(async (vouchers, id, flags) => show(await vouchers.erase(id, BY_SUPPORT), flags)),
  );

  subcommand('replace-device <id>', "print a new code, which takes a lost device's seat at once")
    .option('--device <id>', 'which one, if the order has several')
    .option('--link', 'print the link to open in place of the code')
    .option('--force', FORCE_HELP)
    .action(
      orderAction<{ device?: string; link?: boolean; force?: boolean }>(
        async (vouchers, id, flags) => {
          const { device: deviceId, force, link, json } = flags;
          const action = { kind: 'replaceDevice', deviceId, force } as const;
          const replaced = await vouchers.act(id, action, BY_SUPPORT);
          console.log(json ? JSON.stringify(replaced) : link ? replaced.link : replaced.code);
          warnIfInactive(replaced);
        },
      ),
    );
}

/** Waits while stdout is full, and stops quietly if it is closed early, as by `head`. */
function print(texts: AsyncIterable<string>): Promise<void> {
  return pipeline(texts, process.stdout, { end: false }).catch((error) => {
    if (error.code !== 'EPIPE') throw error;
  });
}

/** Yields the output a page at a time, so that a large ledger is never all in memory. */
async function* listOrders(vouchers: Vouchers, flags: PageQuery & Flags): AsyncGenerator<string> {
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
