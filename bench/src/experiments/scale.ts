// Whether a request or a session costs more when there are many sessions. Servers of every size
// run side by side, and take turns at bursts of one length.

import { type Member, messagesOf, regulars } from '../load/crowd.ts';
import { watchMemory } from '../load/footprint.ts';
import type { Cost, Server, Store } from '../load/server.ts';
import { FIRST_EPOCH } from '../load/service.ts';
import { startWarm } from '../load/warm-up.ts';
import { interleave, mapValues, part } from '../rounds.ts';
import { mean } from '../stats.ts';

const ROUNDS = 4;

async function fill(server: Server, members: readonly Member[]) {
  const footprint = await watchMemory(server);
  await server.present(messagesOf(members, 0));
  await server.visit(members);
  await server.present(messagesOf(members, 1));
  await server.stopClockInEpoch(FIRST_EPOCH + 1);
  return { server, members, footprint: () => footprint(members.length) };
}

export async function measureScale(store: Store, few: number, many: number) {
  const crowd = await regulars(many);
  const servers = await startWarm({ few: { store }, many: { store } });
  const sizes = { few, many };
  const filled = {
    many: await fill(servers.many, crowd),
    few: await fill(servers.few, crowd.slice(0, few)),
  };

  // A whole epoch is timed, since a large heap is collected seldom and at length.
  const rounds = await interleave(
    ROUNDS,
    mapValues(filled, ({ server, members }) => async (round: number) => {
      const bursts = Math.round(members.length / few);
      const costs = [];
      for (let burst = 0; burst < bursts; burst++) {
        const share = part(members, round * bursts + burst, ROUNDS * bursts);
        const reup = await server.present(messagesOf(share, 2));
        costs.push({ reup, visit: await server.visit(share) });
      }
      return costs;
    }),
  );
  const costs = mapValues(rounds, (each) => each.flat());
  const total = ({ server, redis }: Cost): number => server + redis;
  const summarize = async (name: keyof typeof sizes) => ({
    sessions: sizes[name],
    reupMicroseconds: mean(costs[name].map(({ reup }) => total(reup))),
    visitMicroseconds: mean(costs[name].map(({ visit }) => total(visit))),
    bytesPerSession: await filled[name].footprint(),
  });
  return { few: await summarize('few'), many: await summarize('many') };
}
