// `anonpass ledger`: commands on the ledger, which is the service's database of orders.

import type { Command } from 'commander';
import type { LedgerLocation } from '../../../server/src/ledger/place.ts';
import { addLedgerOptions } from '../server-options.ts';

interface Flags {
  readonly dir: string;
  readonly redis?: string;
  readonly empty?: boolean;
}

export function addLedgerCommand(program: Command): void {
  const ledger = program.command('ledger').description('back up and restore the ledger of orders');
  const subcommand = (name: string, description: string): Command =>
    addLedgerOptions(ledger.command(name).description(description));

  subcommand('backup <file>', 'copy the ledger into a file, also while servers run').action(backUp);
  subcommand('restore <file>', 'check a backup, and put it in place of the ledger').action(restore);
  subcommand('use', "make the ledger that these flags name this folder's own")
    .option('--empty', 'start a ledger with no orders, where there is none')
    .action(use);
}

/**
 * Opens the ledger's location, calls `work` with it and its name, and prints the lines returned.
 */
async function runLedgerCommand(
  { dir, redis: url }: Flags,
  work: (location: LedgerLocation, name: string) => Promise<string[]>,
): Promise<void> {
  const { createLogger } = await import('../../../common/src/node/logger.ts');
  const { SeedKeys } = await import('../../../server/src/keys/seed.ts');
  const { locationName } = await import('../../../server/src/ledger/place.ts');
  const { loadService } = await import('../../../server/src/service-dir.ts');
  const { withRedis } = await import('../../../server/src/stores.ts');
  const [keys, logger] = [await SeedKeys.load(await loadService({ dir })), createLogger()];
  const lines = await withRedis(url, { logger, durable: true }, async (redis) => {
    const location = { keys, dir, redis, logger };
    return work(location, locationName(location)).finally(() => redis?.close());
  });
  process.stdout.write(`${lines.join('\n')}\n`);
}

const ordersText = (count: number): string => `${count} ${count === 1 ? 'order' : 'orders'}`;

const previousLedgerNotice = (where: string): string =>
  `Until now this folder used ${where}. That is left as it is, and may hold orders or changes ` +
  'that this ledger lacks. Stop every server that still uses it.';

async function backUp(file: string, flags: Flags): Promise<void> {
  const { backUpLedger } = await import('../../../server/src/ledger/backup.ts');
  await runLedgerCommand(flags, async (location, name) => [
    `Backed up ${ordersText(await backUpLedger(location, file))} from ${name} to ${file}.`,
  ]);
}

async function restore(file: string, flags: Flags): Promise<void> {
  const { restoreLedger } = await import('../../../server/src/ledger/restore.ts');
  await runLedgerCommand(flags, async (location, name) => {
    const { orders, ledgerId, replaced, leftInRedis } = await restoreLedger(location, file);
    const lines = [`Restored ${ordersText(orders)} to ${name}, as the ledger ${ledgerId}.`];
    for (const { keptIn, differing } of replaced) {
      lines.push(`The ledger that it replaces is kept as ${keptIn}.`);
      if (differing === undefined) lines.push('That one cannot be read, so it was not compared.');
      else if (differing > 0) {
        lines.push(
          `The backup lacks ${ordersText(differing)} of that one, or has them in another state. ` +
            'To undo this, restore that file.',
        );
      }
    }
    if (leftInRedis) lines.push(previousLedgerNotice(`the ledger in Redis at ${leftInRedis}`));
    return [...lines, 'Repeat the billing calls that were made since the backup.'];
  });
}

async function use(flags: Flags): Promise<void> {
  const { useLedger } = await import('../../../server/src/ledger/use.ts');
  await runLedgerCommand(flags, async (location, name) => {
    const { ledgerId, orders, before } = await useLedger(location, flags);
    const lines = [
      `This folder now uses the ledger ${ledgerId} in ${name}: ${ordersText(orders)}.`,
    ];
    if (before?.store && before.label !== location.redis?.label) {
      lines.push(
        previousLedgerNotice(before.label ? `Redis at ${before.label}` : 'its ledger.sqlite'),
      );
    }
    return lines;
  });
}
