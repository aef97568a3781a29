// One request to the site, and its reply on the way to the client.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import type { Dispatcher } from 'undici';
import { writeHeadList } from '../adapters/node/head.ts';
import type { HeaderList } from '../adapters/node/header-list.ts';
import { forClient } from './headers.ts';

const NOTHING = Buffer.alloc(0);
const PRINTABLE_ASCII = /^[ -~]*$/;
/**
 * A reply up to this size is buffered whole, which saves pausing and resuming the site's socket.
 */
const BUFFER_BYTES = 64 * 1024;
/** The errors of a keep-alive connection that the site closed just as the request was sent. */
const STALE_CONNECTION = /^(?:UND_ERR_SOCKET|ECONNRESET|EPIPE)$/;

export interface ExchangeHooks {
  /** Called with the site's headers. It may change them, or throw to refuse the reply. */
  checkReply(request: IncomingMessage, status: number, head: HeaderList): void;
  fail(response: ServerResponse, error: Error): void;
}

/** undici decodes a reason phrase as UTF-8, and lets through controls that Node would throw at. */
function sendableReason(reason: string): string {
  if (PRINTABLE_ASCII.test(reason)) return reason;
  return Buffer.from(reason.replace(/\p{Cc}/gu, ' ')).toString('latin1');
}

/** It uses undici's raw callbacks, since only they give a header's own bytes. */
export class Exchange implements Dispatcher.DispatchHandler {
  /** Set for a request that may safely be sent a second time. */
  retry: (() => void) | undefined;
  /** Called once, when the site has begun to answer or has failed. */
  onAnswer: (() => void) | undefined;
  #abort: ((error?: Error) => void) | undefined;
  #resume: (() => void) | undefined;
  #finished = false;

  constructor(
    private readonly hooks: ExchangeHooks,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    // The client has left or been cut, or was answered in some other way.
    response.on('close', () => this.#finished || this.#abort?.());
  }

  onConnect(abort: (error?: Error) => void): void {
    this.#abort = abort;
    if (this.response.destroyed || this.request.socket.destroyed) abort();
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void, reason: string): boolean {
    if (status < 200) return true;
    const { response } = this;
    const head = this.#headOf(status, raw);
    this.retry = undefined;
    this.#resume = resume;
    writeHeadList(response, status, sendableReason(reason), head);
    // A 204 or 304 may have a Content-Length and no body, which undici would report as an error.
    if (status === 204 || status === 304) this.onComplete();
    // Send the headers now, as an event stream's client waits for them. `flushHeaders` would encode
    // them as UTF-8.
    else if (!head.get('content-length')) response.write(NOTHING);
    return true;
  }

  onData(chunk: Buffer): boolean {
    const { response } = this;
    if (response.write(chunk) || response.writableLength < BUFFER_BYTES) return true;
    response.once('drain', this.#resume as () => void);
    return false;
  }

  onComplete(): void {
    if (this.#finished) return;
    this.#finished = true;
    this.response.end();
  }

  onUpgrade(status: number, raw: Buffer[] | string[] | null, site: Duplex): void {
    this.#finished = true;
    const client = this.request.socket as Socket;
    const head = this.#headOf(status, raw as Buffer[]);
    head.set('connection', 'upgrade');
    head.set('upgrade', 'websocket');
    this.response.writeHead(status, head.flat).flushHeaders();
    pipeline(client, site, client, () => {});
  }

  onError(error: NodeJS.ErrnoException): void {
    if (this.#finished) return;
    const { retry } = this;
    this.retry = undefined;
    if (retry && STALE_CONNECTION.test(error.code ?? '')) retry();
    else {
      this.#finished = true;
      this.#noteAnswer();
      this.hooks.fail(this.response, error);
    }
  }

  #noteAnswer(): void {
    this.onAnswer?.();
    this.onAnswer = undefined;
  }

  #headOf(status: number, raw: Buffer[]): HeaderList {
    this.#noteAnswer();
    const head = forClient(raw.map((bytes) => bytes.toString('latin1')));
    this.hooks.checkReply(this.request, status, head);
    return head;
  }
}
