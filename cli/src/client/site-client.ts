// Requests to a subscribed site, under one identity after another.

import type { Readable } from 'node:stream';
import { Agent as ConnectionPool, type Dispatcher, request } from 'undici';
import {
  AnonPassError,
  COOKIE_NAME,
  type Demand,
  isAccountPath,
  type LiveState,
  retryRefusals,
  type Session,
  systemClock,
} from '../../../agent/src/index.ts';
import { Connections } from './connections.ts';

export interface SiteRequest {
  readonly method?: string;
  readonly headers?: Record<string, string | string[]>;
  readonly body?: Readable;
  readonly signal?: AbortSignal;
}

export class SiteClient {
  /** They have no cookie while the session for which they were opened is logging in. */
  private connections?: { cookie?: string; to: Connections };
  /** What a request that waits for a session will ask for. */
  private awaited?: URL;
  private wantsFresh = false;

  constructor(private readonly session: Session) {
    session.onChange(({ status }) => {
      if (status === 'live') this.wantsFresh = false;
      // Not sooner: a connection made before the wait for a new identity would time its start.
      if (status === 'connecting' && this.awaited) this.reconnect().openEarly(this.awaited);
      if (status === 'waiting' || status === 'failed') this.disconnect();
    });
  }

  /** Stops re-upping. A request that comes too soon for a new identity goes on under this one. */
  async leave(): Promise<void> {
    await this.session.leave();
  }

  /** Stops re-upping, so that the next request waits for a session that is not this one. */
  changeIdentity(): void {
    this.session.suspend();
    this.wantsFresh = true;
  }

  async request(url: URL, options: SiteRequest = {}): Promise<Dispatcher.ResponseData> {
    const { state } = this.session;
    const usable = state.status === 'live' && this.covers(url) && state.until > Date.now();
    const first = usable ? state : await this.open(url);
    // A body can be sent only once.
    if (options.body) return this.send(url, first, options);
    return retryRefusals<Dispatcher.ResponseData>(
      systemClock,
      {
        send: (live = first) => this.send(url, live, options),
        read: ({ statusCode, headers }) => ({
          status: statusCode,
          authenticate: String(headers['www-authenticate']),
        }),
        discard: ({ body }) => body.dump(),
        open: (demand) => this.open(url, demand),
      },
      first,
    );
  }

  /** Whether the session that is live covers this address. */
  covers({ origin }: URL): boolean {
    const { state } = this.session;
    return state.status === 'live' && state.origins.includes(origin);
  }

  /** Why a response may have been cut. */
  failure(): AnonPassError | undefined {
    const { state } = this.session;
    if (state.status === 'failed') return state.error;
    return state.status === 'live' ? state.ending : undefined;
  }

  async close(): Promise<void> {
    const { connections } = this;
    this.connections = undefined;
    await connections?.to.destroy();
    await this.leave();
  }

  private open(url: URL, demand?: Omit<Demand, 'origin'>): Promise<LiveState> {
    this.awaited = url;
    return this.session.open({ origin: url.origin, ...demand }, { fresh: this.wantsFresh });
  }

  private disconnect(): void {
    this.connections?.to.close();
    this.connections = undefined;
  }

  private reconnect(): Connections {
    this.disconnect();
    this.connections = { to: new Connections() };
    return this.connections.to;
  }

  private async send(
    url: URL,
    { cookie, accountPaths }: LiveState,
    options: SiteRequest,
  ): Promise<Dispatcher.ResponseData> {
    if (isAccountPath(accountPaths, url)) return requestAlone(url, options);
    // A connection or TLS session that outlived its identity would link it to the next.
    const isOwn = this.connections && (this.connections.cookie ?? cookie) === cookie;
    const to = (isOwn && this.connections?.to) || this.reconnect();
    this.connections = { cookie, to };
    const headers = { ...options.headers, cookie: `${COOKIE_NAME}=${cookie}` };
    return request(url, { ...options, headers, dispatcher: to.pool }).catch(unreachable(url));
  }
}

/** With no session, on a connection that nothing else uses. */
export function requestAlone(
  url: URL,
  options: SiteRequest = {},
): Promise<Dispatcher.ResponseData> {
  return request(url, { ...options, dispatcher: new ConnectionPool(), reset: true }).catch(
    unreachable(url),
  );
}

function unreachable(url: URL): (cause: unknown) => never {
  return (cause) => {
    throw new AnonPassError('network_error', `No answer from ${url.host}.`, { cause });
  };
}
