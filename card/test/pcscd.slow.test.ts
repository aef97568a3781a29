// The command and the library, through pcsclite and a real pcscd, to the applet.

import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { pcscCard } from '../src/index.ts';
import { anonpassCard, closedAfterTest, metro, NOW, STUDENT, scratchFolder } from './fixtures.ts';
import { APPLET_SLOT, OTHER_CARD_SLOT, startVirtualReader } from './virtual-reader.ts';

const INS_STORE = 0x10;
const INS_SHOW = 0x20;

const virtual = await startVirtualReader();
afterAll(() => virtual.stop());
beforeEach(() => {
  vi.stubEnv('PCSCLITE_CSOCK_NAME', virtual.socketPath);
});

function bytesAfterLastRequest({ commands }) {
  const show = commands.findLast((command) => command[1] === INS_SHOW);
  return show.length - 5 - show[4];
}

test('a card is issued and verified, and survives being pulled during either', async () => {
  const issuer = await metro();
  async function pulledAt(instruction, use) {
    const card = await pcscCard({ reader: APPLET_SLOT });
    expect(card.kind).toBe('pcsc');
    virtual.pullAtInstruction = instruction;
    await expect(use(card)).rejects.toMatchObject({ code: 'card_removed' });
    await card.close();
  }
  const key = join(scratchFolder(), 'key.json');
  await issuer.save(key);
  const command = (...args) => anonpassCard([...args, '--key', key, '--reader', APPLET_SLOT]);

  await pulledAt(INS_STORE, (card) => issuer.issue(card, { ...STUDENT, fareClass: 'senior' }));
  const values = Object.entries(STUDENT).map((pair) => pair.join('='));
  expect(await command('issue', ...values)).toMatchObject({ status: 0, stderr: '' });

  await pulledAt(INS_SHOW, (card) => issuer.verify(card, ['zone'], NOW));
  const { stdout } = await command('verify', '--ask', 'fareClass', '--json');
  expect(JSON.parse(stdout)).toEqual({
    disclosed: { fareClass: 'student' },
    hidden: ['zone', 'validUntil'],
  });
  expect(bytesAfterLastRequest(virtual)).toBe(1);
});

test('a card without the applet is named as such', async () => {
  const card = closedAfterTest(await pcscCard({ reader: OTHER_CARD_SLOT }));
  await expect((await metro()).verify(card, [])).rejects.toMatchObject({
    code: 'not_an_attribute_card',
  });
});

test('a card that one terminal holds is waited for by others, as long as each may', async () => {
  const holder = closedAfterTest(await pcscCard({ reader: APPLET_SLOT }));
  const patient = pcscCard({ reader: APPLET_SLOT });
  const hurried = pcscCard({ reader: APPLET_SLOT, waitSeconds: 2 });
  await expect(hurried).rejects.toMatchObject({ code: 'reader_busy' });
  await holder.close();
  expect(closedAfterTest(await patient).kind).toBe('pcsc');
});

test("the tests' pcscd listens on no network interface", async () => {
  const listening = ['tcp', 'tcp6']
    .map((table) => `/proc/${virtual.pid}/net/${table}`)
    .flatMap((table) => (existsSync(table) ? readFileSync(table, 'utf8').split('\n') : []))
    .map((line) => line.trim().split(/\s+/))
    .flatMap((columns) => (columns[3] === '0A' ? `socket:[${columns[9]}]` : []));
  // The reader's two slots, which this process serves.
  expect(listening.length).toBeGreaterThanOrEqual(2);
  const folder = `/proc/${virtual.pid}/fd`;
  // A listing goes stale if an earlier test's client leaves meanwhile.
  const descriptors = await vi.waitFor(() =>
    readdirSync(folder).map((number) => readlinkSync(join(folder, number))),
  );
  expect(descriptors.join()).toContain('socket:[');
  expect(listening.filter((socket) => descriptors.includes(socket))).toEqual([]);
});

test('waiting at a reader that is not there ends, and lists the readers', async () => {
  await expect(pcscCard({ reader: 'Other', waitSeconds: 1 })).rejects.toMatchObject({
    code: 'no_card',
    message: expect.stringContaining(APPLET_SLOT),
  });
});

test.each([0, -1, Number.NaN, 86_401])('a wait of %d seconds is refused', async (waitSeconds) => {
  await expect(pcscCard({ waitSeconds })).rejects.toMatchObject({ code: 'invalid_argument' });
});

test('a T=0 card is sent no Le after data, and a reader that goes away is a card pulled', async () => {
  const t0 = await startVirtualReader({ atr: Buffer.of(0x3b, 0) });
  onTestFinished(() => t0.stop());
  vi.stubEnv('PCSCLITE_CSOCK_NAME', t0.socketPath);
  const issuer = await metro();
  const card = closedAfterTest(await pcscCard({ reader: APPLET_SLOT }));
  await issuer.issue(card, STUDENT);
  expect(bytesAfterLastRequest(t0)).toBe(0);
  await t0.stop();
  await expect(issuer.verify(card, [])).rejects.toMatchObject({ code: 'card_removed' });
});

test('without the PC/SC service the error names it', async () => {
  vi.stubEnv('PCSCLITE_CSOCK_NAME', join(scratchFolder(), 'none'));
  await expect(pcscCard()).rejects.toMatchObject({
    code: 'pcsc_unavailable',
    message: expect.stringContaining('pcscd'),
  });
});
