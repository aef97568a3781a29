// The config's `stripe` block, with which `anonpass serve` receives Stripe's webhook.

import * as v from 'valibot';
import { between } from '../../../common/src/schemas.ts';
import { settings } from '../settings.ts';

const PriceTerms = settings({
  plan: v.string(),
  seats: v.optional(between(1, 100)),
  attributes: v.optional(v.record(v.string(), v.string())),
});

export const StripeSettings = settings({
  /** Maps a price's id to a plan's id, to fuller terms, or to null if it is not a membership. */
  prices: v.pipe(
    v.record(
      v.pipe(v.string(), v.regex(/^(?!prod_)/, "Expected a price's id, not its product's")),
      v.lazy((given) => v.nullable(typeof given === 'object' ? PriceTerms : v.string())),
    ),
    v.minEntries(1, 'Expected a plan for at least one price'),
  ),
  graceDays: v.optional(between(0, 90)),
});
export type StripeSettings = v.InferInput<typeof StripeSettings>;

export function pricesNameKnownPlans(
  stripe: StripeSettings | undefined,
  plans: { id: string }[],
): boolean {
  return Object.values(stripe?.prices ?? {})
    .flatMap((terms) => (typeof terms === 'string' ? terms : (terms?.plan ?? [])))
    .every((plan) => plans.some(({ id }) => id === plan));
}
