// A ledger remembers the terms that its vouchers were minted on. Key ids depend on them, and
// agents refuse a key that changes, so a server must not start on others.

import { randomUUID } from 'node:crypto';
import type { SeedKeys } from '../keys/seed.ts';
import { recordsIn } from '../vouchers/record.ts';
import { type Ledger, lookUp, update } from './store.ts';

export const TERMS_KEY = 'service';

interface PinnedTerms {
  readonly version: number;
  readonly ledgerId: string;
  readonly serviceId: string;
  readonly calendar: string;
  /** For each plan ever served, what its key ids depend on. */
  readonly plans: Record<string, string>;
}

/** Throws if the terms have changed. Gives the ledger's id. */
export async function pinTerms(ledger: Ledger, keys: SeedKeys): Promise<string> {
  const { value } = await update<PinnedTerms>(ledger, TERMS_KEY, (known) =>
    pin(ledger, keys, known),
  );
  return value.ledgerId;
}

export async function ledgerIdOf(ledger: Ledger): Promise<string | undefined> {
  return (await lookUp<PinnedTerms>(ledger, TERMS_KEY))?.ledgerId;
}

/** Without `planId`, whether any plan was. */
async function wasSold(ledger: Ledger, planId?: string): Promise<boolean> {
  for await (const records of recordsIn(ledger)) {
    const plans = records.flatMap(({ plan, seats }) => [
      plan,
      ...seats.flatMap(({ formerPlans = {} }) => Object.keys(formerPlans)),
    ]);
    if (plans.some((plan) => plan === (planId ?? plan))) return true;
  }
  return false;
}

/** Terms may change freely until a voucher has been minted on them. */
async function pin(ledger: Ledger, keys: SeedKeys, known?: PinnedTerms): Promise<PinnedTerms> {
  const { serviceId, config } = keys;
  const calendar = `epochSeconds ${config.epochSeconds} and periodSeconds ${config.periodSeconds}`;
  const pinned = known ?? { version: 1, ledgerId: randomUUID(), serviceId, calendar, plans: {} };
  if (pinned.version !== 1) throw new Error('The ledger was written by a newer Anon-Pass.');
  if (pinned.serviceId !== serviceId) {
    throw new Error('The ledger belongs to a service with another seed. Restore that seed.');
  }
  if (pinned.calendar !== calendar && (await wasSold(ledger))) {
    throw new Error(
      `Vouchers were minted with ${pinned.calendar}. Put those back, as a change would void ` +
        'every pass, or start a new service with anonpass init.',
    );
  }
  const plans = new Map(Object.entries(pinned.plans));
  for (const { id, suite, attributes } of config.plans) {
    const terms = JSON.stringify({ suite, attributes });
    if ((plans.get(id) ?? terms) !== terms && (await wasSold(ledger, id))) {
      throw new Error(
        `Vouchers of the plan "${id}" were minted with ${plans.get(id)}. Put that back, as a ` +
          'change would void its passes, and add a plan under a new id.',
      );
    }
    plans.set(id, terms);
  }
  return { ...pinned, calendar, plans: Object.fromEntries(plans) };
}
