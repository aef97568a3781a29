// The CPU that a request costs over HTTP, beside a Fastify app that does nothing.

import { messagesOf, regulars } from '../load/crowd.ts';
import { watchMemory } from '../load/footprint.ts';
import { type Cost, REQUESTS_IN_FLIGHT, type Server, type Store } from '../load/server.ts';
import { FIRST_EPOCH } from '../load/service.ts';
import type { Message } from '../load/subscribers.ts';
import { startBare, startWarm } from '../load/warm-up.ts';
import { protocolTimers, ticketTimers } from '../protocol-timers.ts';
import { interleave, mapValues, part } from '../rounds.ts';
import { mean, ratioOf } from '../stats.ts';

const BURST = 2500;
const VISITS_PER_BURST = 6;
/** Reading the memory ran the collector, after which V8 compiles the hot code again. */
const WARM_UP_ROUNDS = 10;
/** For the same reason, the first logins are sent twice and not timed. */
const WARM_UP_LOGINS = 3000;
const CRYPTOGRAPHY_CALLS = 100;

const totals = (costs: readonly Cost[]): number[] => costs.map((c) => c.server + c.redis);

function meanCost(costs: readonly Cost[]) {
  const [server, redis] = [costs.map((c) => c.server), costs.map((c) => c.redis)];
  return { server: mean(server), redis: mean(redis) };
}

/**
 * Times logins, and also their `floor`, the least that one could cost: a bare POST plus verifying a
 * proof and signing a ticket. All are in CPU microseconds.
 */
async function timeLogins(all: readonly Message[], bare: Server, stores: Record<Store, Server>) {
  const [{ verifyLogin }, { signTicket }] = [await protocolTimers('keyed'), await ticketTimers()];
  const cryptography: number[] = [];
  const race = (rounds: number, burst: (round: number) => Message[]) =>
    interleave(rounds, {
      bare(round) {
        cryptography[round] =
          1000 * (verifyLogin(CRYPTOGRAPHY_CALLS) + signTicket(CRYPTOGRAPHY_CALLS));
        return bare.post(burst(round));
      },
      ...mapValues(stores, (server) => (round: number) => server.present(burst(round))),
    });
  const early = all.slice(0, Math.min(WARM_UP_LOGINS, all.length / 2));
  await race(2, () => early);
  const timed = all.slice(early.length);
  const rounds = Math.max(2, Math.ceil(timed.length / BURST));
  const logins = await race(rounds, (round) => part(timed, round, rounds));
  const floor = totals(logins.bare).map((post, round) => post + (cryptography[round] as number));
  return { logins, cryptography, floor };
}

export async function measureRequests(sessions: number, visitRounds: number) {
  const members = await regulars(sessions);
  const bare = await startBare();
  const stores = await startWarm({ memory: {}, redis: { store: 'redis' } });
  const footprints = {
    memory: await watchMemory(stores.memory),
    redis: await watchMemory(stores.redis),
  };

  const rounds = Math.ceil(sessions / BURST);
  const burstOf = (step: number, round: number) => messagesOf(part(members, round, rounds), step);
  const everyStore = (step: number) =>
    mapValues(stores, (server) => (round: number) => server.present(burstOf(step, round)));
  const { logins, cryptography, floor } = await timeLogins(messagesOf(members, 0), bare, stores);
  const reups = { bare: [] as Cost[], memory: [] as Cost[], redis: [] as Cost[] };
  const firstVisits = { memory: [] as Cost[], redis: [] as Cost[] };
  for (const step of [1, 2]) {
    for (const store of ['memory', 'redis'] as const) {
      await stores[store].stopClockInEpoch(FIRST_EPOCH + step - 1);
      firstVisits[store].push(await stores[store].visit(members));
    }
    const costs = await interleave(rounds, {
      bare: (round) => bare.post(burstOf(step, round)),
      ...everyStore(step),
    });
    for (const name of ['bare', 'memory', 'redis'] as const) reups[name].push(...costs[name]);
  }
  const bytes = {
    memory: await footprints.memory(sessions),
    redis: await footprints.redis(sessions),
  };

  // As many readers as connections, each loading one page's resources after another.
  const readers = members.slice(0, REQUESTS_IN_FLIGHT);
  const read = {
    ...mapValues({ bare, ...stores }, (server) => () => server.visit(readers, VISITS_PER_BURST)),
    unguarded: () => stores.memory.visit(readers, VISITS_PER_BURST, '/unguarded/1'),
    unguardedOnRedis: () => stores.redis.visit(readers, VISITS_PER_BURST, '/unguarded/1'),
  };
  await interleave(WARM_UP_ROUNDS, read);
  const visits = await interleave(visitRounds, read);

  return {
    sessions,
    microseconds: {
      login: mapValues(logins, meanCost),
      loginCryptography: mean(cryptography),
      reup: mapValues(reups, meanCost),
      visit: mapValues(visits, meanCost),
      firstVisit: mapValues(firstVisits, meanCost),
    },
    bytesPerSession: bytes,
    ratios: {
      loginHttpVsFloor: ratioOf(totals(logins.memory), floor, mean),
      reupHttpVsBare: ratioOf(totals(reups.memory), totals(reups.bare), mean),
      reupRedisVsBare: ratioOf(totals(reups.redis), totals(reups.bare), mean),
      unguardedVsBare: ratioOf(totals(visits.unguarded), totals(visits.bare), mean),
      gatewayVsBare: ratioOf(totals(visits.memory), totals(visits.bare), mean),
    },
  };
}
