// The publisher's functions on orders. Times are Unix milliseconds. An overlap is the time after a
// change of plan or device in which a seat's old and new passes both work.

import type {
  Action,
  Caller,
  Granted,
  GrantPreview,
  GrantTerms,
  HistoryEntry,
  Member,
  MemberIdentity,
  MemberPage,
  MintedMember,
  Notes,
  Notice,
  Preview,
  Week,
} from './members.ts';
import type {
  Amended,
  Dated,
  DeviceReplacement,
  Extension,
  MintedVoucher,
  Order,
  OrderChange,
  OrderCount,
  OrderPage,
  PageQuery,
  Voucher,
} from './orders.ts';

/**
 * The functions that the admin API offers too. Repeating a call changes nothing more, except that
 * `extend({ days })` and `replaceDevice` act again unless they repeat their `requestId`, and `mint`
 * makes another order unless it has an `orderId`.
 */
export interface OrderApi {
  /**
   * If the order id exists, returns its voucher. Fails with `order_conflict` if the call names
   * other terms, another address or more time.
   */
  mint(order?: Order): Promise<MintedVoucher>;
  inspect(orderId: string): Promise<Voucher>;
  /** The voucher with its present code and link, to send again. */
  reveal(orderId: string): Promise<MintedVoucher>;
  /** In the order of their ids. A page may be short or empty and still have a `next`. */
  listPage(query?: PageQuery): Promise<OrderPage>;
  count(): Promise<OrderCount>;
  /** Moves the end forwards only, so that of racing renewals the later end wins. */
  extend(orderId: string, extension: Extension): Promise<Amended>;
  setEnd(orderId: string, endsAt: number, event?: Dated): Promise<Amended>;
  /** A new plan is served at once, unless `overlap` is false or another overlap is in force. */
  change(orderId: string, change: OrderChange): Promise<Amended>;
  /** No pass is issued until `resume`. Those in hand work until their periods end. */
  cancel(orderId: string, event?: Dated): Promise<Amended>;
  resume(orderId: string, event?: Dated): Promise<Amended>;
  /** Another device can take the seat, with passes from after this device's last. */
  freeSeat(orderId: string, deviceId: string): Promise<Amended>;
  /** Voids the code. Devices keep their seats. */
  replaceCode(orderId: string, requestId: string): Promise<Amended<MintedVoucher>>;
  /**
   * Voids the code, and the new one gets the device's seat at once, beside its passes. During
   * another overlap it fails with `overlap_in_force`.
   */
  replaceDevice(orderId: string, which?: DeviceReplacement): Promise<Amended<MintedVoucher>>;

  /** Finds or creates the member's order, and sets one source's grant, in one atomic write. */
  setGrant(member: MemberIdentity, grant: GrantTerms): Promise<Granted>;
  member(orderId: string): Promise<Member>;
  /** Up to 20 members whose order id, outside id or address is `text`, or whose address begins so. */
  search(text: string): Promise<Member[]>;
  /** The latest 200 entries, newest first. */
  history(orderId: string): Promise<HistoryEntry[]>;
  /** Removes the address and name for good. An order whose id is an address gets a new id. */
  erase(orderId: string): Promise<Amended<Member>>;
}

export interface Vouchers extends OrderApi {
  mint(order?: Order, caller?: Caller): Promise<MintedVoucher>;
  /** `caller` also records in the history that the link was revealed. */
  reveal(orderId: string, caller?: Caller): Promise<MintedVoucher>;
  erase(orderId: string, caller?: Caller): Promise<Amended<Member>>;
  /** Every voucher at once, newest first. For a large ledger use `listPage`. */
  list(): Promise<Voucher[]>;
  /** `listPage`, with all that is known of each member. */
  listMembers(query?: PageQuery): Promise<MemberPage>;
  /** The members with exactly this address, in any letter case. */
  findByEmail(email: string): Promise<Member[]>;
  act(orderId: string, action: Action, caller?: Caller): Promise<Amended<MintedMember>>;
  /** What `act` would do, with the same errors. It writes nothing. */
  preview(orderId: string, action: Action, caller?: Caller): Promise<Preview>;
  /**
   * Shows `accept` what `setGrant` would do, and writes only if it returns true. `accept` is asked
   * again if the order changes meanwhile. The result has a `link` only if the grant was accepted.
   */
  setGrantIf(
    member: MemberIdentity,
    grant: GrantTerms,
    accept: (preview: GrantPreview) => boolean,
  ): Promise<GrantPreview & { readonly link?: string }>;
  addToHistory(orderId: string, notice: Notice, caller?: Caller): Promise<void>;
  /** The last `weeks` weeks (default: 12), oldest first, up to the present. */
  weeks(weeks?: number): Promise<Week[]>;
  /** Members who were cancelled or ran out since then, latest first. Default `limit`: 20. */
  leftSince(time: number, limit?: number): Promise<Member[]>;
  /** Active members with an `unpaid` change. Default `limit`: 20. */
  withUnpaidChange(limit?: number): Promise<Member[]>;
  readonly notes: Notes;
}
