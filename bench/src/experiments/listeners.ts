// The paper's Figs. 5 and 6: a music service in real time. The auth server and the gateway are
// two processes that share nothing, so every ticket is carried from one to the other.

import { setTimeout as sleep } from 'node:timers/promises';
import { Audience } from '../load/audience.ts';
import { LOOPBACK } from '../load/connections.ts';
import { makeCrowd } from '../load/crowd.ts';
import { Server } from '../load/server.ts';
import { FIRST_EPOCH } from '../load/service.ts';
import type { Kind } from '../load/subscribers.ts';
import { EPOCH_MS, type Timetable, timetable } from '../load/timetable.ts';
import { mean, quantile } from '../stats.ts';

/** Half join in the first epoch, and the rest in the second. */
const JOIN_EPOCHS = [0, 1] as const;
const EPOCHS = 4;
const SAMPLE_MS = 3000;

export async function measureListeners(count: number, renewal: Kind) {
  const endsAt = EPOCHS * EPOCH_MS;
  const timetables = Array.from({ length: count }, (_, i) =>
    timetable((JOIN_EPOCHS[(i % 2) as 0 | 1] + i / count) * EPOCH_MS, endsAt, renewal),
  );
  const members = await makeCrowd(timetables.map(({ steps }) => steps));
  const auth = await Server.start({ role: 'auth' });
  const authUrl = `http://${LOOPBACK}:${auth.port}`;
  const gateway = await Server.start({ role: 'gateway', authUrl });
  const both = <Result>(ask: (server: Server) => Promise<Result>) =>
    Promise.all([ask(auth), ask(gateway)]);
  const empty = await both((server) => server.memory());

  const start = Date.now();
  await both((server) => server.ask('shiftClock', FIRST_EPOCH * EPOCH_MS - start));
  const audience = new Audience(auth.pool, gateway, () => Date.now() - start);
  for (const [i, member] of members.entries()) {
    void audience.attend(member, timetables[i] as Timetable);
  }

  const samples = [];
  const read = async () => ({
    cpu: await both((server) => server.ask('cpuTime')),
    time: audience.elapsed(),
  });
  let last = await read();
  for (let due = SAMPLE_MS; due <= endsAt; due += SAMPLE_MS) {
    await sleep(Math.max(0, due - audience.elapsed()));
    const next = await read();
    const percent = (i: 0 | 1) => (100 * (next.cpu[i] - last.cpu[i])) / (next.time - last.time);
    const listeners = audience.counts.joined;
    samples.push({ second: due / 1000, listeners, auth: percent(0), gateway: percent(1) });
    last = next;
  }
  const full = await both((server) => server.memory());
  audience.leave();

  const steady = samples.filter(({ second }) => second * 1000 > (JOIN_EPOCHS[1] + 1) * EPOCH_MS);
  const added = (name: 'server' | 'resident'): number =>
    (full[0][name] + full[1][name] - empty[0][name] - empty[1][name]) / count;
  return {
    listeners: count,
    ...audience.counts,
    songs: { ...audience.songs },
    grantP99Ms: quantile(audience.grantMs, 0.99),
    authPercent: mean(steady.map((sample) => sample.auth)),
    gatewayPercent: mean(steady.map((sample) => sample.gateway)),
    bytesPerListener: { kept: added('server'), resident: added('resident') },
    samples,
  };
}
