import type { Command } from 'commander';
import { addPair, count } from '../options.ts';
import { dirOption, redisOption, withVouchers } from '../server-options.ts';
import { lastDayNote, warnIfInactive } from './order-text.ts';

interface Flags {
  readonly dir: string;
  readonly days?: number;
  readonly seats?: number;
  readonly plan?: string;
  readonly attribute?: Record<string, string>;
  readonly order?: string;
  readonly email?: string;
  readonly gift?: boolean;
  readonly link?: boolean;
  readonly redis?: string;
}

export function addVoucherCommand(program: Command): void {
  program
    .command('voucher')
    .description('mint a voucher and print its code')
    .addOption(dirOption().makeOptionMandatory())
    .option('--days <n>', 'how long it lasts (default: 30)', count)
    .option('--seats <n>', 'how many devices it serves (default: 1)', count)
    .option('--plan <id>', 'its plan (default: the first in the config)')
    .option('--attribute <name=value>', 'repeat it for each attribute of the plan', addPair)
    .option('--order <id>', 'your order id; the same id always prints the same code')
    .option('--email <address>', "the member's address, to find the order by")
    .option('--gift', 'its days start when it is redeemed')
    .option('--link', 'print the link to open in place of the code')
    .addOption(redisOption())
    .action(run);
}

async function run(flags: Flags): Promise<void> {
  const { order: orderId, plan, days, seats, email, gift, attribute: attributes } = flags;
  await withVouchers(flags, async (vouchers) => {
    const voucher = await vouchers.mint(
      { orderId, plan, days, seats, attributes, email, gift },
      { by: 'support' },
    );
    process.stdout.write(`${flags.link ? voucher.link : voucher.code}\n`);
    if (voucher.status === 'active')
      console.error(lastDayNote(await vouchers.member(voucher.orderId)));
    warnIfInactive(voucher);
  });
}
