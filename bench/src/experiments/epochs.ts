// Memory over many epochs, while sessions end and others begin. Epochs last a second of real
// time, since Redis expires records by its own clock.

import { setTimeout as sleep } from 'node:timers/promises';
import { Server } from '../load/server.ts';
import { newService } from '../load/service.ts';
import { enrolment, type Subscriber } from '../load/subscribers.ts';

/** A session ends after this many epochs, and a new pass takes its place. */
const SESSION_EPOCHS = 5;
const EPOCHS_PER_SAMPLE = 5;

export async function measureEpochs(sessions: number, epochs: number) {
  const service = newService(1);
  const now = Math.floor(Date.now() / 1000);
  const start = (store: 'memory' | 'redis') => Server.start({ service, store, epoch: now });
  const [inMemory, onRedis] = [await start('memory'), await start('redis')];
  const enrol = await enrolment(service, now);
  const firstEpoch = Math.ceil(Date.now() / 1000);
  const live: Subscriber[] = [];
  const samples = [];
  let begun = 0;

  for (let done = 0; done < epochs; done++) {
    const epoch = firstEpoch + done;
    const messages = Array.from({ length: sessions }, (_, i) => {
      const present = live[i];
      if (present && (done + i) % SESSION_EPOCHS !== 0) return present.show('reup', epoch, 2);
      present?.free();
      live[i] = enrol();
      begun++;
      return live[i].show('login', epoch, 2);
    });
    await sleep(Math.max(0, epoch * 1000 - Date.now()));
    await Promise.all(
      [inMemory, onRedis].map(async (server) => {
        await server.stopClockInEpoch(epoch);
        await server.present(messages);
        await server.visit(live);
      }),
    );
    if ((done + 1) % EPOCHS_PER_SAMPLE !== 0) continue;
    const [alone, shared] = await Promise.all([inMemory.memory(), onRedis.memory()]);
    samples.push({
      epoch: done + 1,
      memoryServer: alone.server,
      redisServer: shared.server,
      redis: shared.redis,
    });
  }
  return { sessions, begun, samples };
}
