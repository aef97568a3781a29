import type { Command } from 'commander';
import type { Session } from '../../../agent/src/index.ts';
import type { Result } from '../doctor/examine.ts';
import { httpUrl } from '../options.ts';
import { printable } from '../printable.ts';

interface Flags {
  readonly wallet?: string;
  readonly json?: boolean;
}

export function addDoctorCommand(program: Command): void {
  program
    .command('doctor')
    .description('check a live site from outside, and say how to mend it')
    .argument('<url>', 'a paid page of the site', httpUrl)
    .option(
      '--wallet <file>',
      "a subscribed wallet, to compare a subscriber's page and look for leaks of its text",
    )
    .option('--json', 'print the findings as JSON')
    .action(run);
}

async function run(url: string, { wallet, json }: Flags): Promise<void> {
  const { examine } = await import('../doctor/examine.ts');
  const session = wallet === undefined ? undefined : await sessionForSite(url, wallet);
  const results = await examine(new URL(url), session).finally(() => session?.leave());
  const lines = json ? [JSON.stringify(results)] : results.flatMap(formatResult);
  process.stdout.write(`${printable(lines)}\n`);
  if (results.some(({ verdict }) => verdict === 'fault')) process.exitCode = 1;
}

async function sessionForSite(url: string, wallet: string): Promise<Session> {
  const { localAgent, subscriptionFor } = await import('../../../client/src/local-agent.ts');
  const agent = localAgent(wallet);
  return agent.session((await subscriptionFor(agent, url)).serviceId);
}

function formatResult({ verdict, check, says, next }: Result): string[] {
  const label = `${(verdict === 'fault' ? 'FAULT' : verdict).padEnd(6)}${check.padEnd(10)}`;
  return [label + says, ...(next ? [`${' '.repeat(label.length)}${next}`] : [])];
}
