import type { Command } from 'commander';
import { socksOption } from '../client/socks-option.ts';
import { httpUrl } from '../options.ts';

interface Options {
  readonly wallet: string;
  readonly socks?: string;
  readonly moved?: boolean;
}

export function addSubscribeCommand(program: Command): void {
  program
    .command('subscribe')
    .description('redeem a voucher into a wallet file; without a code, top up or recover')
    .argument('<url>', "the site's address, or the voucher link", httpUrl)
    .argument('[code...]', 'the voucher code')
    .requiredOption('--wallet <file>', 'the wallet, which is made if it does not exist')
    .option(
      '--moved',
      'accept this as the new address of a site, though the old one does not say so',
    )
    .addOption(socksOption())
    .action(async (url: string, words: string[], { wallet, moved, socks }: Options) => {
      const { openClient } = await import('../../../client/src/index.ts');
      const { describeSubscription, rethrowWithMoveAdvice } = await import('../client/reports.ts');
      // A code pasted with spaces and no quotes arrives as several words.
      const code = words.length > 0 ? words.join(' ') : undefined;
      const subscription = await openClient(wallet, { socks })
        .subscribe(url, code, { acceptMove: moved })
        .catch(rethrowWithMoveAdvice);
      console.log(`Subscribed to ${describeSubscription(subscription)}`);
    });
}
