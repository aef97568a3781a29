import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { httpUrl, wholeNumber } from '../options.ts';
import { dirOption } from '../server-options.ts';

interface Flags {
  readonly dir: string;
  readonly origin: string[];
  readonly name?: string;
  readonly authUrl?: string;
  readonly epoch?: number;
  readonly period?: number;
  readonly inPage?: string | true;
  readonly suite: 'keyed' | 'public';
}

const seconds = wholeNumber(1, Number.MAX_SAFE_INTEGER);

export function addInitCommand(program: Command): void {
  program
    .command('init')
    .description("make a service's seed and config")
    .addOption(dirOption().makeOptionMandatory())
    .requiredOption(
      '--origin <url>',
      "an origin of the site; repeat it for each of the site's origins",
      (url, earlier: string[] = []) => [...earlier, httpUrl(url)],
    )
    .option('--name <name>', "what subscribers see (default: the first origin's host)")
    .option('--auth-url <url>', "the auth server's origin (default: the first origin)", httpUrl)
    .option('--epoch <seconds>', 'how often a session re-ups (default: 15)', seconds)
    .option(
      '--period <seconds>',
      'how long a pass lasts, in whole epochs (default: a week)',
      seconds,
    )
    .addOption(
      new Option('--suite <suite>', 'public lets a transit gate check passes with no secret')
        .choices(['keyed', 'public'])
        .default('keyed'),
    )
    .option(
      '--in-page [origin]',
      'let readers subscribe with nothing installed; an origin of its own keeps wallets from the site',
      httpUrl,
    )
    .action(run);
}

async function run({
  dir,
  origin,
  name,
  authUrl,
  epoch,
  period,
  suite,
  inPage,
}: Flags): Promise<void> {
  const { initService } = await import('../../../server/src/service-dir.ts');
  const serviceId = await initService(dir, {
    name,
    origins: origin,
    authUrl,
    inPage: typeof inPage === 'string' ? { origin: inPage } : inPage,
    epochSeconds: epoch,
    periodSeconds: period,
    plans: [{ id: 'standard', name: 'Standard', suite }],
  });
  process.stdout.write(
    `service id: ${serviceId}\n` +
      `Back up ${join(dir, 'seed.json')} and keep it secret: every key comes from it.\n` +
      `Check the plans in ${join(dir, 'config.json')}, then run anonpass serve.\n`,
  );
}
