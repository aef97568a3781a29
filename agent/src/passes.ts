// Finds a stored pass (the credential for one plan and period), and loads it into the WASM core.

import { keyTerms, type Plan } from '../../common/src/directory.ts';
import { AnonPassError } from '../../common/src/errors.ts';
import { fromBase64url } from '../../common/src/schemas.ts';
import { CoreError, type Pass } from '../../wasm-core/src/core.ts';
import { type Context, ENTROPY_BYTES } from './context.ts';
import { seedFor } from './seeds.ts';
import type { OpenPasses, PassInfo } from './session/view.ts';
import { findSlot } from './slots.ts';
import type { StoredPass, StoredSubscription } from './wallet-format.ts';

/** The plans that have a pass for this period, with their passes, the preferred one first. */
export function plansWithPass(
  { plans, passes }: StoredSubscription,
  period: number,
): { plan: Plan; pass: StoredPass }[] {
  return plans.flatMap(({ plan }) => {
    const pass = findSlot(passes, { plan: plan.id, period });
    return pass ? { plan, pass } : [];
  });
}

/** Keeps one pass open in the core, since opening is slow. `wipe` erases it from memory. */
export class PassHolder implements OpenPasses {
  private held?: { keyId: string; pass: Pass };

  constructor(
    private readonly context: Context,
    private readonly serviceId: string,
  ) {}

  /** Runs `action` with the pass for `keyId`, which is opened first unless it is open already. */
  async use<Result>(
    { keyId }: PassInfo,
    plan: Plan,
    action: (pass: Pass) => Result,
    signal?: AbortSignal,
  ): Promise<Result> {
    const [subscription, wallet] = await this.context.wallet.readSubscription(this.serviceId);
    const suite = await this.context.loadSuite(plan.suite);
    signal?.throwIfAborted();
    if (this.held?.keyId !== keyId) {
      this.wipe();
      const stored = subscription.passes.find((pass) => pass.keyId === keyId);
      // A top-up has replaced the pass since the caller chose it.
      if (!stored) throw new AnonPassError('key_unknown');
      try {
        const terms = keyTerms(subscription, plan, stored.period);
        const key = suite.issuerKey(terms, fromBase64url(stored.publicKey));
        try {
          const seed = fromBase64url(seedFor(wallet, this.serviceId));
          this.held = { keyId, pass: key.openPass(seed, fromBase64url(stored.response)) };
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

  /** Precomputes part of the login with the preferred pass, while the connection is being made. */
  async prepare(period: number, signal: AbortSignal): Promise<void> {
    const { wallet, random } = this.context;
    // Randomness is drawn even with no pass, so that later draws do not depend on the wallet.
    const entropy = random(ENTROPY_BYTES);
    try {
      const [subscription] = await wallet.readSubscription(this.serviceId);
      const [likely] = plansWithPass(subscription, period);
      if (likely) await this.use(likely.pass, likely.plan, (pass) => pass.prepare(entropy), signal);
    } catch {
      // If this is the pass that the login needs, the login reports its fault.
    }
  }

  wipe(): void {
    this.held?.pass.free();
    this.held = undefined;
  }
}
