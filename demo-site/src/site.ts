// The publisher's one app. It answers on every origin of the service.

import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import formbody from '@fastify/formbody';
import fastifyStatic from '@fastify/static';
import { accessProxy, anonpass } from 'anonpass/fastify';
import type { AuthServer } from 'anonpass/server';
import Fastify, { type FastifyInstance } from 'fastify';
import { accessConfig, accessPages, type RelayedSites } from './access/pages.ts';
import { sendTrouble } from './layout.ts';
import type { BackOffice } from './membership/index.ts';
import type { Library } from './music/library.ts';
import { musicPages } from './music/pages.ts';
import { CHECKOUT_PATH, checkout } from './news/checkout.ts';
import { EXTENSION_PATH, extensionPage } from './news/extension-page.ts';
import { newsPages, sendPaywall } from './news/pages.ts';
import type { Records } from './news/records.ts';
import { recordsPage } from './news/records-page.ts';
import { searchApi } from './search.ts';

const ASSETS = fileURLToPath(new URL('../assets/', import.meta.url));

interface SiteParts {
  readonly auth: AuthServer;
  readonly backOffice: BackOffice;
  readonly records: Records;
  readonly library: Library;
  readonly mediaPort: number;
  readonly sites: RelayedSites;
  readonly transitUrl: string;
}

export async function createSite(parts: SiteParts): Promise<FastifyInstance> {
  const { auth, backOffice, records } = parts;
  const app = Fastify({
    frameworkErrors: (_error, _request, reply) =>
      sendTrouble(reply, 400, 'That address is garbled', 'Check it, or start from the front page.'),
  });
  const { origins, authUrl, inPage } = auth.service();

  // Any web page could otherwise read the records, by pointing a name of its own at this computer.
  app.addHook('onRequest', async (request, reply) => {
    if (![...origins, inPage?.origin].includes(`http://${request.host}`))
      return reply.code(421).send(`Use ${authUrl}\n`);
  });
  app.addHook('onSend', async ({ anonpass: visitor, url, headers }, reply) => {
    const isAsset = /^(?:style|image)$/.test(String(headers['sec-fetch-dest']));
    if (visitor?.sessionId && reply.statusCode < 300 && !isAsset) {
      records.noteVisit(visitor.sessionId, percentDecode(url).slice(0, 80));
    }
  });
  app.setNotFoundHandler((_request, reply) =>
    sendTrouble(reply, 404, 'Nothing here', 'Check the address, or start from the front page.'),
  );

  await app.register(anonpass, {
    auth,
    links: { subscribe: authUrl + CHECKOUT_PATH, extension: authUrl + EXTENSION_PATH },
    paywall: (_request, reply, refusal) => sendPaywall(reply, refusal, authUrl),
  });
  await app.register(accessProxy, accessConfig(parts.sites));
  await app.register(backOffice.membership.memberPages.plugin);
  await app.register(async (pages) => {
    await pages.register(formbody, { bodyLimit: 4096 });
    await pages.register(fastifyStatic, { root: ASSETS, prefix: '/assets/', decorateReply: false });
    await pages.register(newsPages).register(checkout, parts).register(recordsPage, parts);
    await pages.register(extensionPage).register(musicPages, parts).register(accessPages, parts);
    await pages.register(searchApi, parts);
    for (const path of ['/transit', '/transit/'])
      pages.get(path, (_request, reply) => reply.redirect(parts.transitUrl));
    pages.get('/console', (_request, reply) => reply.redirect(backOffice.url));
    pages.get('/mailbox', (_request, reply) => reply.redirect(`${backOffice.url}/mailbox`));
  });
  await app.ready();
  return app;
}
