import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { cleanUp, tempDir } from '../../common/test/support/process.ts';
import { createWorld } from '../../server/test/support/world.ts';
import { parseEnd } from '../src/imports/dates.ts';
import { importMembers } from '../src/imports/import.ts';

const DAY_MS = 86_400_000;
const END = Date.UTC(2090, 2, 15);
const WITH_GRACE = END + 3 * DAY_MS;
const FOR_LIFE = Date.UTC(2126, 0, 1);
const CLEAN = 'order id,name,email,plan,seats,ends\n007,Zoë,z@example.com,transit,2,2090-03-14\n';
const STANDARD = { plan: 'standard' };
const ONE_PLAN = { plans: [{ id: 'standard' }] };

afterAll(cleanUp);

const sample = (name) => readFileSync(new URL(`samples/${name}.csv`, import.meta.url));

async function start(config?) {
  const { auth, clock } = await createWorld({ config });
  const open = async (content, options = {}) => {
    const file = join(tempDir(), 'members.csv');
    writeFileSync(file, content);
    const source = { name: file, open: () => createReadStream(file) };
    const all = { now: clock.now, ...options };
    return (await importMembers(source, auth.vouchers, auth.service().plans, all)).results;
  };
  async function run(content, options?) {
    const results = [];
    for await (const result of await open(content, options)) results.push(result);
    return results;
  }
  /** Each member's end, by the first part of their address. */
  async function ends() {
    const { members } = await auth.vouchers.listMembers();
    return Object.fromEntries(members.map(({ email, endsAt }) => [email.split('@')[0], endsAt]));
  }
  return { open, run, ends, clock, vouchers: auth.vouchers };
}

describe("a platform's export gives orders to those who paid, and to nobody else", () => {
  const levels = { mapPlan: { Gold: 'standard', Reader: 'none' } };
  test.each([
    ['substack-list', {}, { yearly: WITH_GRACE, zoë: WITH_GRACE, comp: END }],
    [
      'substack-list',
      { days: 365, ...STANDARD },
      { yearly: WITH_GRACE, zoë: WITH_GRACE, comp: END },
    ],
    ['substack-subscribers', {}, { yearly: WITH_GRACE, leaving: END, gift: END }],
    ['patreon', { days: 30 }, { active: WITH_GRACE, leaving: END }],
    [
      'stripe',
      STANDARD,
      { active: WITH_GRACE, family: WITH_GRACE, leaving: END, late: WITH_GRACE },
    ],
    ['memberpress', levels, { renewed: WITH_GRACE, life: FOR_LIFE }],
    ['paid-memberships-pro', levels, { renews: WITH_GRACE, fixed: END }],
    ['restrict-content-pro', levels, { renews: WITH_GRACE, leaving: END, life: FOR_LIFE }],
    ['woocommerce-memberships', levels, { renews: WITH_GRACE, leaving: END, comp: END }],
  ])('%s %j', async (name, options, expected) => {
    const { run, ends, vouchers } = await start(ONE_PLAN);
    const preview = await run(sample(name), { ...options, dryRun: true });
    expect(await ends()).toEqual({});
    const first = await run(sample(name), options);
    expect(first.filter(({ outcome }) => outcome === 'bad')).toEqual([]);
    expect(await ends()).toEqual(expected);
    const dates = (results) => results.map((row) => [row.outcome, row.member?.readsUntil]);
    expect(dates(preview)).toEqual(dates(first));
    const links = (results) => results.map(({ link }) => link);
    expect(links(await run(sample(name), options))).toEqual(links(first));
    for (const { orderId } of await vouchers.list()) expect(orderId).not.toContain('@');
  });

  test.each([
    ['ghost', ['paying', 'comp']],
    ['beehiiv', ['paying', 'no-newsletter']],
  ])('%s, which has no dates', async (name, members) => {
    const { run, ends, clock } = await start(ONE_PLAN);
    await expect(run(sample(name))).rejects.toThrow(/Give --days/);
    await run(sample(name), { days: 40, ...STANDARD });
    const expected = Object.fromEntries(members.map((each) => [each, clock.time + 40 * DAY_MS]));
    expect(await ends()).toEqual(expected);
    clock.time += DAY_MS;
    await run(sample(name), { days: 40 });
    expect(await ends()).toEqual(expected);
  });

  test('a level or a price that nobody has named gets no plan by a guess', async () => {
    const { run, ends } = await start(ONE_PLAN);
    const unknown = async (name, options) =>
      new Set((await run(sample(name), options)).flatMap((row) => row.unknownPlan ?? []));
    expect(await unknown('memberpress', STANDARD)).toEqual(new Set(['Gold', 'Reader']));
    expect(await unknown('stripe', {})).toEqual(new Set(['price_basic', 'price_family']));
    expect(await ends()).toEqual({});
  });

  test('a total, or a row with no level, is nobody', async () => {
    const { run } = await start(ONE_PLAN);
    const file = `${sample('paid-memberships-pro')}Total,,,,,Gold\n14,none,,,none@example.com\n`;
    const options = { mapPlan: { GOLD: 'standard', reader: 'none' }, days: 30, ...STANDARD };
    const outcomes = (await run(file, options)).map(({ outcome }) => outcome);
    expect(outcomes).toEqual(['created', 'created', 'skipped', 'bad', 'bad']);
  });

  test("Stripe's rows follow the config's prices and grace, or --seats", async () => {
    const { run } = await start();
    const prices = { price_basic: 'standard', price_family: { plan: 'transit', seats: 3 } };
    const terms = async (options) =>
      (await run(sample('stripe'), { ...options, dryRun: true }))
        .slice(0, 2)
        .map((row) => row.member);
    expect(await terms({ stripe: { prices, graceDays: 14 } })).toMatchObject([
      { orderId: 'cus_Active', plan: 'standard', seats: 1, endsAt: END + 14 * DAY_MS },
      { plan: 'transit', seats: 6 },
    ]);
    expect(await terms({ ...STANDARD, seats: 2 })).toMatchObject([{ seats: 2 }, { seats: 4 }]);
  });
});

test('a cancelled row keeps the time that it has left', async () => {
  const { run, ends } = await start(ONE_PLAN);
  await run('email,status,end\nleft@x,cancelled,2090-03-14\ngone@x,cancelled,\n', { days: 365 });
  expect(await ends()).toEqual({ left: END });
});

test.each([
  ['by address', 'email,days\nPaying@example.com,30\n', 30],
  ['with a Stripe id', sample('ghost'), 1],
])('a member who was imported %s has one order, which Stripe ends', async (_, file, daysLater) => {
  const { run, vouchers, clock } = await start(ONE_PLAN);
  const [{ member, link }] = await run(file, { days: 30 });
  clock.time += daysLater * DAY_MS;
  const customer = { orderId: 'cus_Paying', email: 'paying@example.com' };
  const renewed = await vouchers.setGrant(customer, { source: 'billing', endsAt: END });
  expect(renewed).toMatchObject({ orderId: member.orderId, link });
  await vouchers.setGrant(customer, { source: 'billing', cancelled: true });
  await run(file, { days: 30 });
  expect(await vouchers.findByEmail(customer.email)).toMatchObject([{ status: 'cancelled' }]);
});

test.each(['id', 'email'])('of two imports at once, by %s, the later end wins', async (key) => {
  const { run, vouchers } = await start(ONE_PLAN);
  const people = [...Array(150).keys()].map((i) => (key === 'id' ? i : `${i}@x`));
  const file = (end) => [`${key},end`, ...people.map((each) => `${each},${end}`)].join('\n');
  const results = await Promise.all([run(file('2080-01-01')), run(file('2090-03-14'))]);
  expect(results.flat().filter(({ outcome }) => outcome === 'created')).toHaveLength(150);
  expect((await vouchers.list()).map(({ endsAt }) => endsAt)).toEqual(Array(150).fill(END));
});

test('two people never share a link, and one address may pay for two', async () => {
  const { run } = await start(ONE_PLAN);
  const [a, b] = await run('id,email,days\n1,office@x,9\n2,office@x,9\n');
  expect([a.outcome, b.outcome]).toEqual(['created', 'created']);
  expect((await run('id,email,days\n1,other@x,9\n'))[0].reason).toMatch(/another address/);
});

test('a file gives the same order however it was saved', async () => {
  const { run } = await start();
  const [{ member, link }] = await run(CLEAN);
  expect(member).toMatchObject({ orderId: '007', plan: 'transit', seats: 2, endsAt: END });
  for (const content of [
    `\ufeff${CLEAN.replaceAll(',', ';').replaceAll('\n', '\r\n')}`,
    Buffer.from(`\ufeff${CLEAN.replaceAll(',', '\t')}`, 'utf16le'),
    Buffer.from(CLEAN.replaceAll('\n', '\r'), 'latin1'),
    `Members, March\n\n${CLEAN},,,,,\n\n`,
    CLEAN.replace('007', '="007"').replace('Zoë', '"Doe,\n""Z"""').replace('transit', ' Transit '),
    'ID (old);Email;Membership Name;Seats;Ends (UTC)\n007;z@example.com;transit;2.0;2090-03-14',
  ]) {
    expect(await run(content)).toMatchObject([{ outcome: 'unchanged', member, link }]);
  }
});

test('a repeat extends, but undoes no renewal, upgrade, cancellation or erasure', async () => {
  const { run, vouchers } = await start();
  const rows = (year) => [...'abcde'].map((id) => `${id},${id}@x,${year}-01-01\n`);
  await run(['id,email,end\n', ...rows(2080)].join(''), STANDARD);
  await vouchers.extend('b', { endsAt: END });
  await vouchers.change('c', { plan: 'transit' });
  await vouchers.cancel('d');
  await vouchers.erase('e');
  expect(await run(['id,email,end\n', ...rows(2081)].join(''), STANDARD)).toMatchObject([
    { outcome: 'extended', member: { endsAt: Date.UTC(2081, 0, 2) } },
    { outcome: 'unchanged', member: { endsAt: END } },
    { outcome: 'extended', member: { plan: 'transit' } },
    { outcome: 'skipped' },
    { outcome: 'skipped' },
  ]);
  expect(await vouchers.findByEmail('e@x')).toEqual([]);
  const [other] = await run('id,end\na,2082-01-01', { plan: 'transit' });
  expect(other.reason).toMatch(/another plan/);
});

test("of a member's rows the longest counts, whether it has a date or days", async () => {
  const { run } = await start(ONE_PLAN);
  const file = 'email,active_subscription,expiry\na@x,true,2090-01-01\na@x,true,\n';
  const outcomes = async (days) =>
    (await run(file, { days, dryRun: true })).map(({ outcome }) => outcome);
  expect(await outcomes(30)).toEqual(['created', 'skipped']);
  expect(await outcomes(30_000)).toEqual(['skipped', 'created']);
});

test('huge and odd files are read, or refused by their true cause', async () => {
  const { run } = await start(ONE_PLAN);
  const [head, row] = ['email,end,note\n', 'a@x,2090-01-01,\n'];
  const outcomes = async (content) =>
    (await run(content, { dryRun: true })).map(({ reason, outcome }) => reason ?? outcome).join();
  expect(await outcomes(head + '\n'.repeat(1e6) + row)).toBe('created');
  expect(await outcomes(`email,end,${'('.repeat(1e5)}\n${row}`)).toBe('created');
  expect(await outcomes(`${head}b@x,2090-01-01,${'n'.repeat(140_000)}\n${row}`)).toBe(
    'created,created',
  );
  expect(await outcomes(head + row + ',\n'.repeat(1e6))).toMatch(/^created,Over 10,000 rows/);
  const commas = ','.repeat(20e6);
  expect(await outcomes(head + row + commas)).toMatch(/^created,The row is longer than 1 MB/);
  await expect(outcomes(commas)).rejects.toThrow(/longer than 1 MB/);
  expect(await outcomes(`${head}"${row.repeat(1e5)}`)).toMatch(/^A quote is left open/);
});

test('it works no further ahead of its reader than one batch', async () => {
  const { open, vouchers } = await start();
  const results = await open(`id\n${[...Array(5000).keys()].join('\n')}`, { ...STANDARD, days: 1 });
  await results.next();
  expect((await vouchers.count()).total).toBe(100);
  await results.return();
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
    ['A@x,standard,2090-01-01,active', /Line 2 has the same address/],
    ['b@x,gold,2090-01-01,active', /plan "gold": Expected one of/],
    ['c@x,,2090-01-01,active', /plan: Missing/],
    ['d@x,standard,01/02/2090,active', /either way round/],
    ['e@x,standard,2090-02-30,active', /Expected a date/],
    ['f@x,standard,,active', /end: Missing/],
    ['g@x,standard,2001-01-01,active', /end has passed/],
    ['h@x,standard,2090-01-01,Refunded', /not active/],
    ['o@x,standard,2090-01-01,false', /not active/],
    ['p q@x,standard,2090-01-01,true', /Expected an e-mail address/],
    ['i@x,standard,2090-01-01,perhaps', /status "perhaps": Expected/],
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

test('a file that cannot be used is refused with the cause', async () => {
  const { run } = await start();
  await expect(run('')).rejects.toThrow(/no column headed/);
  await expect(run('email,Renews\na@x,2090-01-01')).rejects.toThrow(/--column end=HEADING/);
  await expect(run('email,end,End\n')).rejects.toThrow(/Two columns/);
  await expect(run(CLEAN, { column: { end: 'Renews' } })).rejects.toThrow(/no column "Renews"/);
  await expect(run('email,end,Package\n')).rejects.toThrow(/--column plan=HEADING/);
  await expect(run('id,Email,Total Spend,Payment Count\n')).rejects.toThrow(/the subscriptions/);
  await expect(run('ID,email,status,active_txn_count\n')).rejects.toThrow(/the transactions/);
  const chosen = { ...STANDARD, column: { end: 'Renews' } };
  expect(await run('email,Renews\na@x,2090-01-01', chosen)).toHaveLength(1);
});
