import { type Command, Option } from 'commander';
import type { ListenOptions } from '../../../common/src/node/run-server.ts';
import { httpUrl } from '../options.ts';
import {
  addListenOptions,
  allowOnlyOneOf,
  awaitRedis,
  redisOption,
  siteSecret,
} from '../server-options.ts';
import { addSiteOptions, openSite, type SiteFlags } from '../site-options.ts';

interface Flags extends ListenOptions, SiteFlags {
  readonly auth: string;
  readonly forwardAuth?: boolean;
  readonly redis?: string;
  readonly serviceId?: string;
  readonly trustProxy?: string[];
}

export function addGatewayCommand(program: Command): void {
  const command = program
    .command('gateway')
    .description('guard a site, holding no secret key')
    .addOption(
      new Option('--auth <url>', 'the auth server, whose directory it fetches')
        .env('ANONPASS_AUTH')
        .argParser(httpUrl)
        .makeOptionMandatory(),
    )
    .addOption(
      new Option('--forward-auth', 'answer nginx, Caddy or Traefik in place of proxying').env(
        'ANONPASS_FORWARD_AUTH',
      ),
    )
    .addOption(
      new Option('--service-id <id>', "refuse any other service's directory").env(
        'ANONPASS_SERVICE_ID',
      ),
    )
    .addOption(
      new Option(
        '--trust-proxy <addresses>',
        'the proxies whose X-Forwarded headers reach the site',
      )
        .env('ANONPASS_TRUST_PROXY')
        .argParser((list) => list.split(/[\s,]+/).filter(Boolean)),
    )
    .addOption(redisOption());
  addSiteOptions(command);
  allowOnlyOneOf(command, '--files', '--upstream', '--forward-auth');
  addListenOptions(command).action(run);
}

async function run(flags: Flags): Promise<void> {
  const { auth, forwardAuth, redis, config, serviceId, trustProxy } = flags;
  const upstream = await openSite(flags);
  if (!upstream && !forwardAuth) {
    throw new Error(
      'Give --upstream URL, or --files and --member-files, or --forward-auth to run beside nginx, Caddy or Traefik.',
    );
  }
  await awaitRedis(redis);
  const { Registry } = await import('prom-client');
  const { createLogger } = await import('../../../common/src/node/logger.ts');
  const { runServer } = await import('../../../common/src/node/run-server.ts');
  const { createGateway } = await import('../../../gateway-plugin/src/gateway.ts');
  const gateway = await createGateway({
    auth,
    upstream,
    redis,
    configFile: config,
    serviceId,
    trustProxy,
    siteSecret: siteSecret(),
    logger: createLogger(),
    metrics: new Registry(),
  });
  await runServer(gateway, flags);
}
