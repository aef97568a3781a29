// HTTPS on this computer, from a server that recognises the TLS tickets that it has handed out.

import { execFileSync } from 'node:child_process';
import { createHash, randomBytes, X509Certificate } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const SUBDOMAINS =
  'media unlisted moved late calls hsts-checkout hsts-visit alt-checkout alt-visit';

/** Browsers send no loopback name through a proxy, so they are told that these are this computer. */
export const TEST_HOSTS = [
  'tracker.test',
  ...SUBDOMAINS.split(' ').map((name) => `${name}.tracker.test`),
  'partner.test',
];

const KEY_NAME_BYTES = 16;
const RECORD_HEADER_BYTES = 5;
const HANDSHAKE = 0x16;

function makeCertificates() {
  const cwd = mkdtempSync(join(tmpdir(), 'anonpass-tls-'));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
  const openssl = (args: string) =>
    execFileSync('openssl', `${request} ${args}`.split(' '), { cwd, stdio: 'pipe' });
  openssl('-subj /CN=authority -keyout ca.key -out ca.pem');
  const issue = (hosts: string[]) =>
    openssl(
      `-subj /CN=${hosts[0]} -keyout - -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false ` +
        `-addext subjectAltName=${hosts.map((host) => `DNS:${host}`)}`,
    );
  const pem = issue(TEST_HOSTS);
  const altSvcPem = issue(TEST_HOSTS.filter((host) => host.startsWith('alt-')));
  const authority = new X509Certificate(readFileSync(join(cwd, 'ca.pem')));
  rmSync(cwd, { recursive: true });
  return { pem, altSvcPem, authority };
}

/**
 * Keys and certificates that `authority` signed. The alternative server has its own, or a browser
 * would send it every test host's requests.
 */
const { pem, altSvcPem, authority } = makeCertificates();

export { altSvcPem, authority };

/** Chromium caches nothing from a site with a bad certificate, so it must trust this one. */
export function argsForTestHosts() {
  const key = new X509Certificate(pem).publicKey.export({ type: 'spki', format: 'der' });
  return [
    `--ignore-certificate-errors-spki-list=${createHash('sha256').update(key).digest('base64')}`,
    '--host-resolver-rules=MAP *.test 127.0.0.1',
  ];
}

export interface Connection {
  readonly socket: Socket;
  readonly clientPort: number;
  readonly openedAt: number;
  readonly ticketKeys: Buffer;
  /** The connection whose ticket this one offered, in order to resume it. */
  readonly resumes?: Connection;
}

/** Reads the connection's first TLS record, and puts it back for the server to read. */
async function clientHello(socket: Socket) {
  let hello = Buffer.alloc(0);
  for await (const chunk of socket.iterator({ destroyOnReturn: false })) {
    hello = Buffer.concat([hello, chunk]);
    if (hello[0] !== HANDSHAKE) break;
    if (hello.length >= RECORD_HEADER_BYTES + hello.readUInt16BE(3)) break;
  }
  socket.unshift(hello);
  return hello;
}

/**
 * Makes servers that record which earlier connection each new one resumes. A TLS ticket starts with
 * the name of its key, so each connection gets a key of its own.
 */
export function watchfulTls() {
  const connections: Connection[] = [];
  const bySocket = new WeakMap<Socket, Connection>();

  async function accept(socket: Socket, handle) {
    const [openedAt, clientPort] = [Date.now(), socket.remotePort];
    const hello = await clientHello(socket.on('error', () => {}));
    const resumes = connections.find(({ ticketKeys }) =>
      hello.includes(ticketKeys.subarray(0, KEY_NAME_BYTES)),
    );
    const connection = { socket, clientPort, openedAt, resumes, ticketKeys: randomBytes(48) };
    connections.push(connection);
    // Plain HTTP is answered on the same port, which HSTS keeps.
    if (hello[0] !== HANDSHAKE) {
      bySocket.set(socket, connection);
      return void createHttpServer(handle).emit('connection', socket);
    }
    const options = { key: pem, cert: pem, ticketKeys: connection.ticketKeys };
    createHttpsServer({ ...options, keepAliveTimeout: 120_000 }, handle)
      .on('secureConnection', (secure) => bySocket.set(secure, connection))
      .emit('connection', socket);
  }

  return {
    connections,
    connectionOf: ({ socket }) => bySocket.get(socket),
    secureServer: (handle) =>
      createServer((socket) => accept(socket, handle).catch(() => socket.destroy())),
  };
}
