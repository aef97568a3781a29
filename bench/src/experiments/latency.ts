// One request at a time to an idle server: the paper's Fig. 4, and the wait for a login or re-up.

import { type Member, messagesOf, regulars } from '../load/crowd.ts';
import { expectStatus, get, present, ticketIn } from '../load/exchanges.ts';
import type { Reply } from '../load/reply-parser.ts';
import type { Server } from '../load/server.ts';
import { LIFTED_BUDGETS } from '../load/service.ts';
import type { Message } from '../load/subscribers.ts';
import { startBare, startWarm } from '../load/warm-up.ts';
import { interleave, mapValues } from '../rounds.ts';
import { median } from '../stats.ts';

const SIZES = [1, 16, 256, 4096, 65_536, 2 ** 20, 2 ** 24];
const MAX_BYTES_PER_SIZE = 2 ** 30;

async function time(server: Server, request: string, check: (reply: Reply) => void) {
  const start = performance.now();
  const reply = await server.pool.send(request);
  const ms = performance.now() - start;
  check(reply);
  return ms;
}

export async function measureLatency(samples: number) {
  const members = await regulars(samples);
  const { guarded } = await startWarm({ guarded: { budgets: LIFTED_BUDGETS } });
  const bare = await startBare();
  const [logins, reups] = [messagesOf(members, 0), messagesOf(members, 1)];
  const isOk = (reply: Reply): void => expectStatus(reply, 200);

  const presenting = (messages: readonly Message[]) => (i: number) => {
    const message = messages[i] as Message;
    return time(guarded, present(message), (reply) => ticketIn(reply, message));
  };
  const bareReups = (i: number) => time(bare, present(reups[i] as Message), isOk);
  const idle = {
    ...(await interleave(samples, { login: presenting(logins) })),
    ...(await interleave(samples, { reup: presenting(reups), bare: bareReups })),
  };

  const sizes = [];
  for (const bytes of SIZES) {
    const request = get(`/bytes/${bytes}`, (members[0] as Member).cookie);
    const fetch = (server: Server) => () =>
      time(server, request, (reply) => expectStatus(reply, 200, bytes));
    const rounds = Math.min(samples, MAX_BYTES_PER_SIZE / bytes);
    const times = await interleave(rounds, { bareMs: fetch(bare), guardedMs: fetch(guarded) });
    sizes.push({ bytes, ...mapValues(times, median) });
  }
  return { idleMs: mapValues(idle, median), sizes };
}
