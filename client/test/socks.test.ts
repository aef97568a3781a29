import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { afterAll, test } from 'vitest';
import { startSite } from '../../cli/test/support/site.ts';
import { cleanUp, freePort, runCli, tempDir } from '../../common/test/support/process.ts';
import { openClient } from '../src/index.ts';

afterAll(cleanUp);

const ONION = `http://${'a'.repeat(56)}.onion`;

/** Leads every connection to the one test site, and notes what it was asked for. */
async function startSocks({ onTestFinished }, sitePort) {
  const asked = [];
  async function serve(client) {
    const next = async () => (await once(client, 'data'))[0];
    await next();
    client.write(Buffer.of(5, 2));
    const login = await next();
    client.write(Buffer.of(1, 0));
    const request = await next();
    const site = connect(sitePort, '127.0.0.1').on('error', () => {});
    await once(site, 'connect');
    const name = request[3] === 3 ? request.toString('utf8', 5, request.length - 2) : undefined;
    asked.push({ user: login.toString('utf8', 2, 2 + login[1]), name, port: site.localPort });
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    client.pipe(site).pipe(client);
    client.on('close', () => site.destroy());
  }
  const server = createServer((client) =>
    serve(client.on('error', () => {})).catch(() => client.destroy()),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { socks: `127.0.0.1:${server.address().port}`, asked };
}

async function start(context) {
  const plans = [{ id: 'standard', allowances: [{ name: 'search', count: 10 }] }];
  const site = await startSite(context, (url) => ({
    origins: [ONION, url],
    epochSeconds: 2,
    plans,
  }));
  const open = (wallet, options) => {
    const client = openClient(wallet, options);
    context.onTestFinished(() => client.close());
    return client;
  };
  return { site, open, wallet: `${tempDir()}/wallet.json` };
}

test.concurrent('registration, each identity and each spend have a SOCKS user of their own', async (context) => {
  const { expect } = context;
  const { site, open, wallet } = await start(context);
  site.app.get('/search', site.guard({ allowance: 'search' }), (_request, response) =>
    response.end(),
  );
  const { socks, asked } = await startSocks(context, site.server.address().port);
  const peers = [];
  site.server.on('connection', ({ remotePort }) => peers.push(remotePort));
  const client = open(wallet, { socks });
  const usersOf = async (act) => {
    const before = new Set(asked.map(({ user }) => user));
    await act();
    return asked.filter(({ user }) => !before.has(user)).map(({ user }) => user);
  };
  const get = (path, init) => async () =>
    expect((await client.fetch(ONION + path, init)).status).toBe(200);

  expect(await usersOf(async () => client.subscribe(ONION, await site.mint()))).not.toEqual([]);
  for (const act of [
    get('/article'),
    get('/article', { newIdentity: true }),
    get('/search', { allowance: 'search' }),
    get('/search', { allowance: 'search' }),
  ]) {
    const users = await usersOf(act);
    // One is for the agent's requests, and one for the program's.
    expect(new Set(users).size).toBe(2);
    expect(users).toContain(asked.find(({ port }) => port === site.visits.at(-1).port).user);
  }
  expect(new Set(asked.map(({ name }) => name))).toEqual(new Set([new URL(ONION).host]));
  expect(asked.map(({ port }) => port)).toEqual(expect.arrayContaining(peers));
});

test.concurrent('a wallet and its export keep to their proxy until it is given up', async (context) => {
  const { expect } = context;
  const { site, open, wallet } = await start(context);
  const { socks, asked } = await startSocks(context, site.server.address().port);
  const peers = [];
  site.server.on('connection', ({ remotePort }) => peers.push(remotePort));
  const directPeers = () => peers.filter((peer) => !asked.some(({ port }) => port === peer));
  await open(wallet, { socks }).subscribe(site.url, await site.mint());

  const later = open(wallet);
  await later.subscribe(site.url);
  expect(await (await later.fetch(`${site.url}/article`)).text()).toBe('The article');
  await later.close();
  const copy = open(`${wallet}.copy`);
  await copy.agent.importWallet(await later.agent.exportWallet('a long phrase'), 'a long phrase');
  await copy.subscribe(site.url);
  expect(directPeers()).toEqual([]);
  const show = async () => (await runCli(['wallet', 'show', '--wallet', wallet])).stdout;
  expect(await show()).toContain(`SOCKS proxy at ${socks}`);

  const proxied = asked.length;
  await open(wallet, { socks: 'none' }).subscribe(site.url);
  await open(wallet).subscribe(site.url);
  expect(directPeers()).not.toEqual([]);
  expect(asked).toHaveLength(proxied);
  expect(await show()).not.toContain('SOCKS');
});

test.concurrent('without Tor a reader never meets the onion origin', async (context) => {
  const { expect } = context;
  const { site, open, wallet } = await start(context);
  expect(JSON.parse(JSON.parse(site.auth.directory()).document)).toMatchObject({
    origins: [site.url],
    authUrl: site.url,
    onionOrigins: [ONION],
  });
  const client = open(wallet);
  const { serviceId } = await client.subscribe(site.url, await site.mint());
  expect(await (await client.fetch(`${site.url}/article`)).text()).toBe('The article');
  expect(client.agent.session(serviceId).state.origins).toEqual([site.url]);
  await expect(client.subscribe(ONION)).rejects.toThrow('An onion address needs Tor');
});

test.concurrent('a proxy that is down is named, and nothing goes around it', async (context) => {
  const { site, open, wallet } = await start(context);
  const socks = `127.0.0.1:${await freePort()}`;
  const peers = [];
  site.server.on('connection', (socket) => peers.push(socket));
  await context
    .expect(open(wallet, { socks }).subscribe(site.url, await site.mint()))
    .rejects.toThrow(`through ${socks}`);
  context.expect(peers).toEqual([]);
  context.expect(() => openClient(wallet, { socks: 'socks5://tor' })).toThrow('HOST:PORT');
});
