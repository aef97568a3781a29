// Decides when a new identity (a session that the site can't link to the last) may begin at a site
// that the person has left. That is a random delay after both the last contact and the last epoch
// whose token was shown. It uses only the wallet, before any connection is made, because a
// connection that opened just as the old session ended would link the two. `visit.left` means that
// the host has reported leaving the site, and `departure.ended` that the identity was ended for
// good.

import { epochAt, epochStart } from '../../../common/src/epochs.ts';
import { type Platform, randomBetween } from '../context.ts';
import type { Departure } from '../wallet-format.ts';
import { runningSession } from './claims.ts';
import { CLOCK_ERROR_MS, TIME_TOLERANCE_MS } from './service-time.ts';
import type { WalletView } from './view.ts';

/**
 * A visit that had no session, and that the host never ended, expires after this long. That is
 * twice the largest accepted clock error, so the service can no longer report an acceptable time
 * that falls before the visit.
 */
const VISIT_MS = 2 * CLOCK_ERROR_MS.max;

/**
 * A random delay of up to one epoch. With a shorter range, a service could shift one session's time
 * and recognise the next session by when it starts.
 */
function drawDelay(context: Platform, view: WalletView): number {
  return Math.round(randomBetween(context, 0, epochStart(view, 1)));
}

/** The stored record of leaving, made if missing, and adjusted if the clock was set back. */
function departureOf(context: Platform, view: WalletView): Departure {
  view.departure ??= {
    lastContact: 0,
    delay: drawDelay(context, view),
    ended: true,
  };
  const { departure } = view;
  const setBack = departure.lastContact - Math.round(context.clock.wall());
  if (setBack > TIME_TOLERANCE_MS) {
    // The service's clock may have been wrong too, so allow its time to go back by as much.
    departure.lastContact -= setBack;
    view.latestTime = Math.max(0, view.latestTime - setBack);
    view.clockOffsets = view.clockOffsets.slice(-1);
    view.visit = undefined;
  }
  return departure;
}

/** The service's time minus the device's, as last measured, or 0 if it never was. */
export const lastOffset = ({ clockOffsets }: WalletView): number => clockOffsets.at(-1) ?? 0;

/**
 * Detects a service that reported a false time. Returns how far its last time was ahead of its
 * earlier ones, if that is over an epoch and the device's clock disagrees too, and otherwise 0. The
 * next identity must wait until the tokens shown under that time have expired.
 */
function suspectedSkew(view: WalletView): number {
  const last = lastOffset(view);
  const earlier = view.clockOffsets.slice(0, -1);
  if (earlier.length === 0 || Math.abs(last) <= TIME_TOLERANCE_MS) return 0;
  const ahead = last - Math.max(...earlier);
  return ahead > epochStart(view, 1) ? ahead : 0;
}

/**
 * The end of the last epoch whose token was shown, by the device's clock. Epochs far in the future
 * are ignored, as they were shown under a wrong clock that has since been corrected.
 */
function lastEpochEnd(view: WalletView, wall: number): number {
  const offset = lastOffset(view);
  const horizon = Math.max(wall + offset, view.latestTime) + epochStart(view, 2);
  return view.shownUntil(horizon) - offset;
}

/** The device time from which a new identity can begin. */
function readyAt(context: Platform, view: WalletView): number {
  const { lastContact, delay } = departureOf(context, view);
  return Math.max(lastEpochEnd(view, context.clock.wall()), lastContact) + delay;
}

/**
 * Records that the site was left at `lastContact`, by the device's clock. Returns the device time
 * from which a new identity can begin.
 */
export function recordDeparture(context: Platform, view: WalletView, lastContact: number): number {
  const departure = departureOf(context, view);
  const contact = Math.round(Math.min(lastContact, context.clock.wall()));
  if (contact > readyAt(context, view)) {
    // This contact came after the last wait had ended, so it was a new visit with no session.
    if (view.session) forgetVisit(view);
    Object.assign(departure, { delay: drawDelay(context, view), ended: false });
  }
  if (view.visit) view.visit.left = true;
  departure.lastContact = Math.max(departure.lastContact, contact);
  return readyAt(context, view);
}

function forgetVisit(view: WalletView): void {
  view.session = view.visit = undefined;
}

/** Ends the identity for good, so that coming back soon means waiting rather than resuming. */
export function endSession(context: Platform, view: WalletView): void {
  forgetVisit(view);
  departureOf(context, view).ended = true;
}

/**
 * Records that a session began or was resumed. The delay is drawn again, because a resumed session
 * shows the service that the old delay had not yet passed.
 */
export function recordSessionStart(context: Platform, view: WalletView): void {
  Object.assign(departureOf(context, view), {
    delay: drawDelay(context, view),
    ended: false,
  });
}

/**
 * Records the difference between the service's time and the device's. The wallet keeps one value
 * for each of the last three sessions, so a session's later reports replace its first.
 */
export function recordClockOffset(
  context: Platform,
  view: WalletView,
  serviceTime: number,
  isFirstReport: boolean,
): void {
  const departure = departureOf(context, view);
  const wall = Math.round(context.clock.wall());
  const { clockOffsets } = view;
  const earlier = isFirstReport ? clockOffsets.slice(-2) : clockOffsets.slice(0, -1);
  view.clockOffsets = [...earlier, Math.round(serviceTime) - wall];
  departure.lastContact = wall;
}

export interface StartDecision {
  /** The secret of the session to resume. */
  readonly resume?: string;
  /** In milliseconds. */
  readonly wait: number;
  /** The wait is longer because the last session was told a time that seems false. */
  readonly falseTime?: boolean;
}

/**
 * Decides whether `open` resumes the stored session, starts a new one now, or waits. `mayJoin` says
 * which sessions may be resumed.
 */
export function decideStart(
  context: Platform,
  view: WalletView,
  mayJoin: (secret: string) => boolean,
): StartDecision {
  const wall = context.clock.wall();
  const { ended, delay } = departureOf(context, view);
  const { session, latestTime } = view;
  const newIdentityAt = readyAt(context, view);
  const skew = suspectedSkew(view);
  const serviceNow = wall + lastOffset(view);

  // A session that another device has contested can be resumed only for the epochs that it holds.
  const resumable = session?.contested ? runningSession(view, epochAt(view, serviceNow)) : session;
  const trueTimeWouldBeRefused = skew > 0 && serviceNow - skew < latestTime;
  if (resumable && mayJoin(resumable.secret) && wall < newIdentityAt && !trueTimeWouldBeRefused) {
    if (view.visit) view.visit.left = undefined;
    return { resume: resumable.secret, wait: 0 };
  }
  // Tell the process that runs this session that another is waiting for it to end.
  if (session && !mayJoin(session.secret)) session.awaited = true;
  const tokensFreeAt = lastEpochEnd(view, wall) + skew;
  const followsAnother = ended || session !== undefined;
  const start =
    followsAnother || skew > 0 ? Math.max(newIdentityAt, tokensFreeAt + delay) : tokensFreeAt;
  if (start > wall) return { wait: start - wall, falseTime: skew > 0 };
  const { visit } = view;
  const visitIsOver =
    visit && (visit.left ? wall >= newIdentityAt : Math.abs(wall - visit.startedAt) > VISIT_MS);
  if (session || visitIsOver) forgetVisit(view);
  else if (visit) visit.left = undefined;
  return { wait: 0 };
}
