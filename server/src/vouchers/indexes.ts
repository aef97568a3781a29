// The keys by which orders are found and counted. They change in the same write as the order. A
// state is an order's status and plan from some time on.

import { endingOf, endOf, NEVER, statusOf } from './grants.ts';
import { DAY_MS } from './orders.ts';
import { emailKey, type OrderRecord, outsideKey } from './record.ts';
import { statesOf, tallyKeys, timeKey } from './tallies.ts';

export const WEEK_MS = 7 * DAY_MS;
/** 5 January 1970, the first Monday of Unix time. */
const FIRST_MONDAY = 4 * DAY_MS;

// A key under one of the next three prefixes ends in a time, a space and an order id.
/** When the order stops being active on this plan. */
export const endsPrefix = (plan: string): string => `ends:${plan}:`;
export const cancelledPrefix = (plan: string): string => `cancelled:${plan}:`;
/** For an order whose change of terms waits for its invoice. The time is the order's end. */
export const UNPAID_PREFIX = 'unpaid:';

export const orderIdIn = (key: string): string => key.slice(key.indexOf(' ') + 1);

export const weekStart = (time: number): number =>
  Math.floor((time - FIRST_MONDAY) / WEEK_MS) * WEEK_MS + FIRST_MONDAY;
export const weekKey = (kind: 'joined' | 'left', time: number): string =>
  `week:${timeKey(weekStart(time))}:${kind}`;

export interface IndexKeys {
  /** Keys that exist for this order alone, with no value. */
  readonly marks: string[];
  /** Keys whose lists hold its id. */
  readonly lists: string[];
  /** Counters to which it adds one. */
  readonly counters: string[];
}

/** Every index entry that the order should have. Saving compares these before and after. */
export function indexKeysOf(record: OrderRecord | undefined): IndexKeys {
  if (!record) return { marks: [], lists: [], counters: [] };
  const { orderId, contact, outsideIds, grants } = record;
  const mark = (prefix: string, time: number): string => `${prefix}${timeKey(time)} ${orderId}`;
  const states = statesOf(record);
  const marks = states.flatMap(({ status, plan }, i) => {
    if (status === 'active') return mark(endsPrefix(plan), states[i + 1]?.from ?? NEVER);
    return status === 'cancelled' ? mark(cancelledPrefix(plan), endingOf(record).time) : [];
  });
  if (grants.billing?.unpaid && !record.cancelled) marks.push(mark(UNPAID_PREFIX, endOf(record)));
  return {
    marks,
    lists: [...(contact?.email ? [emailKey(contact.email)] : []), ...outsideIds.map(outsideKey)],
    counters: tallyKeys(states),
  };
}

/**
 * How a write changes the weekly counts of members who joined and left. An active order is counted
 * in advance as leaving in the week of its end, so a new end moves that count.
 */
export function weekChanges(
  before: OrderRecord | undefined,
  after: OrderRecord,
  time: number,
): [key: string, amount: number][] {
  const wasActive = before !== undefined && statusOf(before, time) === 'active';
  const isActive = statusOf(after, time) === 'active';
  const changes: [string, number][] = [];
  if (wasActive) changes.push([weekKey('left', endOf(before)), -1]);
  if (isActive) changes.push([weekKey('left', endOf(after)), 1]);
  if (wasActive !== isActive) changes.push([weekKey(isActive ? 'joined' : 'left', time), 1]);
  return changes;
}

/** The weekly counts for a migrated order, of which only the first and last days are known. */
export function weeksOfMigrated(record: OrderRecord): [key: string, amount: number][] {
  const { time } = endingOf(record);
  const joined: [string, number] = [weekKey('joined', record.createdAt), 1];
  return time > 0 ? [joined, [weekKey('left', time), 1]] : [joined];
}
