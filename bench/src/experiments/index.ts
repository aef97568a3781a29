// Every experiment, at the size of a full run times `scale`.

import { measureCards } from '../card.ts';
import { stopChildren } from '../load/children.ts';
import { regulars } from '../load/crowd.ts';
import { measureColdPage } from './cold-page.ts';
import { measureEpochs } from './epochs.ts';
import { measureFeatures } from './features.ts';
import { measureInPage } from './in-page.ts';
import { measureLatency } from './latency.ts';
import { measureListeners } from './listeners.ts';
import { measureMembers } from './members.ts';
import { measureOpenPage } from './open-page.ts';
import { measureOperations, measurePeers } from './operations.ts';
import { measureOverload } from './overload.ts';
import { measureProxy } from './proxy.ts';
import { measureRequests } from './requests.ts';
import { measureScale } from './scale.ts';
import { measureSpends } from './spends.ts';
import { measureThroughput } from './throughput.ts';

/** Scales a full run's count down to this run's, rounding up. */
type Sized = (full: number) => number;

/** Ends the servers that it started, so that they take nothing from the next measurement. */
function thenStopServers<Result>(measuring: Promise<Result>): Promise<Result> {
  return measuring.finally(stopChildren);
}

const MANY_SESSIONS = 100_000;

/** What is timed in this process comes first, while its heap is small. */
export const EXPERIMENTS = {
  peers: (n: Sized) => measurePeers(n(60)),
  operations: (n: Sized) => measureOperations(n(7)),
  cards: (n: Sized) => measureCards({ samples: n(7) }),
  coldPage: (n: Sized) => measureColdPage(n(3)),
  inPage: (n: Sized) => measureInPage(n(5)),
  openPage: (n: Sized) => measureOpenPage(n(4)),
  spends: (n: Sized) => measureSpends(n(10_000)),
  features: (n: Sized) => measureFeatures(Math.max(100, n(1000))),
  proxy: (n: Sized) => measureProxy(n(16)),
  requests: (n: Sized) => measureRequests(n(20_000), n(240)),
  listeners: async (n: Sized) => ({
    reup: await thenStopServers(measureListeners(n(12_000), 'reup')),
    login: await measureListeners(n(12_000), 'login'),
  }),
  epochs: (n: Sized) => measureEpochs(n(250), Math.max(20, n(100))),
  overload: (n: Sized) =>
    measureOverload({ seconds: Math.max(2, n(5)), connections: 3000, reupsPerLogin: 0 }),
  flood: (n: Sized) =>
    measureOverload({ seconds: Math.max(2, n(5)), connections: n(9000), reupsPerLogin: 0.05 }),
  throughput: (n: Sized) => measureThroughput(n(10_000)),
  latency: (n: Sized) => measureLatency(n(1000)),
  membersSqlite: (n: Sized) => measureMembers('sqlite', n(1_000_000)),
  membersRedis: (n: Sized) => measureMembers('redis', n(1_000_000)),
  scale: async (n: Sized) => ({
    memory: await thenStopServers(measureScale('memory', n(10_000), n(MANY_SESSIONS))),
    redis: await measureScale('redis', n(10_000), n(30_000)),
  }),
};

/** `epochs` times nothing and mostly waits, so the sessions for `scale` are made meanwhile. */
export function run(name: ExperimentName, share: number, all: readonly ExperimentName[]) {
  const n: Sized = (full) => Math.ceil(full * share);
  const meanwhile = name === 'epochs' && all.includes('scale') && regulars(n(MANY_SESSIONS));
  return Promise.all([EXPERIMENTS[name](n), meanwhile]).then(([result]) => result);
}

export type ExperimentName = keyof typeof EXPERIMENTS;
export type Results = { [Name in ExperimentName]: Awaited<ReturnType<(typeof EXPERIMENTS)[Name]>> };

/** The experiments of a quick run, each with the share of its full size that the targets need. */
export const QUICK_SCALE = {
  peers: 0.35,
  coldPage: 0.3,
  inPage: 0.4,
  proxy: 0.3,
  requests: 0.3,
  overload: 0.6,
  flood: 1,
  spends: 0.3,
  openPage: 0.5,
  membersSqlite: 1,
};
