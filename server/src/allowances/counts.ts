// An allowance is a number of anonymous requests that one pass may make in a period (a week by
// default). Clients stop if that count changes within a period. So a schedule of the counts is kept
// in the ledger, and every replica publishes that schedule rather than its own config.

import type { PublishedAllowance } from '../../../common/src/allowances.ts';
import { type Calendar, periodAt, periodStart } from '../../../common/src/epochs.ts';
import type { Config } from '../config.ts';
import { type Ledger, readJsonValue, update } from '../ledger/store.ts';

export const COUNTS_KEY = 'allowances';
/**
 * A changed count starts with the first period that begins more than this far ahead (or a tenth of
 * a period, if that is less), so that every replica has learnt of it by then.
 */
const MAX_NOTICE_MS = 90_000;
const MAX_REFRESH_MS = 10_000;

/** From this period on, the count is this. 0 means that there is no such allowance. */
type Step = [period: number, count: number];
/** By "<plan> <name>", oldest step first. */
type Schedule = Record<string, Step[]>;

function countIn(steps: readonly Step[], period: number): number {
  return steps.findLast(([from]) => from <= period)?.[1] ?? 0;
}

function configuredCounts({ plans }: Config): Map<string, number> {
  return new Map(
    plans.flatMap(({ id, allowances = [] }) =>
      allowances.map(({ name, count }) => [`${id} ${name}`, count] as const),
    ),
  );
}

export class AllowanceCounts {
  /** Called when what `published` gives has changed. */
  onChange = (): void => {};
  readonly #configured: Map<string, number>;
  readonly #noticeMs: number;
  #schedule: Schedule = {};
  #readAt: number | undefined;
  #reading: Promise<void> | undefined;

  constructor(
    config: Config,
    private readonly calendar: Calendar,
    private readonly now: () => number,
  ) {
    this.#configured = configuredCounts(config);
    const periodMs = periodStart(calendar, 1);
    this.#noticeMs = Math.min(MAX_NOTICE_MS, periodMs / 10);
  }

  /**
   * The counts that a period's directory lists. They include the period before and the one after,
   * because clocks differ.
   */
  published(current: number): PublishedAllowance[] | undefined {
    const all = [current - 1, current, current + 1].flatMap((period) =>
      Object.entries(this.#schedule).map(([key, steps]) => {
        const [plan, name] = key.split(' ') as [string, string];
        return { plan, period, name, count: countIn(steps, period) };
      }),
    );
    const listed = all.filter(({ count }) => count > 0);
    return listed.length > 0 ? listed : undefined;
  }

  /**
   * The first call that succeeds records this config's counts in the ledger. Later calls read the
   * changes that other replicas have made. Returns nothing if no read is due. Once the schedule is
   * found empty, it is never read again.
   */
  refresh(ledger: Ledger): Promise<void> | undefined {
    if (this.#readAt !== undefined) {
      const age = Math.abs(this.now() - this.#readAt);
      const isFresh = age < Math.min(MAX_REFRESH_MS, this.#noticeMs / 2);
      if (isFresh || Object.keys(this.#schedule).length === 0) return undefined;
    }
    this.#reading ??= this.#read(ledger).finally(() => {
      this.#reading = undefined;
    });
    return this.#reading;
  }

  async #read(ledger: Ledger): Promise<void> {
    const time = this.now();
    let schedule = (await readJsonValue<Schedule>(ledger, COUNTS_KEY)) ?? {};
    const isFirstRead = this.#readAt === undefined;
    const hasAllowances = this.#configured.size > 0 || Object.keys(schedule).length > 0;
    if (isFirstRead && hasAllowances) {
      const merge = (known: Schedule = {}): Schedule => this.#withConfiguredCounts(known, time);
      schedule = (await update(ledger, COUNTS_KEY, merge)).value;
    }
    this.#readAt = time;
    if (JSON.stringify(schedule) === JSON.stringify(this.#schedule)) return;
    this.#schedule = schedule;
    this.onChange();
  }

  /** Adds a step for each count that the config changes, and drops the steps that are over. */
  #withConfiguredCounts(known: Schedule, time: number): Schedule {
    const current = periodAt(this.calendar, time);
    const next = periodAt(this.calendar, time + this.#noticeMs) + 1;
    const schedule: Schedule = {};
    for (const key of [...new Set([...Object.keys(known), ...this.#configured.keys()])].sort()) {
      const [steps, wanted] = [known[key] ?? [], this.#configured.get(key) ?? 0];
      // A new allowance changes nobody's count, so it begins in the current period.
      const hasFutureCount = steps.some(([from, count]) => from > current && count > 0);
      const isNew = countIn(steps, current) === 0 && !hasFutureCount;
      const from = isNew ? current : next;
      const earlier = steps.filter(([period]) => period < from);
      const all: Step[] =
        countIn(earlier, from) === wanted ? earlier : [...earlier, [from, wanted]];
      // A step is needed while it covers the previous period, which directories still list.
      const needed = all.filter((_, i) => (all[i + 1]?.[0] ?? current) >= current);
      const isInUse = needed.some(([period, count]) => count > 0 || period >= current);
      if (isInUse) schedule[key] = needed;
    }
    return schedule;
  }
}
