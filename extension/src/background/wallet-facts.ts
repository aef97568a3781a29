// What the policy needs to know of the wallet.

import type { Subscription } from '../../../agent/src/types.ts';
import { minimumAccess, standardAccess } from '../access.ts';
import { showBadge } from '../adapters/badge.ts';
import type { WalletFacts } from '../policy/events.ts';
import type { State } from '../policy/state.ts';
import { agent } from './agent.ts';

export function hasDomainAccess(subscription: Subscription): Promise<boolean> {
  return chrome.permissions.contains({ origins: standardAccess(subscription).origins });
}

/**
 * Reads which services lack host permissions, and which attributes the person agreed to show. Also
 * puts a warning on the toolbar button if any subscription needs the person.
 */
export async function readWalletFacts({ sites }: State): Promise<WalletFacts> {
  const subscriptions = await agent.subscriptions().catch(() => undefined);
  const lacking: string[] = [];
  let needsAttention = !subscriptions;
  for (const subscription of subscriptions ?? []) {
    const { serviceId, offeredPlans, stop } = subscription;
    if (!(await chrome.permissions.contains(minimumAccess(subscription)))) lacking.push(serviceId);
    const isManaged = sites.some((site) => site.serviceId === serviceId);
    const awaitsAnswer = stop !== undefined || offeredPlans.length > 0;
    needsAttention ||= !isManaged || awaitsAnswer || !(await hasDomainAccess(subscription));
  }
  // Without access a site's tabs are hidden from us, so this shows on every tab.
  showBadge(needsAttention || lacking.length > 0 ? 'attention' : 'none');
  // With several plans, only a page can say which plan's attributes it wants.
  const withOnePlan = subscriptions?.filter(({ plans }) => plans.length === 1) ?? [];
  const consent = withOnePlan.map(({ serviceId, consent }) => [serviceId, [...consent]]);
  return { lacksAccess: lacking, consent: Object.fromEntries(consent) };
}
