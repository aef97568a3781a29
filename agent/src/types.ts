// What an agent is given, and what it reports.

import type { AnonPassError, ErrorCode } from '../../common/src/errors.ts';
import type { Challenge } from '../../common/src/http.ts';
import type { Suite, SuiteName } from '../../wasm-core/src/core.ts';

export interface Clock {
  /** Milliseconds that never jump, but may stand still while the device sleeps. */
  monotonic(): number;
  /** The device's idea of Unix milliseconds. Never sent, and never used to time a session. */
  wall(): number;
  /** Returns a function that cancels the call. */
  after(milliseconds: number, callback: () => void): () => void;
}

/** Holds one wallet, as text. */
export interface WalletStorage {
  read(): Promise<string | undefined>;
  /** Atomic against every other user of this wallet, and durable before it resolves. */
  update(change: (text: string | undefined) => string): Promise<void>;
}

export interface ChannelRequest {
  readonly url: string;
  /** With a body this is a POST; without, a GET. */
  readonly body?: { readonly type: string; readonly bytes: Uint8Array };
  readonly timeoutMs: number;
  readonly maxReplyBytes: number;
  /** Set only to find a directory outside a session. */
  readonly followRedirects?: boolean;
}

export interface ChannelReply {
  readonly status: number;
  /** The `anonpass-time` header. */
  readonly time: string | null;
  readonly text: string;
  /** The last URL, if redirects were followed. */
  readonly redirectedTo?: string;
}

/** Shares no connection, TLS state, cookie or cache with any other, and follows no redirect unasked. */
export interface Channel {
  send(request: ChannelRequest): Promise<ChannelReply>;
  close(): void;
}

export interface ChannelPurpose {
  /** An `account` channel carries a voucher or seat id, and so tells who the person is. */
  readonly kind: 'account' | 'session' | 'lookup';
  readonly origin: string;
}

export interface AgentOptions {
  readonly storage: WalletStorage;
  readonly clock: Clock;
  readonly random: (length: number) => Uint8Array;
  readonly openChannel: (purpose: ChannelPurpose) => Channel | Promise<Channel>;
  readonly loadSuite: (name: SuiteName) => Promise<Suite>;
  /**
   * Set this only in a client that the publisher serves, which cannot defend against that publisher
   * anyway. No error is then a stop, so the host may retry by itself.
   */
  readonly trustsService?: boolean;
  /**
   * Set this if the channels either reach `http://….onion` through Tor or refuse it. Without it,
   * the agent never uses such an origin.
   */
  readonly handlesOnions?: boolean;
}

/** A service as its signed directory describes it. The names are the service's own words. */
export interface ServiceSummary {
  readonly serviceId: string;
  readonly name: string;
  readonly origins: readonly string[];
  readonly authUrl: string;
  /** From `lookUp` only. A stored copy could be this subscriber's alone, so none is kept. */
  readonly accountPaths?: readonly string[];
}

export interface Subscription extends ServiceSummary {
  /** The origin at which the voucher was redeemed, or to which the service has moved since. */
  readonly site: string;
  readonly plans: readonly {
    readonly id: string;
    readonly name: string;
    /**
     * When the voucher runs out, in Unix milliseconds. After a refused top-up, it is no later than
     * the end of the wallet's last pass, or than now if there is none.
     */
    readonly endsAt: number;
    readonly attributes: Readonly<Record<string, string>>;
  }[];
  /**
   * Plans that the service offers to add. Each needs `acceptPlan`, because an unusual set of plans
   * would identify the subscriber.
   */
  readonly offeredPlans: readonly {
    readonly id: string;
    readonly name: string;
    readonly endsAt: number;
  }[];
  /** When the last pass in the wallet runs out, or 0 with none. */
  readonly passesEndAt: number;
  /** The attributes that the person agreed to show to this service. */
  readonly consent: readonly string[];
  readonly mirror?: string;
  /** For this period, by this wallet's own count. */
  readonly allowances: readonly {
    readonly plan: string;
    readonly name: string;
    readonly count: number;
    readonly left: number;
    readonly renewsAt: number;
  }[];
  readonly standing: Standing;
  /** Why no session starts until the person asks. See `Session.clearStop`. */
  readonly stop?: { readonly code: ErrorCode } & Pick<AnonPassError, 'params' | 'origins'>;
}

/** Whether there is a pass for now and, if not, what would bring one. */
export type Standing =
  | 'active'
  /**
   * The wallet has no current pass and knows no reason why. A top-up brings passes or the reason.
   */
  | 'top_up_due'
  /** The first pass in the wallet is for a later period. */
  | 'starts_later'
  | 'plan_offered'
  /** The last top-up found that the voucher had expired. A later top-up picks up a renewal. */
  | 'ended'
  /** With `cancelled` and `seat_lost`, the stored passes still work until `passesEndAt`. */
  | 'cancelled'
  | 'seat_lost';

/** With `stopped`, nothing more is sent until the person asks. See `Session.clearStop`. */
export type SessionError = AnonPassError & { readonly stopped?: boolean };

export interface MoveOptions {
  /** The person was shown both addresses of a `service_changed` error, and said to go on. */
  readonly acceptMove?: boolean;
}

export interface TopUpOptions extends MoveOptions {
  /** A script may be asking, so this clears only a stop for a missing or changed pass. */
  readonly unattended?: boolean;
}

export interface Demand extends Partial<Pick<Challenge, 'plans' | 'attributes'>> {
  /** The origin that is being visited. */
  readonly origin: string;
}

/** `until` is by the device's wall clock, for countdowns and the cookie's expiry. */
export type SessionState =
  | { readonly status: 'idle' }
  | { readonly status: 'connecting' }
  /** Waiting out the previous identity or, with `pass_in_use`, another device. */
  | {
      readonly status: 'waiting';
      readonly reason: 'new_identity' | 'pass_in_use';
      readonly until: number;
      /** The last session was told a time that seems false, which makes this wait longer. */
      readonly falseTime?: true;
    }
  | LiveState
  | { readonly status: 'failed'; readonly error: SessionError };

export interface LiveState {
  readonly status: 'live';
  readonly cookie: string;
  /** All the origins of this session's own directory. Give the cookie to each, and to no other. */
  readonly origins: readonly string[];
  /** Where people give their name. Never send the cookie there: see `isAccountPath`. */
  readonly accountPaths: readonly string[];
  /** This went on with a session from the wallet, so the site sees the same reader as before. */
  readonly resumed: boolean;
  readonly plan: string;
  readonly disclosed: Readonly<Record<string, string>>;
  /** When the session lapses unless it re-ups. */
  readonly until: number;
  /** While a demand waits for another plan or attribute: the epoch's edge at which it may start. */
  readonly upgradeAt?: number;
  /** Why it re-ups no more, such as `session_contested`. It fails with this error at `until`. */
  readonly ending?: SessionError;
}

export interface OpenOptions {
  /**
   * Waits until another device's session has ended, and fails with `pass_in_use` only after several
   * refusals.
   */
  readonly takeOver?: boolean;
  /** Waits until the session stored in the wallet has ended, instead of resuming it. */
  readonly fresh?: boolean;
  /** The origins that the person approved. If the service lists another: `origins_unapproved`. */
  readonly approved?: readonly string[];
  /**
   * The host has checked that the demand's origin shares a registrable domain with an approved
   * one. Without this, an origin that the person has never been shown is a stop.
   */
  readonly sameSite?: boolean;
  /**
   * For a login ahead of need: if another device has the pass, this fails with `pass_in_use` and
   * leaves that device's session alone. A service of an earlier release contests it all the same.
   */
  readonly yields?: boolean;
  /** Asked before a re-up while another process waits with `fresh`. If true, the session lapses. */
  readonly isIdle?: () => boolean;
  /** Called when a login is sent. It may still be refused, so no page may send this cookie yet. */
  readonly onLogin?: (cookie: string) => void;
}

export interface TopUpHooks {
  readonly onResult?: (serviceId: string, error?: AnonPassError) => void;
  /** The device time of the next top-up, for hosts that must be woken for it. */
  readonly onSchedule?: (time: number) => void;
  /**
   * For hosts that run only minutes at a time. Once passes run low, a missed top-up is made after a
   * random running time with this average.
   */
  readonly catchUpMs?: number;
}

/** This device's one session with a service. */
export interface Session {
  readonly state: SessionState;
  /** Also called after each re-up, as `until` moves. Returns a function that unsubscribes. */
  onChange(listener: (state: SessionState) => void): () => void;
  /**
   * Resolves once a session that meets the demand is live at that origin's gateway, and re-ups
   * from then on. Any number of callers share one login. The session stored in the wallet is
   * resumed, unless it was left long enough ago for a new one to begin at once.
   * After `session_contested` it fails until the person asks to take over.
   */
  open(demand: Demand, options?: OpenOptions): Promise<LiveState>;
  /**
   * The site was left at `lastContact`, by the device's clock. Stops re-upping, and gives the
   * device time from which a new identity can begin. An `open` before then resumes the session.
   */
  leave(lastContact?: number): Promise<number>;
  /** Ends this identity for good. The next `open` waits until a new one cannot be linked to it. */
  end(lastContact?: number): Promise<void>;
  /** Stops re-upping here, but leaves the session in the wallet for the next `open` to resume. */
  suspend(): void;
  /**
   * Lets `open` try again after a stop. Call it only when the person asks, in the host's own
   * interface: never for a page, a redirect, a refusal or a timer. Each try can tell a cheating
   * service something about the wallet. `subscribe`, `acceptPlan` and `setMirror` clear it too, as
   * does `topUp` (but see `unattended`).
   */
  clearStop(): Promise<void>;
}

export interface Agent {
  /** Reads a site's directory without saying who is asking. */
  lookUp(url: string): Promise<Required<ServiceSummary>>;
  /** Redeems a code or voucher link. With `serviceId`, no other service will do. */
  subscribe(
    url: string,
    code: string,
    options?: MoveOptions & { serviceId?: string },
  ): Promise<Subscription>;
  /** Fetches the passes of the seats that this wallet has at a site, as after `recover`. */
  topUp(url: string, options?: TopUpOptions): Promise<Subscription>;
  /** Accepts one of `offeredPlans` when the person agrees. Like a top-up, it identifies them. */
  acceptPlan(serviceId: string, planId: string): Promise<Subscription>;
  /** Tops up each subscription on a random schedule of its own. Returns a function that stops. */
  keepToppedUp(hooks?: TopUpHooks): () => void;
  subscriptions(): Promise<Subscription[]>;
  setConsent(serviceId: string, attributes: readonly string[]): Promise<void>;
  /** A URL with a copy of the directory, which every session must agree with. */
  setMirror(serviceId: string, url: string | undefined): Promise<void>;
  /** Only an earlier recovery code or export brings it back: the next purchase has a new seed. */
  unsubscribe(serviceId: string): Promise<void>;
  session(serviceId: string): Session;
  /**
   * Makes the code that a transit gate scans, with no network and by the device's clock. Set
   * `lastUnread` if the person confirms that no gate read the previous code: the new one repeats
   * its tokens.
   */
  scan(serviceId: string, options?: { lastUnread?: boolean }): Promise<Scan>;
  /**
   * Pays for one request from an allowance. Send the result once, on a new connection, with no
   * cookie, and follow no redirect. Call it only for the person or their program: never because a
   * challenge, page or timer asks.
   */
  spend(serviceId: string, request: SpendRequest): Promise<Spend>;
  recoveryCode(): Promise<string>;
  /** Takes on the seed in a recovery code. `topUp` then brings back each site's subscription. */
  recover(recoveryCode: string): Promise<void>;
  /** The wallet under a passphrase, without its live sessions. */
  exportWallet(passphrase: string): Promise<string>;
  importWallet(text: string, passphrase: string): Promise<void>;
}

export interface SpendRequest {
  readonly allowance: string;
  readonly url: string;
  /** In capitals, as it is sent. Default: GET. */
  readonly method?: string;
  /** Called as the directory is asked for. The request's own connection may be opened from then. */
  readonly onConnect?: () => void;
}

export interface Spend {
  /** The request's `Authorization` header. */
  readonly authorization: string;
  /** How many more this pass can make in its period. */
  readonly left: number;
}

/** Times are by the device's clock. */
export interface Scan {
  /** Absent in an epoch's last seconds, and while the pass is locked out after its code. */
  readonly message?: Uint8Array;
  /**
   * Gates accept `message` until then. Asking again sooner gives the same message. With no message,
   * this is the present time.
   */
  readonly validUntil: number;
  /** When a code for another ride can be made. */
  readonly nextRideAt: number;
}
