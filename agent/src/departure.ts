// When a site that was left may see a new identity. This is decided from the wallet alone, before
// connecting: a connection that began as the old session ended would join the two.

import { epochAt, epochStart } from '../../common/src/epochs.ts';
import { runningSession } from './claims.ts';
import { type Context, randomBetween } from './context.ts';
import { TIME_TOLERANCE_MS } from './service-time.ts';
import { shownUntil } from './wallet.ts';
import type { Departure, StoredSubscription, WalletData } from './wallet-format.ts';

/** A shorter range would let a service that shifts one session's time pick out its successor. */
function drawDelay(context: Context, subscription: StoredSubscription): number {
  return Math.round(randomBetween(context, 0, epochStart(subscription, 1)));
}

/** The stored departure, brought back in step if the device's clock was set back since. */
function departureOf(context: Context, subscription: StoredSubscription): Departure {
  subscription.departure ??= {
    lastContact: 0,
    delay: drawDelay(context, subscription),
    ended: true,
  };
  const { departure } = subscription;
  const setBack = departure.lastContact - Math.round(context.clock.wall());
  if (setBack > TIME_TOLERANCE_MS) {
    // The service may have shared the fault, so its time is let go back as far.
    departure.lastContact -= setBack;
    subscription.latestTime = Math.max(0, subscription.latestTime - setBack);
    subscription.clockOffsets = subscription.clockOffsets.slice(-1);
  }
  return departure;
}

export const lastOffset = ({ clockOffsets }: StoredSubscription): number =>
  clockOffsets.at(-1) ?? 0;

/**
 * How far the last time told was ahead of the two told before it, unless the device agrees with it.
 * Up to an epoch it passes for `drift`. More is taken for a `lie`, which is waited out.
 */
export function lead(subscription: StoredSubscription): { drift: number; lie: number } {
  const last = lastOffset(subscription);
  const { clockOffsets } = subscription;
  const ahead = last - Math.max(clockOffsets.at(-3) ?? 0, clockOffsets.at(-2) ?? last);
  if (Math.min(ahead, Math.abs(last)) <= TIME_TOLERANCE_MS) return { drift: 0, lie: 0 };
  return ahead > epochStart(subscription, 1) ? { drift: 0, lie: ahead } : { drift: ahead, lie: 0 };
}

/** The end of the last epoch shown, by the device's clock, leaving out any of a corrected clock. */
function lastEpochEnd(wallet: WalletData, subscription: StoredSubscription, wall: number): number {
  const offset = lastOffset(subscription);
  const horizon = Math.max(wall + offset, subscription.latestTime) + epochStart(subscription, 2);
  return shownUntil(wallet, subscription.serviceId, horizon) - offset + lead(subscription).drift;
}

function readyAt(context: Context, wallet: WalletData, subscription: StoredSubscription): number {
  const { lastContact, delay } = departureOf(context, subscription);
  return Math.max(lastEpochEnd(wallet, subscription, context.clock.wall()), lastContact) + delay;
}

/** Gives the device time from which a new identity can begin. */
export function depart(
  context: Context,
  wallet: WalletData,
  subscription: StoredSubscription,
  lastContact: number,
): number {
  const departure = departureOf(context, subscription);
  const contact = Math.round(Math.min(lastContact, context.clock.wall()));
  if (contact > readyAt(context, wallet, subscription)) {
    // A later visit, which had no session.
    delete subscription.session;
    Object.assign(departure, { delay: drawDelay(context, subscription), ended: false });
  }
  departure.lastContact = Math.max(departure.lastContact, contact);
  return readyAt(context, wallet, subscription);
}

export function endSession(context: Context, subscription: StoredSubscription): void {
  delete subscription.session;
  departureOf(context, subscription).ended = true;
}

/** A session begins or goes on. Its return would tell something of the delay, so that is redrawn. */
export function arrive(context: Context, subscription: StoredSubscription): void {
  Object.assign(departureOf(context, subscription), {
    delay: drawDelay(context, subscription),
    ended: false,
  });
}

/** Notes the time that a session was told. Each session is one witness, however often it reports. */
export function noteOffset(
  context: Context,
  subscription: StoredSubscription,
  serviceTime: number,
  isFirstReport: boolean,
): void {
  const departure = departureOf(context, subscription);
  const wall = Math.round(context.clock.wall());
  const { clockOffsets } = subscription;
  const earlier = isFirstReport ? clockOffsets.slice(-2) : clockOffsets.slice(0, -1);
  subscription.clockOffsets = [...earlier, Math.round(serviceTime) - wall];
  departure.lastContact = wall;
}

export interface Start {
  /** The secret of the session to go on with. */
  readonly resume?: string;
  readonly wait: number;
}

/** What an `open` may do at this moment. It never resumes the session `avoid`. */
export function planStart(
  context: Context,
  wallet: WalletData,
  subscription: StoredSubscription,
  avoid?: string,
): Start {
  const wall = context.clock.wall();
  const { ended, delay } = departureOf(context, subscription);
  const { session, latestTime } = subscription;
  const ready = readyAt(context, wallet, subscription);
  const { lie } = lead(subscription);
  const now = wall + lastOffset(subscription);

  const mayGoOn = session?.contested
    ? runningSession(subscription, epochAt(subscription, now))
    : session;
  const trueTimeWouldBeRefused = lie > 0 && now - lie < latestTime;
  if (mayGoOn && mayGoOn.secret !== avoid && wall < ready && !trueTimeWouldBeRefused) {
    return { resume: mayGoOn.secret, wait: 0 };
  }
  const tokensFreeAt = lastEpochEnd(wallet, subscription, wall) + lie;
  const followsAnother = ended || session !== undefined;
  const start = followsAnother || lie > 0 ? Math.max(ready, tokensFreeAt + delay) : tokensFreeAt;
  return { wait: Math.max(0, start - wall) };
}
