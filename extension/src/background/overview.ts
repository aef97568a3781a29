// What the extension's pages show. It never includes a cookie or any other part of the wallet.

import type { Subscription } from '../../../agent/src/types.ts';
import { accessFor, accessWanted } from '../access.ts';
import type { Failure, Overview, SessionView, SiteView } from '../model.ts';
import type { World } from '../policy/events.ts';
import { awaitsPrivateTabs } from '../policy/identity.ts';
import { isStrict, type Site, type State } from '../policy/state.ts';
import { isOfSite } from '../policy/turn.ts';
import { agent } from './agent.ts';
import { toFailure } from './failures.ts';

function sessionView(site: Site | undefined): SessionView {
  if (!site) return { status: 'idle' };
  if (site.paused) return { status: 'paused' };
  const { session } = site.visit;
  if (session.status !== 'live') return session;
  const { upgradeAt, plan, disclosed } = session;
  if (upgradeAt) return { status: 'waiting', reason: 'upgrade', until: upgradeAt };
  return { status: 'live', plan, disclosed };
}

async function failureOf(subscription: Subscription, site?: Site): Promise<Failure | undefined> {
  if (!site) return { code: 'setup_needed' };
  if (subscription.origins.some((origin) => !site.origins.includes(origin))) {
    return site.visit.failure?.origins ? site.visit.failure : { code: 'setup_needed' };
  }
  if (!(await chrome.permissions.contains(accessFor(subscription))))
    return { code: 'access_needed' };
  return site.visit.failure;
}

function obstacleOf(site: Site | undefined, world: World): SiteView['obstacle'] {
  if (!site || !isStrict(site)) return undefined;
  if (!world.privateAllowed) return 'private_access';
  return awaitsPrivateTabs({ site, world }) ? 'private_tabs' : undefined;
}

async function siteView(state: State, world: World, subscription: Subscription): Promise<SiteView> {
  const site = state.sites.find(({ serviceId }) => serviceId === subscription.serviceId);
  const wanted = accessWanted(
    { ...subscription, level: site?.level },
    state.settings.proxyPort !== null,
  );
  const others = world.tabs.filter(
    ({ isPrivate, url }) => isPrivate && !(site && isOfSite(site, url)),
  );
  return {
    ...subscription,
    mode: site?.mode ?? 'visit',
    level: site?.level ?? 'everyday',
    session: sessionView(site),
    failure: await failureOf(subscription, site),
    asked: site?.visit.needs?.attributes ?? [],
    resumed: site?.visit.resumed ?? false,
    named: site?.identity.named ?? false,
    fullAccess: await chrome.permissions.contains(wanted),
    obstacle: obstacleOf(site, world),
    otherPrivateTabs: others.length,
  };
}

export async function overview(state: State, world: World): Promise<Overview> {
  const { settings } = state;
  try {
    const subscriptions = await agent.subscriptions();
    return {
      settings,
      sites: await Promise.all(subscriptions.map((s) => siteView(state, world, s))),
    };
  } catch (error) {
    return { settings, sites: [], failure: toFailure(error) };
  }
}
