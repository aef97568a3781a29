// Runs the policy, a pure function that decides on logins, wipes and page loads. This holds its
// state, feeds it one event at a time, and carries out the effects that it returns.

import { showBadges } from '../adapters/badge.ts';
import { findTabs, snapshotBrowser } from '../adapters/browser-snapshot.ts';
import { adapter } from '../adapters/index.ts';
import { registerContentScript } from '../adapters/pages.ts';
import { hideOwnOrigin } from '../adapters/rules.ts';
import { createQueue, skipIfUnchanged } from '../adapters/tasks.ts';
import type { Policy } from '../adapters/types.ts';
import { applyUniformBrowser } from '../adapters/uniform-browser.ts';
import type { Failure } from '../model.ts';
import { isSiteUrl } from '../policy/context.ts';
import type {
  BrowserSnapshot,
  Event,
  Navigation,
  NavigationDecision,
  WalletFacts,
} from '../policy/events.ts';
import { decide } from '../policy/index.ts';
import { emptyState, originsOf, scopeOf } from '../policy/state.ts';
import { failEffect, runEffect } from './effects.ts';
import { toFailure } from './failures.ts';
import { placeCookie } from './sessions.ts';
import { loadState, saveState } from './storage.ts';
import { readWalletFacts } from './wallet-facts.ts';

/** Each refresh calls the browser's API, which keeps the worker alive as no timer or fetch does. */
const REFRESH_MS = 1000;
const RECOVERY_ALARM = 'presence';

export interface PolicyRunner extends Policy {
  snapshot(): Promise<BrowserSnapshot>;
  /** Why the site's request rules could not be applied, so that it stays blocked. */
  faultOf(serviceId: string): Failure | undefined;
  /** Call it when permissions or subscriptions have changed. */
  reloadWalletFacts(): Promise<void>;
}

export function createPolicyRunner(): PolicyRunner {
  let state = emptyState();
  let wallet: WalletFacts = { lacksAccess: [], consent: {} };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let queuedRefresh: Promise<void> | undefined;
  let faults: ReadonlyMap<string, Failure> = new Map();
  const pendingNavigations = new Map<string, (decision: NavigationDecision) => void>();
  const serially = createQueue();
  const takeSnapshot = () => snapshotBrowser(state, wallet);
  // If the browser kills the worker while it is needed, this alarm starts another.
  const setRecoveryAlarm = skipIfUnchanged(async (wanted: boolean) =>
    wanted
      ? chrome.alarms.create(RECOVERY_ALARM, { periodInMinutes: 0.5 })
      : chrome.alarms.clear(RECOVERY_ALARM),
  );

  /** Stores the state and applies it to the browser. Returns why each blocked site is blocked. */
  async function enforce(snapshot: BrowserSnapshot): Promise<ReadonlyMap<string, Failure>> {
    const [closed] = await Promise.all([
      adapter.enforce(state, snapshot),
      saveState(state),
      registerContentScript(state.sites.flatMap(scopeOf)),
      applyUniformBrowser(state.settings.uniformBrowser && state.sites.flatMap(originsOf)),
      // A cookie that can't be set blocks nothing: the site will refuse the page, which is shown.
      ...state.sites.map((site) => placeCookie(site, snapshot).catch(reportError)),
    ]);
    showBadges(state, snapshot);
    return new Map([...closed].map(([serviceId, code]) => [serviceId, { code }]));
  }

  /** Handles one event. The new state takes force before any of its effects runs. */
  async function step(event: Event): Promise<void> {
    const snapshot = await takeSnapshot();
    const result = decide(state, event, snapshot);
    state = result.state;
    clearTimeout(timer);
    if (result.needsClock)
      timer = setTimeout(() => policy.dispatch({ type: 'refresh' }), REFRESH_MS);
    void setRecoveryAlarm(result.needsClock);
    faults = await enforce(snapshot).catch(
      (error: unknown) =>
        new Map(state.sites.map(({ serviceId }) => [serviceId, toFailure(error)])),
    );
    for (const effect of result.effects) {
      if (effect.type === 'release') {
        pendingNavigations.get(effect.id)?.(effect.decision);
        continue;
      }
      const fault = 'serviceId' in effect && faults.get(effect.serviceId);
      if (fault && failEffect(policy, effect, fault)) continue;
      await runEffect(policy, effect).catch(reportError);
    }
  }

  /** Resolves when the policy releases this navigation, which may be several events later. */
  function askPolicy(
    serviceId: string,
    navigation: Omit<Navigation, 'id'>,
  ): Promise<NavigationDecision> {
    const id = crypto.randomUUID();
    const { promise, resolve, reject } = Promise.withResolvers<NavigationDecision>();
    pendingNavigations.set(id, resolve);
    policy
      .dispatch({ type: 'navigation', serviceId, navigation: { ...navigation, id } })
      .catch(reject);
    return promise.finally(() => pendingNavigations.delete(id));
  }

  async function start(): Promise<void> {
    const [loaded] = await Promise.all([loadState(), hideOwnOrigin(), adapter.start()]);
    const { browserStarted } = loaded;
    state = loaded.state;
    wallet = await readWalletFacts(state);
    const found = browserStarted ? await findTabs(state) : [];
    await step({ type: 'workerStarted', browserStarted, found });
    adapter.retryMissedTabs(policy, found);
  }

  const ready = serially(start);
  const enqueue = (work: () => Promise<void>) => serially(() => ready.then(work));
  const policy: PolicyRunner = {
    ready,
    snapshot: takeSnapshot,
    state: () => state,
    faultOf: (serviceId) => faults.get(serviceId),
    siteAt: (url) => state.sites.find((site) => isSiteUrl(site, url)),

    dispatch(event) {
      if (event.type !== 'refresh') return enqueue(() => step(event));
      // A refresh that is still queued will see the same changes, so one is enough.
      queuedRefresh ??= enqueue(async () => {
        queuedRefresh = undefined;
        if (state.sites.length > 0) await step(event);
      });
      return queuedRefresh;
    },

    async ask(serviceId, navigation) {
      // A refresh tries to apply the site's request rules again.
      if (faults.has(serviceId)) await policy.dispatch({ type: 'refresh' });
      if (!faults.has(serviceId)) {
        const decision = await askPolicy(serviceId, navigation);
        if (decision.kind === 'stop' || !faults.has(serviceId)) return decision;
      }
      // Without its rules no page of the site may load, so the gate page explains the fault.
      const page = { name: 'gate', url: navigation.url, login: false } as const;
      return navigation.gate ? { kind: 'wait', reason: 'failure' } : { kind: 'show', page };
    },

    reloadWalletFacts: () =>
      enqueue(async () => {
        wallet = await readWalletFacts(state);
        await step({ type: 'refresh' });
      }),
  };
  return policy;
}
