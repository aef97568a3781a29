// Ports on this computer that only note who calls.

import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { createSecureServer } from 'node:http2';
import { createServer } from 'node:net';
import { listen } from './publisher.ts';
import { altSvcPem } from './tls.ts';

/** Stands in for a STUN or QUIC server. */
export async function listenForDatagrams() {
  const callers: number[] = [];
  const socket = createSocket('udp4', (_, { port }) => callers.push(port));
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  return { callers, port: socket.address().port, close: () => socket.close() };
}

/** Stands in for a TURN server. */
export async function listenForConnections() {
  const callers: number[] = [];
  const server = createServer((socket) => callers.push(socket.on('error', () => {}).remotePort));
  return { callers, ...(await listen(server)) };
}

export async function listenForHttp2() {
  const callers: number[] = [];
  const server = createSecureServer({ key: altSvcPem, cert: altSvcPem }, ({ socket }, response) => {
    callers.push(socket.remotePort);
    response.end();
  });
  return { callers, ...(await listen(server)) };
}
