// Schedules top-ups, which fetch the passes for later periods. A top-up identifies the subscriber,
// so its time depends only on chance and on the wallet's passes, and never on an anonymous session.

import { PERIODS_AHEAD, periodStart } from '../../common/src/epochs.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { type Context, randomBetween } from './context.ts';
import type { TopUpHooks } from './types.ts';
import type { StoredSubscription } from './wallet-format.ts';

/** The wallet is read at least this often, as others may add subscriptions to it. */
const MAX_SLEEP_MS = 60_000;
/**
 * A top-up that is later than this is rescheduled. The device was probably off, and a top-up as it
 * wakes could coincide with the start of a session.
 */
const OVERDUE_MS = 90_000;
/** The same limit with `catchUpMs`, where the host starts just as a visit does. */
const BRIEF_OVERDUE_MS = 1500;

/** When the wallet's last pass runs out, by the service's clock, or 0 if it has none. */
export function passesEndAt(subscription: StoredSubscription): number {
  const periods = subscription.passes.map(({ period }) => period + 1);
  return periodStart(subscription, Math.max(0, ...periods));
}

/** Picks a random device time for the next top-up, so that its rhythm identifies no device. */
export function drawNextTopUp(context: Context, subscription: StoredSubscription): number {
  const now = context.clock.wall();
  const periodMs = periodStart(subscription, 1);
  const nearLastPassEnd = Math.abs(passesEndAt(subscription) - now) < periodMs;
  // At least 4 top-ups a period, and 32 around the last pass's end, when a renewal is likeliest.
  // With very short periods, the longest gap is still 2 seconds, or one period.
  const longestGap = Math.max(periodMs / (nearLastPassEnd ? 32 : 4), Math.min(periodMs, 2000));
  return Math.round(now + randomBetween(context, longestGap / 4, longestGap));
}

/** Calls `topUp` for each subscription when it is due. Returns a function that stops this. */
export function keepToppedUp(
  context: Context,
  topUp: (subscription: StoredSubscription) => Promise<unknown>,
  { onResult, onSchedule, catchUpMs }: TopUpHooks,
): () => void {
  const { clock, wallet } = context;
  let stopped = false;
  let cancel = clock.after(0, tick);

  /**
   * Schedules the next top-up, and returns whether to run this one. Both happen in one wallet
   * update, so that only one of several processes runs it.
   */
  const claimTopUp = (serviceId: string): Promise<boolean> =>
    wallet.updateSubscription(serviceId, (subscription) => {
      const lateness = clock.wall() - subscription.nextTopUpAt;
      if (!isDueOrMisdated(subscription)) return false;
      const periodMs = periodStart(subscription, 1);
      // With short periods the limit is an eighth of one, plus 250 ms for a slow timer.
      const maxLateness = Math.min(catchUpMs ? BRIEF_OVERDUE_MS : OVERDUE_MS, periodMs / 8 + 250);
      const onTime = lateness >= 0 && lateness < maxLateness;
      const runningLow = passesEndAt(subscription) - clock.wall() < (PERIODS_AHEAD - 1) * periodMs;
      // A host that runs only briefly would miss most top-ups, so it makes up for one soon. That
      // delay is exponentially distributed, so that its end tells nothing of when the host started.
      subscription.nextTopUpAt =
        catchUpMs && runningLow && !onTime
          ? Math.round(
              clock.wall() -
                Math.min(catchUpMs, periodMs / 4) * Math.log(1 - randomBetween(context, 0, 1)),
            )
          : drawNextTopUp(context, subscription);
      return onTime;
    });

  /** Due, or so far off that the device's clock must have been set back. */
  function isDueOrMisdated(subscription: StoredSubscription): boolean {
    const wait = subscription.nextTopUpAt - clock.wall();
    return wait <= 0 || wait > periodStart(subscription, 1);
  }

  /** Runs the top-ups that are due, and returns the time of the next one, or Infinity. */
  async function runDue(): Promise<number> {
    const due = (await wallet.read())?.subscriptions.filter(isDueOrMisdated) ?? [];
    await Promise.all(
      due.map(async (subscription) => {
        try {
          if (!(await claimTopUp(subscription.serviceId)) || stopped) return;
          await topUp(subscription);
          onResult?.(subscription.serviceId);
        } catch (error) {
          if (error instanceof AnonPassError) return onResult?.(subscription.serviceId, error);
          const failure = new AnonPassError('device_error', undefined, { cause: error });
          onResult?.(subscription.serviceId, failure);
          // The top-up may still be due, so this makes the schedule pause rather than retry at once.
          throw failure;
        }
      }),
    );
    const times = (await wallet.read())?.subscriptions.map(({ nextTopUpAt }) => nextTopUpAt);
    return Math.min(...(times ?? []));
  }

  async function tick(): Promise<void> {
    // The schedule must keep running. A failed top-up has gone to `onResult`, and a wallet that
    // can't be read is reported when it is next used.
    const next = await runDue().catch(() => Number.POSITIVE_INFINITY);
    if (stopped) return;
    if (Number.isFinite(next)) onSchedule?.(next);
    cancel = clock.after(Math.min(Math.max(next - clock.wall(), 1), MAX_SLEEP_MS), tick);
  }

  return () => {
    stopped = true;
    cancel();
  };
}
