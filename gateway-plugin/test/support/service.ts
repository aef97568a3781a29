// A service whose tickets the tests sign themselves, with the real core, on a clock that they move.

import { createHash, randomBytes } from 'node:crypto';
import { serviceIdOf, signDirectory } from '../../../common/src/directory.ts';
import { BINARY_TYPE, COOKIE_NAME, ROUTES } from '../../../common/src/http.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { listen } from './http.ts';

const core = await loadCore();
/** So long that no test meets a period's end by chance. */
const PERIOD_EPOCHS = 2 ** 31;

export const newKey = () => core.signer(randomBytes(32));

export function newSession() {
  const secret = randomBytes(32);
  const id = createHash('sha256').update(secret).digest();
  const cookie = `${COOKIE_NAME}=${secret.toString('base64url')}`;
  return { id, sessionId: id.toString('base64url'), cookie, headers: { cookie } };
}

export function newService({
  name = 'The Lantern',
  origins = ['http://localhost'],
  accountPaths,
  inPage,
} = {}) {
  const root = newKey();
  const serviceId = serviceIdOf(root.publicKey);
  const listeners = [];
  const plan = (id) => ({
    id,
    name: id,
    suite: 'keyed',
    lockoutEpochs: 3,
    attributes: [
      { name: 'age', values: ['adult', 'minor'] },
      { name: 'region', values: ['north', 'süd & west'] },
    ],
  });
  const firstEpoch = Math.floor(Date.now() / 15_000);

  const service = {
    serviceId,
    /** A third of the way into the first epoch, and still until a test moves it. */
    time: firstEpoch * 15_000 + 5000,
    ticketKeys: [newKey()],
    now: () => service.time,
    /** The number of the epoch that comes `offset` after the first. */
    epoch: (offset = 0) => firstEpoch + offset,
    enter(offset, ms = 5000) {
      service.time = service.epoch(offset) * 15_000 + ms;
    },
    directory: () => ({
      name,
      origins,
      accountPaths,
      inPage,
      authUrl: origins[0],
      epochSeconds: 15,
      periodEpochs: PERIOD_EPOCHS,
      maxAhead: 4,
      plans: [plan('basic'), plan('gold')],
      issuerKeys: [],
      ticketKeys: service.ticketKeys.map(({ publicKey, period = 0 }) => ({
        period,
        publicKey: Buffer.from(publicKey).toString('base64url'),
      })),
    }),
    signed: () => signDirectory(service.directory(), root),
    grant: (session, { from = 0, to = from, plan = 'basic', attributes = {} } = {}) => ({
      sessionId: session.id,
      plan,
      attributes,
      firstEpoch: service.epoch(from),
      lastEpoch: service.epoch(to),
    }),
    ticket: (session, terms = {}) =>
      (terms.key ?? service.ticketKeys[0]).signTicket(
        Buffer.from(serviceId, 'base64url'),
        service.grant(session, terms),
      ),
    /** Hands a grant to the gates in this process, as a login or re-up does. */
    async hold(session, terms) {
      await Promise.all(listeners.map((listener) => listener(service.grant(session, terms))));
      return session;
    },
    logIn: (terms) => service.hold(newSession(), terms),
    /** Posts a ticket, as an agent does. */
    async deliver(url, session, terms) {
      const response = await postTicket(url, service.ticket(session, terms));
      if (response.status !== 204) throw new Error(await response.text());
      return session;
    },
    /** The directory alone, over HTTP. */
    async serve() {
      const server = await listen((_request, response) => {
        server.fetches++;
        if (server.down) response.destroy();
        else response.end(server.body ?? service.signed());
      });
      return Object.assign(server, { fetches: 0, down: false, body: undefined });
    },
    auth: {
      plugin: async (app) => app.get(ROUTES.directory, () => service.signed()),
      handle: (_request, response) => response.end(service.signed()),
      service: () => ({ ...service.directory(), serviceId }),
      now: () => service.time,
      onGrant: (listener) => void listeners.push(listener),
    },
  };
  return service;
}

export function postTicket(url, body, type = BINARY_TYPE) {
  return fetch(url + ROUTES.ticket, { method: 'POST', headers: { 'content-type': type }, body });
}
