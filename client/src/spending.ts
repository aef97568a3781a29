// Sends requests that are paid from an allowance: a number of unlinkable requests, each with an
// index that works once. Each request has a connection that nothing else uses.

import { Readable } from 'node:stream';
import { type Dispatcher, request } from 'undici';
import { type Agent, AnonPassError, parseChallenge } from '../../agent/src/index.ts';
import { Connections } from './connections.ts';
import type { ProxyChoice } from './proxy-choice.ts';
import { rethrowAsNetworkError, type SiteRequest, unlessAborted } from './site-client.ts';

/**
 * How often to retry with another index if a copy of the wallet has used this one. More retries
 * would only waste the allowance.
 */
const MAX_REDRAWS = 2;

export class Spender {
  readonly #open = new Set<Connections>();
  #closed = false;

  constructor(
    private readonly agent: Agent,
    private readonly serviceId: string,
    private readonly chooseProxy: ProxyChoice,
  ) {}

  /** Pays for and sends the request. If the gateway says that the index was used, tries another. */
  async request(
    allowance: string,
    url: URL,
    options: SiteRequest = {},
  ): Promise<Dispatcher.ResponseData> {
    if (options.headers?.authorization)
      throw new TypeError(
        'A request with an allowance cannot have an Authorization header of its own.',
      );
    for (let redraws = 0; ; redraws++) {
      const reply = await this.#send(allowance, url, options);
      // Only the gateway's refusals carry a challenge, and `token_spent` is its only 409.
      const wasSpent =
        reply.statusCode === 409 && parseChallenge(String(reply.headers['www-authenticate']));
      if (!wasSpent || redraws === MAX_REDRAWS || options.body instanceof Readable) return reply;
      await reply.body.dump();
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#open].map((connections) => connections.destroy()));
  }

  async #send(allowance: string, url: URL, options: SiteRequest): Promise<Dispatcher.ResponseData> {
    if (this.#closed) throw new AnonPassError('session_ended', 'The client was closed.');
    options.signal?.throwIfAborted();
    const connections = new Connections(this.chooseProxy);
    const release = (): void => {
      this.#open.delete(connections);
      void connections.destroy();
    };
    this.#open.add(connections);
    try {
      const { method } = options;
      const onConnect = (): void => connections.openEarly(url);
      const spending = this.agent.spend(this.serviceId, {
        allowance,
        method,
        url: url.href,
        onConnect,
      });
      const { authorization } = await unlessAborted(spending, options.signal);
      // Cookies are dropped, as one from an account or a session would identify the customer.
      const { cookie: _, ...headers } = options.headers ?? {};
      const reply = await request(url, {
        ...options,
        headers: { ...headers, authorization },
        dispatcher: connections.pool,
      }).catch(rethrowAsNetworkError(url, options));
      reply.body.once('close', release);
      return reply;
    } catch (error) {
      release();
      throw error;
    }
  }
}
