// A SOCKS5 proxy that reaches the test hosts on this computer, and nothing else.

import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { listen } from './publisher.ts';
import { TEST_HOSTS } from './tls.ts';

const NO_LOGIN = 0;
const LOGIN = 2;
const DOMAIN_NAME = 3;

export async function startSocks() {
  /** `port` is the one that the site sees the connection come from. */
  const relayed: { user?: string; port: number }[] = [];

  async function serve(client: Socket) {
    const next = async () => (await once(client, 'data'))[0];
    const method = (await next()).subarray(2).includes(LOGIN) ? LOGIN : NO_LOGIN;
    client.write(Buffer.of(5, method));
    let user: string | undefined;
    if (method === LOGIN) {
      const login = await next();
      user = login.toString('utf8', 2, 2 + login[1]);
      client.write(Buffer.of(1, 0));
    }
    const request = await next();
    // A browser that sends an address has looked the name up itself, past the proxy.
    const host = request[3] === DOMAIN_NAME && request.toString('utf8', 5, request.length - 2);
    if (!TEST_HOSTS.includes(host)) return client.destroy();
    const site = connect(request.readUInt16BE(request.length - 2), '127.0.0.1');
    await once(site, 'connect');
    relayed.push({ user, port: site.localPort });
    // "Succeeded", with a bound address of 0.0.0.0:0.
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    client.pipe(site).pipe(client);
    site.on('error', () => {}).on('close', () => client.destroy());
    client.on('close', () => site.destroy());
  }

  const server = createServer((client) =>
    serve(client.on('error', () => {})).catch(() => client.destroy()),
  );
  return { ...(await listen(server)), relayed };
}
