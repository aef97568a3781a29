// `anonpass card`: smart cards that hold attributes, such as a fare class, and disclose only those
// that a verifier asks for.

import { existsSync } from 'node:fs';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Card, CardAttribute } from '../../../card/src/index.ts';
import { wholeNumber } from '../options.ts';

interface CardOptions {
  readonly key: string;
  readonly reader?: string;
  readonly wait: number;
  readonly simulator?: string;
  readonly software?: string;
}

type Values = Readonly<Record<string, string>>;

// Loaded on use, so that the other commands start quickly.
const loadCards = () => import('../../../card/src/index.ts');
const loadSchema = () => import('../../../card/src/schema.ts');

function addValue(text: string, values: Values = {}): Values {
  const [, name, value] = /^([^=]+?)\s*=\s*(.*)$/.exec(text.trim()) ?? [];
  if (name === undefined || value === undefined) {
    throw new InvalidArgumentError('Expected NAME=VALUE, such as fareClass=student.');
  }
  if (Object.hasOwn(values, name)) throw new InvalidArgumentError(`${name} is given twice.`);
  return { ...values, [name]: value };
}

function addNames(text: string, names: readonly string[] = []): string[] {
  return [...names, ...text.split(/[\s,]+/).filter(Boolean)];
}

function withCardOptions(command: Command): Command {
  const readerAlternative = (flags: string, description: string, ...others: string[]) =>
    new Option(flags, description).conflicts(['reader', 'wait', ...others]);
  return command
    .requiredOption('--key <file>', "the issuer's key")
    .option('--reader <name>', 'part of the name of the PC/SC reader (default: any with a card)')
    .option('--wait <seconds>', 'how long to wait for a card', wholeNumber(1, 3600), 30)
    .addOption(
      readerAlternative('--simulator <file>', 'use the applet in jCardSim, kept in a file'),
    )
    .addOption(
      readerAlternative('--software <file>', 'use a software card, kept in a file', 'simulator'),
    );
}

async function withCard<T>(options: CardOptions, use: (card: Card) => Promise<T>): Promise<T> {
  const { pcscCard, simulatorCard, softwareCard } = await loadCards();
  let card: Card;
  if (options.simulator !== undefined) card = await simulatorCard({ file: options.simulator });
  else if (options.software !== undefined) card = await softwareCard({ file: options.software });
  else {
    if (process.stderr.isTTY) console.error('Waiting for a card…');
    card = await pcscCard({ reader: options.reader, waitSeconds: options.wait });
  }
  return use(card).finally(() => card.close());
}

async function init(options: { key: string; service: string; schema?: string }): Promise<void> {
  const { CardIssuer, concessionAttributes } = await loadCards();
  const { readJson } = await import('../../../card/src/files.ts');
  // `create` checks the schema.
  const attributes =
    options.schema === undefined
      ? concessionAttributes()
      : ((await readJson(options.schema, { secret: false })) as CardAttribute[]);
  const issuer = await CardIssuer.create({ service: options.service, attributes });
  await issuer.save(options.key);
  const names = attributes.map(({ name }) => name).join(', ');
  console.log(`Wrote ${options.key}, for cards with ${names}. Whoever has it can issue them.`);
}

async function issue(values: Values, options: CardOptions): Promise<void> {
  const issuer = await (await loadCards()).CardIssuer.load(options.key);
  // Called only to throw for a mistyped name or value, before the wait for a card.
  (await loadSchema()).positionsOf(issuer.attributes, values);
  await withCard(options, (card) => issuer.issue(card, values));
  console.log('Issued.');
}

async function verify(options: CardOptions & { ask?: string[]; json?: true }): Promise<void> {
  const { CardError, CardIssuer } = await loadCards();
  const issuer = await CardIssuer.load(options.key);
  const { indicesOf, VALID_UNTIL } = await loadSchema();
  const { ask = [] } = options;
  // Called only to throw for a mistyped name, before the wait for a card.
  indicesOf(issuer.attributes, ask);
  // Opening a simulated card would create its file if that is missing.
  const file = options.simulator ?? options.software;
  if (file !== undefined && !existsSync(file)) {
    throw new CardError('card_blank', `There is no file ${file}.`);
  }
  const { disclosed, hidden } = await withCard(options, (card) => issuer.verify(card, ask));
  if (options.json) return console.log(JSON.stringify({ disclosed, hidden }));
  console.log(`A card of ${issuer.service}.`);
  for (const { name } of issuer.attributes) {
    console.log(`  ${name}: ${hidden.includes(name) ? '(hidden)' : disclosed[name]}`);
  }
  if (hidden.includes(VALID_UNTIL)) console.log(`It may have expired: ask for ${VALID_UNTIL}.`);
}

export function addCardCommand(program: Command): void {
  const card = program.command('card').description('issue and verify attribute cards');
  card
    .command('init')
    .description("make an issuer's key")
    .requiredOption('--key <file>', 'where to write it; never overwritten')
    .requiredOption('--service <name>', "the operator's name")
    .option('--schema <file>', 'attributes as JSON (default: fareClass, zone, validUntil)')
    .action(init);
  withCardOptions(card.command('issue'))
    .description('personalize a blank card')
    .argument('<name=value...>', 'one value for each attribute', addValue)
    .action(issue);
  withCardOptions(card.command('verify'))
    .description('check a card, which discloses only what is asked for')
    .option('--ask <names>', 'attributes to disclose; ask for validUntil to check it', addNames)
    .option('--json', 'print the result as JSON')
    .action(verify);
}
