// `anonpass wallet`: commands on a reader's wallet file, which holds their subscriptions.

import { writeFileSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import type { Agent } from '../../../agent/src/index.ts';
import { readSecret, readSecretLines } from '../client/secret-input.ts';
import { socksOption } from '../client/socks-option.ts';
import { httpUrl } from '../options.ts';

type Options = { wallet: string; socks?: string };

const loadLocalAgent = () => import('../../../client/src/local-agent.ts');
const loadReports = () => import('../client/reports.ts');

async function open({ wallet, socks }: Options): Promise<Agent> {
  const { openClient } = await import('../../../client/src/index.ts');
  return openClient(wallet, { socks }).agent;
}

/** The wallet must exist, or a mistyped path would back up a new, empty one. */
async function openExisting(options: Options): Promise<Agent> {
  await readFile(options.wallet);
  return open(options);
}

/** Opens the wallet, and finds the id of its subscription to the site at `url`. */
async function openSubscription(
  url: string,
  options: Options,
): Promise<[Agent, serviceId: string]> {
  const agent = await open(options);
  const { subscriptionFor } = await loadLocalAgent();
  return [agent, (await subscriptionFor(agent, url)).serviceId];
}

export function addWalletCommand(program: Command): void {
  const wallet = program
    .command('wallet')
    .description('look into a wallet, back it up or restore it');
  const subcommand = (name: string, description: string): Command =>
    wallet.command(name).description(description).requiredOption('--wallet <file>', 'the wallet');

  subcommand('show', 'list the subscriptions').action(async (options: Options) => {
    const subscriptions = await (await openExisting(options)).subscriptions();
    const { describeSubscription } = await loadReports();
    for (const each of subscriptions)
      console.log(`${describeSubscription(each)}\n  Service id ${each.serviceId}`);
    const { proxyChoiceOf } = await import('../../../client/src/proxy-choice.ts');
    const proxy = await proxyChoiceOf(options.wallet)();
    if (proxy) console.log(`Connects through the SOCKS proxy at ${proxy.host}:${proxy.port}.`);
  });

  subcommand('consent', 'set the attributes that a site may be shown; give none to withdraw all')
    .argument('<url>', "the site's address", httpUrl)
    .argument('[attributes...]')
    .action(async (url: string, attributes: string[], options: Options) => {
      const agent = await open(options);
      const { serviceId, plans } = await (await loadLocalAgent()).subscriptionFor(agent, url);
      const unknown = attributes.find((name) =>
        plans.every((plan) => !Object.hasOwn(plan.attributes, name)),
      );
      if (unknown) throw new Error(`This subscription has no attribute "${unknown}".`);
      await agent.setConsent(serviceId, attributes);
    });

  subcommand('accept-plan', 'take a plan that the publisher offers, as after a change of plan')
    .argument('<url>', "the site's address", httpUrl)
    .argument('<plan>', "the plan's id")
    .addOption(socksOption())
    .action(async (url: string, plan: string, options: Options) => {
      const [agent, serviceId] = await openSubscription(url, options);
      console.log(
        (await loadReports()).describeSubscription(await agent.acceptPlan(serviceId, plan)),
      );
    });

  subcommand('retry', 'allow logins again after one was stopped for your safety')
    .argument('<url>', "the site's address", httpUrl)
    .action(async (url: string, options: Options) => {
      const [agent, serviceId] = await openSubscription(url, options);
      await agent.session(serviceId).clearStop();
    });

  subcommand(
    'mirror',
    "compare a site's directory with a copy before each session; give none to stop",
  )
    .argument('<url>', "the site's address", httpUrl)
    .argument('[mirror]', "the copy's address", httpUrl)
    .addOption(socksOption())
    .action(async (url: string, mirror: string | undefined, options: Options) => {
      const [agent, serviceId] = await openSubscription(url, options);
      await agent.setMirror(serviceId, mirror);
    });

  subcommand(
    'remove',
    'remove a subscription; only an earlier recovery code or export brings it back',
  )
    .argument('<url>', "the site's address", httpUrl)
    .action(async (url: string, options: Options) => {
      const [agent, serviceId] = await openSubscription(url, options);
      await agent.unsubscribe(serviceId);
    });

  subcommand('recovery-code', 'print the code that restores this wallet; keep it secret').action(
    async (options: Options) => {
      const code = await (await openExisting(options)).recoveryCode();
      // `console.log` would ignore a full disk, and leave an empty backup.
      writeFileSync(process.stdout.fd, `${code}\n`);
    },
  );

  subcommand('recover', 'restore a wallet from the recovery code on stdin').action(
    async (options: Options) => {
      await (await open(options)).recover(await readSecretLines('Recovery code'));
      console.log(
        'Restored. Now run `anonpass subscribe URL` with no code, for each of your sites.',
      );
    },
  );

  subcommand('export', 'save a copy under the passphrase on stdin')
    .argument('<file>', 'where to save it; never overwritten')
    .action(async (file: string, options: Options) => {
      const agent = await openExisting(options);
      const passphrase = await readSecret('Passphrase');
      if (process.stdin.isTTY && passphrase !== (await readSecret('Passphrase again'))) {
        throw new Error('The two passphrases differ.');
      }
      await writeFile(file, await agent.exportWallet(passphrase), { mode: 0o600, flag: 'wx' });
    });

  subcommand('import', 'add the subscriptions of an export, with the passphrase on stdin')
    .argument('<file>', 'an export from the extension or from this command')
    .action(async (file: string, options: Options) => {
      const text = await readFile(file, 'utf8');
      await (await open(options)).importWallet(text, await readSecret('Passphrase'));
    });
}
