// docs/publishers/billing.md's move to a new domain, with the real agent over HTTP.

import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import express from 'express';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { localAgent, subscriptionFor } from '../../client/src/local-agent.ts';
import { SiteClient } from '../../client/src/site-client.ts';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { cleanUp, runCli, tempDir } from '../../common/test/support/process.ts';
import { anonpass } from '../../gateway-plugin/src/express.ts';
import { createAuthServer, initService } from '../../server/src/index.ts';
import { listen } from './support/site.ts';

afterAll(cleanUp);

async function domain() {
  const self = { handler: undefined };
  const { url } = await listen((...args) => self.handler(...args), onTestFinished);
  return Object.assign(self, { url });
}

async function serve(source) {
  const logger = recordingLogger();
  const auth = await createAuthServer({ ...source, logger });
  const gate = anonpass({ auth, logger });
  onTestFinished(() => gate.close().then(auth.close));
  const app = express().use(gate);
  app.get('/article', gate.guard(), (_, response) => response.send('The article'));
  return { app, vouchers: auth.vouchers };
}

/** A service at its old domain, with one member and one link that is still in the post. */
async function start() {
  const [old, next, dir] = [await domain(), await domain(), tempDir()];
  await initService(dir, { origins: [old.url] });
  const { app, vouchers } = await serve({ dir });
  old.handler = app;
  const newWallet = () => join(tempDir(), 'wallet.json');
  const agent = localAgent(newWallet());
  await agent.subscribe(old.url, (await vouchers.mint()).link);
  async function list(...domains) {
    const origins = domains.map(({ url }) => url);
    await writeFile(join(dir, 'config.json'), JSON.stringify({ origins }));
    old.handler = next.handler = (await serve({ dir })).app;
  }
  return { agent, old, next, list, newWallet, mailed: (await vouchers.mint()).link };
}

async function read(agent, { url }) {
  const client = new SiteClient(agent.session((await subscriptionFor(agent, url)).serviceId), {
    chooseProxy: async () => undefined,
  });
  onTestFinished(() => client.close());
  return (await client.request(new URL('/article', url))).body.text();
}

const redirectTo = (target) => (request, response) =>
  response.writeHead(301, { location: target.url + request.url }).end();

test('a redirect brings along a wallet that missed the overlap, and mangled old links', async () => {
  const { agent, old, next, list, mailed, newWallet } = await start();
  await list(next);
  old.handler = redirectTo(next);
  expect((await agent.lookUp(old.url)).origins).toEqual([next.url]);
  expect((await agent.topUp(old.url)).site).toBe(next.url);
  expect(await read(agent, next)).toBe('The article');

  const wallet = newWallet();
  const link = `${mailed.replace('#', '%23')}?utm_source=receipt`;
  expect((await runCli(['subscribe', link, '--wallet', wallet])).stdout).toContain(next.url);
  expect(await read(localAgent(wallet), next)).toBe('The article');
});

test('a wallet follows an old domain that still reaches the server', async () => {
  const { agent, old, next, list } = await start();
  await list(next);
  expect((await agent.topUp(old.url)).site).toBe(next.url);
});

test('a wallet that topped up in the overlap outlives the old domain', async () => {
  const { agent, old, next, list } = await start();
  await list(next, old);
  expect((await agent.topUp(old.url)).site).toBe(old.url);
  await list(next);
  old.handler = (request) => request.socket.destroy();
  expect((await agent.topUp(old.url)).site).toBe(next.url);
  expect(await read(agent, next)).toBe('The article');
});

test('with the old domain in other hands, wallets and links work at the new one', async () => {
  const { agent, old, next, list, mailed, newWallet } = await start();
  await list(next);
  const stranger = await domain();
  const config = { origins: [stranger.url] };
  stranger.handler = (await serve({ seed: randomBytes(32), config })).app;
  old.handler = redirectTo(stranger);
  await expect(agent.topUp(old.url)).rejects.toMatchObject({ code: 'service_changed' });

  await expect(read(agent, next)).rejects.toThrow(`anonpass subscribe ${next.url}`);
  await expect(agent.topUp(next.url)).rejects.toMatchObject({ params: { from: old.url } });
  expect((await agent.topUp(next.url, { acceptMove: true })).site).toBe(next.url);
  expect(await read(agent, next)).toBe('The article');
  expect((await localAgent(newWallet()).subscribe(next.url, mailed)).site).toBe(next.url);
});
