import type { Calendar } from '../../common/src/epochs.ts';

/** A service has one key, and a wallet one pass, for each plan and period. */
export interface Slot {
  readonly plan: string;
  readonly period: number;
}

export function findSlot<Item extends Slot>(
  items: readonly Item[],
  { plan, period }: Slot,
): Item | undefined {
  return items.find((item) => item.plan === plan && item.period === period);
}

/** Whether epochs and periods have the same lengths, so that their numbers mean the same times. */
export function sameCalendar(a: Calendar, b: Calendar): boolean {
  return a.epochSeconds === b.epochSeconds && a.periodEpochs === b.periodEpochs;
}
