// What a guard (the protection on a route) asks of a session: a plan, attributes, or an allowance.
// An allowance is a quota of single requests, each paid for with a proof called a spend. A span is
// a run of epochs for which a session has tickets.

import type { Service } from '../../../common/src/directory.ts';
import {
  ALLOWANCE_CONFLICT,
  checked,
  type GuardOptions,
  GuardSchema,
  hasNoAllowanceConflict,
  type Throttle,
  type Visitor,
} from '../options.ts';
import { covers, type TicketSpan } from '../sessions/spans.ts';

export interface Rule {
  /** Undefined admits any plan. */
  readonly plans: readonly string[] | undefined;
  readonly attributes: readonly (readonly [name: string, values: readonly string[] | true])[];
  readonly throttles: readonly Throttle[];
  /** Whether a request that does not meet the rule passes too, with no visitor. */
  readonly optional: boolean;
  /** If set, only a spend of this allowance is admitted. */
  readonly allowance: string | undefined;
}

/** The reasons why a session may not meet a rule. Later ones are closer to being admitted. */
const SHORTFALLS = [
  'session_required',
  'plan_required',
  'attribute_refused',
  'attributes_required',
] as const;
export type Shortfall = (typeof SHORTFALLS)[number];

export function makeRule(options: GuardOptions): Rule {
  const guard = checked(GuardSchema, options, 'Anon-Pass guard');
  if (!hasNoAllowanceConflict(guard))
    throw new TypeError(`Anon-Pass guard: ${ALLOWANCE_CONFLICT}.`);
  const { plans, attributes = {}, throttle, optional = false, allowance } = guard;
  const throttles = throttle ? [throttle] : [];
  return { plans, attributes: Object.entries(attributes), throttles, optional, allowance };
}

/** Throws if the rule names something that no ticket of the service could have. */
export function checkOffered(rule: Rule, service: Service): void {
  const unknown = describeUnoffered(rule, service);
  if (unknown) throw new TypeError(`Anon-Pass guard: The service offers no ${unknown}.`);
}

/** Names the first plan, allowance, attribute or value in the rule that the service lacks. */
function describeUnoffered(rule: Rule, service: Service): string | undefined {
  const plan = rule.plans?.find((id) => !service.plans.some((offered) => offered.id === id));
  if (plan) return `plan "${plan}"`;
  const isPublished = ({ name, plan }: { name: string; plan: string }) =>
    name === rule.allowance && (rule.plans?.includes(plan) ?? true);
  if (rule.allowance && !service.allowances?.some(isPublished))
    return `allowance "${rule.allowance}"`;
  const offered = service.plans
    .filter(({ id }) => rule.plans?.includes(id) ?? true)
    .flatMap(({ attributes }) => attributes);
  for (const [name, wanted] of rule.attributes) {
    const values = offered.flatMap((each) => (each.name === name ? each.values : []));
    if (values.length === 0) return `attribute "${name}"`;
    const value = wanted === true ? undefined : wanted.find((each) => !values.includes(each));
    if (value !== undefined) return `value "${value}" of "${name}"`;
  }
  return undefined;
}

/** For a request that passes through two guards. If nothing can meet both, it admits no plan. */
export function combineRules(outer: Rule, inner: Rule): Rule {
  const allowance = outer.allowance ?? inner.allowance;
  // A request is paid either by a session or from one allowance, so required guards must agree.
  const allowancesAgree = [outer, inner].every(
    (each) => each.optional || each.allowance === allowance,
  );
  const commonPlans =
    outer.plans?.filter((plan) => inner.plans?.includes(plan) ?? true) ?? inner.plans;
  return {
    allowance,
    plans: allowancesAgree ? commonPlans : [],
    attributes: [...outer.attributes, ...inner.attributes],
    throttles: [...outer.throttles, ...inner.throttles],
    optional: outer.optional && inner.optional,
  };
}

/**
 * Why a visitor does not meet the rule, if so. A wrong value outranks a missing attribute, because
 * showing more attributes would not help.
 */
function shortfallOf({ plan, attributes }: Visitor, rule: Rule): Shortfall | undefined {
  if (rule.plans && !rule.plans.includes(plan)) return 'plan_required';
  let shortfall: Shortfall | undefined;
  for (const [name, values] of rule.attributes) {
    if (!Object.hasOwn(attributes, name)) shortfall = 'attributes_required';
    else if (values !== true && !values.includes(attributes[name] as string)) {
      return 'attribute_refused';
    }
  }
  return shortfall;
}

/**
 * Returns the visitor of the newest ticket that meets the whole rule, or else the closest
 * shortfall. The plans and attributes of different tickets are never combined. `spans` has the
 * newest first.
 */
export function matchRule(
  spans: readonly TicketSpan[],
  epoch: number,
  rule: Rule,
): Visitor | Shortfall {
  let nearest: Shortfall = 'session_required';
  for (const span of spans) {
    if (!covers(span, epoch)) continue;
    const shortfall = shortfallOf(span.visitor, rule);
    if (!shortfall) return span.visitor;
    if (SHORTFALLS.indexOf(shortfall) > SHORTFALLS.indexOf(nearest)) nearest = shortfall;
  }
  return nearest;
}
