// Makes the QR code that a transit gate scans, offline and by the device's clock. A pass has one
// token for each epoch (a fixed span of time). A code shows the tokens of several epochs, which
// locks the pass out for that long, so that it can't be handed back to the next rider.

import { epochAt, epochStart, epochsOf, periodOf } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import { type Context, ENTROPY_BYTES } from './context.ts';
import { PassHolder, plansWithPass } from './passes.ts';
import type { Scan } from './types.ts';
import { markShown, shownUntil } from './wallet.ts';
import type { StoredSubscription, WalletData } from './wallet-format.ts';

/** A code made this near an epoch's end would go stale on the way to the reader. */
const EDGE_MS = 10_000;

/**
 * Returns this epoch's code, or the time at which one can be made. `lastUnread` says that no gate
 * read the previous code, so that its tokens may be shown again.
 */
export async function scan(
  context: Context,
  serviceId: string,
  lastUnread: boolean,
): Promise<Scan> {
  const now = context.clock.wall();
  const [subscription, wallet] = await context.wallet.readSubscription(serviceId);
  const epoch = epochAt(subscription, now);
  const validUntil = epochStart(subscription, epoch + 1);
  const period = periodOf(subscription, epoch);
  const [held] = plansWithPass(subscription, period);
  if (!held) throw new AnonPassError('no_pass');
  const leftInPeriod = epochsOf(subscription, period).lastEpoch - epoch + 1;
  const tokenCount = Math.min(held.plan.lockoutEpochs, leftInPeriod);
  // Codes that begin after this time were made while the clock was ahead, and cause no wait.
  const lockoutEnd = epochStart(subscription, epoch + tokenCount);

  /**
   * Returns the stored code or a wait, if either applies, and undefined if a new code is needed.
   */
  const storedCodeOrWait = (latest: StoredSubscription, data: WalletData): Scan | undefined => {
    const lockedUntil = shownUntil(data, serviceId, lockoutEnd);
    if (latest.scan?.epoch === epoch) {
      return { message: fromBase64url(latest.scan.message), validUntil, nextRideAt: lockedUntil };
    }
    const mayRepeatTokens = lastUnread && latest.scan !== undefined;
    if (lockedUntil > now && !mayRepeatTokens) return { validUntil: now, nextRideAt: lockedUntil };
    // With short epochs, the margin is at most a quarter of one.
    const atEdge = validUntil - now < Math.min(EDGE_MS, epochStart(latest, 1) / 4);
    return atEdge ? { validUntil: now, nextRideAt: validUntil } : undefined;
  };
  const answer = storedCodeOrWait(subscription, wallet);
  if (answer) return answer;

  const passes = new PassHolder(context, serviceId);
  const message = await passes
    .use(held.pass, held.plan, (pass) =>
      pass.scan({ firstEpoch: epoch, tokenCount }, context.random(ENTROPY_BYTES)),
    )
    .finally(() => passes.wipe());

  return context.wallet.updateSubscription(serviceId, (latest, data) => {
    // Another tab may have made its own code meanwhile.
    const other = storedCodeOrWait(latest, data);
    if (other) return other;
    latest.scan = { epoch, message: toBase64url(message) };
    latest.session = latest.visit = undefined;
    markShown(data, serviceId, epochStart(latest, epoch), lockoutEnd);
    return { message, validUntil, nextRideAt: shownUntil(data, serviceId, lockoutEnd) };
  });
}
