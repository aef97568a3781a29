import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Visitor } from '../options.ts';

/** Whom a file is for: the same for `everyone`, with a `teaser` for strangers, or for `subscribers` alone. */
export type Audience = 'everyone' | 'teaser' | 'subscribers';

/** Whatever is behind the gateway: another server, or a handler in this process. */
export interface Site {
  /**
   * The request's `url` and headers are what the site may see. The gate edits the response's head,
   * paces its body and cuts it when the session runs out. With `upgrade`, the request asks for a
   * WebSocket.
   */
  send(
    request: IncomingMessage,
    response: ServerResponse,
    visitor: Visitor | undefined,
    upgrade?: 'websocket',
  ): void | Promise<void>;
  /** For a site that knows which of its paths are paid. The path rules then add plans and limits. */
  audienceOf?(target: string): Promise<Audience>;
  close(): Promise<void>;
}
