import { type Command, Option } from 'commander';
import type { ListenOptions } from '../../../common/src/node/run-server.ts';
import {
  addListenOptions,
  allowOnlyOneOf,
  awaitRedis,
  dirOption,
  redisOption,
  siteSecret,
} from '../server-options.ts';
import { addSiteOptions, openSite, type SiteFlags } from '../site-options.ts';

interface Flags extends ListenOptions, SiteFlags {
  readonly dir?: string;
  readonly bundle?: string;
  readonly redis?: string;
}

export function addServeCommand(program: Command): void {
  const command = program
    .command('serve')
    .description('run the auth server, and with --upstream or --files a gateway too')
    .addOption(dirOption())
    .addOption(
      new Option('--bundle <file>', 'run from anonpass bundle, in place of --dir').env(
        'ANONPASS_BUNDLE',
      ),
    )
    .addOption(redisOption());
  addSiteOptions(command);
  allowOnlyOneOf(command, '--files', '--upstream');
  allowOnlyOneOf(command, '--bundle', '--dir');
  addListenOptions(command).action(run);
}

async function run(flags: Flags): Promise<void> {
  const { config: configFile, redis } = flags;
  const upstream = await openSite(flags, flags.dir);
  if (configFile && !upstream)
    throw new Error('--config is for the gateway, so give --upstream or --files.');
  // The token is not a flag, because every user of the machine can read a command line.
  const adminToken = process.env.ANONPASS_ADMIN_TOKEN?.trim() || undefined;
  if (adminToken && flags.adminPort === undefined) {
    throw new Error('ANONPASS_ADMIN_TOKEN is set, so give the admin API a port with --admin-port.');
  }
  await awaitRedis(redis);
  const { runServer } = await import('../../../common/src/node/run-server.ts');
  const { createRunnable } = await import('../../../server/src/runnable.ts');
  const { addMembership } = await import('./serve-membership.ts');
  const { auth, trustProxy, runnable: authOnly } = await createRunnable({ ...flags, adminToken });
  const { runnable, memberPages, withWebhook } = await addMembership(auth, authOnly, flags.dir);
  if (!upstream) return runServer(withWebhook(runnable), flags);

  const { createGateway } = await import('../../../gateway-plugin/src/gateway.ts');
  const { logger, metrics } = runnable;
  const options = { auth, upstream, configFile, redis, trustProxy, logger, metrics, memberPages };
  const gateway = await createGateway({ ...options, siteSecret: siteSecret() }).catch(
    async (error) => {
      await runnable.close();
      throw error;
    },
  );
  const onServerAndGateway = (step: 'ready' | 'close') => async () =>
    void (await Promise.all([gateway[step](), runnable[step]()]));
  // The gateway takes over the public port, and passes the auth server's routes on to it.
  const server = {
    ...runnable,
    ...gateway,
    ready: onServerAndGateway('ready'),
    close: onServerAndGateway('close'),
  };
  await runServer(withWebhook(server), flags);
}
