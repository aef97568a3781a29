// Which subscriptions the extension can't serve as things are.

import { accessFor } from '../access.ts';
import { showBadge } from '../adapters/badge.ts';
import type { State } from '../policy/state.ts';
import { agent } from './agent.ts';

/** Gives the ids of those without access, and marks the toolbar if any needs the person. */
export async function checkAccess({ sites }: State): Promise<string[]> {
  const subscriptions = await agent.subscriptions().catch(() => undefined);
  const lacking: string[] = [];
  let needsPerson = !subscriptions;
  for (const subscription of subscriptions ?? []) {
    const { serviceId, offeredPlans } = subscription;
    if (!(await chrome.permissions.contains(accessFor(subscription)))) lacking.push(serviceId);
    needsPerson ||= offeredPlans.length > 0 || !sites.some((site) => site.serviceId === serviceId);
  }
  // Without access a site's tabs are hidden from us, so this shows on every tab.
  showBadge(needsPerson || lacking.length > 0 ? 'attention' : 'none');
  return lacking;
}
