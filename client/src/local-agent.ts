// The agent on Node's clock and connections, with its wallet in a file.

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
} from '../../agent/src/node.ts';
import { connectorError, createConnector } from './connector.ts';
import { type ProxyChoice, proxyChoiceOf } from './proxy-choice.ts';
import { walletFile } from './wallet-file.ts';

/** Gives each channel a connection pool of its own, so that a server can't link two channels. */
function openChannel(chooseProxy: ProxyChoice): Channel {
  const dispatcher = new ConnectionPool({ connect: createConnector(chooseProxy) });
  return fetchChannel(
    (url, init) =>
      fetch(url, { ...(init as RequestInit), dispatcher }).catch((error: unknown) => {
        throw connectorError(error) ?? error;
      }) as Promise<Response>,
    () => void dispatcher.destroy(),
  );
}

export function localAgent(walletPath: string, chooseProxy = proxyChoiceOf(walletPath)): Agent {
  return createAgent({
    storage: walletFile(walletPath),
    clock: systemClock,
    random: randomBytes,
    openChannel: () => openChannel(chooseProxy),
    loadSuite,
    handlesOnions: true,
  });
}

export async function subscriptionFor(agent: Agent, url: string): Promise<Subscription> {
  const { origin } = new URL(url);
  const all = await agent.subscriptions();
  // Any service can list an origin, so the one that was subscribed to there comes first.
  const found =
    all.find(({ site }) => site === origin) ?? all.find(({ origins }) => origins.includes(origin));
  if (found) return found;
  const message = `The wallet has no subscription for ${origin}. Redeem a voucher first. If one of your sites has moved there, run: anonpass subscribe ${origin} --wallet FILE`;
  throw Object.assign(new AnonPassError('not_subscribed'), { message });
}
