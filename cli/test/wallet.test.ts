import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, test } from 'vitest';
import { CLI, cleanUp, runCli, startProcess, tempDir } from '../../common/test/support/process.ts';
import { walletFile } from '../src/client/wallet-file.ts';
import { startSite } from './support/site.ts';

afterAll(cleanUp);

const newPath = () => join(tempDir(), 'wallet.json');
const read = async (site, wallet) =>
  (await runCli(['fetch', `${site.url}/article`, '--wallet', wallet])).stdout;

async function withInput(input, args) {
  const running = startProcess(process.execPath, [CLI, ...args]);
  running.child.stdin.end(input);
  return { code: await running.exited, stderr: running.stderr };
}

test.concurrent('subscribe makes one private file, and takes one seat however it is repeated', async (context) => {
  const { expect } = context;
  const site = await startSite(context, { name: 'News\u001b[2J' });
  const { code, link } = await site.auth.vouchers.mint();
  const wallet = join(tempDir(), 'new folder', 'wallet.json');
  for (const args of [[site.url, ...code.toLowerCase().split('-')], [link], [site.url]]) {
    const result = await runCli(['subscribe', ...args, '--wallet', wallet]);
    expect(result).toMatchObject({ code: 0, stdout: expect.stringContaining('News\uFFFD[2J') });
  }
  expect(statSync(wallet).mode & 0o777).toBe(0o600);
  expect(readdirSync(dirname(wallet))).toEqual(['wallet.json']);
  const other = await runCli(['subscribe', site.url, code, '--wallet', newPath()]);
  expect(other).toMatchObject({ code: 1, stderr: expect.stringContaining('no_seats_left') });
  expect(other.stderr).not.toContain(code);
});

test.concurrent('a file that is not a wallet is named, and left as it is', async (context) => {
  const site = await startSite(context);
  const wallet = newPath();
  writeFileSync(wallet, 'My shopping list');
  const result = await runCli(['subscribe', site.url, await site.mint(), '--wallet', wallet]);
  context
    .expect(result.stderr)
    .toContain('wallet_damaged: It is empty, cut short, or not a wallet');
  context.expect(readFileSync(wallet, 'utf8')).toBe('My shopping list');
  context.expect(site.records).toEqual([]);
});

test.concurrent('a recovery code and an export each restore a wallet', async (context) => {
  const { expect } = context;
  const site = await startSite(context, { epochSeconds: 3600 });
  const [recovered, imported, exported] = [newPath(), newPath(), newPath()];

  const { stdout } = await runCli(['wallet', 'recovery-code', '--wallet', await site.wallet()]);
  await withInput(stdout, ['wallet', 'recover', '--wallet', recovered]);
  await runCli(['subscribe', site.url, '--wallet', recovered]);
  expect(await read(site, recovered)).toBe('The article');

  const exportArgs = ['wallet', 'export', exported, '--wallet', await site.wallet()];
  await withInput('a long phrase\r\n', exportArgs);
  expect(statSync(exported).mode & 0o777).toBe(0o600);
  await withInput('a long phrase', ['wallet', 'import', exported, '--wallet', imported]);
  expect(await read(site, imported)).toBe('The article');
});

test.concurrent('a mistyped path yields no recovery code', async ({ expect }) => {
  const wallet = newPath();
  const result = await runCli(['wallet', 'recovery-code', '--wallet', wallet]);
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringContaining(wallet) });
});

test.concurrent('writers that race on one file lose no update', async ({ expect }) => {
  const path = newPath();
  const writers = Array.from({ length: 20 }, () => walletFile(path));
  await Promise.all(writers.map((each) => each.update((text = '0') => String(Number(text) + 1))));
  expect(readFileSync(path, 'utf8')).toBe('20');
});

test.concurrent('a changed plan is offered at the next top-up, and shown once it is accepted', async (context) => {
  const { expect } = context;
  const site = await startSite(context, { plans: [{ id: 'basic' }, { id: 'gold' }] });
  const wallet = await site.wallet({ orderId: 'order' });
  const run = (...args) => runCli([...args, '--wallet', wallet]);
  const accept = () => run('wallet', 'accept-plan', site.url, 'gold');
  expect((await accept()).stderr).toContain('plan_not_offered');

  await site.auth.vouchers.change('order', { plan: 'gold' });
  expect((await run('subscribe', site.url)).stdout).toContain(`accept-plan ${site.url} gold`);
  expect(await accept()).toMatchObject({ code: 0, stdout: expect.not.stringContaining('offers') });
  expect(await read(site, wallet)).toBe('The article');
  expect(site.visits.map(({ plan }) => plan)).toEqual(['gold']);
});
