import type { Command } from 'commander';
import type { RotateOptions, Rotation } from '../../../server/src/keys/rotate.ts';
import { dirOption } from '../server-options.ts';

export function addRotateCommand(program: Command): void {
  program
    .command('rotate')
    .description("replace the service's secret; members keep their orders and seats")
    .addOption(dirOption().makeOptionMandatory())
    .option('--now', 'after a leak: stop every old pass and link at once')
    .option('--retire-codes', 'stop the links from before the last rotation')
    .action(async (flags: RotateOptions) => {
      const { rotateService } = await import('../../../server/src/keys/rotate.ts');
      process.stdout.write(describeRotation(await rotateService(flags, Date.now())));
    });
}

const date = (time: number): string => new Date(time).toISOString();

function describeRotation(rotation: Rotation): string {
  const { file, generation, hasNewSecret, oldCodesWork, oldSecretUntil, restartBy } = rotation;
  const facts = [
    hasNewSecret
      ? `${file} now has a new secret, generation ${generation}.`
      : `${file} keeps its secret, generation ${generation}.`,
    oldSecretUntil
      ? `The old secret can make passes until ${date(oldSecretUntil)}. After a leak, use --now.`
      : 'The old secret works until the last server that has it is restarted.',
    oldCodesWork
      ? 'Old links work until you retire them.'
      : 'Old links stop at the restart. Devices keep their seats.',
  ];
  const steps = [
    'Copy seed.json to every replica, and to your safe place.',
    'Restart every auth server, and every program that mints vouchers, ' +
      (restartBy ? `before ${date(restartBy)}.` : 'now.'),
    hasNewSecret &&
      'Export each key bundle again with anonpass bundle, and restart its server. Give a new ' +
        'directory to each transit gate that has a fixed copy.',
    hasNewSecret && 'Mail every member their new link, from the console.',
    oldCodesWork && 'Once they have it, run anonpass rotate --retire-codes, and restart again.',
  ].filter(Boolean);
  return `${facts.join('\n')}\n\nNext:\n${steps.map((step, i) => `${i + 1}. ${step}\n`).join('')}`;
}
