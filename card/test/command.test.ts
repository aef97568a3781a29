import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandIn, scratchFolder } from './fixtures.ts';

test("a schema of one's own works as Windows saves it, and mistakes are named", async () => {
  const folder = scratchFolder();
  const { succeeds, fails } = commandIn(folder);
  const schema = [
    { name: 'level', values: ['a=b', 'gold'], disclosable: true },
    { name: 'born', values: ['1990'], disclosable: false },
  ];
  const text = JSON.stringify(schema, null, 2).replaceAll('\n', '\r\n');
  writeFileSync(join(folder, 'schema.json'), text.replace('gold', 'doré'), 'latin1');
  await fails('init --service Club --schema schema.json', 'not JSON in UTF-8');
  writeFileSync(join(folder, 'schema.json'), `\ufeff${text}\r\n`);
  await succeeds('init --service Club --schema schema.json');

  await fails('issue --software card.json level', 'NAME=VALUE');
  await fails('issue --software card.json level=gold level=gold', 'given twice');
  // These are named before any reader is looked for.
  const noService = { PCSCLITE_CSOCK_NAME: join(folder, 'none') };
  await fails('issue level=tin born=1990', 'level must be one of a=b, gold', noService);
  await fails('verify --ask age', 'no attribute "age"', noService);
  await fails('verify --software card.json', 'There is no file card.json');
  await fails('verify --software card.json --simulator card.json', 'cannot be used with');
  expect(existsSync(join(folder, 'card.json'))).toBe(false);

  await succeeds('issue --software card.json level=a=b born=1990');
  await fails('verify --software card.json --ask born', 'not_disclosable');
  expect(JSON.parse(await succeeds('verify --software card.json --ask level --json'))).toEqual({
    disclosed: { level: 'a=b' },
    hidden: ['born'],
  });
});
