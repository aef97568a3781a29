// The subscriber's side of vouchers: take a seat, and have one commitment signed in each period.

import * as v from 'valibot';
import { type Calendar, PERIODS_AHEAD, periodAt } from '../../../common/src/epochs.ts';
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
import { type Ledger, lookUp, update } from '../ledger/store.ts';
import type { Observer } from '../records.ts';
import {
  type CodeHint,
  codeKey,
  type DeviceHint,
  deviceKey,
  digest,
  formerPlanPeriods,
  orderKey,
  requireActive,
  type Seat,
  servedSeats,
  statusOf,
  type VoucherRecord,
} from './record.ts';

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

interface Applicant {
  readonly device: string;
  /** Set when it came with a code, which entitles it to a free seat. */
  readonly codeVersion?: number;
  /** Newest first. */
  readonly vouchers: VoucherRecord[];
}

interface WantedPass {
  readonly request: Uint8Array;
  readonly key: ActiveKey<Issuer>;
  readonly commitment: Uint8Array;
}

export class Registration {
  constructor(
    private readonly keyring: Keyring<Issuer>,
    private readonly ledger: Ledger,
    private readonly now: () => number,
    private readonly observe?: Observer,
  ) {}

  async entitlements(request: EntitlementsRequest): Promise<EntitlementsReply> {
    const time = this.now();
    const { service } = this.keyring.at(time);
    const applicant = await this.#identify(request, time);
    const entitlements = applicant.vouchers.map((voucher) => ({
      plan: voucher.plan,
      endsAt: voucher.endsAt,
      periods: openPeriods(voucher, takeSeat(voucher, applicant), service, time, 0),
    }));
    return { entitlements };
  }

  /** Every proof is checked before anything is written, and no pass leaves before it is. */
  async register(request: RegisterRequest): Promise<RegisterReply> {
    const time = this.now();
    const keys = this.keyring.at(time);
    const wanted = request.requests.map((text) => readWanted(fromBase64url(text), keys));
    if (!distinct(wanted, ({ key }) => key.id)) throw new AnonPassError('malformed_message');
    const applicant = await this.#identify(request, time);
    const { device, vouchers } = applicant;
    const covers = (voucher: VoucherRecord, { key }: WantedPass): boolean => {
      const seat = takeSeat(voucher, applicant);
      const periods = openPeriods(voucher, seat, keys.service, time, skewAllowance(keys.service));
      return voucher.plan === key.plan.id && periods.includes(key.period);
    };
    const book = (voucher: VoucherRecord, passes: WantedPass[]): VoucherRecord => {
      requireActive(voucher, time);
      if (!passes.every((pass) => covers(voucher, pass))) notCovered();
      recordPasses(takeSeat(voucher, applicant), passes, periodAt(keys.service, time));
      return voucher;
    };

    const sources = wanted.map((pass) => vouchers.find((one) => covers(one, pass)) ?? notCovered());
    const shares = vouchers.map((voucher) => ({
      voucher,
      passes: wanted.filter((_, i) => sources[i] === voucher),
    }));
    // A trial on the copies in hand, so that a refusal costs no signatures.
    for (const { voucher, passes } of shares) book(voucher, passes);
    const signed = wanted.map((pass, i) => sign(pass, sources[i] as VoucherRecord));

    for (const { voucher, passes } of shares) {
      const { orderId, plan } = voucher;
      if (request.code !== undefined) await this.#indexDevice(device, orderId);
      else if (passes.length === 0) continue;
      await update<VoucherRecord>(this.ledger, orderKey(orderId), (latest = unknownVoucher()) =>
        book(latest, passes),
      );
      const seen = passes.map(({ key, commitment }) => ({
        period: key.period,
        commitment: encode(commitment),
      }));
      this.observe?.({ kind: 'registration', time, orderId, plan, device, passes: seen });
    }
    return { passes: signed };
  }

  async #identify({ seat, code }: EntitlementsRequest, time: number): Promise<Applicant> {
    const device = digest(fromBase64url(seat));
    const read = (orderId: string) => lookUp<VoucherRecord>(this.ledger, orderKey(orderId));
    if (code !== undefined) {
      const hint = await lookUp<CodeHint>(this.ledger, codeKey(parseVoucherCode(code)));
      const [orderId, codeVersion] = hint ?? unknownVoucher();
      const voucher = await read(orderId);
      if (voucher?.replacements.length !== codeVersion) unknownVoucher();
      requireActive(voucher, time);
      return { device, codeVersion, vouchers: [voucher] };
    }
    const orderIds = (await lookUp<DeviceHint>(this.ledger, deviceKey(device))) ?? [];
    const seated = (await Promise.all(orderIds.toReversed().map(read)))
      .filter((voucher) => voucher !== undefined)
      .filter(({ seats }) => seats.some((taken) => taken.device === device));
    const active = seated.filter((voucher) => statusOf(voucher, time) === 'active');
    requireActive(active[0] ?? seated[0] ?? unknownVoucher(), time);
    const vouchers = active.filter((one) => servedSeats(one).some((at) => at.device === device));
    if (vouchers.length === 0) noSeatsLeft();
    return { device, vouchers };
  }

  async #indexDevice(device: string, orderId: string): Promise<void> {
    await update<DeviceHint>(this.ledger, deviceKey(device), (orderIds = []) =>
      orderIds.includes(orderId)
        ? orderIds
        : [...orderIds, orderId].slice(-MAX_VOUCHERS_PER_DEVICE),
    );
  }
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

function readWanted(request: Uint8Array, keys: KeySet<Issuer>): WantedPass {
  const { keyId, commitment } = readPassRequest(request);
  const key = keys.find(encode(keyId));
  if (!key) throw new AnonPassError('key_unknown');
  return { request, key, commitment };
}

/** Gives the device's seat, adding it to this copy of the record if its code allows. */
function takeSeat(voucher: VoucherRecord, { device, codeVersion }: Applicant): Seat {
  const { seats } = voucher;
  const own = seats.find((seat) => seat.device === device);
  const served = servedSeats(voucher);
  if (own) return served.includes(own) ? own : noSeatsLeft();
  if (codeVersion !== voucher.replacements.length) unknownVoucher();
  if (seats.length < voucher.maxSeats) seats.push({ device: null, usedThrough: -1, issued: {} });
  const [free] = seats
    .filter((seat) => seat.device === null)
    .sort((a, b) => a.usedThrough - b.usedThrough);
  if (!free || served.length === voucher.maxSeats) noSeatsLeft();
  free.device = device;
  return free;
}

/** `skew` honours what a replica with another clock has just offered. */
function openPeriods(
  { startsAt, endsAt, planWaits }: VoucherRecord,
  seat: Seat,
  calendar: Calendar,
  time: number,
  skew: number,
): number[] {
  const first = Math.max(periodAt(calendar, Math.max(time - skew, startsAt)), seat.usedThrough + 1);
  const horizon = periodAt(calendar, time + skew) + PERIODS_AHEAD;
  const last = Math.min(horizon, periodAt(calendar, endsAt - 1));
  const periods = Array.from({ length: Math.max(0, last - first + 1) }, (_, i) => first + i);
  const taken = planWaits ? formerPlanPeriods(seat) : [];
  return periods.filter((period) => !taken.includes(period));
}

function recordPasses(seat: Seat, passes: WantedPass[], currentPeriod: number): void {
  for (const { key, commitment } of passes) {
    const fingerprint = digest(commitment);
    seat.issued[key.period] ??= fingerprint;
    if (seat.issued[key.period] !== fingerprint) throw new AnonPassError('pass_already_issued');
  }
  for (const issued of [seat.issued, ...Object.values(seat.formerPlans ?? {})]) {
    for (const period of Object.keys(issued).map(Number)) {
      if (period >= currentPeriod - 1) continue;
      // Forgotten, but closed for good: a replica whose clock is far behind cannot issue it anew.
      seat.usedThrough = Math.max(seat.usedThrough, period);
      delete issued[period];
    }
  }
}

function sign({ request, key }: WantedPass, { attributes }: VoucherRecord): string {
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
