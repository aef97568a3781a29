import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { LOOPBACK } from './connections.ts';

const REQUEST_LINE = /[A-Z]+ \/\S* HTTP\/1\.1\r\n/g;

/**
 * A relay to a loopback port. Data takes half a round trip each way, and connecting a whole one.
 * The caller sets `target` (the port) and `roundTripMs` on the result, whose `requests` counts HTTP
 * requests.
 */
export async function startSlowLink() {
  const link = { roundTripMs: 0, target: 0, requests: 0 };
  const carry = (from: Socket, to: Socket, openAt: number): void => {
    let carried: Promise<unknown> = Promise.resolve();
    const later = (deliver: () => void): void => {
      const wait = Math.max(0, openAt - performance.now()) + link.roundTripMs / 2;
      const due = new Promise((resolve) => setTimeout(resolve, wait));
      carried = carried.then(() => due).then(deliver);
    };
    from.on('data', (data) => later(() => to.write(data)));
    from.on('close', () => later(() => to.end())).on('error', () => {});
  };
  const server = createServer({ noDelay: true }, (client) => {
    const target = connect({ port: link.target, host: LOOPBACK, noDelay: true });
    client.on('data', (data) => (link.requests += `${data}`.match(REQUEST_LINE)?.length ?? 0));
    carry(client, target, performance.now() + link.roundTripMs);
    carry(target, client, 0);
  });
  await once(server.listen(0, LOOPBACK).unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  return Object.assign(link, { origin: `http://${LOOPBACK}:${port}` });
}
