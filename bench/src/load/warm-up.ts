// Servers that have compiled their hot code, and so are ready to be measured.

import { setTimeout as sleep } from 'node:timers/promises';
import { earlyRegulars, messagesOf, WARM_UP_EPOCH } from './crowd.ts';
import { Server, type ServerOptions } from './server.ts';
import { FIRST_EPOCH, SERVICE } from './service.ts';
import { enrolment } from './subscribers.ts';

const SESSIONS = 1000;
const VISITS = 3;
/** A baseline that was still compiling would flatter us, so it gets the longer warm-up. */
const BARE_ROUNDS = 12;
/** The stores look at the clock once a second. */
const SWEEP_MS = 1100;

export async function startBare(): Promise<Server> {
  const members = await earlyRegulars(SESSIONS);
  const bare = await Server.start({ role: 'bare' });
  for (let round = 0; round < BARE_ROUNDS; round++) {
    await bare.post(messagesOf(members, 1));
    await bare.visit(members);
  }
  return bare;
}

/** Their clocks are left at `FIRST_EPOCH`, and their stores all but empty. */
export async function startWarm<Name extends string>(options: Record<Name, ServerOptions>) {
  const members = await earlyRegulars(SESSIONS);
  // The gateway's embedded store drops lapsed sessions when the next ticket comes.
  const nextLogin = (await enrolment(SERVICE, FIRST_EPOCH))().show('login', FIRST_EPOCH, 1);
  const servers = {} as Record<Name, Server>;
  for (const name in options) {
    const server = await Server.start({ ...options[name], epoch: WARM_UP_EPOCH });
    for (const step of [0, 1, 2]) {
      await server.present(messagesOf(members, step));
      await server.visit(members, VISITS);
    }
    await server.stopClockInEpoch(FIRST_EPOCH);
    await server.present([nextLogin]);
    await server.redis?.empty();
    servers[name] = server;
  }
  await sleep(SWEEP_MS);
  return servers;
}
