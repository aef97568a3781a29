import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import type { FastifyPluginAsync } from 'fastify';
import type { Grant } from '../../wasm-core/src/core.ts';
import type { Service } from './directory.ts';

/** The HTTP reply to a login or re-up, before it is sent. A listener may add headers to it. */
export interface PendingReply {
  readonly request: { readonly headers: IncomingHttpHeaders };
  headers(added: Record<string, string | string[]>): unknown;
}

/** Called for each accepted login or re-up. `grant` says which session may read in which epochs. */
export type GrantListener = (grant: Grant, reply?: PendingReply) => Promise<void> | void;

/** An auth server as a gateway in the same process sees it, so that neither imports the other. */
export interface LocalAuth {
  /** Serves the directory and the auth URL's routes, though not `ticket` or `subscribe`. */
  readonly plugin: FastifyPluginAsync;
  /** The same routes, for frameworks other than Fastify. */
  handle(request: IncomingMessage, response: ServerResponse): void;
  /** The directory of this moment. */
  service(): Service;
  /** Unix milliseconds. */
  now(): number;
  /**
   * Checks a spend and uses up its token, or rejects with the refusal. The caller must have
   * compared the spend's request hash, plan and allowance with the request in hand.
   */
  spend(message: Uint8Array): Promise<void>;
  /**
   * The reply to a login or re-up waits for every listener. If there is one, the reply says
   * `delivered`, so that the client need not bring the ticket to this gateway.
   */
  onGrant(listener: GrantListener): void;
}
