// The publisher's functions on orders. An order's voucher is the code or link that a member
// redeems. An order has one grant (a span of time with a plan) from each source, such as billing or
// an import. Each change is an optimistic transaction, which is run again after a conflict.

import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { between } from '../../../common/src/schemas.ts';
import { formatCode } from '../../../common/src/typed-codes.ts';
import type { SeedKeys } from '../keys/seed.ts';
import { withBatching } from '../ledger/batching.ts';
import { type Ledger, readJsonValue } from '../ledger/store.ts';
import { amendmentFor, pinStartedExtraTime } from './amendments.ts';
import { giveRandomId, indexKeysPointingTo } from './erasure.ts';
import { emptyRecord, findOrder, mint, randomOrderId, setGrant } from './granting.ts';
import {
  type Action,
  type Actor,
  type Caller,
  GrantCall,
  type GrantTerms,
  type HistoryEntry,
  isAddress,
  type MemberIdentity,
  NewOrder,
  type Notes,
  Search,
} from './members.ts';
import { OrderTransaction, transact } from './order-transaction.ts';
import { MAX_PAGE, OrderId, PageQuery, validated } from './orders.ts';
import {
  type CodeIndexEntry,
  codeKey,
  emailKey,
  historyKey,
  type OrderRecord,
  type ServiceRules,
} from './record.ts';
import * as reports from './reports.ts';
import { type Context, overlapAt } from './seats.ts';
import { historyTermsOf, memberOf, voucherOf } from './views.ts';
import type { Vouchers } from './vouchers.ts';

export type { Vouchers };

const NOTE_PREFIX = 'note:';
const Limit = v.object({ limit: between(1, MAX_PAGE) });

interface Outcome {
  /** Absent if the call made the order. */
  readonly before?: OrderRecord;
  readonly record: OrderRecord;
  readonly code: Uint8Array;
  readonly changed: boolean;
  readonly context: Context;
}

export function rulesOf(keys: SeedKeys): ServiceRules {
  const generationOf = (period: number): number => keys.generationOf(period);
  return { ...keys.calendar, plans: keys.config.plans, generationOf };
}

export function createVouchers(keys: SeedKeys, store: Ledger, now: () => number): Vouchers {
  const ledger = withBatching(store);
  const service = rulesOf(keys);
  const currentContext = (): Context => ({ service, time: now() });
  const validOrderId = (orderId: string): string => validated(OrderId, { orderId }).orderId;
  const load = async (transaction: OrderTransaction, orderId: string): Promise<OrderRecord> =>
    (await transaction.order(validOrderId(orderId))) ?? unknownOrder();
  const read = (orderId: string) => load(new OrderTransaction(ledger), orderId);
  const membersOf = (records: OrderRecord[]) =>
    records.map((one) => memberOf(one, currentContext()));

  function linkTo(codeBytes: Uint8Array): { code: string; link: string } {
    const code = formatCode(codeBytes);
    return { code, link: `${keys.config.origins[0]}${ROUTES.subscribe}#${code}` };
  }

  /**
   * Derives the order's voucher code, and stores the hash by which the code is looked up. The hash
   * may be missing even for an old order, because rotating the seed gives every order a new code.
   */
  async function indexedCode(transaction: OrderTransaction, record: OrderRecord) {
    const code = keys.voucherCode(record.orderId, record.codeVersion);
    const key = codeKey(code);
    if ((await transaction.get(key)) === undefined) {
      const entry: CodeIndexEntry = [record.orderId, record.codeVersion, keys.generation];
      transaction.set(key, JSON.stringify(entry));
    }
    return code;
  }

  /**
   * Edits and saves an order, and adds to its history if it changed. If `target` is an id, it
   * creates the order.
   */
  async function editAndSave(
    transaction: OrderTransaction,
    target: OrderRecord | string,
    entry: Pick<HistoryEntry, 'kind' | 'by'> & { force?: boolean },
    edit: (record: OrderRecord, context: Context) => unknown,
  ): Promise<Outcome> {
    const context = currentContext();
    const { time } = context;
    const record = typeof target === 'string' ? emptyRecord(target, time) : target;
    pinStartedExtraTime(record, time);
    const before = typeof target === 'string' ? undefined : structuredClone(record);
    await edit(record, context);
    const changed = !before || !isSameOrder(before, record);
    // In an overlap a seat has two working passes. `force` matters only if one was under way.
    const isInOverlap = before && overlapAt(before, time) && overlapAt(record, time);
    const forced = entry.force && isInOverlap ? true : undefined;
    const { by, kind } = before ? entry : { by: entry.by, kind: 'created' as const };
    const terms = historyTermsOf(record, context);
    const [code] = await Promise.all([
      indexedCode(transaction, record),
      transaction.save(record, time, before?.orderId),
      changed && transaction.addToHistory(record.orderId, { time, by, kind, terms, forced }),
    ]);
    return { before, record, code, changed, context };
  }

  /** Validates the action once, and returns the body of its transaction. */
  function prepareAction(orderId: string, action: Action, by: Actor = 'api') {
    const amendment = amendmentFor(action, by);
    const entry = { kind: action.kind, by, force: 'force' in action && action.force };
    return async (transaction: OrderTransaction) =>
      editAndSave(transaction, await load(transaction, orderId), entry, amendment);
  }

  /**
   * Validates the call and picks a new order's id once, and returns the body of its transaction.
   */
  function prepareGrant(identity: MemberIdentity, grant: GrantTerms) {
    const { member, grant: terms } = validated(GrantCall, { member: identity, grant });
    // An address is never used as an id, because erasing the member would have to change it.
    const newId = member.orderId && !isAddress(member.orderId) ? member.orderId : randomOrderId();
    return async (transaction: OrderTransaction) => {
      const { record: found, byEmail } = await findOrder(transaction, member, terms.source);
      const onlyCancels = terms.cancelled && !terms.endsAt && !terms.days;
      if (!found && onlyCancels) unknownOrder();
      const entry = { kind: 'setGrant', by: terms.source } as const;
      return editAndSave(transaction, found ?? newId, entry, (record, context) =>
        setGrant(record, { member, terms, byEmail }, context),
      );
    };
  }

  /** Applies one action. `fields` may be a request's body, so it must not be able to set `kind`. */
  async function amend(orderId: string, kind: Action['kind'], fields: unknown) {
    const action = { ...validated(v.record(v.string(), v.unknown()), fields), kind } as Action;
    const work = prepareAction(orderId, action);
    const { record, code, changed, context } = await transact(ledger, work);
    const showsCode = kind === 'replaceCode' || kind === 'replaceDevice';
    return { ...voucherOf(record, context), ...(showsCode && linkTo(code)), changed };
  }
  const amendWithNewCode = (...call: Parameters<typeof amend>) =>
    amend(...call) as ReturnType<Vouchers['replaceCode']>;
  // `ids.map(vouchers.cancel)` passes an index as the event.
  const eventOrNone = (event: unknown) => (typeof event === 'number' ? {} : event);

  /** Returns the voucher with its link. With `kind`, it also adds an entry to the history. */
  async function readWithLink(
    orderId: string,
    kind?: HistoryEntry['kind'],
    { by = 'api' }: Caller = {},
  ) {
    return transact(ledger, async (transaction) => {
      const [record, context] = [await load(transaction, orderId), currentContext()];
      const code = await indexedCode(transaction, record);
      const entry = { time: context.time, by, terms: historyTermsOf(record, context) };
      if (kind) await transaction.addToHistory(orderId, { ...entry, kind });
      return { ...voucherOf(record, context), ...linkTo(code) };
    });
  }

  return {
    async mint({ orderId = randomOrderId(), ...given } = {}, { by = 'api' } = {}) {
      const order = validated(NewOrder, given);
      const source = by === 'support' ? by : 'api';
      const { record, code, context } = await transact(ledger, async (transaction) => {
        const target = (await transaction.order(validOrderId(orderId))) ?? orderId;
        // A repeated call can change only the contact details. A new order is logged as `created`.
        return editAndSave(transaction, target, { kind: 'setContact', by }, (draft, context) =>
          mint(draft, order, source, context),
        );
      });
      return { ...voucherOf(record, context), ...linkTo(code) };
    },

    extend: (orderId, extension) => amend(orderId, 'extend', extension),
    setEnd: (orderId, endsAt, event) => amend(orderId, 'setEnd', { endsAt, asOf: event?.asOf }),
    change: (orderId, change) => amend(orderId, 'change', change),
    cancel: (orderId, event = {}) => amend(orderId, 'cancel', eventOrNone(event)),
    resume: (orderId, event = {}) => amend(orderId, 'resume', eventOrNone(event)),
    freeSeat: (orderId, deviceId) => amend(orderId, 'freeSeat', { deviceId }),
    replaceCode: (orderId, requestId) => amendWithNewCode(orderId, 'replaceCode', { requestId }),
    replaceDevice: (orderId, which = {}) => amendWithNewCode(orderId, 'replaceDevice', which),

    async act(orderId, action, { by } = {}) {
      const work = prepareAction(orderId, action, by);
      const { record, code, changed, context } = await transact(ledger, work);
      return { ...memberOf(record, context), ...linkTo(code), changed };
    },

    async preview(orderId, action, { by } = {}) {
      const outcome = await prepareAction(orderId, action, by)(new OrderTransaction(ledger));
      const { record, before = record, changed, context } = outcome;
      return { before: memberOf(before, context), after: memberOf(record, context), changed };
    },

    async setGrant(member, grant) {
      const work = prepareGrant(member, grant);
      const { before, record, code, changed, context } = await transact(ledger, work);
      return { ...memberOf(record, context), ...linkTo(code), changed, created: !before };
    },

    async setGrantIf(member, grant, accept) {
      const work = prepareGrant(member, grant);
      return transact(ledger, async (transaction) => {
        const { before, record, changed, context, code } = await work(transaction);
        const after = memberOf(record, context);
        const preview = { before: before && memberOf(before, context), after, changed };
        if (accept(preview)) return { link: linkTo(code).link, ...preview };
        transaction.discard();
        return preview;
      });
    },

    async erase(orderId, { by = 'api' } = {}) {
      // Imports of earlier releases used the address as the order id, which must then go too.
      const mustRename = isAddress((await read(orderId)).orderId);
      const indexKeys = mustRename ? await indexKeysPointingTo(ledger, orderId) : [];
      const { record, changed, context } = await transact(ledger, async (transaction) => {
        const order = await load(transaction, orderId);
        return editAndSave(transaction, order, { kind: 'erase', by }, (draft, { time }) => {
          draft.contact = undefined;
          draft.erasedAt ??= time;
          return mustRename && giveRandomId(transaction, draft, indexKeys);
        });
      });
      return { ...memberOf(record, context), changed };
    },

    inspect: async (orderId) => voucherOf(await read(orderId), currentContext()),
    member: async (orderId) => memberOf(await read(orderId), currentContext()),
    // `ids.map(vouchers.reveal)` passes an index as the caller.
    reveal: (orderId, caller) =>
      typeof caller === 'object'
        ? readWithLink(orderId, 'revealed', caller)
        : readWithLink(orderId),
    addToHistory: async (orderId, kind, caller) => void (await readWithLink(orderId, kind, caller)),
    async history(orderId) {
      // Throws for an unknown order, which would otherwise get an empty history.
      await read(orderId);
      return ((await readJsonValue<HistoryEntry[]>(ledger, historyKey(orderId))) ?? []).reverse();
    },

    search: async (text) =>
      membersOf(await reports.search(ledger, validated(Search, { text }).text)),
    findByEmail: async (email) =>
      isAddress(email)
        ? membersOf(await reports.ordersListedAt(ledger, emailKey(email.trim())))
        : [],
    list: () => reports.listAll(ledger, currentContext()),
    async listPage(query = {}) {
      const context = currentContext();
      const page = await reports.listPage(ledger, validated(PageQuery, query), context.time);
      const { records, ...rest } = page;
      return { orders: records.map((record) => voucherOf(record, context)), ...rest };
    },
    async listMembers(query = {}) {
      const { records, ...rest } = await reports.listPage(
        ledger,
        validated(PageQuery, query),
        now(),
      );
      return { members: membersOf(records), ...rest };
    },
    count: () => reports.count(ledger, service.plans, now()),
    weeks: async (limit = 12) => reports.weeks(ledger, validated(Limit, { limit }).limit, now()),
    leftSince: async (since, limit = 20) =>
      membersOf(await reports.leftSince(ledger, { since, ...validated(Limit, { limit }) }, now())),
    withUnpaidChange: async (limit = 20) =>
      membersOf(await reports.withUnpaidChange(ledger, validated(Limit, { limit }).limit, now())),
    notes: notesIn(ledger),
  };
}

function isSameOrder(a: OrderRecord, b: OrderRecord): boolean {
  // A call that only records an event's time (`asOf`) does not count as a change.
  const effectOf = (record: OrderRecord): unknown =>
    JSON.parse(JSON.stringify(record, (key, value) => (key === 'asOf' ? undefined : value)));
  return isDeepStrictEqual(effectOf(a), effectOf(b));
}

/** A small key-value space in the ledger, for other modules such as the mail queue. */
function notesIn(ledger: Ledger): Notes {
  return {
    read: (key) => ledger.read(NOTE_PREFIX + key),
    swap: (key, expected, next) =>
      ledger.write({ expect: [[NOTE_PREFIX + key, expected]], set: [[NOTE_PREFIX + key, next]] }),
    async page(prefix, limit, after) {
      const { entries, next } = await ledger.page(NOTE_PREFIX + prefix, limit, after);
      return { entries: entries.map(([key, text]) => [key.slice(NOTE_PREFIX.length), text]), next };
    },
  };
}

function unknownOrder(): never {
  throw new AnonPassError('order_unknown');
}
