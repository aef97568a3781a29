// An access proxy on a real auth server, and members-only sites for it to relay.

import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { parse } from 'cookie';
import Fastify from 'fastify';
import { onTestFinished } from 'vitest';
import {
  COOKIE_NAME,
  createAgent,
  fetchChannel,
  memoryStorage,
  systemClock,
} from '../../../agent/src/index.ts';
import { createAuthServer } from '../../../server/src/index.ts';
import { loadCore } from '../../../wasm-core/src/node.ts';
import { accessProxy, anonpass } from '../../src/fastify.ts';

export async function listen(handler?) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { server, origin: `http://127.0.0.1:${server.address().port}` };
}

/** `pages` answers members, `open` answers anyone, and any other path greets the member by name. */
export async function startUpstream({ pages = {}, open = {}, turnAway = undefined } = {}) {
  const state = {
    passwords: { first: 'pässword & 1', second: 'password 2' },
    logins: new Map(),
    attempts: [],
    requests: [],
    /** May answer in the site's place, and tells whether it did. */
    trouble: { answer: () => false },
  };
  const listener = await listen(async (req, res) => {
    const body = await text(req);
    const { method, url, headers } = req;
    state.requests.push({ method, url, headers, body });
    const cookies = parse(headers.cookie ?? '');
    const path = url.split('?')[0];
    res.setHeader('content-type', 'text/html');
    if (state.trouble.answer(res, path)) return;
    if (open[path]) return open[path](res);
    if (path === '/login') {
      const token = randomUUID();
      res.setHeader('set-cookie', `csrf=${token}`);
      return res.end(`<form action=/search><input name=user></form>
        <form method=post action=session><input type=hidden name=csrf value=${token}>
        <input name=user><input name=password type=password><input type=checkbox name=newsletter>
        <button name=intent value=enter></button><button name=intent value=reset></button></form>`);
    }
    if (path === '/session') {
      const form = new URLSearchParams(body);
      const user = form.get('user');
      state.attempts.push(user);
      const expected = {
        csrf: cookies.csrf,
        user,
        password: state.passwords[user],
        intent: 'enter',
      };
      if (body !== String(new URLSearchParams(expected))) return redirect('/login?failed')(res);
      const login = randomUUID();
      state.logins.set(login, user);
      res.setHeader('set-cookie', [`login=${login}; HttpOnly`, 'tier=gold']);
      return redirect('/')(res);
    }
    const user = state.logins.get(cookies.login);
    if (!user) return (turnAway ?? redirect(`/login?next=${path}`))(res);
    return pages[path] ? pages[path](res) : res.end(`hello ${user}`);
  });
  const accounts = Object.entries(state.passwords).map(([user, password]) => ({ user, password }));
  const config = (site = {}, login = {}) => ({
    upstream: listener.origin,
    login: { page: '/login', check: '/', accounts, ...login },
    ...site,
  });
  return { ...listener, ...state, config };
}

export const redirect = (location) => (res) => res.writeHead(302, { location }).end();

export async function startProxy(...configs) {
  const home = await listen();
  const listeners = await Promise.all(configs.map(() => listen()));
  const origins = listeners.map(({ origin }) => origin);
  const auth = await createAuthServer({
    seed: randomBytes(32),
    config: { origins: [home.origin, ...origins], epochSeconds: 60 },
  });
  const log = [];
  const app = Fastify({ logger: { level: 'warn', stream: { write: (line) => log.push(line) } } });
  await app.register(anonpass, { auth });
  app.get('/', () => "the operator's own page");
  await app.register(accessProxy, {
    sites: configs.map((config, index) => ({ ...config, origin: origins[index] })),
  });
  await app.ready();
  for (const { server } of [home, ...listeners]) server.on('request', app.routing);
  onTestFinished(async () => {
    await app.close();
    await auth.close();
  });

  /** Logs in as a new subscriber, and gives a function that makes that session's requests. */
  async function visitor() {
    const core = await loadCore();
    const agent = createAgent({
      storage: memoryStorage(),
      clock: systemClock,
      random: randomBytes,
      openChannel: () => fetchChannel(fetch),
      loadSuite: async (name) => core.suite(name),
    });
    const { serviceId } = await agent.subscribe(home.origin, (await auth.vouchers.mint({})).code);
    const session = agent.session(serviceId);
    const { cookie } = await session.open({ origin: home.origin });
    onTestFinished(() => session.suspend());
    return (path, { site = 0, headers = {}, ...rest } = {}) => {
      const cookies = [`${COOKIE_NAME}=${cookie}`, headers.cookie].filter(Boolean).join('; ');
      return ask(origins[site], path, { ...rest, headers: { ...headers, cookie: cookies } });
    };
  }
  return { home: home.origin, origins, log, visitor };
}

/** Unlike `fetch`, this sends the path and headers exactly as given. */
export async function ask(origin, path, { body = undefined, ...options } = {}) {
  const [response] = await once(
    request(origin, { path, agent: false, ...options }).end(body),
    'response',
  );
  const content = await text(response);
  const { statusCode: status, headers } = response;
  const code = headers['content-type']?.includes('problem') ? JSON.parse(content).code : undefined;
  return { status, headers, body: content, code };
}
