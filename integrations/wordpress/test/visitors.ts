// The people who ask the rig's WordPress for things. Each is a function from a path to its reply.

import { randomBytes } from 'node:crypto';
import { createAgent, fetchChannel, loadSuite, memoryStorage, systemClock } from 'anonpass/agent';
import { PASSWORD } from './rig.ts';

export function visitor(origin, sent = {}) {
  return async (path, { headers, ...init } = {}) => {
    const reply = await fetch(new URL(path, origin), { ...init, headers: { ...sent, ...headers } });
    const bytes = Buffer.from(await reply.arrayBuffer());
    return { status: reply.status, headers: reply.headers, bytes, text: bytes.toString() };
  };
}

/** Signs in by WordPress's form. `rest` calls the API as the block editor does. */
export async function signedIn({ origin }, name) {
  const body = new URLSearchParams({ log: name, pwd: PASSWORD });
  const form = await visitor(origin)('/wp-login.php', { method: 'POST', body, redirect: 'manual' });
  const cookies = form.headers.getSetCookie().map((line) => line.split(';')[0]);
  const ask = visitor(origin, { cookie: cookies.join('; ') });
  const nonce = (await ask('/wp-admin/admin-ajax.php?action=rest-nonce')).text;
  async function rest(route, fields?, method = fields ? 'POST' : 'GET') {
    const isFile = fields instanceof FormData;
    const { text } = await ask(`/wp-json/wp/v2/${route}`, {
      method,
      headers: { 'x-wp-nonce': nonce, ...(!isFile && { 'content-type': 'application/json' }) },
      body: isFile ? fields : JSON.stringify(fields),
    });
    return JSON.parse(text);
  }
  return Object.assign(ask, { rest });
}

/** Redeems a voucher and logs in with the real agent, which re-ups until `end`. */
export async function subscriber(wordpress, plan) {
  const { origin } = wordpress;
  const agent = createAgent({
    storage: memoryStorage(),
    clock: systemClock,
    random: randomBytes,
    openChannel: () => fetchChannel(fetch),
    loadSuite,
  });
  const [, code] = (await wordpress.voucherLink(plan)).split('#');
  const session = agent.session((await agent.subscribe(origin, code)).serviceId);
  const { cookie } = await session.open({ origin });
  const ask = visitor(origin, { cookie: `__Host-anonpass=${cookie}` });
  return Object.assign(ask, { end: () => session.end() });
}
