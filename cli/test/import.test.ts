import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { cleanUp, tempDir } from '../../common/test/support/process.ts';
import { createWorld } from '../../server/test/support/world.ts';
import { parseEnd } from '../src/orders/dates.ts';
import { importMembers } from '../src/orders/import.ts';

const END = Date.UTC(2090, 2, 15);
const CLEAN = 'order id,name,email,plan,seats,ends\n007,Zoë,z@example.com,transit,2,2090-03-14\n';

const STANDARD = { plan: 'standard' };

afterAll(cleanUp);

async function start() {
  const { auth } = await createWorld();
  const file = join(tempDir(), 'members.csv');
  const open = (content, options = {}) => {
    writeFileSync(file, content);
    return importMembers(file, auth.vouchers, auth.service().plans, options);
  };
  async function run(content, options?) {
    const results = [];
    for await (const result of await open(content, options)) results.push(result);
    return results;
  }
  return { open, run, vouchers: auth.vouchers };
}

test('a file gives the same order however it was saved', async () => {
  const { run, vouchers } = await start();
  const voucher = await vouchers.mint({ orderId: '007', plan: 'transit', seats: 2, endsAt: END });
  for (const content of [
    CLEAN,
    `\ufeff${CLEAN.replaceAll(',', ';').replaceAll('\n', '\r\n')}`,
    Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    Buffer.from(CLEAN.replaceAll('\n', '\r'), 'latin1'),
    `Members, March\n\n${CLEAN},,,,,\n\n`,
    CLEAN.replace('007', '="007"').replace('Zoë', '"Doe,\n""Z"""').replace('transit', ' Transit '),
    'ID (old);Email;Membership Name;Seats;Ends (UTC)\n007;z@example.com;transit;2;2090-03-14',
    'id,Customer ID,Customer Email,Plan,Quantity,Status,Current Period End (UTC)\n' +
      'sub_1,007,z@example.com,price_1,2.0,past_due,2090-03-15 00:00\n',
  ]) {
    expect(await run(content, { mapPlan: { price_1: 'transit' } })).toEqual([
      { outcome: 'unchanged', email: 'z@example.com', voucher },
    ]);
  }
});

test.each([
  '2090-03-14',
  '14.03.2090',
  '14/3/90',
  '3/14/2090',
  '14-Mar-90',
  'Tuesday, March 14th, 2090',
  '20900314',
  '69471',
  `${END / 1000}`,
  '2090-03-15T05:30:00.000+05:30',
  '2090-03-14 20:30:00 -0330',
  '3/15/2090 12:00 AM',
])('%s is read as the end of 14 March', (text) => expect(parseEnd(text)).toBe(END));

test('each bad row is named, and the good ones are taken', async () => {
  const { run, vouchers } = await start();
  const rows = [
    ['a@x,standard,2090-01-01,active', 'created'],
    ['A@x,standard,2090-01-01,active', /Line 2 has the same order id/],
    ['b@x,gold,2090-01-01,active', /plan "gold": Expected one of/],
    ['c@x,,2090-01-01,active', /plan: Missing/],
    ['d@x,standard,01/02/2090,active', /either way round/],
    ['e@x,standard,2090-02-30,active', /Expected a date/],
    ['f@x,standard,,active', /end: Missing/],
    ['g@x,standard,2001-01-01,active', /end has passed/],
    ['h@x,standard,2090-01-01,Canceled', /not active/],
    ['i@x,standard,2090-01-01,perhaps', /status: Expected/],
    ['j@x,student,2090-01-01,active,adult', /attributes.region: Expected/],
    ['k@x,student,2090-01-01,active,Adult,north', 'created'],
    ['l@x,standard,2090-01-01,active,,,extra', /more cells/],
    ['Total,,,active', /Not an address/],
    ['"m@x,standard,2090-01-01,active', /quote is left open/],
  ];
  const file = ['email,plan,end,status,age,region', ...rows.map(([row]) => row)].join('\n');
  const expected = rows.map(([, result], i) =>
    result === 'created'
      ? { outcome: result }
      : { line: i + 2, reason: expect.stringMatching(result) },
  );
  expect(await run(file, { dryRun: true })).toMatchObject(expected);
  expect(await vouchers.list()).toEqual([]);
  expect(await run(file)).toMatchObject(expected);
  expect((await vouchers.count()).total).toBe(2);
  expect(parseEnd('01/02/2090', 'mdy')).toBe(Date.UTC(2090, 0, 3));
});

test('a repeat extends, but undoes no renewal, upgrade or cancellation', async () => {
  const { run, vouchers } = await start();
  const file = (year) => `id,end\n${[...'abcd'].map((id) => `${id},${year}-01-01\n`).join('')}`;
  await run(file(2080), STANDARD);
  await vouchers.extend('b', { endsAt: END });
  await vouchers.change('c', { plan: 'transit' });
  await vouchers.cancel('d');
  expect(await run(file(2081), STANDARD)).toMatchObject([
    { outcome: 'extended', voucher: { endsAt: Date.UTC(2081, 0, 2) } },
    { outcome: 'unchanged', voucher: { endsAt: END } },
    { outcome: 'bad' },
    { outcome: 'skipped' },
  ]);
});

test('a file that cannot be used is refused with the cause', async () => {
  const { run } = await start();
  await expect(run('')).rejects.toThrow(/no column headed/);
  await expect(run('email,Renews\na@x,2090-01-01')).rejects.toThrow(/--column end=HEADING/);
  await expect(run('email,end,End\n')).rejects.toThrow(/Two columns/);
  await expect(run(CLEAN, { column: { end: 'Renews' } })).rejects.toThrow(/no column "Renews"/);
  await expect(run('email,end,Package\n')).rejects.toThrow(/--column plan=HEADING/);
  const chosen = { ...STANDARD, column: { end: 'Renews' } };
  expect(await run('email,Renews\na@x,2090-01-01', chosen)).toHaveLength(1);
});

test('it works no further ahead of its reader than one batch', async () => {
  const { open, vouchers } = await start();
  const results = await open(`id\n${[...Array(5000).keys()].join('\n')}`, { ...STANDARD, days: 1 });
  await results.next();
  expect((await vouchers.count()).total).toBe(400);
  await results.return();
});
