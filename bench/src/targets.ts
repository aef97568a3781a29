import type { Results } from './experiments/index.ts';

interface Target {
  readonly meaning: string;
  readonly bound: '≥' | '≤';
  readonly limit: number;
}

const atLeast = (limit: number, meaning: string): Target => ({ meaning, bound: '≥', limit });
const atMost = (limit: number, meaning: string): Target => ({ meaning, bound: '≤', limit });

export const TARGETS = {
  loginVsSignal: atLeast(8, "CPU to verify libsignal's credential ÷ to verify a login"),
  reupVsLogin: atLeast(3, 'CPU to verify a login ÷ to verify a re-up in a batch'),
  wasmLoginVsSignal: atLeast(
    2.5,
    "CPU to present libsignal's credential natively ÷ to make a login in WASM",
  ),
  publicLoginVsPairing: atMost(
    0.45,
    'CPU to verify a `public` login ÷ for one pairing in mcl-wasm',
  ),
  loginHttpVsFloor: atMost(1.3, 'CPU for a login ÷ (its cryptography + a bare POST)'),
  reupHttpVsBare: atMost(4.5, 'CPU for a re-up ÷ a bare POST'),
  reupRedisVsBare: atMost(7, "CPU for a re-up on Redis, Redis's own included ÷ a bare POST"),
  unguardedVsBare: atMost(1.05, 'CPU for a one-byte GET of an unguarded path ÷ a bare GET'),
  gatewayVsBare: atMost(1.25, 'CPU for a one-byte GET of a guarded path ÷ a bare GET'),
  proxyVsNginx: atLeast(0.4, "The reverse proxy's pages a second ÷ nginx's"),
  overloadGoodput: atLeast(0.6, 'Logins served under threefold overload ÷ capacity'),
  floodGoodput: atLeast(
    0.6,
    'Logins served under a flood from 9,000 connections ÷ capacity, with no re-up refused',
  ),
  spendVsLogin: atMost(1.15, 'CPU to verify a spend ÷ to verify a login'),
  spendRoundTrips: atMost(3.5, 'Time for one request from an allowance, in network round trips'),
  inPageRequestsPerHour: atMost(260, 'Requests an hour that keep an open page logged in'),
  searchGrowth: atMost(2, 'Time to find a member among a million orders ÷ among 10,000'),
  coldPageRoundTrips: atMost(
    5,
    'Time to a first guarded page with the extension, in network round trips',
  ),
  inPageSeconds: atMost(1.5, "Seconds to a returning reader's article, with the in-page client"),
  bytesPerSession: atMost(1200, 'Bytes of memory for each live session, with embedded stores'),
};

export type Key = keyof typeof TARGETS;

export interface Score {
  readonly key: Key;
  readonly value: number;
  readonly quartiles?: readonly [number, number];
  readonly met: boolean;
}

/** A session's memory on the embedded stores, from the largest run that there is. */
export function footprintIn({ requests, scale }: Partial<Results>) {
  return scale?.memory.many.bytesPerSession ?? requests?.bytesPerSession.memory;
}

/** Scores each target that these results measure, and leaves out the rest. */
export function score(results: Partial<Results>): Score[] {
  const { peers, requests, proxy, overload, flood, spends, openPage, coldPage, inPage } = results;
  const members = results.membersSqlite;
  const bytes = footprintIn(results);
  const figures: Partial<Record<Key, Pick<Score, 'value' | 'quartiles'>>> = {
    ...peers?.ratios,
    ...requests?.ratios,
    ...proxy?.ratios,
    ...(overload && { overloadGoodput: { value: overload.goodput } }),
    // Logins that were served at the cost of a running session count for nothing.
    ...(flood && { floodGoodput: { value: flood.reupsRefused.count > 0 ? 0 : flood.goodput } }),
    ...(spends && { spendRoundTrips: { value: spends.roundTrips } }),
    ...(openPage && { inPageRequestsPerHour: { value: openPage.requestsPerHour } }),
    ...(members && { searchGrowth: { value: members.searchGrowth } }),
    ...(coldPage && { coldPageRoundTrips: { value: coldPage.browser } }),
    ...(inPage && { inPageSeconds: { value: inPage.seconds } }),
    ...(bytes && { bytesPerSession: { value: bytes.total } }),
  };
  return (Object.keys(TARGETS) as Key[]).flatMap((key) => {
    const [figure, { bound, limit }] = [figures[key], TARGETS[key]];
    if (!figure) return [];
    return { key, ...figure, met: bound === '≥' ? figure.value >= limit : figure.value <= limit };
  });
}
