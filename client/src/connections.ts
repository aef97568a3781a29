import type { Socket } from 'node:net';
import { type buildConnector, Agent as ConnectionPool } from 'undici';
import { createConnector } from './connector.ts';
import type { ProxyChoice } from './proxy-choice.ts';

/** One identity's connections to a site, with a cache of TLS sessions and a Tor circuit of their own. */
export class Connections {
  readonly pool = new ConnectionPool({
    bodyTimeout: 0,
    connect: (target, done) => void this.#connectOrUseEarly(target, done),
  });
  readonly #connect: buildConnector.connector;
  #early?: { readonly origin: string; readonly socket: Promise<Socket | null> };

  constructor(chooseProxy: ProxyChoice) {
    this.#connect = createConnector(chooseProxy);
  }

  /** Opens a connection before the first request, which saves that request a round trip or more. */
  openEarly({ origin, protocol, host, hostname, port }: URL): void {
    const target = { protocol, host, hostname: hostname.replace(/^\[|\]$/g, ''), port };
    const socket = new Promise<Socket | null>((resolve) =>
      this.#connect(target, (_, connected) => resolve(connected?.on('error', () => {}) ?? null)),
    );
    this.#early = { origin, socket };
  }

  /** Lets the responses in flight finish. */
  close(): void {
    this.#dropEarly();
    void this.pool.close();
  }

  async destroy(): Promise<void> {
    this.#dropEarly();
    await this.pool.destroy();
  }

  #dropEarly(): void {
    void this.#early?.socket.then((socket) => socket?.destroy());
    this.#early = undefined;
  }

  /** Gives the pool the connection from `openEarly` if it is usable, or else a new one. */
  async #connectOrUseEarly(
    target: buildConnector.Options,
    done: buildConnector.Callback,
  ): Promise<void> {
    if (this.#early?.origin !== `${target.protocol}//${target.host}`) {
      return this.#connect(target, done);
    }
    const early = this.#early.socket;
    this.#early = undefined;
    const socket = await early;
    if (socket?.writable) done(null, socket);
    else this.#connect(target, done);
  }
}
