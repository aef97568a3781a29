// Counts of orders that take a few reads, however many orders there are.
//
// An order changes its status or plan with no write, when a grant runs out. So each order adds its
// first state to one counter, and each later change to counters under the time of that change. The
// count at any moment is the first states plus the changes so far. To keep that sum short, a change
// is counted at four scales, like the years, days, minutes and milliseconds of its date.

import type { Ledger } from '../ledger/store.ts';
import { boundariesOf, endingOf, type Status, statusOf, termsAt } from './grants.ts';
import type { OrderRecord } from './record.ts';

/** How many of a time's 12 hex digits each scale keeps: 50 days, 5 hours, a minute, all. */
const SCALES = [4, 6, 8, 12];
const FIRST_STATES = 'tally:first:';
const COUNTERS_IN_A_READ = 2000;

export interface State {
  /** When the order enters this state. It is 0 for the first. */
  readonly from: number;
  readonly status: Status;
  readonly plan: string;
}

/** Times in keys have one length, so that they sort. */
export const timeKey = (time: number): string => Math.floor(time).toString(16).padStart(12, '0');

const nameOf = ({ status, plan }: State): string => `${status}/${plan}`;

/** Each status and plan that the order goes through if nothing more is written, earliest first. */
export function statesOf(record: OrderRecord): State[] {
  const states: State[] = [];
  for (const from of [...boundariesOf(record), endingOf(record).time].sort((a, b) => a - b)) {
    const state = { from, status: statusOf(record, from), plan: termsAt(record, from).plan };
    const last = states.at(-1);
    if (!last || nameOf(last) !== nameOf(state)) states.push(state);
  }
  return states;
}

/** The counters to which an order adds one. `states` must be earliest first. */
export function tallyKeys(states: State[]): string[] {
  return states.flatMap((state, i) => {
    const before = states[i - 1];
    if (!before) return FIRST_STATES + nameOf(state);
    const time = timeKey(state.from);
    return SCALES.map(
      (digits) => `tally:${digits}:${time.slice(0, digits)} ${nameOf(before)} ${nameOf(state)}`,
    );
  });
}

export type Tally = { readonly status: Status; readonly plan: string; orders: number }[];

/** Counts the orders of each status and plan at `time`, by adding up the changes until then. */
export async function tallyAt(ledger: Ledger, time: number): Promise<Tally> {
  const counts = new Map<string, number>();
  const add = (name = '', amount: number) => counts.set(name, (counts.get(name) ?? 0) + amount);
  const next = timeKey(time + 1);
  const changes = SCALES.map(async (digits, i) => {
    // Each scale sums only the part of the past that the coarser scale before it has left out.
    const coarserDigits = SCALES[i - 1] ?? 0;
    const prefix = `tally:${digits}:${next.slice(0, coarserDigits)}`;
    for (const [key, amount] of await readAll(ledger, prefix, next.slice(coarserDigits, digits))) {
      const [, from, to] = key.split(' ');
      add(from, -Number(amount));
      add(to, Number(amount));
    }
  });
  const [first] = await Promise.all([readAll(ledger, FIRST_STATES), ...changes]);
  for (const [key, amount] of first) add(key.slice(FIRST_STATES.length), Number(amount));
  return [...counts].map(([name, orders]) => {
    const [status, plan] = name.split('/') as [Status, string];
    return { status, plan, orders };
  });
}

async function readAll(ledger: Ledger, prefix: string, before?: string) {
  const entries: [string, string][] = [];
  for (;;) {
    const after = entries.at(-1)?.[0].slice(prefix.length);
    const page = await ledger.range({ prefix, after, before, limit: COUNTERS_IN_A_READ });
    entries.push(...page);
    if (page.length < COUNTERS_IN_A_READ) return entries;
  }
}
