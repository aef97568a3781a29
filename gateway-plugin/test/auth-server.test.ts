// The gate with the real auth server: real passes, logins and re-ups.

import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, fetch } from 'undici';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { cleanUp, freePort, tempDir, until } from '../../common/test/support/process.ts';
import { createAuthServer } from '../../server/src/index.ts';
import { clientOver, Device, httpClient } from '../../server/test/support/device.ts';
import { get, listen, open } from './support/http.ts';
import { startNginx } from './support/nginx.ts';
import { newSession, postTicket } from './support/service.ts';
import { express5Site, fastifySite, fetchSite, SITES, startGateway } from './support/sites.ts';
import { startUpstream } from './support/upstream.ts';

afterAll(cleanUp);

const PERIOD = 6_000_000;
const PERIOD_EPOCHS = 20;
/** The last epoch of the period. */
const LAST = (PERIOD + 1) * PERIOD_EPOCHS - 1;
const STREAM = { '/': {}, '/stream': { handler: (_request, response) => response.flushHeaders() } };

function newWorld(origin = 'https://news.example') {
  const seed = randomBytes(32);
  const world = {
    epoch: LAST - 1,
    now: () => world.epoch * 15_000 + 5000,
    async startAuth(settings = {}) {
      const config = { origins: [origin], periodSeconds: PERIOD_EPOCHS * 15, ...settings };
      const auth = await createAuthServer({
        seed,
        config,
        now: world.now,
        logger: recordingLogger(),
      });
      onTestFinished(() => auth.close());
      return auth;
    },
  };
  return world;
}

async function subscribe(auth, client) {
  const device = new Device(await client.service());
  await device.register(client, (await auth.vouchers.mint()).code, [PERIOD, PERIOD + 1]);
  return device;
}

test.each([...SITES, ['Fetch', fetchSite]])(
  "%s: a stream goes on over a period's end",
  async (_name, startSite) => {
    const world = newWorld();
    const auth = await world.startAuth();
    const { url } = await startSite({ auth }, STREAM);
    const client = httpClient(url);
    const listenUntilLast = async () => {
      const [device, session] = [await subscribe(auth, client), newSession()];
      expect((await client.login(device.login(session.id, LAST - 1))).json.delivered).toBe(true);
      const stream = await open(url, '/stream', session);
      expect((await client.reup(device.reup(session.id, LAST - 1))).json.delivered).toBe(true);
      return { device, session, stream, whole: stream.read() };
    };
    const [renewing, leaving] = [await listenUntilLast(), await listenUntilLast()];

    world.epoch = LAST;
    await client.login(renewing.device.login(renewing.session.id, LAST + 1));
    world.epoch = LAST + 1;
    expect(await leaving.whole).toBe(false);
    expect((await get(url, '/', renewing.session)).json.visitor.plan).toBe('standard');
    expect(renewing.stream.over).toBe(false);
    world.epoch = LAST + 2;
    expect(await renewing.whole).toBe(false);
  },
);

test.each([...SITES, ['Fetch', fetchSite]])(
  "%s: a re-up's reply renews its own session's cookie, and no other",
  async (_name, startSite) => {
    const [wallet, marker] = ['https://wallet.news.example', '__Host-anonpass-marker=1'];
    const auth = await newWorld().startAuth({ inPage: { origin: wallet } });
    const client = httpClient((await startSite({ auth })).url);
    const [device, session, other] = [await subscribe(auth, client), newSession(), newSession()];
    await client.login(device.login(session.id, LAST - 1));
    await client.login((await subscribe(auth, client)).login(other.id, LAST - 1));
    const reup = async (cookie, origin = wallet, message = device.reup(session.id, LAST - 1)) => {
      const { status, headers } = await client.reup(message, { origin, cookie });
      return [status, headers['anonpass-renewal'], headers['set-cookie']];
    };

    expect(await reup(`${marker}; ${session.cookie}`)).toEqual([
      200,
      'done',
      [
        `${session.cookie}; Max-Age=25; Path=/; Secure; HttpOnly; SameSite=Lax`,
        `${marker}; Max-Age=34560000; Path=/; Secure; HttpOnly; SameSite=None`,
      ],
    ]);
    for (const [cookie, origin] of [
      [marker],
      [session.cookie],
      [`${marker}; ${other.cookie}`],
      [`${marker}; __Host-anonpass-named=1; ${session.cookie}`],
      [`${marker}; ${session.cookie}`, 'https://news.example'],
    ]) {
      expect(await reup(cookie, origin)).toEqual([200, undefined, undefined]);
    }
    const refused = await reup(
      `${marker}; ${other.cookie}`,
      wallet,
      device.reup(other.id, LAST - 1),
    );
    expect(refused).toEqual([409, undefined, undefined]);
  },
);

test('ticket keys rotate under a stream, and the withdrawn one opens nothing', async () => {
  const world = newWorld();
  const [before, after] = [await world.startAuth(), await world.startAuth({ ticketKeys: [2] })];
  let serving = before;
  const authSite = await listen((request, response) => serving.handle(request, response));
  const { url, gate } = await express5Site({ auth: authSite.url, now: world.now }, STREAM);
  await until(() => gate.ready().then(() => true));
  const client = httpClient(authSite.url);
  const logIn = async (device, { id }, epoch) =>
    Buffer.from((await client.login(device.login(id, epoch))).json.ticket, 'base64url');
  const listenWith = async (device) => {
    const session = newSession();
    await postTicket(url, await logIn(device, session, LAST - 1));
    const stream = await open(url, '/stream', session);
    return { device, session, stream, whole: stream.read() };
  };
  const current = await listenWith(await subscribe(before, client));
  const stale = await listenWith(await subscribe(before, client));
  const underOldKey = await logIn(stale.device, stale.session, LAST);

  serving = after;
  const underNewKey = await logIn(current.device, current.session, LAST);
  expect((await postTicket(url, underNewKey)).status).toBe(204);
  expect((await postTicket(url, underOldKey)).status).toBe(403);
  world.epoch = LAST;
  expect(await stale.whole).toBe(false);
  expect((await get(url, '/', current.session)).status).toBe(200);
  expect(current.stream.over).toBe(false);
});

const TRUSTING_SITES = {
  Express: (auth, trust) =>
    express5Site({ auth }, undefined, (app) => app.set('trust proxy', trust)),
  Fastify: (auth, trustProxy) => fastifySite({ auth }, undefined, { trustProxy }),
  'The reverse proxy': async (auth, trust) =>
    startGateway({
      auth,
      upstream: (await startUpstream()).url,
      trustProxy: trust ? ['loopback'] : [],
    }),
};

function makeCertificate() {
  const [key, certificate] = ['key.pem', 'certificate.pem'].map((name) => join(tempDir(), name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test';
  const files = ['-keyout', key, '-out', certificate];
  const name = ['-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', [...request.split(' '), ...name, ...files], { stdio: 'pipe' });
  return { key, certificate };
}

test.each(
  Object.keys(TRUSTING_SITES).flatMap((name) => [true, false].map((trust) => [name, trust])),
)('%s works behind nginx ending TLS, with proxy trust %s', async (name, trust) => {
  const port = await freePort();
  const origin = `https://127.0.0.1:${port}`;
  const auth = await newWorld(origin).startAuth({ trustProxy: trust ? ['loopback'] : [] });
  const site = await TRUSTING_SITES[name](auth, trust);
  const { key, certificate } = makeCertificate();
  await startNginx(
    port,
    `server {
        listen 127.0.0.1:${port} ssl;
        ssl_certificate ${certificate};
        ssl_certificate_key ${key};
        location / {
          proxy_pass ${site.url};
          proxy_set_header X-Forwarded-For $remote_addr;
          proxy_set_header X-Forwarded-Proto https;
        }
      }`,
  );
  const dispatcher = new Agent({ connect: { ca: readFileSync(certificate) } });
  onTestFinished(() => dispatcher.destroy());
  const client = clientOver(async (method, path, headers, body) => {
    const reply = await fetch(origin + path, { method, headers, body, dispatcher });
    return { status: reply.status, text: await reply.text() };
  });

  const [device, session] = [await subscribe(auth, client), newSession()];
  const read = async () => (await client.call('/', undefined, session.headers)).outcome;
  expect(await read()).toBe('session_required');
  const { ticket } = (await client.login(device.login(session.id, LAST - 1))).json;
  expect((await client.call(ROUTES.ticket, Buffer.from(ticket, 'base64url'))).status).toBe(204);
  expect(await read()).toBe('ok');
});
