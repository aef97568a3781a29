// Chooses a session's terms: the plan and the attributes that it shows to the site.

import type { Plan } from '../../../common/src/directory.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { meets } from '../refusal.ts';
import { Stop } from '../stop.ts';
import type { Demand } from '../types.ts';
import type { Terms } from '../wallet-format.ts';
import type { WalletView } from './view.ts';

/** Both must list their attributes in the plan's order, as `chooseTerms` does. */
export function sameTerms(a: Terms, b: Terms): boolean {
  return a.plan === b.plan && a.disclose.join() === b.disclose.join();
}

/** The published plans that the wallet has a pass for, the preferred one first. */
export function heldPlans(view: WalletView, published: readonly Plan[], period: number): Plan[] {
  const held = view.plansAt(period);
  if (held.length === 0) throw new Stop('no_pass');
  const plans = held.flatMap((id) => published.find((plan) => plan.id === id) ?? []);
  if (plans.length === 0) throw new Stop('key_mismatch', 'Your plan is not one that others see.');
  return plans;
}

/**
 * Chooses a plan that meets a demand, with the attributes demanded and those of the plan's that
 * `current` already shows. It keeps the `current` plan if that fits, and otherwise takes the
 * preferred one. `published` must come from the session's own directory, because a stored list of
 * attributes could be unique to this wallet.
 */
export function chooseTerms(
  view: WalletView,
  published: readonly Plan[],
  period: number,
  demand: Omit<Demand, 'origin'>,
  current?: Terms,
): Terms {
  const plans = heldPlans(view, published, period);
  const shown = current?.disclose ?? [];
  const wanted = [...shown, ...(demand.attributes ?? [])];
  const fitting = plans
    .map(({ id, attributes }) => ({
      plan: id,
      disclose: attributes.map(({ name }) => name).filter((name) => wanted.includes(name)),
    }))
    .filter((terms) => meets(terms, demand));
  const terms = fitting.find(({ plan }) => plan === current?.plan) ?? fitting[0];
  if (!terms) throw new AnonPassError('plan_required');
  const attribute = terms.disclose.find((name) => ![...view.consent, ...shown].includes(name));
  if (attribute) {
    throw new AnonPassError('consent_required', `It asks for "${attribute}".`, {
      params: { reason: 'attribute', attribute },
    });
  }
  return terms;
}
