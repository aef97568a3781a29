// The ledger remembers the settings on which the keys of passes depend: the lengths of epochs and
// periods, and each plan's suite and attributes. Wallets refuse a key that changes, so once orders
// exist, a server must not start with other values.

import type { SeedKeys } from '../keys/seed.ts';
import { plansSold } from '../vouchers/reports.ts';
import { type Ledger, update } from './store.ts';

export const TERMS_KEY = 'service';
/** The version of the whole ledger. Release 0.1 refuses any but 1. */
const VERSION = 2;

interface PinnedTerms {
  readonly version: number;
  readonly serviceId: string;
  readonly calendar: string;
  /** For each plan ever served, what its key ids depend on. */
  readonly plans: Record<string, string>;
}

/** Records the config's terms in the ledger. Throws if they differ from terms already sold. */
export async function pinTerms(ledger: Ledger, keys: SeedKeys): Promise<void> {
  await update<PinnedTerms>(ledger, TERMS_KEY, (known) => checkedTerms(ledger, keys, known));
}

/**
 * Whether any order or issued pass has this plan or, without `planId`, whether there is any order.
 */
async function wasSold(ledger: Ledger, planId?: string): Promise<boolean> {
  const sold = await plansSold(ledger);
  return planId === undefined ? sold.size > 0 : sold.has(planId);
}

/** Terms may change freely until a voucher has been minted on them. */
async function checkedTerms(
  ledger: Ledger,
  keys: SeedKeys,
  known?: PinnedTerms,
): Promise<PinnedTerms> {
  const { serviceId, config } = keys;
  const calendar = `epochSeconds ${config.epochSeconds} and periodSeconds ${config.periodSeconds}`;
  const pinned = known ?? { version: VERSION, serviceId, calendar, plans: {} };
  if (pinned.version > VERSION) throw new Error('The ledger was written by a newer Anon-Pass.');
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
    const hasChanged = plans.has(id) && plans.get(id) !== terms;
    if (hasChanged && (await wasSold(ledger, id))) {
      throw new Error(
        `Vouchers of the plan "${id}" were minted with ${plans.get(id)}. Put that back, as a ` +
          'change would void its passes, and add a plan under a new id.',
      );
    }
    plans.set(id, terms);
  }
  return { version: VERSION, serviceId, calendar, plans: Object.fromEntries(plans) };
}
