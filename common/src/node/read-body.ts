import type { IncomingMessage } from 'node:http';
import { getStreamAsBuffer, MaxBufferError } from 'get-stream';
import { AnonPassError } from '../errors.ts';

/** A body over the limit is refused with the rest unread, so the reply should close the connection. */
export async function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  const declared = Number(request.headers['content-length']);
  if (declared > limit) throw new AnonPassError('message_too_large');
  try {
    // Destroying the request would take with it the connection that the refusal needs.
    const chunks = request.iterator({ destroyOnReturn: false });
    return await getStreamAsBuffer(chunks, { maxBuffer: limit });
  } catch (error) {
    const isTooLarge = error instanceof MaxBufferError;
    throw new AnonPassError(isTooLarge ? 'message_too_large' : 'malformed_message');
  }
}
