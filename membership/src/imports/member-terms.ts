// Who a row of a members' file is, and what they have paid for. A subscription that renews gets a
// few days of grace after its end, so that a late payment does not lock the member out.

import type { StripeConnectionOptions } from 'anonpass/stripe';
import type { Plan } from '../../../common/src/directory.ts';
import type { GrantTerms, MemberIdentity } from '../orders.ts';
import { DAY_MS } from '../time.ts';
import { type DateOrder, parseEnd } from './dates.ts';
import { type Cells, type Format, type PaymentStatus, PLAIN_LIST } from './formats.ts';
import { quote } from './words.ts';

const DEFAULT_GRACE_DAYS = 3;
const LIFETIME_END = Date.UTC(2126, 0, 1);
/** In `mapPlan`, for a level that gets no subscription. */
export const NO_PLAN = 'none';

/** The `stripe` block of the config. */
export type StripeSettings = StripeConnectionOptions['config'];

/** `plan`, `seats` and `days` are for rows that have no such cell. */
export interface Defaults {
  /** Plan ids, by their names in the file. */
  readonly mapPlan?: Record<string, string>;
  readonly plan?: string;
  readonly seats?: number;
  readonly days?: number;
  readonly dates?: DateOrder;
  readonly stripe?: StripeSettings;
}

export interface ReadOptions extends Defaults {
  readonly format: Format;
  readonly plans: readonly Plan[];
  readonly now: number;
}

export interface Entitlement {
  readonly identity: MemberIdentity;
  readonly grant: GrantTerms;
  /** How many days of the grant's end are grace. */
  readonly graceDays: number;
}

/** A plan's name in the file that matches none of the service's. */
export class UnknownPlan extends Error {
  constructor(
    readonly planName: string,
    plans: readonly Plan[],
  ) {
    const ids = plans.map(({ id }) => id).join(', ');
    super(
      `plan ${quote(planName)}: Expected one of the plans ${ids}. ` +
        `Give --map-plan to say which it is, or that it is "${NO_PLAN}".`,
    );
  }
}

/** What a row entitles its member to, or why it is skipped. It throws for a bad row. */
export function entitlementOf(row: Cells, reading: ReadOptions): Entitlement | { skip: string } {
  const { fields } = row;
  const paymentStatus = reading.format.paymentStatus(row);
  if (paymentStatus.kind === 'skip') return { skip: paymentStatus.reason };
  const price = priceOf(fields.plan, reading);
  if (price === null) return { skip: 'Its price is not for a membership.' };
  const plan = mappedPlan(fields.plan, reading);
  if (plan === NO_PLAN && !matchPlan(reading.plans, plan))
    return { skip: 'Its plan gets nothing.' };

  const { endsAt, graceDays } = endOf(paymentStatus, fields, reading);
  if (endsAt !== undefined && endsAt <= reading.now) return { skip: 'Its end has passed.' };
  if (endsAt === undefined && paymentStatus.kind === 'leaving')
    return { skip: 'It is cancelled or paused, and has no end date.' };
  if (paymentStatus.kind === 'unclear') throw new Error(paymentStatus.reason);

  const identity = identityOf(fields);
  // A platform knows every member's address, so this is some other line, such as a total.
  if (reading.format !== PLAIN_LIST && !identity.email && !identity.outsideIds) {
    throw new Error('email: Missing.');
  }
  const chosen = planOf(plan ?? price?.plan, fields, reading);
  const count = parseField(fields, 'seats', wholeNumber);
  // In Stripe's export the column is a quantity, of a price that may be for several seats.
  const seats =
    reading.format.plans === 'prices'
      ? (count ?? 1) * (reading.seats ?? price?.seats ?? 1)
      : (count ?? reading.seats ?? 1);
  const span =
    endsAt === undefined
      ? { days: parseField(fields, 'days', wholeNumber) ?? reading.days ?? missing('end') }
      : { endsAt };
  const grant = {
    source: 'import',
    plan: chosen.id,
    seats,
    attributes: { ...attributesOf(chosen, fields), ...price?.attributes },
    ...span,
    onlyExtend: true,
    provisional: isStripeSubscription(identity, paymentStatus, reading.format),
  } as const;
  return { identity, grant, graceDays };
}

/**
 * Whether the row is a paid Stripe subscription. Its grant is then provisional: Stripe's events
 * replace it, so that a cancellation there also ends the imported time.
 */
function isStripeSubscription(
  { outsideIds }: MemberIdentity,
  { kind }: PaymentStatus,
  format: Format,
) {
  const isComplimentary = kind !== 'renewing' && format.plans !== 'prices' && format !== PLAIN_LIST;
  return outsideIds !== undefined && !isComplimentary;
}

function endOf(
  paymentStatus: Exclude<PaymentStatus, { kind: 'skip' }>,
  fields: Cells['fields'],
  { dates, stripe }: ReadOptions,
): { endsAt?: number; graceDays: number } {
  if (paymentStatus.kind === 'lifetime') return { endsAt: LIFETIME_END, graceDays: 0 };
  const end = parseField({ end: paymentStatus.end ?? fields.end ?? '' }, 'end', (text) =>
    parseEnd(text, dates),
  );
  if (end === undefined || paymentStatus.kind !== 'renewing') return { endsAt: end, graceDays: 0 };
  const graceDays = stripe?.graceDays ?? DEFAULT_GRACE_DAYS;
  return { endsAt: end + Math.round(graceDays * DAY_MS), graceDays };
}

function identityOf({ id, email, stripe, language }: Cells['fields']): MemberIdentity {
  // A numeric column may come back from a spreadsheet with a decimal point.
  const orderId = id?.replace(/^(\d+)\.0$/, '$1');
  if (!orderId && !email) throw new Error(email === undefined ? 'id: Missing.' : 'email: Missing.');
  if (orderId && /^\d(?:[.,]\d+)?E\+\d+$/i.test(orderId)) {
    throw new Error('id: A spreadsheet has rounded it. Export the column as text.');
  }
  const address = email || (orderId?.includes('@') ? orderId : undefined);
  if (address && !address.includes('@')) throw new Error('email: Not an address.');
  const tag = language?.replace('_', '-');
  return {
    ...(orderId && { orderId }),
    ...(address && { email: address }),
    ...(stripe?.startsWith('cus_') && { outsideIds: [stripe] }),
    ...(tag && /^[a-z]{2}(?:-[a-z]{2,4})?$/i.test(tag) && { language: tag }),
  };
}

/** What `mapPlan` gives for the name. Letter case matters only if several names differ by it. */
function mappedPlan(name: string | undefined, { mapPlan = {} }: ReadOptions): string | undefined {
  const inAnyCase = Object.keys(mapPlan).find((key) => key.toLowerCase() === name?.toLowerCase());
  return ownProperty(mapPlan, name) ?? ownProperty(mapPlan, inAnyCase);
}

/** The config's terms for the Stripe price in the plan column. Null means it is no membership. */
function priceOf(name: string | undefined, { stripe }: ReadOptions) {
  const price = stripe && ownProperty(stripe.prices, name);
  return typeof price === 'string' ? { plan: price } : price;
}

/** The row's plan: the one that it names, or else the default where that is a safe guess. */
function planOf(mapped: string | undefined, fields: Cells['fields'], reading: ReadOptions): Plan {
  const { plans, format, plan: fallback } = reading;
  const name = mapped ?? fields.plan;
  const named = name && matchPlan(plans, name);
  if (named) return named;
  const onlyPlan = plans.length === 1 ? plans[0]?.id : undefined;
  if (format.plans === 'tiers' && (fallback ?? onlyPlan))
    return findPlan(plans, fallback ?? onlyPlan);
  // An account may sell other things, and only the config's prices tell them apart.
  if (format.plans === 'prices' && fallback && !reading.stripe) return findPlan(plans, fallback);
  if (name) throw new UnknownPlan(name, plans);
  // Members who pay nothing are often exported with an empty plan.
  if (!format.plans && format !== PLAIN_LIST) throw new Error('plan: Missing. Fill it in.');
  return findPlan(
    plans,
    fallback ?? (name === undefined ? onlyPlan : undefined) ?? missing('plan'),
  );
}

/** Corrects each value's letter case. One that matches nothing is left for the server to refuse. */
function attributesOf(plan: Plan, fields: Cells['fields']): Record<string, string> {
  const pairs = plan.attributes.map(({ name, values }) => {
    const cell = fields[`attributes.${name}`] ?? '';
    const inAnyCase = values.find((value) => value.toLowerCase() === cell.toLowerCase());
    return [name, values.includes(cell) ? cell : (inAnyCase ?? cell)];
  });
  return Object.fromEntries(pairs);
}

function matchPlan(plans: readonly Plan[], text: string): Plan | undefined {
  const inAnyCase = (name: string): boolean => name.toLowerCase() === text.toLowerCase();
  return plans.find(({ id }) => inAnyCase(id)) ?? plans.find(({ name }) => inAnyCase(name));
}

export function findPlan(plans: readonly Plan[], text = ''): Plan {
  const plan = matchPlan(plans, text);
  if (!plan) throw new Error(`Expected one of the plans ${plans.map(({ id }) => id).join(', ')}.`);
  return plan;
}

/** A cell may say `constructor`, so inherited properties must not count. */
function ownProperty<Value>(table: Readonly<Record<string, Value>>, key = ''): Value | undefined {
  return Object.hasOwn(table, key) ? table[key] : undefined;
}

function parseField<Value>(fields: Cells['fields'], field: string, parse: (text: string) => Value) {
  const text = fields[field];
  try {
    return text ? parse(text) : undefined;
  } catch (error) {
    throw new Error(`${field} ${quote(text as string)}: ${(error as Error).message}`);
  }
}

function wholeNumber(text: string): number {
  if (!/^\+?\d{1,9}(?:[.,]00?)?$/.test(text)) throw new Error('Expected a whole number.');
  return Number.parseInt(text, 10);
}

function missing(field: 'plan' | 'end'): never {
  throw new Error(`${field}: Missing. Fill it in, or give --${field === 'end' ? 'days' : field}.`);
}
