// Holds the policy's state, and feeds it one event at a time.

import { showBadges } from '../adapters/badge.ts';
import { adapter } from '../adapters/index.ts';
import { runPageScriptAt } from '../adapters/pages.ts';
import { hideOwnOrigin } from '../adapters/rules.ts';
import { createQueue, whenChanged } from '../adapters/tasks.ts';
import type { Host } from '../adapters/types.ts';
import { applyUniformBrowser } from '../adapters/uniform-browser.ts';
import { findTabs, lookAround } from '../adapters/world.ts';
import type { Event, Verdict, WalletFacts, World } from '../policy/events.ts';
import { decide } from '../policy/index.ts';
import { emptyState, originsOf } from '../policy/state.ts';
import { isOfSite } from '../policy/turn.ts';
import { carryOut } from './effects.ts';
import { placeCookie } from './sessions.ts';
import { loadState, saveState } from './storage.ts';
import { readWalletFacts } from './wallet-facts.ts';

/** Each look calls the browser's API, which keeps the worker alive as no timer or fetch does. */
const LOOK_MS = 1000;
const RECOVERY_ALARM = 'presence';

export interface Background extends Host {
  world(): Promise<World>;
  /** Call it when permissions or subscriptions have changed. */
  reviewAccess(): Promise<void>;
}

export function createHost(): Background {
  let state = emptyState();
  let wallet: WalletFacts = { lacksAccess: [], consent: {} };
  let timer: ReturnType<typeof setTimeout> | undefined;
  let queuedLook: Promise<void> | undefined;
  const waiting = new Map<string, (verdict: Verdict) => void>();
  const inTurn = createQueue();
  const world = () => lookAround(state, wallet);
  // If the worker is killed all the same, the alarm starts another.
  const keepAlarm = whenChanged(async (wanted: boolean) =>
    wanted
      ? chrome.alarms.create(RECOVERY_ALARM, { periodInMinutes: 0.5 })
      : chrome.alarms.clear(RECOVERY_ALARM),
  );

  async function enforce(now: World): Promise<void> {
    const origins = state.sites.flatMap(originsOf);
    await Promise.all([
      saveState(state),
      adapter.enforce(state, now),
      runPageScriptAt(origins),
      applyUniformBrowser(state.settings.uniformBrowser && origins),
      // A cookie that can't be set shows as a refusal.
      ...state.sites.map((site) => placeCookie(site, now).catch(reportError)),
    ]);
    showBadges(state, now);
  }

  async function step(event: Event): Promise<void> {
    const now = await world();
    const decision = decide(state, event, now);
    state = decision.state;
    clearTimeout(timer);
    if (decision.needsClock) timer = setTimeout(() => host.dispatch({ type: 'look' }), LOOK_MS);
    void keepAlarm(decision.needsClock);
    // Without its barriers in force, no page may go on.
    const enforced = await enforce(now).then(() => true, reportError);
    for (const effect of decision.effects) {
      if (effect.type !== 'release') await carryOut(host, effect).catch(reportError);
      else waiting.get(effect.id)?.(enforced ? effect.verdict : { kind: 'stop' });
    }
  }

  async function start(): Promise<void> {
    const [loaded] = await Promise.all([loadState(), hideOwnOrigin(), adapter.start()]);
    const { browserStarted } = loaded;
    state = loaded.state;
    wallet = await readWalletFacts(state);
    const found = browserStarted ? await findTabs(state) : [];
    await step({ type: 'workerStarted', browserStarted, found });
    adapter.takeUp(host, found);
  }

  const ready = inTurn(start);
  const enqueue = (work: () => Promise<void>) => inTurn(() => ready.then(work));
  const host: Background = {
    ready,
    world,
    state: () => state,
    siteAt: (url) => state.sites.find((site) => isOfSite(site, url)),

    dispatch(event) {
      if (event.type !== 'look') return enqueue(() => step(event));
      // A look that has yet to begin will see whatever this one is about.
      queuedLook ??= enqueue(async () => {
        queuedLook = undefined;
        if (state.sites.length > 0) await step(event);
      });
      return queuedLook;
    },

    async ask(serviceId, navigation) {
      const id = crypto.randomUUID();
      const { promise, resolve, reject } = Promise.withResolvers<Verdict>();
      waiting.set(id, resolve);
      host
        .dispatch({ type: 'navigation', serviceId, navigation: { ...navigation, id } })
        .catch(reject);
      return promise.finally(() => waiting.delete(id));
    },

    reviewAccess: () =>
      enqueue(async () => {
        wallet = await readWalletFacts(state);
        await step({ type: 'look' });
      }),
  };
  return host;
}
