// Sends requests to a subscribed site with an anonymous session, and logs in when needed. An
// identity is one session's cookie and connections, which the site can't link to those of the next.

import { Readable } from 'node:stream';
import { Agent as ConnectionPool, type Dispatcher, request } from 'undici';
import {
  AnonPassError,
  COOKIE_NAME,
  type Demand,
  isAccountPath,
  type LiveState,
  retryRefusals,
  type Session,
  type SessionState,
  systemClock,
} from '../../agent/src/index.ts';
import { Activity } from './activity.ts';
import { Connections } from './connections.ts';
import { connectorError, createConnector } from './connector.ts';
import type { ProxyChoice } from './proxy-choice.ts';

export interface SiteRequest {
  /** In capitals. Default: GET. */
  readonly method?: string;
  /** Names must be in lower case, or `cookie` and `authorization` would go unnoticed. */
  readonly headers?: Record<string, string | string[]>;
  readonly body?: Readable | Uint8Array;
  readonly takeOver?: boolean;
  readonly signal?: AbortSignal;
}

export class SiteClient {
  /** The current identity's connections. `cookie` is unset until its login has finished. */
  private connections?: { cookie?: string; toSite: Connections };
  /** The URL of the request that is waiting for a login, so that its connection can open early. */
  private pendingUrl?: URL;
  private wantsNewIdentity = false;
  /** Whether anything was in flight when another device asked for the subscription. */
  private contested?: 'idle' | 'busy';
  private closed = false;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly activity: Activity;

  constructor(
    private readonly session: Session,
    private readonly options: { idleMs?: number; chooseProxy: ProxyChoice },
  ) {
    this.activity = new Activity(options.idleMs, () => {
      // A failure to write the wallet is ignored here, because the next request reports it.
      if (!this.closed) this.leave().catch(() => {});
    });
    session.onChange((state) => this.onSessionChange(state));
  }

  private onSessionChange({ status }: SessionState): void {
    if (this.failure()?.code !== 'session_contested') this.contested = undefined;
    else this.contested ??= this.activity.isBusy ? 'busy' : 'idle';
    if (status === 'live') this.wantsNewIdentity = false;
    // Connect only once the wait for a new identity is over. An earlier connection would show the
    // site when that wait began.
    if (status === 'connecting' && this.pendingUrl) this.reconnect().openEarly(this.pendingUrl);
    if (status === 'waiting' || status === 'failed') this.disconnect();
  }

  /** Lets the session lapse. A request that comes too soon for a new identity resumes it. */
  async leave(): Promise<void> {
    await this.session.leave();
  }

  /** Lets the session lapse, and makes the next request wait for a new one. */
  changeIdentity(): void {
    this.session.suspend();
    this.wantsNewIdentity = true;
  }

  /**
   * Runs `work` with no change of identity during it. With `newIdentity`, it first waits for the
   * responses in flight, which a change would cut off, and later calls queue behind it.
   */
  async runUnderOneIdentity<Result>(
    work: () => Promise<Result>,
    { newIdentity, signal }: { newIdentity?: boolean; signal?: AbortSignal },
  ): Promise<Result> {
    const started = this.queue.then(async () => {
      if (newIdentity) await unlessAborted(this.activity.idle(), signal);
      signal?.throwIfAborted();
      if (newIdentity) this.changeIdentity();
      return this.activity.begin();
    });
    this.queue = started.catch(() => {});
    return unlessAborted(
      started.then((end) => work().finally(end)),
      signal,
    );
  }

  /** Counts as activity until the reply's body closes, so a long stream keeps its session. */
  async request(url: URL, options: SiteRequest = {}): Promise<Dispatcher.ResponseData> {
    const end = this.activity.begin();
    try {
      const reply = await this.requestWithLogins(url, options);
      reply.body.once('close', end);
      return reply;
    } catch (error) {
      end();
      throw error;
    }
  }

  /**
   * Logs in if there is no session, and again if the site refuses the request for lack of one. A
   * request with a streamed body is sent only once, and its refusal is returned.
   */
  private async requestWithLogins(
    url: URL,
    options: SiteRequest,
  ): Promise<Dispatcher.ResponseData> {
    const { state } = this.session;
    const isUsable = state.status === 'live' && this.covers(url) && state.until > Date.now();
    const first = isUsable ? state : await this.open(url, options);
    // A stream can be sent only once.
    if (options.body instanceof Readable) return this.send(url, first, options);
    const onlyReads = ['GET', 'HEAD'].includes(options.method ?? 'GET');
    return retryRefusals<Dispatcher.ResponseData>(
      systemClock,
      {
        send: (live = first) => this.send(url, live, options),
        read: ({ statusCode, headers }) => ({
          status: statusCode,
          // A 200 with a challenge is a free preview. The site has handled that request, so it is
          // repeated only if it changes nothing.
          authenticate:
            onlyReads || statusCode !== 200 ? String(headers['www-authenticate']) : null,
        }),
        discard: ({ body }) => body.dump(),
        open: (demand) => this.open(url, options, demand),
      },
      first,
    );
  }

  /** Sends a request with no session cookie, on a connection that nothing else uses. */
  requestWithoutSession(url: URL, options: SiteRequest = {}): Promise<Dispatcher.ResponseData> {
    const dispatcher = new ConnectionPool({ connect: createConnector(this.options.chooseProxy) });
    return request(url, { ...options, dispatcher, reset: true }).catch(
      rethrowAsNetworkError(url, options),
    );
  }

  /** Whether the session that is live covers this address. */
  covers({ origin }: URL): boolean {
    const { state } = this.session;
    return state.status === 'live' && state.origins.includes(origin);
  }

  /** The error that has ended the session or is about to. It explains a cut-off response. */
  failure(): AnonPassError | undefined {
    const { state } = this.session;
    if (state.status === 'failed') return state.error;
    return state.status === 'live' ? state.ending : undefined;
  }

  async close(): Promise<void> {
    const { connections } = this;
    this.connections = undefined;
    this.closed = true;
    await Promise.all([this.leave(), connections?.toSite.destroy()]);
  }

  /** Opens a session that meets the demand, or returns the one that is open. */
  private async open(
    url: URL,
    { takeOver, signal }: SiteRequest,
    demand?: Omit<Demand, 'origin'>,
  ): Promise<LiveState> {
    if (this.closed) throw new AnonPassError('session_ended', 'The client was closed.');
    this.pendingUrl = url;
    const opening = this.session.open(
      { origin: url.origin, ...demand },
      {
        fresh: this.wantsNewIdentity,
        // If another device took the pass while this one was idle, a new request takes it back. If
        // it cut off a response, it does not: a player retries by itself, and the two devices would
        // displace each other for ever.
        takeOver: takeOver || this.contested === 'idle',
        isIdle: () => !this.activity.isBusy,
      },
    );
    return unlessAborted(opening, signal);
  }

  private disconnect(): void {
    this.connections?.toSite.close();
    this.connections = undefined;
  }

  private reconnect(): Connections {
    this.disconnect();
    this.connections = { toSite: new Connections(this.options.chooseProxy) };
    return this.connections.toSite;
  }

  /** Sends one request with the session cookie, except to a page where people give their name. */
  private async send(
    url: URL,
    { cookie, accountPaths }: LiveState,
    options: SiteRequest,
  ): Promise<Dispatcher.ResponseData> {
    if (isAccountPath(accountPaths, url)) return this.requestWithoutSession(url, options);
    // A connection or TLS session that outlived its identity would link it to the next.
    const current = this.connections;
    const isReusable = current && (current.cookie === undefined || current.cookie === cookie);
    const toSite = isReusable ? current.toSite : this.reconnect();
    this.connections = { cookie, toSite };
    const cookies = [options.headers?.cookie ?? [], `${COOKIE_NAME}=${cookie}`].flat();
    const headers = { ...options.headers, cookie: cookies.join('; ') };
    return request(url, { ...options, headers, dispatcher: toSite.pool }).catch(
      rethrowAsNetworkError(url, options),
    );
  }
}

/** Makes a handler that throws the abort's reason, the connector's error, or `network_error`. */
export function rethrowAsNetworkError(
  { host }: URL,
  { signal }: SiteRequest,
): (cause: unknown) => never {
  return (cause) => {
    signal?.throwIfAborted();
    const params = { reason: 'no_answer', host };
    throw (
      connectorError(cause) ??
      new AnonPassError('network_error', `No answer from ${host}.`, { cause, params })
    );
  };
}

/** Rejects as soon as `signal` aborts. The work itself goes on, as others may share it. */
export function unlessAborted<Result>(
  promise: Promise<Result>,
  signal?: AbortSignal,
): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort, { once: true });
    promise.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
