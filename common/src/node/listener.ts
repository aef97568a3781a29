// Taking a port and giving it up, so that across a restart it is unanswered for the least time.

import { once } from 'node:events';
import { get, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Problem } from '../errors.ts';
import { ROUTES } from '../http.ts';

export const READY_ROUTE = `${ROUTES.directory}/ready`;
const GRACE_MS = 10_000;
/** For requests that came just before the port closed. All of it adds to a restart's downtime. */
const LAST_CALL_MS = 250;
const POLL_MS = 50;
/** How long a new connection may take to send its request while the server is stopping. */
const FIRST_BYTE_MS = 1000;

export class Listener {
  /** Each with the time at which it was accepted, by `performance.now()`. */
  readonly #sockets = new Map<Socket, number>();

  constructor(private readonly server: Server) {
    // Unlike the server's own list, this has the connections that were upgraded.
    server.on('connection', (socket) => {
      this.#sockets.set(socket, performance.now());
      socket.on('close', () => this.#sockets.delete(socket));
    });
  }

  /** Gives the URL. If a server of ours is stopping on that port, waits for it to let go. */
  async open(port: number, host = '127.0.0.1'): Promise<string> {
    const listen = () => once(this.server.listen({ port, host, backlog: 4096 }), 'listening');
    await listen().catch(async (error: NodeJS.ErrnoException) => {
      if (error.code !== 'EADDRINUSE') throw error;
      const deadline = AbortSignal.timeout(2 * GRACE_MS);
      while (await isStopping(port, host, deadline)) await sleep(POLL_MS);
      await listen();
    });
    const { address, family, port: chosen } = this.server.address() as AddressInfo;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${chosen}`;
  }

  /** Goes on listening while requests finish, because sessions lapse if their re-ups are refused. */
  async drain(): Promise<void> {
    await this.#untilIdle(GRACE_MS);
  }

  async close(): Promise<void> {
    this.server.close();
    await this.#untilIdle(LAST_CALL_MS);
    await Promise.all(
      [...this.#sockets.keys()].map(
        (socket) => new Promise((done) => socket.destroy().on('close', done)),
      ),
    );
  }

  async #untilIdle(limitMs: number): Promise<void> {
    const deadline = performance.now() + limitMs;
    while (this.#sockets.size > 0 && performance.now() < deadline) {
      if (!this.#hasBusyConnection()) this.server.closeIdleConnections();
      await sleep(POLL_MS);
    }
  }

  /**
   * Node takes two kinds of busy connection for idle: one whose response has ended but is not yet
   * sent, and, on later versions, a new one whose first request is still on its way.
   */
  #hasBusyConnection(): boolean {
    const recent = performance.now() - FIRST_BYTE_MS;
    return [...this.#sockets].some(
      ([socket, since]) => socket.writableLength > 0 || (socket.bytesRead === 0 && since > recent),
    );
  }
}

async function isStopping(port: number, host: string, deadline: AbortSignal): Promise<boolean> {
  try {
    const asking = get({ host, port, path: READY_ROUTE, agent: false, signal: deadline });
    const [reply] = await once(asking, 'response');
    return ((await json(reply)) as Problem).code === 'stopping';
  } catch {
    return false;
  }
}
