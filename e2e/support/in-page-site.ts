// A publisher with the in-page client on, over TLS, since WebKit drops a Secure cookie without it.

import { execFileSync } from 'node:child_process';
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { anonpass } from 'anonpass/express';
import { createAuthServer } from 'anonpass/server';
import express from 'express';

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
  `<!doctype html><meta name="viewport" content="width=device-width"><title>News</title><link rel="icon" href="data:,">${TAG}${body}`;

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

export async function startInPageSite(config = {}) {
  const app = express();
  const server = createServer({ key: pem, cert: pem }, app);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const [url, media, wallet] = HOSTS.map((host) => `https://${host}:${server.address().port}`);
  const records = [];
  const auth = await createAuthServer({
    seed: randomBytes(32),
    config: {
      name: 'The Estuary',
      origins: [url, media],
      inPage: { origin: wallet },
      epochSeconds: 5,
      ...config,
    },
    observe: (record) => records.push(record),
    logger,
  });
  const pass = anonpass({ auth, logger });
  const requests = [];
  const tracks = [];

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
    ...{ url, media, wallet, auth, records, requests, tracks },
    link: async (terms = {}) => (await auth.vouchers.mint(terms)).link,
    async close() {
      server.close().closeAllConnections();
      await pass.close();
      await auth.close();
    },
  };
  return site;
}
