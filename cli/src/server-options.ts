import { type Command, Option } from 'commander';
import type { Vouchers } from '../../server/src/vouchers/billing.ts';
import { port } from './options.ts';

export function dirOption(): Option {
  return new Option('--dir <folder>', "the folder of the service's seed and config").env(
    'ANONPASS_DIR',
  );
}

export function redisOption(): Option {
  return new Option('--redis <url>', 'keep state in Redis, shared with other replicas').env(
    'ANONPASS_REDIS',
  );
}

/** Opens the ledger that the two flags above name, for the length of a call. */
export async function withVouchers(
  { dir, redis }: { dir: string; redis?: string },
  use: (vouchers: Vouchers) => unknown,
): Promise<void> {
  const { openVouchers } = await import('../../server/src/open-vouchers.ts');
  const vouchers = await openVouchers({ dir, redis });
  try {
    await use(vouchers);
  } finally {
    await vouchers.close();
  }
}

/** Not a flag, as every user of the machine can read a command line. */
export function siteSecret(): string | undefined {
  return process.env.ANONPASS_SITE_SECRET?.trim() || undefined;
}

/** The flags behind `ListenOptions`. */
export function addListenOptions(command: Command): Command {
  return command
    .addOption(
      new Option('--port <port>', 'the port to listen on, or 0 for any')
        .env('ANONPASS_PORT')
        .argParser(port)
        .makeOptionMandatory(),
    )
    .addOption(
      new Option('--host <address>', 'the address to listen on')
        .env('ANONPASS_HOST')
        .default('127.0.0.1'),
    )
    .addOption(
      new Option('--admin-port <port>', 'a private port, for metrics and administration')
        .env('ANONPASS_ADMIN_PORT')
        .argParser(port),
    )
    .addOption(
      new Option('--admin-host <address>', 'the address of the private port')
        .env('ANONPASS_ADMIN_HOST')
        .default('127.0.0.1'),
    );
}
