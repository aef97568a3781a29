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

export interface SiteRequest {
  readonly method?: string;
  readonly headers?: Record<string, string | string[]>;
  readonly body?: Readable;
  readonly signal?: AbortSignal;
}

export class SiteClient {
  private connection?: { cookie: string; pool: ConnectionPool };
  private wantsFresh = false;

  constructor(private readonly session: Session) {
    session.onChange(({ status }) => {
      if (status === 'live') this.wantsFresh = false;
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
    const { origin } = url;
    const { state } = this.session;
    const usable = state.status === 'live' && this.covers(url) && state.until > Date.now();
    const first = usable ? state : await this.open({ origin });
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
        open: (demand) => this.open({ origin, ...demand }),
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
    await this.connection?.pool.destroy();
    await this.leave();
  }

  private open(demand: Demand): Promise<LiveState> {
    return this.session.open(demand, { fresh: this.wantsFresh });
  }

  private async send(
    url: URL,
    { cookie, accountPaths }: LiveState,
    options: SiteRequest,
  ): Promise<Dispatcher.ResponseData> {
    if (isAccountPath(accountPaths, url)) return requestAlone(url, options);
    // A connection or TLS session that outlived its identity would link it to the next.
    if (this.connection?.cookie !== cookie) {
      void this.connection?.pool.close();
      this.connection = { cookie, pool: new ConnectionPool({ bodyTimeout: 0 }) };
    }
    const headers = { ...options.headers, cookie: `${COOKIE_NAME}=${cookie}` };
    return request(url, { ...options, headers, dispatcher: this.connection.pool }).catch(
      unreachable(url),
    );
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
