// The state of one tab of the in-page client, the events that change it and the effects that it
// asks for. To re-up is to extend the session by one epoch, and a top-up fetches more passes.

import type { ErrorCode } from '../../../common/src/errors.ts';
import type { Values } from '../../../common/src/i18n/catalogue.ts';
import type { BrowserMode } from '../../../common/src/in-page.ts';
import type { Action, Intent, PageFacts, Shown, Wanted } from '../messages.ts';

/** Why a reader can't read: an error of the agent, or a cause that only this client has. */
export type Cause =
  | ErrorCode
  | 'using_account'
  | 'account_cookies'
  | 'cookies_refused'
  | 'needs_https'
  | 'wipe_required'
  | 'session_not_received'
  | 'service_worker'
  | 'plan_offered'
  | 'starts_later'
  | 'order_ended'
  | 'order_cancelled'
  | 'seat_lost'
  | 'unsaved_text';

export interface Fault {
  readonly code: Cause;
  readonly params?: Values;
}

/** What all tabs of one browser share. */
export interface Device {
  readonly usingAccount: boolean;
  /**
   * This browser lost the pass to another device, or found it in use. Until an `asked` job opens a
   * session, no tab logs in by itself or for an image.
   */
  readonly yielded: boolean;
  /** When this browser's session lapses unless it re-ups, or 0 once it may not be resumed. */
  readonly liveUntil: number;
  /** Counts the switches of identity. A page loaded before the latest is replaced by a placeholder. */
  readonly generation: number;
}

/** A page's request for a session, on behalf of a script, an image or a player. */
export interface Request {
  readonly id: number;
  readonly wanted: Wanted;
  readonly intent: Intent;
  /** When the reader last did something on the page. */
  readonly askedAt: number;
}

/**
 * `resume` only goes on with a running session. `yield` logs in, but leaves the pass to a device
 * that has it. `login` asks that device to stop, and `takeOver` also waits until it has.
 */
export type OpenMode = 'resume' | 'yield' | 'login' | 'takeOver';

/** Asynchronous work. A tab runs one job at a time. */
export type Job =
  | {
      readonly type: 'open';
      readonly wanted: Wanted;
      readonly mode: OpenMode;
      /** The reader or a script asked for this, so the reader is told if it fails. */
      readonly asked: boolean;
    }
  | { readonly type: 'topUp' }
  | { readonly type: 'switch'; readonly to: BrowserMode; readonly discardText: boolean };

export interface Problem extends Fault {
  /** Whether to show the notice even on a page that was not refused. */
  readonly announced: boolean;
  /** When to try again. Without it, the problem lasts until something changes. */
  readonly retryAt?: number;
  /** The job that `retry` or `discardText` repeats. */
  readonly job?: Job;
}

/**
 * A tab's priority for the re-up lock, from highest to lowest. A playing tab comes first because
 * browsers may freeze any other. A tab with `none` does not ask for the lock.
 */
export type LockPriority = 'playing' | 'visible' | 'hidden' | 'none';

export interface Tab {
  /** The time of the last step. All times here are Unix milliseconds by the device's clock. */
  readonly now: number;
  /** The device's `generation` when this page loaded. */
  readonly generation: number;
  readonly page: PageFacts;
  /** When the page was last in view or playing. */
  readonly attendedAt: number;
  /** The page has been left, perhaps for the Back button's cache, or is frozen. */
  readonly away: boolean;
  readonly requests: readonly Request[];
  readonly job?: Job & { readonly id: number; readonly startedAt: number };
  readonly lastJobId: number;
  /** The end of the wait for the last session to run out. */
  readonly waitUntil?: number;
  readonly problem?: Problem;
  /** Failures in a row, which space out the retries. */
  readonly failures: number;
  /** A session is open for the refused page, which is to be reloaded at this time. */
  readonly reloadAt?: number;
  /**
   * When the page was told to reload or leave. After that, only the reader's choice starts a job.
   */
  readonly leavingAt?: number;
  readonly lockPriority: LockPriority;
  readonly holdsLock: boolean;
  /** This tab's agent is re-upping. */
  readonly reupping: boolean;
  readonly hadSession: boolean;
  /** The earliest time for the next attempt to resume a running session. */
  readonly resumeAt: number;
  /** The topic of the notice that the reader closed. Notices on other topics still show. */
  readonly dismissed?: string;
}

export interface Outcome {
  readonly shown?: Shown;
  readonly fault?: Fault;
}

export type Event =
  | { readonly type: 'page'; readonly page: PageFacts }
  | { readonly type: 'away'; readonly away: boolean }
  | { readonly type: 'request'; readonly request: Request }
  | { readonly type: 'action'; readonly action: Action }
  /** `reupping` says whether this tab's agent has a session now, which it may despite a fault. */
  | ({ readonly type: 'done'; readonly id: number; readonly reupping: boolean } & Outcome)
  | { readonly type: 'waiting'; readonly until: number }
  /** This tab's session stopped, or will stop when it lapses, though the policy did not suspend it. */
  | { readonly type: 'sessionStopped'; readonly fault?: Fault }
  | { readonly type: 'lockChanged'; readonly held: boolean }
  /** The wallet has new passes, a new plan or a new consent. */
  | { readonly type: 'walletChanged' }
  | { readonly type: 'online' }
  /** Time has passed, or another tab changed the `Device`. */
  | { readonly type: 'tick' };

export type Effect =
  | { readonly type: 'run'; readonly id: number; readonly job: Job }
  | { readonly type: 'suspend' }
  | { readonly type: 'setLockPriority'; readonly lockPriority: LockPriority }
  | { readonly type: 'store'; readonly change: Partial<Device> }
  | ({ readonly type: 'answer'; readonly id: number } & Outcome)
  | { readonly type: 'reload'; readonly counts: boolean; readonly bypassServiceWorker?: boolean }
  | { readonly type: 'leave' }
  | { readonly type: 'accountReady' };

export interface PolicyContext {
  readonly now: number;
  readonly device: Device;
}

export function newTab(generation: number, now: number): Tab {
  return {
    now,
    generation,
    page: { active: false },
    attendedAt: now,
    away: false,
    requests: [],
    lastJobId: 0,
    failures: 0,
    lockPriority: 'none',
    holdsLock: false,
    reupping: false,
    hadSession: false,
    resumeAt: 0,
  };
}
