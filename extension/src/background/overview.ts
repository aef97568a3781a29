// What the extension's pages show. It never includes a cookie or any other part of the wallet.

import type { Subscription } from '../../../agent/src/types.ts';
import { maximumAccess, minimumAccess } from '../access.ts';
import type { Failure, Overview, SessionView, SiteView } from '../model.ts';
import { isSiteUrl } from '../policy/context.ts';
import type { BrowserSnapshot } from '../policy/events.ts';
import { awaitsPrivateTabs } from '../policy/identity.ts';
import { shownFailure } from '../policy/session.ts';
import { isStrict, type Site, scopeOf } from '../policy/state.ts';
import { agent } from './agent.ts';
import { toFailure } from './failures.ts';
import type { PolicyRunner } from './policy-runner.ts';
import { hasDomainAccess } from './wallet-facts.ts';

function sessionView(site: Site | undefined): SessionView {
  if (!site) return { status: 'idle' };
  if (site.usingAccount) return { status: 'paused' };
  const { session } = site.visit;
  if (session.status !== 'live') return session;
  const { upgradeAt, plan, disclosed } = session;
  if (upgradeAt) return { status: 'waiting', reason: 'upgrade', until: upgradeAt };
  return { status: 'live', plan, disclosed };
}

/** A subscription's most pressing problem. With no `site`, the policy does not manage it yet. */
async function failureOf(subscription: Subscription, site?: Site): Promise<Failure | undefined> {
  if (!site) return { code: 'setup_needed' };
  if (subscription.stop) return { ...subscription.stop, stopped: true };
  if (subscription.origins.some((origin) => !site.origins.includes(origin))) {
    return { code: 'setup_needed' };
  }
  if (!(await chrome.permissions.contains(minimumAccess(subscription))))
    return { code: 'access_needed' };
  return shownFailure(site);
}

/** What the person must do before the site's identity can start or change, if anything. */
function obstacleOf(site: Site | undefined, browserState: BrowserSnapshot): SiteView['obstacle'] {
  if (site?.visit.pendingChange) return 'drafts';
  if (!site || !isStrict(site)) return undefined;
  if (!browserState.privateAllowed) return 'private_access';
  return awaitsPrivateTabs({ site, browserState }) ? 'private_tabs' : undefined;
}

async function siteView(
  policy: PolicyRunner,
  browserState: BrowserSnapshot,
  subscription: Subscription,
): Promise<SiteView> {
  const state = policy.state();
  const site = state.sites.find(({ serviceId }) => serviceId === subscription.serviceId);
  const wanted = maximumAccess(
    { ...subscription, level: site?.level },
    state.settings.proxyPort !== null,
  );
  const otherPrivateTabs = browserState.tabs.filter(
    ({ isPrivate, url }) => isPrivate && !(site && isSiteUrl(site, url)),
  );
  return {
    ...subscription,
    scope: site ? scopeOf(site) : subscription.origins,
    mode: site?.mode ?? 'visit',
    level: site?.level ?? 'everyday',
    session: sessionView(site),
    failure: policy.faultOf(subscription.serviceId) ?? (await failureOf(subscription, site)),
    asked: site?.visit.needs?.attributes ?? [],
    resumed: site?.visit.resumed ?? false,
    outgrewWipe: Boolean(site?.identity.outgrewWipe) && site?.level === 'everyday',
    closingTabs: browserState.tabs.some(({ id }) => site?.visit.wipe?.closing.includes(id)),
    domainAccess: await hasDomainAccess(subscription),
    named: site?.identity.named ?? false,
    fullAccess: await chrome.permissions.contains(wanted),
    obstacle: obstacleOf(site, browserState),
    otherPrivateTabs: otherPrivateTabs.length,
  };
}

export async function overview(policy: PolicyRunner): Promise<Overview> {
  const browserState = await policy.snapshot();
  const { settings } = policy.state();
  try {
    const subscriptions = await agent.subscriptions();
    return {
      settings,
      sites: await Promise.all(subscriptions.map((s) => siteView(policy, browserState, s))),
    };
  } catch (error) {
    return { settings, sites: [], failure: toFailure(error) };
  }
}
