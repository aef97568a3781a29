// Choosing a stored pass, and opening it in the core.

import { keyTerms, type Plan } from '../../common/src/directory.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { fromBase64url } from '../../common/src/schemas.ts';
import { CoreError, type Pass } from '../../wasm-core/src/core.ts';
import type { Context } from './context.ts';
import { findSlot } from './key-consistency.ts';
import { seedFor } from './seeds.ts';
import type { Demand } from './types.ts';
import type { StoredPass, StoredSubscription, Terms } from './wallet-format.ts';

export function planOf(subscription: StoredSubscription, pass: StoredPass): Plan {
  const held = subscription.plans.find(({ plan }) => plan.id === pass.plan);
  if (!held) throw new AnonPassError('wallet_damaged', 'A pass belongs to no plan.');
  return held.plan;
}

export function passFor(
  subscription: StoredSubscription,
  plan: string,
  period: number,
): StoredPass {
  const pass = findSlot(subscription.passes, { plan, period });
  if (!pass) throw new AnonPassError('no_pass');
  return pass;
}

export function meets(
  terms: Terms,
  { plans = [], attributes = [] }: Omit<Demand, 'origin'>,
): boolean {
  const planFits = plans.length === 0 || plans.includes(terms.plan);
  return planFits && attributes.every((name) => terms.disclose.includes(name));
}

/** The least that meets a demand. It keeps to `current` where it can, and else the newest plan. */
export function chooseTerms(
  subscription: StoredSubscription,
  period: number,
  demand: Omit<Demand, 'origin'>,
  current?: Terms,
): Terms {
  const wanted = [...(current?.disclose ?? []), ...(demand.attributes ?? [])];
  const candidates = subscription.plans
    .filter(({ plan }) => findSlot(subscription.passes, { plan: plan.id, period }))
    .map(({ plan }) => ({
      plan: plan.id,
      disclose: plan.attributes.map(({ name }) => name).filter((name) => wanted.includes(name)),
    }));
  if (candidates.length === 0) throw new AnonPassError('no_pass');
  const fitting = candidates.filter((terms) => meets(terms, demand));
  const terms = fitting.find(({ plan }) => plan === current?.plan) ?? fitting[0];
  if (!terms) throw new AnonPassError('plan_required');
  if (
    !terms.disclose.every(
      (name) => subscription.consent.includes(name) || current?.disclose.includes(name),
    )
  ) {
    throw new AnonPassError('consent_required');
  }
  return terms;
}

/** Holds one pass open at a time, and wipes it when done. */
export class PassHolder {
  private held?: { keyId: string; pass: Pass };

  constructor(
    private readonly context: Context,
    private readonly serviceId: string,
  ) {}

  /** The pass is lent for the length of the call, so none can outlive `wipe`. */
  async use<Result>(
    stored: StoredPass,
    action: (pass: Pass) => Result,
    signal?: AbortSignal,
  ): Promise<Result> {
    const [subscription, wallet] = await this.context.wallet.readSubscription(this.serviceId);
    const plan = planOf(subscription, stored);
    const suite = await this.context.loadSuite(plan.suite);
    signal?.throwIfAborted();
    if (this.held?.keyId !== stored.keyId) {
      this.wipe();
      try {
        const terms = keyTerms(subscription, plan, stored.period);
        const key = suite.issuerKey(terms, fromBase64url(stored.publicKey));
        try {
          const seed = fromBase64url(seedFor(wallet, this.serviceId));
          const pass = key.openPass(seed, fromBase64url(stored.response));
          this.held = { keyId: stored.keyId, pass };
        } finally {
          key.free();
        }
      } catch (cause) {
        if (!(cause instanceof CoreError)) throw cause;
        throw new AnonPassError('wallet_damaged', 'A pass does not match its seed or key.', {
          cause,
        });
      }
    }
    return action(this.held.pass);
  }

  wipe(): void {
    this.held?.pass.free();
    this.held = undefined;
  }
}
