// What the extension's own pages may ask of the background.

import * as v from 'valibot';
import type { ServiceSummary } from '../../../agent/src/types.ts';
import { AnonPassError } from '../../../common/src/errors.ts';
import { between } from '../../../common/src/schemas.ts';
import { minimumAccess } from '../access.ts';
import { adapter } from '../adapters/index.ts';
import { openTab } from '../adapters/tabs.ts';
import { pollUntil } from '../adapters/tasks.ts';
import { IDENTITY_MODES, type IdentityMode, LEVELS, type Level, type Settings } from '../model.ts';
import type { Navigation, NavigationDecision, SiteEvent } from '../policy/events.ts';
import { agent, scheduleTopUps } from './agent.ts';
import { ExtensionError } from './failures.ts';
import { overview } from './overview.ts';
import type { PolicyRunner } from './policy-runner.ts';

/** How long the person has to answer the browser's prompt. */
const PROMPT_MS = 120_000;
/** A command waits this long for a wipe. After that, the pages show what the wipe waits for. */
const WIPE_TIMEOUT_MS = 40_000;

const SettingsChange = v.partial(
  v.object({
    proxyPort: v.nullable(between(1, 65_535)),
    savedProxyPort: between(1, 65_535),
    uniformBrowser: v.boolean(),
    idleMinutes: v.pipe(v.number(), v.gtValue(0)),
  }),
);

export function createCommands(policy: PolicyRunner) {
  const siteOf = (id: string) => policy.state().sites.find(({ serviceId }) => serviceId === id);

  async function dispatchToSite(event: SiteEvent): Promise<void> {
    if (!siteOf(event.serviceId)) throw new ExtensionError('setup_needed');
    await policy.dispatch(event);
  }

  /**
   * Resolves to true when the wipe is done or can't go on until the person acts, and to false after
   * `WIPE_TIMEOUT_MS`.
   */
  function waitForWipe(serviceId: string): Promise<boolean> {
    return pollUntil(WIPE_TIMEOUT_MS, () => {
      const site = siteOf(serviceId);
      const waitsForPerson = site?.visit.failure || (site?.level === 'strict' && site.inPrivate);
      return !site?.visit.wipe || Boolean(waitsForPerson && !site.visit.wipe.running);
    });
  }

  /** Hands a site to the policy, which first wipes its data. The person must have agreed. */
  async function startManaging(
    { serviceId, origins }: ServiceSummary,
    afterCheckout = false,
  ): Promise<void> {
    await policy.dispatch({ type: 'manage', serviceId, origins, afterCheckout });
    scheduleTopUps(policy.reloadWalletFacts);
    await Promise.all([waitForWipe(serviceId), policy.reloadWalletFacts()]);
  }

  /** Waits for a change to the wallet, and then lets the policy see the result. */
  async function thenReloadWallet(work: Promise<unknown>): Promise<void> {
    await work;
    await policy.reloadWalletFacts();
  }

  return {
    overview: () => overview(policy),

    async lookUp(url: string) {
      const fault = await adapter.check();
      if (fault) throw new ExtensionError(fault);
      return agent.lookUp(url);
    },

    subscribe: async (url: string, code: string, serviceId: string, acceptMove: boolean) =>
      startManaging(await agent.subscribe(url, code, { serviceId, acceptMove }), true),

    /** Fetches the subscription that this wallet has at a site, as after a recovery code. */
    async restore(url: string, serviceId: string, acceptMove: boolean): Promise<void> {
      const subscription = await agent.topUp(url, { acceptMove });
      if (subscription.serviceId !== serviceId) throw new AnonPassError('service_changed');
      await startManaging(subscription);
    },

    /**
     * Starts managing a subscription that is already in the wallet. The browser's permission prompt
     * closes the popup, so the popup calls this first, and it waits here for the permission.
     */
    async setUp(serviceId: string, origins?: readonly string[]): Promise<void> {
      const subscription = (await agent.subscriptions()).find((s) => s.serviceId === serviceId);
      if (!subscription) throw new AnonPassError('not_subscribed');
      const service = {
        ...subscription,
        origins: [...new Set([...subscription.origins, ...(origins ?? [])])],
      };
      const granted = await pollUntil(PROMPT_MS, () =>
        chrome.permissions.contains(minimumAccess(service)),
      );
      if (!granted) throw new ExtensionError('access_needed');
      await agent.session(serviceId).clearStop();
      await startManaging(service);
    },

    async unsubscribe(serviceId: string): Promise<void> {
      await policy.dispatch({ type: 'remove', serviceId });
      await waitForWipe(serviceId);
      await thenReloadWallet(agent.unsubscribe(serviceId));
    },

    /** Opens a page of a site in a new tab, beside one of ours. */
    visit: (url: string, tabId: number) =>
      openTab(url, tabId, policy.siteAt(url)?.identity.container),

    /** Decides whether the gate page, which is shown during a wait, may go on to `url`. */
    async enter(
      url: string,
      tabId: number,
      gate: Navigation['gate'],
      emptyTab: boolean,
    ): Promise<NavigationDecision> {
      const site = policy.siteAt(url);
      if (!site) return { kind: 'wait', reason: 'failure' };
      const navigation = { tabId, url, method: 'GET', gate, back: false, bySite: false, emptyTab };
      return policy.ask(site.serviceId, navigation);
    },

    /**
     * Logs in again after a failure. It also clears a stop (the agent's refusal to log in to a
     * suspicious service), so only a button may call it.
     */
    async retry(serviceId: string, takeOver: boolean): Promise<void> {
      await thenReloadWallet(agent.session(serviceId).clearStop());
      await dispatchToSite({ type: 'retry', serviceId, takeOver });
    },

    answerDrafts: (serviceId: string, discard: boolean) =>
      dispatchToSite({ type: 'answerDrafts', serviceId, discard }),
    newIdentity: (serviceId: string, tabId: number) =>
      dispatchToSite({ type: 'newIdentity', serviceId, tabId, usingAccount: false }),
    useAccount: (serviceId: string, tabId: number, url?: string) =>
      dispatchToSite({ type: 'newIdentity', serviceId, tabId, usingAccount: true, url }),
    closePrivateTabs: (serviceId: string) =>
      dispatchToSite({ type: 'closePrivateTabs', serviceId }),
    setMode: (serviceId: string, mode: IdentityMode) =>
      dispatchToSite({
        type: 'setMode',
        serviceId,
        mode: v.parse(v.picklist(IDENTITY_MODES), mode),
      }),

    async setLevel(serviceId: string, level: Level, tabId = -1): Promise<void> {
      await dispatchToSite({
        type: 'setLevel',
        serviceId,
        level: v.parse(v.picklist(LEVELS), level),
        tabId,
      });
      await waitForWipe(serviceId);
    },

    changeSettings: (change: Partial<Settings>) =>
      policy.dispatch({ type: 'settings', change: v.parse(SettingsChange, change) }),

    topUp: (url: string) => thenReloadWallet(agent.topUp(url)),
    acceptPlan: (serviceId: string, planId: string) =>
      thenReloadWallet(agent.acceptPlan(serviceId, planId)),
    setConsent: (serviceId: string, names: string[]) =>
      thenReloadWallet(agent.setConsent(serviceId, names)),
    setMirror: (serviceId: string, url: string) => agent.setMirror(serviceId, url || undefined),
    recoveryCode: () => agent.recoveryCode(),
    recover: (code: string) => agent.recover(code),
    exportWallet: (passphrase: string) => agent.exportWallet(passphrase),
    importWallet: (text: string, passphrase: string) =>
      thenReloadWallet(agent.importWallet(text, passphrase)),
  };
}

export type Commands = ReturnType<typeof createCommands>;
