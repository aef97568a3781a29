// Finds, lists and counts orders. A tally is the number of orders with each status and plan at a
// given time, which is read from counters.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Plan } from '../../../common/src/directory.ts';
import { type Ledger, pagesOf } from '../ledger/store.ts';
import { endingOf, type Status, statusOf, termsAt } from './grants.ts';
import {
  cancelledPrefix,
  endsPrefix,
  orderIdIn,
  UNPAID_PREFIX,
  WEEK_MS,
  weekKey,
  weekStart,
} from './indexes.ts';
import type { Week } from './members.ts';
import type { OrderCount, PageQuery, Voucher } from './orders.ts';
import { emailKey, ORDER_PREFIX, type OrderRecord, orderKey, outsideKey } from './record.ts';
import { parseRecord } from './record-formats.ts';
import type { Context } from './seats.ts';
import { type Tally, tallyAt, timeKey } from './tallies.ts';
import { voucherOf } from './views.ts';

const LISTED_BETWEEN_YIELDS = 250;
const SEARCH_LIMIT = 20;
/** A filter with up to this many matches uses an index. With more, a scan finds them quickly. */
const MAX_INDEX_MATCHES = 10_000;
/** After scanning this many orders a page is returned even if it is short, to bound its time. */
const MAX_SCANNED_PER_PAGE = 10_000;
const SCAN_STEP = 250;

export async function* recordsIn(ledger: Ledger): AsyncGenerator<OrderRecord[]> {
  for await (const entries of pagesOf(ledger, ORDER_PREFIX)) {
    yield entries.map(([, text]) => parseRecord(text));
  }
}

/** Skips unknown and repeated ids, so the result may be shorter than `orderIds`. */
export async function readOrders(ledger: Ledger, orderIds: string[]): Promise<OrderRecord[]> {
  if (orderIds.length === 0) return [];
  const texts = await ledger.readMany([...new Set(orderIds)].map(orderKey));
  return texts.flatMap((text) => (text === undefined ? [] : parseRecord(text)));
}

const idsIn = (list = '[]'): string[] => JSON.parse(list);

export async function ordersListedAt(ledger: Ledger, listKey: string): Promise<OrderRecord[]> {
  return readOrders(ledger, idsIn(await ledger.read(listKey)));
}

/** Finds orders by order id, by an id in another system, or by the start of an address. */
export async function search(ledger: Ledger, typed: string): Promise<OrderRecord[]> {
  const text = typed.trim();
  // No id or address is longer than this, or has control characters.
  if (!/^\P{C}{1,254}$/u.test(text)) return [];
  const [outside, addresses] = await Promise.all([
    ledger.read(outsideKey(text)),
    ledger.range({ prefix: emailKey(text), limit: SEARCH_LIMIT }),
  ]);
  const orderIds = [text, ...idsIn(outside), ...addresses.flatMap(([, list]) => idsIn(list))];
  // One more is read, because the text itself is seldom an order id.
  return (await readOrders(ledger, orderIds.slice(0, SEARCH_LIMIT + 1))).slice(0, SEARCH_LIMIT);
}

/**
 * Every voucher, newest first. Only the creation times are sorted, in a typed array, because
 * sorting a million objects would block logins for seconds.
 */
export async function listAll(ledger: Ledger, context: Context): Promise<Voucher[]> {
  const byTime = new Map<number, Voucher[]>();
  for await (const records of recordsIn(ledger)) {
    for (const record of records) {
      const group = byTime.get(record.createdAt) ?? [];
      group.push(voucherOf(record, context));
      byTime.set(record.createdAt, group);
    }
  }
  const vouchers: Voucher[] = [];
  for (const time of Float64Array.from(byTime.keys()).sort().reverse()) {
    for (const voucher of byTime.get(time) ?? []) {
      if (vouchers.push(voucher) % LISTED_BETWEEN_YIELDS === 0) await nextTurn();
    }
  }
  return vouchers;
}

/** Pages go by order id, so an order that changes meanwhile is neither missed nor repeated. */
export async function listPage(
  ledger: Ledger,
  { limit, after: cursor, plan, status }: PageQuery & { limit: number },
  time: number,
): Promise<{ records: OrderRecord[]; next?: string }> {
  const matchesFilter = (state: { plan: string; status: Status }): boolean =>
    state.plan === (plan ?? state.plan) && state.status === (status ?? state.status);
  const isFiltered = plan !== undefined || status !== undefined;
  // If few orders match the filter, an index names them. Otherwise all orders are scanned.
  const indexedIds =
    isFiltered &&
    (await idsFromIndexes(ledger, (await tallyAt(ledger, time)).filter(matchesFilter), time));
  let after = cursor ? Buffer.from(cursor, 'base64url').toString() : '';
  const step = isFiltered ? Math.max(limit + 1, SCAN_STEP) : limit + 1;

  /** Reads the next candidates. `last` is where to go on, and is absent when none are left. */
  async function readNext(): Promise<{ found: OrderRecord[]; last?: string }> {
    if (indexedIds) {
      const orderIds = indexedIds.filter((id) => id > after).slice(0, limit + 1);
      return { found: await readOrders(ledger, orderIds), last: orderIds[limit] };
    }
    const entries = await ledger.range({ prefix: ORDER_PREFIX, after, limit: step });
    const found = entries.map(([, text]) => parseRecord(text));
    return { found, last: found[step - 1]?.orderId };
  }

  const records: OrderRecord[] = [];
  const pageUpTo = (orderId: string) => ({
    records,
    next: Buffer.from(orderId).toString('base64url'),
  });
  for (let scanned = 0; scanned < MAX_SCANNED_PER_PAGE; scanned += step) {
    const { found, last } = await readNext();
    for (const record of found) {
      if (!matchesFilter({ plan: termsAt(record, time).plan, status: statusOf(record, time) }))
        continue;
      if (records.length === limit) return pageUpTo(after);
      records.push(record);
      after = record.orderId;
    }
    if (last === undefined) return { records };
    after = last;
  }
  return pageUpTo(after);
}

/**
 * The sorted ids of the orders in these states, from the indexes, or `undefined` if there are too
 * many. It may include orders in other states, so the caller must filter.
 */
async function idsFromIndexes(
  ledger: Ledger,
  tally: Tally,
  time: number,
): Promise<string[] | undefined> {
  if (tally.reduce((sum, { orders }) => sum + orders, 0) > MAX_INDEX_MATCHES) return undefined;
  // The index is sorted by when orders end: active ones after now, and expired ones before.
  const next = timeKey(time + 1);
  const ranges = tally
    .filter(({ orders }) => orders > 0)
    .map(({ status, plan }) => {
      if (status === 'cancelled') return { prefix: cancelledPrefix(plan) };
      return { prefix: endsPrefix(plan), [status === 'active' ? 'after' : 'before']: next };
    });
  const found = await Promise.all(
    ranges.map((range) => ledger.range({ ...range, limit: MAX_INDEX_MATCHES + 1 })),
  );
  if (found.some((entries) => entries.length > MAX_INDEX_MATCHES)) return undefined;
  return [...new Set(found.flat().map(([key]) => orderIdIn(key)))].sort();
}

export async function count(
  ledger: Ledger,
  plans: readonly Plan[],
  time: number,
): Promise<OrderCount> {
  const none = () => ({ active: 0, expired: 0, cancelled: 0 });
  const byPlan = new Map(plans.map(({ id }) => [id, none()]));
  let total = 0;
  for (const { plan, status, orders } of await tallyAt(ledger, time)) {
    if (orders !== 0) byPlan.set(plan, { ...(byPlan.get(plan) ?? none()), [status]: orders });
    total += orders;
  }
  return { total, plans: Object.fromEntries(byPlan) };
}

/** Every plan that an order has, or that a device has a pass for. It reads the whole ledger. */
export async function plansSold(ledger: Ledger): Promise<Set<string>> {
  const plans = new Set<string>();
  for await (const records of recordsIn(ledger)) {
    for (const { grants, seats } of records) {
      const terms = Object.values(grants).flatMap((grant) => [grant, grant.lasting ?? {}]);
      for (const { plan } of [...terms, ...seats.flatMap(({ passes }) => passes)]) {
        if (plan) plans.add(plan);
      }
    }
  }
  return plans;
}

/** How many members joined and left in each of the latest weeks, oldest first. */
export async function weeks(ledger: Ledger, howMany: number, time: number): Promise<Week[]> {
  const thisWeek = weekStart(time);
  const starts = Array.from({ length: howMany }, (_, i) => thisWeek - (howMany - 1 - i) * WEEK_MS);
  const activeAt = async (moment: number) =>
    (await tallyAt(ledger, moment)).reduce(
      (sum, { status, orders }) => sum + (status === 'active' ? orders : 0),
      0,
    );
  const [joined, left, activeNow, activeOnSunday] = await Promise.all([
    ledger.readMany(starts.map((start) => weekKey('joined', start))),
    ledger.readMany(starts.map((start) => weekKey('left', start))),
    activeAt(time),
    activeAt(thisWeek + WEEK_MS - 1),
  ]);
  // This week's counter includes the orders that will run out later in it.
  const yetToLeave = activeNow - activeOnSunday;
  return starts.map((startsAt, i) => ({
    startsAt,
    joined: Number(joined[i] ?? 0),
    left: Math.max(0, Number(left[i] ?? 0) - (startsAt === thisWeek ? yetToLeave : 0)),
  }));
}

/** The orders that ran out or were cancelled between `since` and `time`, latest first. */
export async function leftSince(
  ledger: Ledger,
  { since, limit }: { since: number; limit: number },
  time: number,
): Promise<OrderRecord[]> {
  const plans = new Set((await tallyAt(ledger, time)).map(({ plan }) => plan));
  const between = { after: timeKey(Math.max(since, 1)), before: timeKey(time + 1) };
  const found = await Promise.all(
    [...plans]
      .flatMap((plan) => [endsPrefix(plan), cancelledPrefix(plan)])
      .map((prefix) => ledger.range({ prefix, ...between, limit, reverse: true })),
  );
  const orderIds = found.flat().map(([key]) => orderIdIn(key));
  return (await readOrders(ledger, orderIds))
    .filter((record) => statusOf(record, time) !== 'active')
    .sort((a, b) => endingOf(b).time - endingOf(a).time)
    .slice(0, limit);
}

/** Orders that have not ended, and have a change of terms that waits for its invoice. */
export async function withUnpaidChange(ledger: Ledger, limit: number, time: number) {
  const marks = await ledger.range({ prefix: UNPAID_PREFIX, after: timeKey(time + 1), limit });
  const orderIds = marks.map(([key]) => orderIdIn(key));
  return readOrders(ledger, orderIds);
}
