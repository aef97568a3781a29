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
const TIMER_SLACK_MS = 250;
/** The longest gap between top-ups is a period divided by one of these. */
const USUAL_TOP_UPS = 4;
const FREQUENT_TOP_UPS = 32;
/** With very short periods, the longest gap is still this long, or one period. */
const MIN_GAP_MS = 2000;

export function passesEndAt(subscription: StoredSubscription): number {
  const periods = subscription.passes.map(({ period }) => period + 1);
  return periodStart(subscription, Math.max(0, ...periods));
}

/** Picks a random device time for the next top-up, so that its rhythm identifies no device. */
export function drawNextTopUp(context: Context, subscription: StoredSubscription): number {
  const now = context.clock.wall();
  const periodMs = periodStart(subscription, 1);
  // A renewal is likeliest around the last pass's end, and has to be noticed soon.
  const nearLastPassEnd = Math.abs(passesEndAt(subscription) - now) < periodMs;
  const longestGap = Math.max(
    periodMs / (nearLastPassEnd ? FREQUENT_TOP_UPS : USUAL_TOP_UPS),
    Math.min(periodMs, MIN_GAP_MS),
  );
  return Math.round(now + randomBetween(context, longestGap / 4, longestGap));
}

/** An exponentially distributed delay, whose end tells nothing of when it began. */
function drawExponential(context: Context, meanMs: number): number {
  return -meanMs * Math.log(1 - randomBetween(context, 0, 1));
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
      const maxLateness = Math.min(
        catchUpMs ? BRIEF_OVERDUE_MS : OVERDUE_MS,
        periodMs / 8 + TIMER_SLACK_MS,
      );
      const onTime = lateness >= 0 && lateness < maxLateness;
      const runningLow = passesEndAt(subscription) - clock.wall() < (PERIODS_AHEAD - 1) * periodMs;
      // A host that runs only briefly would miss most top-ups, so it makes up for one soon.
      subscription.nextTopUpAt =
        catchUpMs && runningLow && !onTime
          ? Math.round(clock.wall() + drawExponential(context, Math.min(catchUpMs, periodMs / 4)))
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
          if (!(error instanceof AnonPassError)) throw error;
          onResult?.(subscription.serviceId, error);
        }
      }),
    );
    const times = (await wallet.read())?.subscriptions.map(({ nextTopUpAt }) => nextTopUpAt);
    return Math.min(...(times ?? []));
  }

  async function tick(): Promise<void> {
    // Errors are ignored so that the schedule keeps running. The wallet's next user reports them.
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
