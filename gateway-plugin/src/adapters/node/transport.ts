// Ties a permit (the gate's permission to send one response) to Node's response. Its bytes are
// paced, and its connection is cut when the session runs out.

import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServerHttp2Stream } from 'node:http2';
import { Socket } from 'node:net';
import type { Writable } from 'node:stream';
import { TLSSocket } from 'node:tls';
import type { Permit, Transport } from '../../gate/permit.ts';
import { Pacer } from './pacing.ts';

const transportOf = Symbol('transport');
type Response = ServerResponse & { stream?: ServerHttp2Stream; [transportOf]?: NodeTransport };

export function attachPermit(permit: Permit, request: IncomingMessage, response: Response): void {
  if (response[transportOf]) return;
  const transport = new NodeTransport(permit, request, response);
  response[transportOf] = transport;
  permit.transport = transport;
  if (transport.gone) permit.release();
}

/** A reset also discards what the kernel holds for a slow reader. Only plain TCP offers it. */
export function reset(socket: Socket): void {
  if (socket.remotePort && !(socket instanceof TLSSocket) && !socket.writableEnded) {
    socket.resetAndDestroy();
  } else socket.destroy();
}

function onClose(this: Response): void {
  this[transportOf]?.permit.release();
}

class NodeTransport implements Transport {
  constructor(
    readonly permit: Permit,
    private readonly request: IncomingMessage,
    private readonly response: Response,
  ) {
    response.on('close', onClose);
    const outlet = response.stream ?? response.socket;
    if (outlet) Pacer.of(outlet).charge(permit);
    // A pipelined response gets the socket only after those before it.
    else response.once('socket', (socket: Writable) => Pacer.of(socket).charge(permit));
  }

  /** True also of a pipelined response whose connection closed, which Node never reports. */
  get gone(): boolean {
    const { request, response } = this;
    return (response.stream ?? request.socket).destroyed === true || response.destroyed === true;
  }

  cut(): void {
    const { socket } = this.request;
    if (this.response.stream) this.response.stream.destroy(new Error('The session lapsed.'));
    else if (socket instanceof Socket) reset(socket);
    else this.response.destroy();
  }
}
