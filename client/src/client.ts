// One wallet file, and requests to the sites that it has subscriptions for.

import { IDLE_MS } from '../../agent/src/client-rules.ts';
import {
  type Agent,
  AnonPassError,
  type MoveOptions,
  type SessionState,
  type Subscription,
} from '../../agent/src/index.ts';
import { readVoucher } from '../../common/src/typed-codes.ts';
import { localAgent, subscriptionFor } from './local-agent.ts';
import { type ProxyChoice, proxyChoiceOf } from './proxy-choice.ts';
import { SiteClient } from './site-client.ts';
import { Spender } from './spending.ts';
import { bodyOf, fetchFromSite, toResponse } from './standard-fetch.ts';

export interface ClientOptions {
  /**
   * A SOCKS5 proxy for every connection, as `HOST:PORT`. Tor's is `127.0.0.1:9050`. The wallet
   * remembers it from the first connection on, until another one or `none` is given.
   */
  readonly socks?: string;
  /** Called when a request has to wait for a new identity or another device, with the time. */
  readonly onWait?: (wait: Extract<SessionState, { status: 'waiting' }>) => void;
  /** Called after each scheduled top-up. */
  readonly onTopUp?: (serviceId: string, error?: AnonPassError) => void;
  /** After this long with no request, the session is left to lapse. Default: five minutes. */
  readonly idleMs?: number;
}

export interface FetchOptions extends RequestInit {
  /** Pays from this allowance, and so is unlinkable at once. It follows no redirect. */
  readonly allowance?: string;
  /** Waits until the site cannot link this request to earlier ones: one to three epochs. */
  readonly newIdentity?: boolean;
  /** Takes the subscription from another device that is using it, which takes a few epochs. */
  readonly takeOver?: boolean;
  /** Not needed for a streamed body. Declared because TypeScript's DOM types leave it out. */
  readonly duplex?: 'half';
}

export class Client {
  /** The agent, for consent, plans, backups and `session(serviceId).clearStop()`. */
  readonly agent: Agent;
  readonly #options: ClientOptions;
  readonly #sites = new Map<string, SiteClient>();
  readonly #spenders = new Map<string, Spender>();
  readonly #chooseProxy: ProxyChoice;
  #stopTopUps?: () => void;
  #closed = false;

  constructor(walletPath: string, options: ClientOptions = {}) {
    this.#chooseProxy = proxyChoiceOf(walletPath, options.socks);
    this.agent = localAgent(walletPath, this.#chooseProxy);
    this.#options = options;
  }

  /**
   * Redeems a code or a voucher link. With neither, it fetches the next passes of an existing
   * subscription. Either identifies the subscriber.
   */
  subscribe(url: string, code?: string, options?: MoveOptions): Promise<Subscription> {
    // A fragment that is no valid code is passed on, so that it gets the error for a malformed one.
    const voucher = code ?? readVoucher(url)?.code ?? (URL.parse(url)?.hash || undefined);
    return voucher === undefined
      ? this.agent.topUp(url, { ...options, unattended: true })
      : this.agent.subscribe(url, voucher, options);
  }

  /** Like the global `fetch`, with a session. A failed login rejects with an `AnonPassError`. */
  readonly fetch = async (
    input: string | URL | Request,
    { allowance, newIdentity, takeOver, ...init }: FetchOptions = {},
  ): Promise<Response> => {
    const request = new Request(input, { duplex: 'half', ...init } as RequestInit);
    const body = await bodyOf(request, init.body);
    if (allowance !== undefined) {
      const url = new URL(request.url);
      const { method, signal } = request;
      const sent = { method, headers: Object.fromEntries(request.headers), body, signal };
      const reply = await (await this.spender(request.url)).request(allowance, url, sent);
      return toResponse(url, reply, sent);
    }
    const site = await this.site(request.url);
    const send = () => fetchFromSite(site, request, { body, takeOver });
    return site.runUnderOneIdentity(send, { newIdentity, signal: request.signal });
  };

  /** @internal The `proxy` command uses this to get a site's replies undecoded. */
  async site(url: string): Promise<SiteClient> {
    const serviceId = await this.#serviceAt(url);
    const { onWait, idleMs = IDLE_MS } = this.#options;
    let site = this.#sites.get(serviceId);
    if (!site) {
      const session = this.agent.session(serviceId);
      session.onChange((state) => state.status === 'waiting' && onWait?.(state));
      site = new SiteClient(session, { idleMs, chooseProxy: this.#chooseProxy });
      this.#sites.set(serviceId, site);
    }
    return site;
  }

  /** @internal Sends requests that are paid from an allowance, with no session. */
  async spender(url: string): Promise<Spender> {
    const serviceId = await this.#serviceAt(url);
    const spender =
      this.#spenders.get(serviceId) ?? new Spender(this.agent, serviceId, this.#chooseProxy);
    this.#spenders.set(serviceId, spender);
    return spender;
  }

  /** Cuts the responses in flight, and leaves nothing that keeps the process running. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#stopTopUps?.();
    await Promise.all(
      [...this.#sites.values(), ...this.#spenders.values()].map((each) => each.close()),
    );
  }

  /** Finds the service for an address, and starts the top-ups with the first request. */
  async #serviceAt(url: string): Promise<string> {
    const { serviceId } = await subscriptionFor(this.agent, url);
    if (this.#closed) throw new AnonPassError('session_ended', 'The client was closed.');
    this.#stopTopUps ??= this.agent.keepToppedUp({ onResult: this.#options.onTopUp });
    return serviceId;
  }
}

/** The file is made at the first `subscribe`. Several processes may share it. */
export function openClient(walletPath: string, options?: ClientOptions): Client {
  return new Client(walletPath, options);
}
