// What the load generator sends, and what it demands of the replies.

import { BINARY_TYPE, COOKIE_NAME, ROUTES } from '../product.ts';
import type { Reply } from './reply-parser.ts';
import type { Message } from './subscribers.ts';

export function post(path: string, body: string): string {
  const headers = `host: localhost\r\ncontent-type: ${BINARY_TYPE}\r\ncontent-length: ${body.length}`;
  return `POST ${path} HTTP/1.1\r\n${headers}\r\n\r\n${body}`;
}

export function get(path: string, cookie: string): string {
  return `GET ${path} HTTP/1.1\r\nhost: localhost\r\ncookie: ${COOKIE_NAME}=${cookie}\r\n\r\n`;
}

/** The HTTP request that sends a login or re-up, with one byte in each character. */
export function present({ kind, bytes }: Message): string {
  return post(ROUTES[kind], bytes);
}

export function expectStatus(reply: Reply, status: number, length = reply.length): void {
  if (reply.status === status && reply.length === length) return;
  throw new Error(`Expected ${status} with ${length} bytes, but got: ${reply.head} ${reply.body}`);
}

/**
 * Returns the reply's ticket. Throws unless it names the message's session and last epoch. The
 * signature is not checked.
 */
export function ticketIn(reply: Reply, { sessionId, lastEpoch }: Message): string {
  expectStatus(reply, 200);
  const ticket = Buffer.from(JSON.parse(reply.body).ticket, 'base64url');
  const at = ticket.indexOf(sessionId, 0, 'latin1');
  // The id is followed by the first epoch and the last, of eight bytes each.
  if (at < 0 || ticket.readUIntBE(at + sessionId.length + 10, 6) !== lastEpoch) {
    throw new Error('A ticket is for another session or epoch.');
  }
  return ticket.toString('latin1');
}
