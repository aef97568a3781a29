import { randomBytes } from 'node:crypto';
import { Agent as ConnectionPool, fetch, type RequestInit } from 'undici';
import {
  type Agent,
  AnonPassError,
  type Channel,
  createAgent,
  fetchChannel,
  loadSuite,
  type Subscription,
  systemClock,
} from '../../../agent/src/node.ts';
import { printable } from '../printable.ts';
import { walletFile } from './wallet-file.ts';

/** Each pool has its own connections and its own cache of TLS sessions. */
function openChannel(): Channel {
  const dispatcher = new ConnectionPool();
  return fetchChannel(
    (url, init) => fetch(url, { ...(init as RequestInit), dispatcher }) as Promise<Response>,
    () => void dispatcher.destroy(),
  );
}

export function localAgent(walletPath: string): Agent {
  const storage = walletFile(walletPath);
  return createAgent({ storage, clock: systemClock, random: randomBytes, openChannel, loadSuite });
}

export async function subscriptionFor(agent: Agent, url: string): Promise<Subscription> {
  const { origin } = new URL(url);
  const all = await agent.subscriptions();
  // Any service can list an origin, so the one that was subscribed to there comes first.
  const found =
    all.find(({ site }) => site === origin) ?? all.find(({ origins }) => origins.includes(origin));
  if (found) return found;
  throw new AnonPassError(
    'not_subscribed',
    `The wallet has nothing for ${origin}. If a site of yours has moved there, run: anonpass subscribe ${origin} --wallet FILE.`,
  );
}

function offerLines({ site, offeredPlans }: Subscription): string[] {
  return offeredPlans.map(
    ({ id, name }) =>
      `  The publisher offers the plan ${name}. If you expected that, run: anonpass wallet accept-plan ${site} ${id} --wallet FILE`,
  );
}

export function describeSubscription(subscription: Subscription): string {
  const { name, site, plans, passesEndAt } = subscription;
  const moment = (time: number): string => new Date(Math.min(time, 8.64e15)).toISOString();
  return printable([
    `${name} (${site})`,
    ...plans.map((plan) => `  ${plan.name}, until ${moment(plan.endsAt)}`),
    passesEndAt ? `  Passes in hand until ${moment(passesEndAt)}` : '  No pass is due yet',
    ...offerLines(subscription),
  ]);
}

/** Empty unless a plan waits for the person's word. */
export async function describeOffers(agent: Agent, serviceId: string): Promise<string> {
  const found = (await agent.subscriptions()).find((each) => each.serviceId === serviceId);
  return found ? printable(offerLines(found)) : '';
}

/** Adds the plans on offer to an error that one of them might cure. */
export async function explainOffers(
  agent: Agent,
  serviceId: string,
  error: unknown,
): Promise<unknown> {
  if (error instanceof AnonPassError && ['no_pass', 'plan_required'].includes(error.code)) {
    error.message = `${error.message}\n${await describeOffers(agent, serviceId)}`.trimEnd();
  }
  return error;
}
