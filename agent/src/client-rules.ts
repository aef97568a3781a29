// The rules that every client with pages shares: when a login may start, when a visit is idle,
// and when to try again. They are pure, and import nothing, so that any bundle can have them.

/** A login may start for this long after the person's action. See `LoginOccasion.askedAt`. */
export const ASKED_MS = 60_000;
/**
 * The default idle time. It allows for a player that the client cannot see, or a brief tab switch.
 */
export const IDLE_MS = 5 * 60_000;

const FIRST_RETRY_MS = 3000;
const LONGEST_RETRY_MS = 20_000;

/** The service or the network is down, so the same request may work in a moment. */
export const TRANSIENT_ERRORS = [
  'network_error',
  'internal_error',
  'store_unavailable',
  'stopping',
  'overloaded',
  'directory_unavailable',
] as const;

/** The session was lost, and it is safe to start another. */
const LOST_SESSION = [
  'session_ended',
  'time_inconsistent',
  'session_unknown',
  'epoch_out_of_range',
];

export interface LoginFailure {
  readonly code: string;
  /** The agent sends nothing more until the person asks. See `Session.clearStop`. */
  readonly stopped?: boolean;
}

/** Whether another device has the pass. A retry would displace it, so that needs the person. */
export function isDisputed(failure: LoginFailure | undefined): boolean {
  return failure?.code === 'pass_in_use' || failure?.code === 'session_contested';
}

export function isRetryable(failure: LoginFailure | undefined): boolean {
  if (!failure || failure.stopped) return false;
  return [...TRANSIENT_ERRORS, ...LOST_SESSION].includes(failure.code);
}

/**
 * How long to wait after `failures` failed logins in a row, or undefined if only the person may
 * retry.
 */
export function retryDelay(failure: LoginFailure, failures: number): number | undefined {
  if (!isRetryable(failure)) return undefined;
  return Math.min(FIRST_RETRY_MS * 2 ** Math.max(0, failures - 1), LONGEST_RETRY_MS);
}

export interface LoginOccasion {
  readonly now: number;
  /**
   * When the person last did something that allows a login, by the same clock as `now`. Each client
   * decides what counts, but a script's request alone does not: a login can take the pass from
   * another device.
   */
  readonly askedAt: number | undefined;
  /** This device already has a session, so a login cannot displace another device. */
  readonly live: boolean;
  readonly failure?: LoginFailure;
}

/**
 * A login can displace another device, so it needs a recent user action or a live session. After a
 * stop, or a dispute with another device, neither is enough.
 */
export function mayStartLogin({ now, askedAt, live, failure }: LoginOccasion): boolean {
  if (failure?.stopped || isDisputed(failure)) return false;
  return live || (askedAt !== undefined && now - askedAt < ASKED_MS);
}

export interface Activity {
  readonly now: number;
  /** When one of the site's pages was last in view. */
  readonly activeAt: number;
  readonly playing: boolean;
}

/** Whether to stop renewing the session, so that a forgotten tab can't link a day's reading. */
export function isIdle({ now, activeAt, playing }: Activity, idleMs = IDLE_MS): boolean {
  return !playing && now - activeAt >= idleMs;
}
