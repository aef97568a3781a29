import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CardIssuer, softwareCard } from '../src/index.ts';
import { describeCard, fails } from './card-contract.ts';
import { hex, metro, STUDENT, scratchFolder, withBytes } from './fixtures.ts';

const issuer = await metro();

async function studentCard(options) {
  const card = await softwareCard(options);
  await issuer.issue(card, STUDENT);
  return card;
}

describeCard('software', softwareCard);

describe('a challenge', () => {
  test('accepts its answer once, and no other challenge accepts it', async () => {
    const challenge = issuer.challenge(['fareClass']);
    const presentation = await (await studentCard()).show(challenge.request);
    expect(challenge.verify(presentation).disclosed).toEqual({ fareClass: 'student' });
    expect(() => challenge.verify(presentation)).toThrow(fails('nonce_used'));
    const next = issuer.challenge(['fareClass']);
    expect(() => next.verify(presentation)).toThrow(fails('card_not_valid'));
  });

  test('is used up by a wrong answer', async () => {
    const challenge = issuer.challenge([]);
    const presentation = await (await studentCard()).show(challenge.request);
    expect(() => challenge.verify(new Uint8Array())).toThrow(fails('card_not_valid'));
    expect(() => challenge.verify(presentation)).toThrow(fails('nonce_used'));
  });

  test('cannot be turned into an old one by the card that it is handed to', async () => {
    const old = issuer.challenge([]);
    const recorded = await (await studentCard()).show(old.request);
    const replaying = {
      async show(request) {
        request.set(old.request);
        return recorded;
      },
    };
    await expect(issuer.verify(replaying, [])).rejects.toEqual(fails('card_not_valid'));
  });
});

test('a card is good to the end of its last month in UTC', async () => {
  const card = await studentCard();
  const at = (time) => issuer.verify(card, ['validUntil'], new Date(time));
  expect((await at('2030-06-30T23:59:59Z')).disclosed).toEqual({ validUntil: '2030-06' });
  await expect(at('2030-07-01T00:00:00Z')).rejects.toEqual(fails('card_expired'));
});

test('issuing notices a card that cannot prove', async () => {
  const card = await softwareCard();
  const show = async (request) => withBytes(await card.show(request), 70, new Uint8Array(16));
  await expect(issuer.issue({ ...card, show }, STUDENT)).rejects.toEqual(fails('card_not_valid'));
});

test('accented names and values may be typed in either of their spellings', async () => {
  const [name, value] = ['catégorie', 'élève'].map((text) => text.normalize('NFD'));
  const attributes = [{ name, values: [value], disclosable: true }];
  const club = await CardIssuer.create({ service: 'Club', attributes });
  for (const form of ['NFC', 'NFD']) {
    const card = await softwareCard();
    await club.issue(card, { [name.normalize(form)]: value.normalize(form) });
    const { disclosed } = await club.verify(card, [name.normalize(form)]);
    expect(disclosed).toEqual({ catégorie: 'élève' });
  }
});

test('wrong values and names are named, and leave the card blank', async () => {
  const card = await softwareCard();
  const issuing = (values) => expect(issuer.issue(card, values)).rejects;
  await issuing({ ...STUDENT, fareClass: 'child' }).toThrow('one of adult, student, senior');
  await issuing({ ...STUDENT, validUntil: '6/30' }).toThrow('2029-06, 2029-07, …, 2040-06');
  await issuing({ fareClass: 'adult' }).toThrow('zone must be one of');
  await issuing({ ...STUDENT, age: '20' }).toThrow('no attribute "age"');
  await expect(issuer.verify(card, ['age'])).rejects.toEqual(fails('invalid_argument'));
  await expect(issuer.verify(card, [])).rejects.toEqual(fails('card_blank'));
});

test.each([
  [[], 'at least one attribute'],
  [[...'abcdefghijk'].map((name) => ({ name })), 'at most 10'],
  [[{}, {}], 'no name twice'],
  [[{ name: '__proto__' }], 'a letter'],
  [[{ values: [] }], 'at least one value'],
  [[{ values: ['x', 'x'] }], 'no value twice'],
  [[{ values: ['\u00e9', 'e\u0301'] }], 'no value twice'],
  [[{ values: ['gold '] }], 'no space at either end'],
  [[{ values: ['\u001b[2J'] }], 'control characters'],
  [[{ values: ['é'.repeat(128)] }], '255 bytes'],
  [[{ values: Array.from({ length: 300 }, (_, i) => `${i}`.padEnd(255, 'x')) }], '64 KiB'],
  [[{ name: 'validUntil', values: ['June'] }], 'months'],
  [[{ name: 'validUntil', values: ['2030-06'], disclosable: false }], 'to be disclosable'],
  [[{ remark: 'x' }], 'nothing else'],
  [[{ disclosable: undefined }], 'disclosable'],
])('schema %# is refused', async (changes, words) => {
  const attributes = changes.map((c) => ({ name: 'a', values: ['x'], disclosable: true, ...c }));
  await expect(CardIssuer.create({ service: 'Club', attributes })).rejects.toThrow(words);
});

describe('files', () => {
  test('are private, and of racing writers exactly one wins', async () => {
    const folder = scratchFolder();
    const [keyFile, file] = [join(folder, 'key.json'), join(folder, 'card.json')];
    const rivals = await Promise.all([metro(), metro(), metro()]);
    const saves = await Promise.allSettled(rivals.map((rival) => rival.save(keyFile)));
    const refusals = saves.flatMap(({ reason }) => reason ?? []);
    expect(refusals).toEqual([fails('file_exists'), fails('file_exists')]);

    const winner = rivals[saves.findIndex(({ status }) => status === 'fulfilled')];
    const [first, second] = [await softwareCard({ file }), await softwareCard({ file })];
    await winner.issue(first, STUDENT);
    await expect(winner.issue(second, { ...STUDENT, zone: '5' })).rejects.toEqual(
      fails('file_exists'),
    );
    const loaded = await CardIssuer.load(keyFile);
    const tap = await loaded.verify(await softwareCard({ file }), ['zone']);
    expect(tap.disclosed).toEqual({ zone: '2' });
    expect(readdirSync(folder)).toEqual(['card.json', 'key.json']);
    for (const path of [keyFile, file]) expect(statSync(path).mode & 0o777).toBe(0o600);
  });

  test('load as an editor saves them; damaged or newer ones are named, never quoted', async () => {
    const file = join(scratchFolder(), 'key.json');
    await issuer.save(file);
    const saved = JSON.parse(readFileSync(file, 'utf8'));
    const loading = (text) => {
      writeFileSync(file, text);
      return CardIssuer.load(file);
    };
    const edited = `\ufeff${JSON.stringify(saved, null, 2).replaceAll('\n', ' \r\n')}\r\n`;
    const keyId = (someIssuer) => hex(someIssuer.challenge([]).request.subarray(1, 33));
    expect(keyId(await loading(edited))).toBe(keyId(issuer));

    for (const [text, code] of [
      ['', 'file_damaged'],
      [`{"seed": x${saved.seed}}`, 'file_damaged'],
      [JSON.stringify({ ...saved, seed: `${saved.seed}=` }), 'file_damaged'],
      [JSON.stringify({ ...saved, format: 'anonpass-card' }), 'file_damaged'],
      [JSON.stringify({ ...saved, service: 'Tram' }), 'file_damaged'],
      [JSON.stringify(saved).replace('senior', 'retired'), 'file_damaged'],
      [JSON.stringify({ ...saved, version: 2 }), 'file_too_new'],
    ]) {
      const error = await loading(text).catch((thrown) => thrown);
      expect(error).toEqual(fails(code));
      expect(error.message).not.toContain(saved.seed.slice(0, 8));
    }
  });
});

test('keys and cards of format version 1 go on working', async () => {
  const vector = (name) => join(import.meta.dirname, 'vectors', name);
  const saved = await CardIssuer.load(vector('issuer-v1.json'));
  const tap = await saved.verify(await softwareCard({ file: vector('card-v1.json') }), ['level']);
  expect(tap).toMatchObject({ disclosed: { level: 'gold' }, hidden: ['born'] });
});
