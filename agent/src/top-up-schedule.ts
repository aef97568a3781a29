// When to top up. A top-up names the subscriber, so its moment is drawn from nothing but the
// wallet's own passes: never from a session, or from anything that one was told.

import { PERIODS_AHEAD, periodStart } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { type Context, randomBetween } from './context.ts';
import type { TopUpHooks } from './types.ts';
import type { StoredSubscription } from './wallet-format.ts';

/** The wallet is read at least this often, as others may add subscriptions to it. */
const LONGEST_NAP_MS = 60_000;
/** Later than this, the device was off, and its coming back may well be the start of a session. */
const OVERDUE_MS = 90_000;
const BRIEF_OVERDUE_MS = 1500;

export function passesEndAt(subscription: StoredSubscription): number {
  const periods = subscription.passes.map(({ period }) => period + 1);
  return periodStart(subscription, Math.max(0, ...periods));
}

export function drawNextTopUp(context: Context, subscription: StoredSubscription): number {
  const now = context.clock.wall();
  const period = periodStart(subscription, 1);
  // A renewal is likeliest around the last pass's end, and has to be noticed soon.
  const runningLow = Math.abs(passesEndAt(subscription) - now) < period;
  const longest = Math.max(period / (runningLow ? 32 : 4), Math.min(period, 2000));
  return Math.round(now + randomBetween(context, longest / 4, longest));
}

export function keepToppedUp(
  context: Context,
  topUp: (subscription: StoredSubscription) => Promise<unknown>,
  { onResult, onSchedule, catchUpMs }: TopUpHooks,
): () => void {
  const { clock, wallet } = context;
  let stopped = false;
  let cancel = clock.after(0, tick);

  /** Moves the appointment first, so that of several processes only one keeps it. */
  const takeTurn = (serviceId: string): Promise<boolean> =>
    wallet.updateSubscription(serviceId, (subscription) => {
      const lateness = clock.wall() - subscription.nextTopUpAt;
      if (!needsAttention(subscription)) return false;
      const period = periodStart(subscription, 1);
      const allowed = Math.min(catchUpMs ? BRIEF_OVERDUE_MS : OVERDUE_MS, period / 8 + 250);
      const onTime = lateness >= 0 && lateness < allowed;
      const runningLow = passesEndAt(subscription) - clock.wall() < (PERIODS_AHEAD - 1) * period;
      // Exponential, so that the moment tells nothing of when the host started.
      subscription.nextTopUpAt =
        catchUpMs && runningLow && !onTime
          ? Math.round(
              clock.wall() -
                Math.min(catchUpMs, period / 4) * Math.log(1 - randomBetween(context, 0, 1)),
            )
          : drawNextTopUp(context, subscription);
      return onTime;
    });

  /** Due, or so far off that the device's clock must have been set back. */
  function needsAttention(subscription: StoredSubscription): boolean {
    const wait = subscription.nextTopUpAt - clock.wall();
    return wait <= 0 || wait > periodStart(subscription, 1);
  }

  async function runDue(): Promise<number> {
    const due = (await wallet.read())?.subscriptions.filter(needsAttention) ?? [];
    await Promise.all(
      due.map(async (subscription) => {
        try {
          if (!(await takeTurn(subscription.serviceId)) || stopped) return;
          await topUp(subscription);
          onResult?.(subscription.serviceId);
        } catch (error) {
          if (!(error instanceof AnonPassError)) throw error;
          onResult?.(subscription.serviceId, error);
        }
      }),
    );
    const times = (await wallet.read())?.subscriptions.map(({ nextTopUpAt }) => nextTopUpAt);
    return Math.min(...(times ?? []));
  }

  async function tick(): Promise<void> {
    // Whoever next uses the wallet reports a fault in it. The schedule only has to outlast that.
    const next = await runDue().catch(() => Number.POSITIVE_INFINITY);
    if (stopped) return;
    if (Number.isFinite(next)) onSchedule?.(next);
    cancel = clock.after(Math.min(Math.max(next - clock.wall(), 1), LONGEST_NAP_MS), tick);
  }

  return () => {
    stopped = true;
    cancel();
  };
}
