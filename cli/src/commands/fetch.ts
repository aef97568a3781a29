import { type Command, InvalidArgumentError } from 'commander';
import { socksOption } from '../client/socks-option.ts';
import { httpUrl } from '../options.ts';

interface Options {
  readonly wallet: string;
  readonly newIdentity?: boolean;
  readonly allowance?: string;
  readonly socks?: string;
  readonly method?: string;
  readonly header?: [string, string][];
  readonly data?: string;
}

function addHeader(text: string, earlier: [string, string][] = []): [string, string][] {
  const [, name, value = ''] = /^([\w-]+):\s*(.*)$/.exec(text) ?? [];
  if (!name) throw new InvalidArgumentError('Expected "Name: value".');
  return [...earlier, [name, value]];
}

export function addFetchCommand(program: Command): void {
  program
    .command('fetch')
    .description("stream a subscribed site's page or file to stdout")
    .argument('<url>', 'what to fetch', httpUrl)
    .requiredOption('--wallet <file>', 'the wallet')
    .option('--new-identity', "wait for the wallet's live session to end, and start another")
    .option('--allowance <name>', 'pay from this allowance, which is unlinkable with no wait')
    .addOption(socksOption())
    .option('-X, --method <method>', 'the method (default: GET, or POST with --data)')
    .option('-H, --header <header>', 'send "Name: value"; may repeat', addHeader)
    .option('-d, --data <body>', 'send this text, or @FILE, or @- for stdin')
    .action(async (url: string, options: Options) => {
      const { wallet, newIdentity, allowance, socks, method, header, data } = options;
      const { openClient } = await import('../../../client/src/index.ts');
      const { bodyFrom, printResponse } = await import('../client/download.ts');
      const { withAdvice, reportWait } = await import('../client/reports.ts');

      const client = openClient(wallet, { socks, onWait: reportWait });
      try {
        const response = await client.fetch(url, {
          method: method?.toUpperCase() ?? (data === undefined ? 'GET' : 'POST'),
          headers: header,
          body: await bodyFrom(data),
          newIdentity,
          allowance,
        });
        await printResponse(response, process.stdout);
      } catch (error) {
        // The program that reads stdout has closed it early, as `head` does.
        if ((error as NodeJS.ErrnoException).code !== 'EPIPE')
          throw await withAdvice(client.agent, url, error, allowance);
      } finally {
        await client.close();
      }
    });
}
