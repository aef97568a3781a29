// The wallet's record of a session. An epoch is the unit of a session's time, and a pass has one
// token for each. Showing a token in two sessions would link them, so `reserve` records a claim for
// every token before it leaves the device. That holds across crashes and processes. A session is
// `contested` once another device has asked for the pass, and then claims no more epochs.

import type { Plan } from '../../../common/src/directory.ts';
import { epochStart, periodOf } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { EpochClaim, StoredSession } from '../wallet-format.ts';
import { chooseTerms } from './terms.ts';
import type { WalletView } from './view.ts';

/** The stored session, if it has claimed this epoch or a later one. */
export function runningSession({ session }: WalletView, epoch: number): StoredSession | undefined {
  return session?.claims.some((claim) => claim.epoch >= epoch) ? session : undefined;
}

/** The stored session. Throws if another process has ended or replaced the one with this secret. */
export function ownSession({ session }: WalletView, secret: string): StoredSession {
  if (session?.secret !== secret) throw new AnonPassError('session_ended');
  return session;
}

/** Whether this epoch's token may have been shown, but not by this session. */
export function isShownElsewhere(
  view: WalletView,
  session: StoredSession | undefined,
  epoch: number,
): boolean {
  if (session?.claims.some((claim) => claim.epoch === epoch)) return false;
  return view.shownUntil(epochStart(view, epoch + 1)) > epochStart(view, epoch);
}

/**
 * Records that the session will show this epoch's token. The first reservation fixes the plan and
 * attributes, because the server accepts a retry only if they are the same.
 */
export function reserve(
  view: WalletView,
  plans: readonly Plan[],
  session: StoredSession,
  epoch: number,
  serviceTime: number,
): EpochClaim {
  const existing = session.claims.find((claim) => claim.epoch === epoch);
  if (existing) return existing;
  if (session.contested) throw new AnonPassError('session_contested');
  if (isShownElsewhere(view, session, epoch)) throw new AnonPassError('session_ended');
  session.terms = chooseTerms(view, plans, periodOf(view, epoch), {}, session.terms);
  const claim = { ...session.terms, epoch };
  session.claims = [...session.claims.filter((old) => old.epoch >= epoch - 2), claim];
  view.markShown(epochStart(view, epoch), epochStart(view, epoch + 1));
  view.latestTime = Math.max(view.latestTime, Math.round(serviceTime));
  return claim;
}

/**
 * Call this when another device has asked for the pass. No process can then resume the session
 * beyond the epochs for which it already has tickets.
 */
export function dropUngrantedClaims(session: StoredSession): void {
  session.claims = session.claims.filter((claim) => claim.ticket);
  session.contested = true;
}
