// A publisher with the in-page client on, over TLS, since WebKit drops a Secure cookie without it.

import { execFileSync } from 'node:child_process';
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { anonpass } from 'anonpass/express';
import { createAuthServer } from 'anonpass/server';
import express from 'express';
import { addSetUps } from './in-page-set-ups.ts';

const HOSTS = ['news', 'media', 'wallet'].map((name) => `${name}.site.localhost`);
const TAG = '<script src="/.well-known/anonpass/client.js" async></script>';
const PIXEL = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';
const logger = { info() {}, warn() {}, error() {} };

const pem = execFileSync(
  'openssl',
  [
    ...'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=site -keyout -'.split(
      ' ',
    ),
    ...['-addext', `subjectAltName=${HOSTS.map((host) => `DNS:${host}`)}`],
  ],
  { stdio: ['ignore', 'pipe', 'ignore'] },
);
const key = new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'der' });
export const TRUST_ARGS = [
  `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
];

const page = (body) =>
  `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width"><title>News</title><link rel="icon" href="data:,">${TAG}${body}`;

/** Two seconds of silence. */
const TRACK = execFileSync(
  'ffmpeg',
  '-v error -f lavfi -i anullsrc=r=44100:cl=mono -t 2 -f ogg -'.split(' '),
);

/** Plays one track after another, and counts those that it has played to the end. */
const PLAYER = `<audio></audio><button id="play">Play</button><script>
  const audio = document.querySelector('audio');
  const origin = new URLSearchParams(location.search).get('media') ?? '';
  window.played = 0;
  const next = () => Object.assign(audio, { src: origin + '/tracks/' + played }).play();
  document.querySelector('#play').onclick = next;
  audio.onended = () => (played++, next());
</script>`;

export async function startInPageSite(config = {}, options = {}) {
  const app = express();
  const server = createServer({ key: pem, cert: pem }, app);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [url, media, wallet] = HOSTS.map((host) => `https://${host}:${server.address().port}`);
  const records = [];
  let clockLeadMs = 0;
  const now = () => Date.now() + clockLeadMs;
  const auth = await createAuthServer({
    seed: randomBytes(32),
    config: {
      name: 'The Estuary',
      origins: [url, media],
      inPage: { origin: wallet },
      accountPaths: ['/account'],
      epochSeconds: 5,
      ...config,
    },
    observe: (record) => records.push(record),
    logger,
    now,
  });
  const pass = anonpass({ auth, logger, now, ...options });
  const requests = [];
  const tracks = [];
  const received = [];

  app.use((request, response, next) => {
    if (request.method === 'POST' && site.loses && request.path.endsWith(site.loses)) {
      response.end = () => response.destroy();
    }
    requests.push({
      host: request.hostname,
      path: request.path,
      cookie: request.headers.cookie,
      at: Date.now(),
    });
    next();
  });
  app.use(pass);
  app.use((request, response, next) => {
    response.on('finish', () =>
      received.push({
        path: request.path,
        cookie: request.headers.cookie ?? '',
        ...request.anonpass,
      }),
    );
    response.set(site.headers);
    next();
  });
  addSetUps(app, pass, TAG);
  app.get('/account', (_request, response) =>
    response
      .cookie('sid', 'alice', { httpOnly: true, secure: true })
      .send(page('<h1>Your account</h1>')),
  );
  app.get('/free', (_request, response) =>
    response.send(
      page(
        '<h1>Free</h1><img src="/missing.png" alt=""><audio controls><source src="/tracks/0"></audio>',
      ),
    ),
  );
  app.get('/comments', pass.guard(), (request, response) =>
    response
      .cookie('author', request.anonpass.sessionId.slice(0, 8), { secure: true })
      .send(page('<h1>Comments</h1><form><input type="email" aria-label="E-mail"></form>')),
  );
  app.get('/checkout', async (_request, response) =>
    response.send(`<a href="${(await auth.vouchers.mint()).link}">Your voucher</a>`),
  );
  app.get('/', (_request, response) =>
    response.send(page('<h1>Front page</h1><img src="/picture.svg" alt="">')),
  );
  app.get('/picture.svg', pass.guard(), (_request, response) => response.type('svg').send(PIXEL));
  app.get('/article', pass.guard(), (request, response) =>
    response.send(
      page(`<h1>Article</h1><p id="session">${request.anonpass.sessionId}</p>
        ${PLAYER}`),
    ),
  );
  app.get('/teaser', pass.guard({ optional: true }), (request, response) =>
    response.send(
      page(
        `<h1>${request.anonpass ? 'Whole story' : 'First lines'}</h1><input aria-label="Comment">`,
      ),
    ),
  );
  app.get('/tracks/:number', pass.guard(), (request, response) => {
    tracks.push({ sessionId: request.anonpass.sessionId, at: Date.now() });
    response.type('audio/ogg').send(TRACK);
  });

  const site = {
    /** The route whose replies are lost, after the server has acted. */
    loses: undefined,
    /** What the site adds to its own pages. */
    headers: {},
    /** `requests` are as the browser sent them, and `received` as the gate passed them on. */
    ...{ url, media, wallet, auth, records, requests, received, tracks },
    /** Moves the service's clock, and those of the pages that these browsers open from now on. */
    async passDays(days, ...contexts) {
      clockLeadMs += days * 86_400_000;
      for (const context of contexts)
        await context.addInitScript(
          `{ const { now } = Date; Date.now = () => now() + ${days * 86_400_000} }`,
        );
    },
    link: async (terms = {}) => (await auth.vouchers.mint(terms)).link,
    async close() {
      server.close().closeAllConnections();
      await pass.close();
      await auth.close();
    },
  };
  return site;
}
