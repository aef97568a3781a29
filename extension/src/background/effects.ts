// Carries out what the policy decides.

import {
  dropCachedRefusals,
  retryElements,
  runInPage,
  unregisterWorkers,
} from '../adapters/in-page.ts';
import { adapter } from '../adapters/index.ts';
import { closeTab, loadInNewTab, openPrivateTab, openTab, showPage } from '../adapters/tabs.ts';
import { ignoreIfClosed } from '../adapters/tasks.ts';
import { awaitLateReplies } from '../adapters/traffic.ts';
import type { Policy } from '../adapters/types.ts';
import type { Failure } from '../model.ts';
import type { Effect } from '../policy/events.ts';
import { wipeRequestOf } from '../policy/identity.ts';
import { agent } from './agent.ts';
import { toFailure } from './failures.ts';
import { leave, logIn, lookUp } from './sessions.ts';

/** Wipes a site's data, and tells the policy the id and container of the next identity. */
async function wipe(policy: Policy, effect: Extract<Effect, { type: 'wipe' }>): Promise<void> {
  const { serviceId, request, withContainer } = effect;
  try {
    // The first pass stops service workers. The second removes what late replies have stored, also
    // at origins that were reported meanwhile.
    await adapter.wipe({ ...request, bucketsAt: [] });
    await awaitLateReplies(serviceId, request.level);
    const site = policy.state().sites.find((each) => each.serviceId === serviceId);
    await adapter.wipe({ ...(site ? wipeRequestOf(site) : request), level: request.level });
    const container = withContainer
      ? await adapter.containers?.create(request.origins[0] ?? location.origin)
      : undefined;
    await policy.dispatch({ type: 'wiped', serviceId, identity: crypto.randomUUID(), container });
  } catch (error) {
    await policy.dispatch({ type: 'wipeFailed', serviceId, failure: toFailure(error) });
  }
}

/** Loads a page in a blank private tab once the policy allows it, and otherwise closes that tab. */
async function loadInPrivate(policy: Policy, tabId: number, url: string): Promise<void> {
  const serviceId = policy.siteAt(url)?.serviceId;
  if (!serviceId) return;
  const navigation = { tabId, url, method: 'GET', back: false, bySite: true, emptyTab: true };
  const decision = await policy.ask(serviceId, navigation);
  if (decision.kind === 'proceed') return loadInNewTab(tabId, url);
  if (decision.kind === 'show') await showPage(tabId, decision.page);
  await ignoreIfClosed(chrome.tabs.remove(tabId));
}

async function reload(tabId: number): Promise<void> {
  await runInPage(tabId, dropCachedRefusals);
  // This also goes past a service worker that has kept the paywall.
  await ignoreIfClosed(chrome.tabs.reload(tabId, { bypassCache: true }));
}

async function retryResources(tabId: number, urls: readonly string[]): Promise<void> {
  await runInPage(tabId, dropCachedRefusals);
  await runInPage(tabId, retryElements, { args: [[...urls]] });
}

/**
 * Reports a login or wipe as failed without running it, as neither is safe while a site's request
 * rules are not in force. Returns false for any other effect, which may still run.
 */
export function failEffect(policy: Policy, effect: Effect, failure: Failure): boolean {
  if (effect.type === 'logIn') {
    const { serviceId, attempt } = effect;
    void policy.dispatch({ type: 'loginEnded', serviceId, attempt, failure });
    return true;
  }
  if (effect.type === 'wipe') {
    void policy.dispatch({ type: 'wipeFailed', serviceId: effect.serviceId, failure });
    return true;
  }
  return false;
}

/**
 * Resolves when the next effect may follow. Whatever could wait for a page, a person or the
 * network goes on by itself, and tells the policy how it went.
 */
export async function runEffect(policy: Policy, effect: Exclude<Effect, { type: 'release' }>) {
  switch (effect.type) {
    case 'openTab':
      return openTab(effect.page, effect.beside, effect.store);
    case 'openPrivateTab':
      return void loadInPrivate(policy, await openPrivateTab(), effect.url);
    case 'closeTab':
      return void closeTab(effect.tabId);
    case 'reload':
      return void reload(effect.tabId);
    case 'retryResources':
      return void retryResources(effect.tabId, effect.urls);
    case 'unregisterWorkers':
      return void runInPage(effect.tabId, unregisterWorkers);
    case 'removeContainer':
      return void adapter.containers?.remove(effect.store);
    case 'logIn':
      return void logIn(policy, effect);
    case 'lookUp':
      return void lookUp(policy, effect);
    case 'leave':
      return void leave(policy, effect.serviceId, effect.contactAt);
    case 'endSession':
      return agent.session(effect.serviceId).end(effect.contactAt);
    case 'wipe':
      return void wipe(policy, effect);
  }
}
