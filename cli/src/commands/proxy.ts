import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { type Command, Option } from 'commander';
import type { IdentityScope } from '../client/identity-policy.ts';
import { socksOption } from '../client/socks-option.ts';
import { httpUrl, port } from '../options.ts';

interface Options {
  readonly wallet: string;
  readonly port: number;
  readonly identity: IdentityScope;
  readonly allowance?: string;
  readonly socks?: string;
  readonly passHeader?: string[];
}

const CONTESTED =
  'Another device asked for this subscription while it was in use. Start the proxy again to continue here.';

export function addProxyCommand(program: Command): void {
  program
    .command('proxy')
    .description('let any local player or tool reach a subscribed site')
    .argument('<url>', "the site's address", httpUrl)
    .requiredOption('--wallet <file>', 'the wallet')
    .requiredOption('--port <port>', 'the port to listen on, at 127.0.0.1', port)
    .addOption(
      new Option(
        '--identity <scope>',
        'how long one identity lasts; playlist and song wait between two',
      )
        .choices(['visit', 'playlist', 'song'])
        .default('visit'),
    )
    .addOption(
      new Option(
        '--allowance <name>',
        'pay for each request from this allowance, with no session',
      ).conflicts('identity'),
    )
    .addOption(socksOption())
    .option('--pass-header <name...>', 'also pass on these headers, in both directions')
    .action(async (url: string, options: Options) => {
      const { openClient } = await import('../../../client/src/index.ts');
      const { createPlayerProxy } = await import('../client/player-proxy.ts');
      const { describeOffers, describeUnknownAllowance, withAdvice, reportWait } = await import(
        '../client/reports.ts'
      );

      const client = openClient(options.wallet, {
        socks: options.socks,
        onWait: reportWait,
        onTopUp: () => void printNewOffers().catch(() => {}),
        // `--identity` decides when the session ends, so the client's own idle timer is off.
        idleMs: Infinity,
      });
      let lastPrinted = '';
      /** Tells the person of plans that the publisher newly offers, once each time they change. */
      async function printNewOffers(): Promise<void> {
        const offers = await describeOffers(client.agent, url);
        if (offers && offers !== lastPrinted) console.error(offers);
        lastPrinted = offers;
      }

      const { allowance } = options;
      const server = createPlayerProxy({
        ...(allowance === undefined
          ? { client: await client.site(url), scope: options.identity }
          : { spender: await client.spender(url), allowance }),
        origin: new URL(url).origin,
        passHeaders: options.passHeader,
        async onError(error) {
          await withAdvice(client.agent, url, error).catch(() => {});
          if (error.code === 'session_contested') error.message = CONTESTED;
          console.error(`anonpass: ${error.code}: ${error.message}`);
        },
      });
      try {
        await once(server.listen(options.port, '127.0.0.1'), 'listening');
      } catch (error) {
        await client.close();
        throw error;
      }
      await printNewOffers();
      const warning = allowance && (await describeUnknownAllowance(client.agent, url, allowance));
      if (warning) console.error(warning);
      console.log(`listening on http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    });
}
