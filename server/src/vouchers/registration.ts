// The subscriber's side of an order. A device takes a seat with the voucher code, and later is
// known by its seat id. For each period (a week by default) it sends a commitment, a blinded value
// which the server signs to make a pass. A seat gets one commitment signed for each key, so one
// seat cannot yield two passes. An offer lists the periods for which a seat may have a plan's
// passes.

import * as v from 'valibot';
import { periodAt } from '../../../common/src/epochs.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import {
  type EntitlementsReply,
  type EntitlementsRequest,
  MAX_PASS_REQUESTS,
  type RegisterReply,
  type RegisterRequest,
} from '../../../common/src/http.ts';
import { readPassRequest } from '../../../common/src/messages.ts';
import { base64url, distinct, fromBase64url, id } from '../../../common/src/schemas.ts';
import { parseVoucherCode } from '../../../common/src/typed-codes.ts';
import { CoreError, type Issuer } from '../../../wasm-core/src/core.ts';
import { encode, entropy } from '../bytes.ts';
import { skewAllowance } from '../clock-rules.ts';
import type { ActiveKey, Keyring, KeySet } from '../keys/keyring.ts';
import type { SeedKeys } from '../keys/seed.ts';
import { type Ledger, readJsonValue } from '../ledger/store.ts';
import type { Observer } from '../records.ts';
import { rulesOf } from './billing.ts';
import { requireActive, startGift, statusOf, termsAt } from './grants.ts';
import { transact } from './order-transaction.ts';
import {
  type CodeIndexEntry,
  codeKey,
  deviceKey,
  digest,
  type OrderRecord,
  type Seat,
  type ServiceRules,
} from './record.ts';
import { ordersListedAt, readOrders } from './reports.ts';
import { type Offer, offersTo, servedSeats } from './seats.ts';

/** As many as an entitlements reply can list. */
const MAX_VOUCHERS_PER_DEVICE = 64;

export const EntitlementsBody = v.object({
  version: v.literal(1),
  seat: id,
  code: v.optional(v.pipe(v.string(), v.maxLength(500))),
});

export const RegisterBody = v.object({
  ...EntitlementsBody.entries,
  requests: v.pipe(v.array(base64url), v.maxLength(MAX_PASS_REQUESTS)),
});

interface Registrant {
  readonly device: string;
  /** Set if the device sent a code, which allows it to take a free seat. */
  readonly codeVersion?: number;
  /** The order that the device joined last comes first. */
  readonly orders: OrderRecord[];
}

interface RequestedPass {
  readonly request: Uint8Array;
  readonly key: ActiveKey<Issuer>;
  readonly commitment: Uint8Array;
}

export class Registration {
  readonly #service: ServiceRules;

  constructor(
    private readonly keys: SeedKeys,
    private readonly keyring: Keyring<Issuer>,
    private readonly ledger: Ledger,
    private readonly now: () => number,
    private readonly observe?: Observer,
  ) {
    this.#service = rulesOf(keys);
  }

  /** Lists the passes that the device may ask for. Nothing is written, so no seat is taken yet. */
  async entitlements(request: EntitlementsRequest): Promise<EntitlementsReply> {
    const context = { service: this.#service, time: this.now() };
    const registrant = await this.#identify(request, context.time);
    const entitlements = registrant.orders
      .flatMap((order) => offersTo(order, takeSeat(order, registrant, context.time), context, 0))
      .slice(0, MAX_VOUCHERS_PER_DEVICE)
      .map(({ plan, endsAt, periods }) => ({ plan, endsAt, periods }));
    return { entitlements };
  }

  /** Signs the requested passes. None is returned until the ledger has recorded them all. */
  async register(request: RegisterRequest): Promise<RegisterReply> {
    const time = this.now();
    const context = { service: this.#service, time };
    const keys = this.keyring.at(time);
    const wanted = request.requests.map((text) => readRequestedPass(fromBase64url(text), keys));
    if (!distinct(wanted, ({ key }) => key.id)) throw new AnonPassError('malformed_message');
    const registrant = await this.#identify(request, time);
    const { device, orders } = registrant;
    const offersOf = (order: OrderRecord): Offer[] =>
      offersTo(order, takeSeat(order, registrant, time), context, skewAllowance(keys.service));
    const offerFor = (offers: Offer[], { key }: RequestedPass): Offer | undefined =>
      offers.find(({ plan, periods }) => plan === key.plan.id && periods.includes(key.period));
    const recordPasses = (order: OrderRecord, passes: RequestedPass[]): void => {
      requireActive(order, time);
      const offers = offersOf(order);
      const seat = takeSeat(order, registrant, time);
      for (const pass of passes) {
        recordPass(seat, pass, offerFor(offers, pass) ?? notCovered(), this.#service);
      }
      forgetOldPasses(seat, periodAt(keys.service, time));
    };

    // A device may be on several orders. Each pass is charged to the last-joined one that offers
    // it.
    const bookings = orders.map((order) => ({
      order,
      offers: offersOf(order),
      passes: [] as RequestedPass[],
    }));
    const offers = wanted.map((pass) => {
      const booking = bookings.find((one) => offerFor(one.offers, pass)) ?? notCovered();
      booking.passes.push(pass);
      return offerFor(booking.offers, pass) as Offer;
    });
    // Try it on the copies in memory first, so that a request that will be refused is never signed.
    for (const { order, passes } of bookings) recordPasses(order, passes);
    const signed = wanted.map((pass, i) => sign(pass, offers[i] as Offer));

    for (const { order, passes } of bookings) {
      if (request.code === undefined && passes.length === 0) continue;
      const { orderId } = order;
      await transact(this.ledger, async (transaction) => {
        const latest = (await transaction.order(orderId)) ?? unknownVoucher();
        recordPasses(latest, passes);
        await transaction.save(latest, time);
        if (request.code === undefined) return;
        await transaction.editList(deviceKey(device), (orderIds) =>
          [...new Set([...orderIds, orderId])].slice(-MAX_VOUCHERS_PER_DEVICE),
        );
      });
      const seen = passes.map(({ key, commitment }) => ({
        period: key.period,
        commitment: encode(commitment),
      }));
      const { plan } = termsAt(order, time);
      this.observe?.({ kind: 'registration', time, orderId, plan, device, passes: seen });
    }
    return { passes: signed };
  }

  /**
   * Finds the device's active orders: the code's, or without a code, those on which it has a seat
   * and is not waiting for one. Throws if there is none.
   */
  async #identify({ seat, code }: EntitlementsRequest, time: number): Promise<Registrant> {
    const device = digest(fromBase64url(seat));
    if (code !== undefined) {
      const entry = await readJsonValue<CodeIndexEntry>(
        this.ledger,
        codeKey(parseVoucherCode(code)),
      );
      const [orderId, codeVersion, generation = 0] = entry ?? unknownVoucher();
      const [order = unknownVoucher()] = await readOrders(this.ledger, [orderId]);
      if (codeVersion !== order.codeVersion || !this.keys.acceptsCodesOf(generation))
        codeWasReplaced();
      requireActive(order, time);
      return { device, codeVersion, orders: [order] };
    }
    const hasDevice = (seats: Seat[]): boolean => seats.some((taken) => taken.device === device);
    const seated = (await ordersListedAt(this.ledger, deviceKey(device)))
      .reverse()
      .filter(({ seats }) => hasDevice(seats));
    const active = seated.filter((order) => statusOf(order, time) === 'active');
    requireActive(active[0] ?? seated[0] ?? unknownVoucher(), time);
    const orders = active.filter((order) => hasDevice(servedSeats(order, time)));
    if (orders.length === 0) noSeatsLeft();
    return { device, orders };
  }
}

function codeWasReplaced(): never {
  throw new AnonPassError('voucher_unknown', undefined, { params: { reason: 'replaced' } });
}

function unknownVoucher(): never {
  throw new AnonPassError('voucher_unknown');
}

function noSeatsLeft(): never {
  throw new AnonPassError('no_seats_left');
}

function notCovered(): never {
  throw new AnonPassError('period_not_covered');
}

function readRequestedPass(request: Uint8Array, keys: KeySet<Issuer>): RequestedPass {
  const { keyId, commitment } = readPassRequest(request);
  const key = keys.find(encode(keyId));
  if (!key) throw new AnonPassError('key_unknown');
  return { request, key, commitment };
}

/**
 * Returns the device's seat. A new device with the current code is given a free seat in this copy
 * of the record, which also starts an unredeemed gift. Throws if it can have no seat.
 */
function takeSeat(order: OrderRecord, { device, codeVersion }: Registrant, time: number): Seat {
  const { seats } = order;
  const ownSeat = seats.find((seat) => seat.device === device);
  const served = servedSeats(order, time);
  if (ownSeat) return served.includes(ownSeat) ? ownSeat : noSeatsLeft();
  if (codeVersion === undefined) unknownVoucher();
  if (codeVersion !== order.codeVersion) codeWasReplaced();
  const allowed = termsAt(order, time).seats;
  if (seats.length < allowed) seats.push({ device: null, usedThrough: -1, passes: [] });
  // Prefer the seat whose former device's passes run out first (in the period `usedThrough`).
  const [free] = seats
    .filter((seat) => seat.device === null)
    .sort((a, b) => a.usedThrough - b.usedThrough);
  if (!free || served.length === allowed) noSeatsLeft();
  free.device = device;
  startGift(order, time);
  return free;
}

/**
 * Records a pass on the seat, or throws if the seat has another for that plan and period. A
 * repeated request is allowed, and so is a new pass after a rotation (a later generation of keys).
 */
function recordPass(seat: Seat, pass: RequestedPass, offer: Offer, service: ServiceRules): void {
  const { period } = pass.key;
  const [plan, attributes] = [offer.plan, offer.attributesIn(period)];
  const [commitment, generation] = [digest(pass.commitment), service.generationOf(period)];
  const issued = seat.passes.find((one) => one.plan === plan && one.period === period);
  if (issued && (issued.generation ?? 0) >= generation) {
    const isRepeat = (issued.generation ?? 0) === generation && issued.commitment === commitment;
    if (!isRepeat) throw new AnonPassError('pass_already_issued');
    return;
  }
  seat.passes = seat.passes.filter((one) => one !== issued);
  seat.passes.push({
    plan,
    period,
    commitment,
    ...(generation > 0 && { generation }),
    ...(Object.keys(attributes).length > 0 && { attributes }),
  });
}

function forgetOldPasses(seat: Seat, currentPeriod: number): void {
  const old = seat.passes.filter(({ period }) => period < currentPeriod - 1);
  // Close those periods for good, or a replica whose clock is far behind could issue them again.
  seat.usedThrough = Math.max(seat.usedThrough, ...old.map(({ period }) => period));
  seat.passes = seat.passes.filter((pass) => !old.includes(pass));
}

function sign({ request, key }: RequestedPass, offer: Offer): string {
  const attributes = offer.attributesIn(key.period);
  const positions = key.plan.attributes.map(({ name, values }) =>
    values.indexOf(attributes[name] as string),
  );
  try {
    return encode(key.verifier.issue(request, positions, entropy()));
  } catch (error) {
    if (!(error instanceof CoreError) || error.code === 'invalid_argument') throw error;
    throw new AnonPassError(
      error.code === 'does_not_decode' ? 'malformed_message' : 'proof_invalid',
    );
  }
}
