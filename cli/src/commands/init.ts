import { isIP } from 'node:net';
import { join } from 'node:path';
import { type Command, Option } from 'commander';
import { isLoopbackHost } from '../../../common/src/loopback.ts';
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
      "let readers subscribe with nothing installed, and keep their wallets at this origin (default: the site's wallet. subdomain; on localhost, the site's own origin)",
      httpUrl,
    )
    .action(run);
}

/**
 * Picks the `wallet.` subdomain for readers' wallets, since at the site's own origin every script,
 * such as an advertisement, could read them. The first site that is not on loopback is used.
 * Returns undefined if there is none, and throws if that site is an IP address.
 */
function chooseWalletOrigin(sites: readonly string[]): string | undefined {
  const url = sites.map((site) => new URL(site)).find(({ hostname }) => !isLoopbackHost(hostname));
  if (!url) return undefined;
  if (isIP(url.hostname.replace(/[[\]]/g, ''))) {
    throw new Error(
      `${url.host} has no subdomain for wallets. Give the site a host name, or name a second ` +
        `origin on the same address, as in --in-page https://${url.hostname}:8443.`,
    );
  }
  url.hostname = `wallet.${url.hostname.replace(/^www\./, '')}`;
  return url.origin;
}

async function run(flags: Flags): Promise<void> {
  const { dir, origin, name, authUrl, epoch, period, suite, inPage } = flags;
  const { initService } = await import('../../../server/src/service-dir.ts');
  const walletOrigin = inPage === true ? chooseWalletOrigin(origin) : inPage;
  const serviceId = await initService(dir, {
    name,
    origins: origin,
    authUrl,
    inPage: walletOrigin ? { origin: walletOrigin } : inPage === true || undefined,
    epochSeconds: epoch,
    periodSeconds: period,
    plans: [{ id: 'standard', name: 'Standard', suite }],
  });
  process.stdout.write(
    `service id: ${serviceId}\n` +
      `Back up ${join(dir, 'seed.json')} and keep it secret: every key comes from it.\n` +
      (walletOrigin
        ? `Readers' wallets will live at ${walletOrigin}. Send that host to the same server as the site.\n`
        : '') +
      `Check the plans in ${join(dir, 'config.json')}. Then run anonpass serve, or start your app if it uses the middleware.\n`,
  );
}
