import { copyFileSync } from 'node:fs';
import { request } from 'undici';
import { afterAll, test } from 'vitest';
import { openClient } from '../../client/src/index.ts';
import { cleanUp, runCli, startCli } from '../../common/test/support/process.ts';
import { startSite } from './support/site.ts';

afterAll(cleanUp);

async function start(context, count) {
  const plans = [{ id: 'standard', allowances: [{ name: 'search', count }] }];
  const site = await startSite(context, { plans });
  const guard = site.guard({ allowance: 'search' });
  site.app.all('/search', guard, (_request, response) => response.send('Results'));
  site.app.get('/moved', guard, (_request, response) => response.redirect('/search'));
  site.app.get('/conflict', guard, (_request, response) =>
    response.status(409).type('application/problem+json').send('{"code":"token_spent"}'),
  );
  const wallet = await site.wallet();
  const open = (path = wallet) => {
    const client = openClient(path);
    context.onTestFinished(() => client.close());
    return (target, init) => client.fetch(site.url + target, { allowance: 'search', ...init });
  };
  const outcomes = () =>
    site.records.filter(({ kind }) => kind === 'spend').map(({ outcome }) => outcome);
  const run = (...args) => runCli([...args, '--wallet', wallet]);
  const startProxy = (allowance) =>
    startCli(['proxy', site.url, '--wallet', wallet, '--port', '0', '--allowance', allowance]);
  return { site, wallet, open, outcomes, run, startProxy };
}

test.concurrent('fetch pays only when told to, and says what is left and when it renews', async (context) => {
  const { expect } = context;
  const { site, run } = await start(context, 2);
  const search = (path = '/search?q=a b') => run('fetch', site.url + path, '--allowance', 'search');
  expect((await run('fetch', `${site.url}/search`)).stderr).toContain('spend_required');
  expect((await run('wallet', 'show')).stdout).toContain('Allowance search: 2 of 2 left');
  expect(await search()).toEqual({ code: 0, stdout: 'Results', stderr: '' });
  expect(await search('/moved')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('redirects to /search'),
  });
  expect((await search()).stderr).toMatch(/allowance_used_up: .* until 20\d\d-\S+\.000Z/);
  expect((await run('wallet', 'show')).stdout).toContain('Allowance search: 0 of 2 left');
});

test.concurrent('the proxy pays for each request, on a connection of its own', async (context) => {
  const { site, startProxy } = await start(context, 2);
  const proxy = await startProxy('search');
  const get = async () => (await request(`${proxy.url}/search`)).body.text();
  context.expect([await get(), await get()]).toEqual(['Results', 'Results']);
  const refused = await request(`${proxy.url}/search`);
  context
    .expect(await refused.body.json())
    .toMatchObject({ code: 'allowance_used_up', status: 429 });
  context.expect(refused.statusCode).toBe(429);
  context.expect(Number(refused.headers['retry-after'])).toBeGreaterThan(0);
  context.expect(proxy.stderr).not.toContain('lists no allowance');
  context.expect(new Set(site.visits.map(({ port }) => port)).size).toBe(2);
  context.expect(site.records.filter(({ kind }) => kind === 'login')).toEqual([]);
});

test.concurrent('a missing, misspelt or needless --allowance is told what to use', async (context) => {
  const { expect } = context;
  const { site, run, startProxy } = await start(context, 2);
  const hint = 'This wallet can pay with: --allowance search';
  const failure = async (path, ...args) => (await run('fetch', site.url + path, ...args)).stderr;
  expect(await failure('/search')).toContain(hint);
  expect(await failure('/search', '--allowance', 'serch')).toContain(hint);
  expect(await failure('/article', '--allowance', 'search')).toContain('Leave out --allowance');
  const proxy = await startProxy('serch');
  await expect.poll(() => proxy.stderr).toContain(hint);
});

test.concurrent('one wallet gets exactly its 200, however they race', async (context) => {
  const { open } = await start(context, 200);
  const get = open();
  const results = [];
  await Promise.all(
    Array.from({ length: 10 }, async () => {
      for (let i = 0; i < 21; i++)
        results.push(
          await get('/search').then(
            (response) => response.text(),
            ({ code }) => code,
          ),
        );
    }),
  );
  context
    .expect(results.sort())
    .toEqual([...Array(200).fill('Results'), ...Array(10).fill('allowance_used_up')]);
});

test.concurrent("it draws again twice after the gateway's refusal, but not for a stream or the site's", async (context) => {
  const { expect } = context;
  const { wallet, open, outcomes } = await start(context, 5);
  copyFileSync(wallet, `${wallet}.copy`);
  const [first, copy] = [open(), open(`${wallet}.copy`)];
  for (let i = 0; i < 5; i++) await first('/conflict');
  expect(outcomes()).toEqual(Array(5).fill('accepted'));
  const body = new Blob(['a stream']).stream();
  expect((await copy('/search', { method: 'POST', body })).status).toBe(409);
  expect(outcomes().slice(5)).toEqual(['token_spent']);
  expect((await (await copy('/search', { method: 'POST', body: 'text' })).json()).code).toBe(
    'token_spent',
  );
  expect(outcomes().slice(6)).toEqual(Array(3).fill('token_spent'));
});
