import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, test, vi } from 'vitest';
import { hasSimulator, simulatorCard } from '../src/index.ts';
import { monthOf } from '../src/schema.ts';
import { describeCard, fails } from './card-contract.ts';
import { commandIn, metro, scratchFolder } from './fixtures.ts';

const issuer = await metro();

afterEach(() => vi.unstubAllEnvs());

describeCard('simulator', simulatorCard);

test('a card file whose credential does not decode is refused', async () => {
  const file = join(scratchFolder(), 'card.json');
  writeFileSync(file, JSON.stringify({ format: 'anonpass-card', version: 1, credential: 'AQ' }));
  await expect(simulatorCard({ file })).rejects.toEqual(fails('file_damaged'));
});

test('a simulator that has ended is a card that was pulled', async () => {
  const card = await simulatorCard();
  await card.close();
  await expect(issuer.verify(card, [])).rejects.toEqual(fails('card_removed'));
});

test('without Java the simulator says so', async () => {
  expect(await hasSimulator()).toBe(true);
  vi.stubEnv('PATH', scratchFolder());
  expect(await hasSimulator()).toBe(false);
  await expect(simulatorCard()).rejects.toEqual(fails('simulator_unavailable'));
});

const daysAhead = (days) => monthOf(new Date(Date.now() + days * 86_400_000));

test('a concession card is issued and verified in the simulator', async () => {
  const folder = scratchFolder();
  const { succeeds, fails } = commandIn(folder);
  await succeeds('init --service Metro');
  const values = `fareClass=student zone=2 validUntil=${daysAhead(90)}`;
  await succeeds(`issue --simulator card.json ${values}`);
  expect(await succeeds('verify --simulator card.json --ask fareClass,validUntil')).toBe(
    `A card of Metro.\n  fareClass: student\n  zone: (hidden)\n  validUntil: ${daysAhead(90)}\n`,
  );

  const files = () => ['key.json', 'card.json'].map((name) => readFileSync(join(folder, name)));
  const before = files();
  await fails('init --service Metro', 'file_exists');
  await fails(`issue --software card.json ${values}`, 'already_personalized');
  expect(files()).toEqual(before);

  const withoutJava = { PATH: folder };
  await fails('verify --simulator card.json', 'simulator_unavailable', withoutJava);
  expect(await succeeds('verify --software card.json', withoutJava)).toContain('may have expired');

  await succeeds(`issue --software old.json fareClass=adult zone=1 validUntil=${daysAhead(-90)}`);
  await fails('verify --software old.json --ask validUntil', 'card_expired');
});
