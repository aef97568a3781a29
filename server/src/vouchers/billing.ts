// The publisher's side of vouchers.

import { randomUUID } from 'node:crypto';
import { AnonPassError } from '../../../common/src/errors.ts';
import { ROUTES } from '../../../common/src/http.ts';
import { formatCode } from '../../../common/src/typed-codes.ts';
import type { SeedKeys } from '../keys/seed.ts';
import { type Ledger, lookUp, update } from '../ledger/store.ts';
import {
  addDays,
  changeTerms,
  freeSeat,
  newRecord,
  reopenSeat,
  requireSameTerms,
  setCancelled,
  setEnd,
} from './amendments.ts';
import {
  type Amended,
  checked,
  Dated,
  DeviceReplacement,
  Extension,
  invalid,
  type MintedVoucher,
  NewEnd,
  type Order,
  OrderChange,
  type OrderCount,
  OrderId,
  type OrderPage,
  PageQuery,
  Replacement,
  type Voucher,
} from './orders.ts';
import { type CodeHint, codeKey, orderKey, type VoucherRecord } from './record.ts';
import { count, listAll, listPage, voucherOf } from './reports.ts';

/** Calls are safe to repeat, with the same `requestId` if they take one. Times are Unix milliseconds. */
export interface Vouchers {
  /** For an order id that has a voucher, this gives that voucher and leaves its dates alone. */
  mint(order?: Order): Promise<MintedVoucher>;
  inspect(orderId: string): Promise<Voucher>;
  /** The voucher with its present code and link, to send again. */
  reveal(orderId: string): Promise<MintedVoucher>;
  /** Every voucher at once, newest first. For a large ledger use `listPage`. */
  list(): Promise<Voucher[]>;
  listPage(query?: PageQuery): Promise<OrderPage>;
  count(): Promise<OrderCount>;
  /** Moves the end forwards only, so that of racing renewals the later end wins. */
  extend(orderId: string, extension: Extension): Promise<Amended>;
  setEnd(orderId: string, endsAt: number, event?: Dated): Promise<Amended>;
  /** A new plan is served at once, beside the old one's passes, unless `overlap` is false. */
  change(orderId: string, change: OrderChange): Promise<Amended>;
  /** No pass is issued until `resume`. Those in hand work until their periods end. */
  cancel(orderId: string, event?: Dated): Promise<Amended>;
  resume(orderId: string, event?: Dated): Promise<Amended>;
  /** Another device can take the seat, with passes from after this device's last. */
  freeSeat(orderId: string, deviceId: string): Promise<Amended>;
  /** Voids the code. Devices keep their seats. */
  replaceCode(orderId: string, requestId: string): Promise<Amended<MintedVoucher>>;
  /** Voids the code, and the new one gets the device's seat at once, beside its passes. */
  replaceDevice(orderId: string, which?: DeviceReplacement): Promise<Amended<MintedVoucher>>;
}

type Amendment = (record: VoucherRecord) => unknown;

export function createVouchers(keys: SeedKeys, ledger: Ledger, now: () => number): Vouchers {
  const { plans, origins, epochSeconds, periodSeconds } = keys.config;
  const service = { plans, epochSeconds, periodEpochs: periodSeconds / epochSeconds };
  const keyOf = (orderId: string): string => orderKey(checked(OrderId, { orderId }).orderId);
  const read = async (orderId: string): Promise<VoucherRecord> =>
    (await lookUp<VoucherRecord>(ledger, keyOf(orderId))) ?? unknownOrder();
  const codeOf = ({ orderId, replacements }: VoucherRecord): Uint8Array =>
    keys.voucherCode(orderId, replacements.length);
  const withCode = (record: VoucherRecord): MintedVoucher => {
    const code = formatCode(codeOf(record));
    return { ...voucherOf(record, now()), code, link: `${origins[0]}${ROUTES.subscribe}#${code}` };
  };
  const indexCode = (record: VoucherRecord) =>
    update<CodeHint>(ledger, codeKey(codeOf(record)), () => [
      record.orderId,
      record.replacements.length,
    ]);

  const apply = (orderId: string, amendment: Amendment) =>
    update<VoucherRecord>(ledger, keyOf(orderId), async (record = unknownOrder()) => {
      await amendment(record);
      return record;
    });

  async function amend(orderId: string, amendment: Amendment): Promise<Amended> {
    // Noting an event's date is no effect on the order.
    const state = ({ asOf, ...record }: VoucherRecord): string => JSON.stringify(record);
    let differed = false;
    const { value, changed } = await apply(orderId, (record) => {
      const before = state(record);
      amendment(record);
      differed ||= state(record) !== before;
    });
    return { ...voucherOf(value, now()), changed: changed && differed };
  }

  async function renewCode(orderId: string, requestId: string, also?: Amendment) {
    const { value, changed } = await apply(orderId, (record) => {
      if (!record.replacements.includes(requestId)) {
        also?.(record);
        record.replacements.push(requestId);
      }
      return indexCode(record);
    });
    return { ...withCode(value), changed };
  }

  const cancelling =
    (cancelled: boolean) =>
    async (orderId: string, event: Dated = {}) => {
      // `ids.map(vouchers.cancel)` passes an index here.
      const { asOf } = checked(Dated, typeof event === 'number' ? {} : event);
      return amend(orderId, (record) => setCancelled(record, cancelled, asOf));
    };

  return {
    async mint({ orderId = `voucher-${randomUUID()}`, ...terms } = {}) {
      const wanted = newRecord({ orderId, ...terms }, plans, now());
      const { value } = await update<VoucherRecord>(ledger, keyOf(orderId), async (existing) => {
        if (existing) requireSameTerms(voucherOf(existing, now()), wanted);
        else if (wanted.endsAt <= wanted.startsAt) invalid('endsAt: Must follow the start.');
        await indexCode(existing ?? wanted);
        return existing ?? wanted;
      });
      return withCode(value);
    },

    inspect: async (orderId) => voucherOf(await read(orderId), now()),
    reveal: async (orderId) => withCode(await read(orderId)),
    list: () => listAll(ledger, now()),
    listPage: async (query = {}) => listPage(ledger, checked(PageQuery, query), now()),
    count: () => count(ledger, plans, now()),

    async extend(orderId, extension) {
      const { endsAt, days, requestId = randomUUID() } = checked(Extension, extension);
      if ((days === undefined) === (endsAt === undefined)) invalid('Give either days or endsAt.');
      return amend(orderId, (record) => {
        if (days) addDays(record, days, requestId, now());
        else record.endsAt = Math.max(record.endsAt, endsAt as number);
      });
    },

    async setEnd(orderId, endsAt, event) {
      const end = checked(NewEnd, { endsAt, asOf: event?.asOf });
      return amend(orderId, (record) => setEnd(record, end.endsAt, end.asOf));
    },

    async change(orderId, change) {
      const wanted = checked(OrderChange, change);
      return amend(orderId, (record) => changeTerms(record, wanted, service));
    },

    cancel: cancelling(true),
    resume: cancelling(false),
    freeSeat: (orderId, deviceId) => amend(orderId, (record) => freeSeat(record, deviceId)),

    replaceCode: async (orderId, requestId) =>
      renewCode(orderId, checked(Replacement, { requestId }).requestId),

    async replaceDevice(orderId, which = {}) {
      const { deviceId, requestId = randomUUID() } = checked(DeviceReplacement, which);
      return renewCode(orderId, requestId, (record) =>
        reopenSeat(record, deviceId, service, now()),
      );
    },
  };
}

function unknownOrder(): never {
  throw new AnonPassError('order_unknown');
}
