// Keep-alive connections to a loopback port, each with one request in flight.

import { connect, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Reply, ReplyParser } from './reply-parser.ts';

export const LOOPBACK = '127.0.0.1';

/** A server that other programs starve sheds load. Trying again only adds to its measured cost. */
const MAX_TRIES = 10;
const RETRY_MS = 1000;

const readBuffer = Buffer.allocUnsafe(256 * 1024);

export class Connection {
  /** Told how much of a body has come, each time more does. */
  onProgress: ((received: number) => void) | undefined;
  readonly #parser = new ReplyParser();
  readonly #socket: Socket;
  #waiting: { resolve(reply: Reply): void; reject(error: unknown): void } | undefined;

  constructor(port: number) {
    const onread = { buffer: readBuffer, callback: (size: number) => this.#read(size) };
    this.#socket = connect({ port, host: LOOPBACK, noDelay: true, onread });
    this.#socket.on('error', (error) => this.#waiting?.reject(error));
    this.#socket.on('close', () => this.#waiting?.reject(new Error('The connection closed.')));
  }

  /** `request` holds one byte in each character. */
  send(request: string): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#socket.destroyed) return reject(new Error('The connection closed.'));
      this.#waiting = { resolve, reject };
      this.#socket.write(request, 'latin1');
    });
  }

  /** Closes with a TCP reset, which leaves no port in TIME_WAIT. */
  close(): void {
    if (!this.#socket.destroyed) this.#socket.resetAndDestroy();
  }

  #read(size: number): boolean {
    const reply = this.#parser.push(readBuffer.subarray(0, size));
    this.onProgress?.(this.#parser.received);
    if (reply) this.#waiting?.resolve(reply);
    return true;
  }
}

/** Opens another connection whenever all are busy, so that no request waits in the generator. */
export class Pool {
  readonly #all: Connection[] = [];
  readonly #idle: Connection[] = [];

  constructor(private readonly port: number) {}

  /** Grows the pool to `count` connections, and has the server answer `request` on each new one. */
  async open(count: number, request: string): Promise<void> {
    const opened: Connection[] = [];
    while (this.#all.length < count) {
      const group = Array.from({ length: Math.min(256, count - this.#all.length) }, () =>
        this.#add(),
      );
      await Promise.all(group.map((connection) => connection.send(request)));
      opened.push(...group);
    }
    this.#idle.push(...opened);
  }

  async send(request: string): Promise<Reply> {
    const connection = this.#idle.pop() ?? this.#add();
    const reply = await connection.send(request);
    this.#idle.push(connection);
    return reply;
  }

  /**
   * Sends the requests as fast as they are answered, with `width` in flight. A 503 is retried, up
   * to `MAX_TRIES` in all. Replies are in the order of the requests.
   */
  async sendAll(requests: readonly string[], width: number): Promise<Reply[]> {
    const replies = new Array<Reply>(requests.length);
    let next = 0;
    const work = async (): Promise<void> => {
      for (let i = next++; i < requests.length; i = next++) {
        let reply = await this.send(requests[i] as string);
        for (let tries = 1; reply.status === 503 && tries < MAX_TRIES; tries++) {
          await sleep(RETRY_MS);
          reply = await this.send(requests[i] as string);
        }
        replies[i] = reply;
      }
    };
    await Promise.all(Array.from({ length: width }, work));
    return replies;
  }

  close(): void {
    for (const connection of this.#all) connection.close();
  }

  #add(): Connection {
    const connection = new Connection(this.port);
    this.#all.push(connection);
    return connection;
  }
}
