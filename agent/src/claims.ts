// The wallet's record of a session. Every token passes through `reserve` before it leaves the
// device, which is what keeps one epoch's token out of two sessions, across crashes and processes.

import { epochStart, periodOf } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { chooseTerms } from './passes.ts';
import { markShown, wasShown } from './wallet.ts';
import type {
  Claim,
  StoredSession,
  StoredSubscription,
  Terms,
  WalletData,
} from './wallet-format.ts';

export function sameTerms(a: Terms, b: Terms): boolean {
  return a.plan === b.plan && a.disclose.join() === b.disclose.join();
}

/** The stored session, if it has claimed this epoch or a later one. */
export function runningSession(
  subscription: StoredSubscription,
  epoch: number,
): StoredSession | undefined {
  const { session } = subscription;
  return session?.claims.some((claim) => claim.epoch >= epoch) ? session : undefined;
}

export function ownSession(subscription: StoredSubscription, secret: string): StoredSession {
  if (subscription.session?.secret !== secret) throw new AnonPassError('session_ended');
  return subscription.session;
}

/** Whether this epoch's token may have been shown, but not by this session. */
export function isSpent(
  wallet: WalletData,
  subscription: StoredSubscription,
  session: StoredSession | undefined,
  epoch: number,
): boolean {
  if (session?.claims.some((claim) => claim.epoch === epoch)) return false;
  const [from, until] = [epochStart(subscription, epoch), epochStart(subscription, epoch + 1)];
  return wasShown(wallet, subscription.serviceId, from, until);
}

/** An epoch's terms are settled by its first reservation: a retry must be the same holder. */
export function reserve(
  wallet: WalletData,
  subscription: StoredSubscription,
  session: StoredSession,
  epoch: number,
  now: number,
): Claim {
  const existing = session.claims.find((claim) => claim.epoch === epoch);
  if (existing) return existing;
  if (session.contested) throw new AnonPassError('session_contested');
  if (isSpent(wallet, subscription, session, epoch)) throw new AnonPassError('session_ended');
  session.terms = chooseTerms(subscription, periodOf(subscription, epoch), {}, session.terms);
  const claim = { ...session.terms, epoch };
  session.claims = [...session.claims.filter((old) => old.epoch >= epoch - 2), claim];
  const [from, until] = [epochStart(subscription, epoch), epochStart(subscription, epoch + 1)];
  markShown(wallet, subscription.serviceId, until, from);
  subscription.latestTime = Math.max(subscription.latestTime, Math.round(now));
  return claim;
}

/** After a contest, so that no process resumes the session beyond the epochs it holds. */
export function giveUpUnheld(session: StoredSession): void {
  session.claims = session.claims.filter((claim) => claim.ticket);
  session.contested = true;
}
