// The order that a row of a members' file asks for.

import type { Plan } from '../../../common/src/directory.ts';
import type { Order } from '../../../server/src/vouchers/orders.ts';
import { type DateOrder, parseEnd } from './dates.ts';
import { simplify } from './members-csv.ts';

const PAYING = /^(?:active|activepatron|trial|trialing|pastdue|paid|comped|complimentary|current)$/;
const GONE =
  /^(?:cancell?ed|expired|inactive|ended|lapsed|unpaid|paused|free|refunded|incomplete.*|(?:former|declined)patron)$/;

/** `plan`, `seats` and `days` are for rows that have no such cell. */
export interface Defaults {
  /** Plan ids, by their names in the file. */
  readonly mapPlan?: Record<string, string>;
  readonly plan?: string;
  readonly seats?: number;
  readonly days?: number;
  readonly dates?: DateOrder;
}

export function orderIdOf({ id, email }: Record<string, string>): string {
  // A numeric column may come back from a spreadsheet with a decimal point.
  const orderId = id?.replace(/^(\d+)\.0$/, '$1') ?? email?.toLowerCase();
  if (!orderId) throw new Error(id === undefined ? 'email: Missing.' : 'id: Missing.');
  if (/^\d(?:[.,]\d+)?E\+\d+$/i.test(orderId)) {
    throw new Error('id: A spreadsheet has rounded it. Export the column as text.');
  }
  if (id === undefined && !/^\S+@\S+$/.test(orderId)) throw new Error('email: Not an address.');
  return orderId;
}

export function hasLeft({ status }: Record<string, string>): boolean {
  if (status === undefined || PAYING.test(simplify(status))) return false;
  if (GONE.test(simplify(status))) return true;
  throw new Error('status: Expected one such as active, trialing, cancelled or expired.');
}

export function termsOf(
  cells: Record<string, string>,
  plans: readonly Plan[],
  defaults: Defaults,
): Order {
  const read = <Value>(field: string, parse: (text: string) => Value): Value | undefined => {
    try {
      return cells[field] ? parse(cells[field]) : undefined;
    } catch (error) {
      throw new Error(`${field} ${JSON.stringify(cells[field])}: ${(error as Error).message}`);
    }
  };
  const plan =
    read('plan', (text) => findPlan(plans, defaults.mapPlan?.[text] ?? text)) ??
    // Members who pay nothing are often exported with an empty plan.
    findPlan(plans, defaults.plan ?? ('plan' in cells ? missing('plan') : plans[0]?.id));
  const endsAt = read('end', (text) => parseEnd(text, defaults.dates));
  const attributes = plan.attributes.map(({ name, values }) => {
    const cell = cells[`attributes.${name}`] ?? '';
    const alike = values.find((value) => value.toLowerCase() === cell.toLowerCase());
    return [name, values.includes(cell) ? cell : (alike ?? cell)];
  });
  return {
    plan: plan.id,
    seats: read('seats', wholeNumber) ?? defaults.seats,
    attributes: Object.fromEntries(attributes),
    ...(endsAt === undefined
      ? { days: read('days', wholeNumber) ?? defaults.days ?? missing('end') }
      : { endsAt }),
  };
}

export function findPlan(plans: readonly Plan[], text = ''): Plan {
  const alike = (name: string): boolean => name.toLowerCase() === text.toLowerCase();
  const plan = plans.find(({ id }) => alike(id)) ?? plans.find(({ name }) => alike(name));
  if (!plan) throw new Error(`Expected one of the plans ${plans.map(({ id }) => id).join(', ')}.`);
  return plan;
}

function wholeNumber(text: string): number {
  if (!/^\+?\d+(?:[.,]00?)?$/.test(text)) throw new Error('Expected a whole number.');
  return Number.parseInt(text, 10);
}

function missing(field: 'plan' | 'end'): never {
  throw new Error(`${field}: Missing. Fill it in, or give --${field === 'end' ? 'days' : field}.`);
}
