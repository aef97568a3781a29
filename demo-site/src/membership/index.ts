// The demo's back office: the support console, and one mailbox that gets every member's mail. Both
// show people's names, so they have another host and port than the anonymous site.

import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createMembership, type Membership, type Message } from 'anonpass/membership';
import type { AuthServer } from 'anonpass/server';
import Fastify from 'fastify';
import type { Listener } from '../listen.ts';
import { sendEntrance, sendMailbox } from './pages.ts';

const MAX_MESSAGES = 100;
const STYLE = new URL('../../assets/site.css', import.meta.url);

export interface BackOffice {
  readonly url: string;
  readonly membership: Membership;
  close(): Promise<void>;
}

export async function startBackOffice(auth: AuthServer, listener: Listener): Promise<BackOffice> {
  const url = `http://127.0.0.1:${listener.port}`;
  const homeUrl = auth.service().authUrl;
  const token = randomBytes(32).toString('hex');
  const messages: Message[] = [];
  const membership = await createMembership({
    auth,
    env: { ANONPASS_ADMIN_TOKEN: token },
    sendMail(message) {
      messages.unshift(message);
      messages.splice(MAX_MESSAGES);
    },
  });

  const app = Fastify();
  // Any web page could otherwise read the mailbox, by pointing a name of its own at this computer.
  app.addHook('onRequest', async (request, reply) => {
    if (`http://${request.host}` !== url) return reply.code(421).send(`Use ${url}\n`);
  });
  app.get('/', (_request, reply) => sendEntrance(reply, homeUrl, token));
  app.get('/mailbox', (_request, reply) => sendMailbox(reply, homeUrl, messages));
  app.get('/site.css', async (_request, reply) =>
    reply.type('text/css').send(await readFile(STYLE)),
  );
  await app.register(membership.console.plugin).ready();
  listener.serve(app.routing);
  return { url, membership, close: () => membership.close() };
}
