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

/** Adds the two flags that say where the orders are kept. */
export function addLedgerOptions(command: Command): Command {
  return command.addOption(dirOption().makeOptionMandatory()).addOption(redisOption());
}

/** Opens the orders that `--dir` and `--redis` name, and closes them when `use` is done. */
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

/**
 * The secret with which the gateway signs its requests to the site. It is not a flag, because every
 * user of the machine can read a command line.
 */
export function siteSecret(): string | undefined {
  return process.env.ANONPASS_SITE_SECRET?.trim() || undefined;
}

/** Resolves once the Redis of `--redis`, if there is one, answers. */
export async function awaitRedis(url: string | undefined): Promise<void> {
  if (url === undefined) return;
  const { createLogger } = await import('../../common/src/node/logger.ts');
  const { waitForRedis } = await import('../../common/src/node/redis-wait.ts');
  await waitForRedis(url, createLogger());
}

/**
 * Lets only one of these flags take effect. A container image or a unit may set the variable of
 * one, so a flag on the command line beats any variable. Among variables, the first listed wins.
 */
export function allowOnlyOneOf(command: Command, ...flags: string[]): Command {
  return command.hook('preAction', () => {
    const options = flags.flatMap((flag) => command.options.filter(({ long }) => long === flag));
    const setBy = (source: string): Option[] =>
      options.filter((option) => command.getOptionValueSource(option.attributeName()) === source);
    const [typed, variables] = [setBy('cli'), setBy('env')];
    if (typed.length > 1) {
      command.error(`error: ${typed.map(({ long }) => long).join(' cannot be used with ')}`);
    }
    for (const option of [...typed, ...variables].slice(1)) {
      command.setOptionValue(option.attributeName(), undefined);
    }
  });
}

/**
 * Ignores the variable if it holds a URL: Kubernetes sets ANONPASS_PORT=tcp://… by itself when a
 * Service is named anonpass.
 */
function portOption(flags: string, description: string, variable: string): Option {
  const option = new Option(flags, description).argParser(port);
  return /^(?:tcp|udp|sctp):/.test(process.env[variable] ?? '') ? option : option.env(variable);
}

export function addListenOptions(command: Command): Command {
  return command
    .addOption(
      portOption('--port <port>', 'the port to listen on, or 0 for any', 'ANONPASS_PORT').default(
        8080,
      ),
    )
    .addOption(
      new Option('--host <address>', 'the address to listen on')
        .env('ANONPASS_HOST')
        .default('127.0.0.1'),
    )
    .addOption(
      portOption(
        '--admin-port <port>',
        'a private port, for metrics and administration',
        'ANONPASS_ADMIN_PORT',
      ),
    )
    .addOption(
      new Option('--admin-host <address>', 'the address of the private port')
        .env('ANONPASS_ADMIN_HOST')
        .default('127.0.0.1'),
    );
}
