// A server on one core is offered three times the logins that it can serve. They fall due on a
// schedule, whether or not earlier ones were answered.

import { setTimeout as sleep } from 'node:timers/promises';
import { messagesOf, regulars } from '../load/crowd.ts';
import { expectStatus, get, present, ticketIn } from '../load/exchanges.ts';
import type { Reply } from '../load/reply-parser.ts';
import type { Message } from '../load/subscribers.ts';
import { startWarm } from '../load/warm-up.ts';
import { ROUTES } from '../product.ts';
import { part } from '../rounds.ts';
import { quantile } from '../stats.ts';

const OVERLOAD = 3;
/** This many logins warm the server up, and as many more measure its capacity. */
const CAPACITY_SAMPLE = 4000;

export interface Overload {
  readonly seconds: number;
  readonly connections: number;
  readonly reupsPerLogin: number;
}

interface Outcome {
  readonly message: Message;
  readonly reply: Reply;
  readonly ms: number;
  /** The reply came before the run's end. */
  readonly inTime: boolean;
}

function summarize(outcomes: readonly Outcome[]) {
  const times = outcomes.map(({ ms }) => ms);
  return { count: times.length, p99Ms: times.length > 0 ? quantile(times, 0.99) : null };
}

function check({ reply, message }: Outcome): void {
  if (reply.status === 200) return void ticketIn(reply, message);
  expectStatus(reply, 503);
  if (!/\r\nretry-after: \d/i.test(reply.head)) throw new Error('A 503 has no Retry-After.');
}

export async function measureOverload({ seconds, connections, reupsPerLogin }: Overload) {
  const readers = await regulars(2 * CAPACITY_SAMPLE);
  const { server } = await startWarm({ server: { cores: 1 } });
  await server.present(messagesOf(part(readers, 0, 2), 0));
  const capacity = 1e6 / (await server.present(messagesOf(part(readers, 1, 2), 0))).elapsed;
  // A login that is refused is offered again, so few more are needed than can be served.
  const members = await regulars(
    readers.length + connections + Math.ceil(1.5 * capacity * seconds),
  );
  const [logins, reups] = [messagesOf(members.slice(readers.length), 0), messagesOf(readers, 1)];
  await server.pool.open(connections, get(ROUTES.time, ''));

  const start = performance.now();
  const end = start + 1000 * seconds;
  const pending: Promise<Outcome>[] = [];
  const sent = { login: 0, reup: 0 };
  let inFlight = 0;
  const send = async (message: Message): Promise<Outcome> => {
    const sentAt = performance.now();
    sent[message.kind]++;
    inFlight++;
    const reply = await server.pool.send(present(message));
    inFlight--;
    if (reply.status !== 200 && message.kind === 'login') logins.push(message);
    return { message, reply, ms: performance.now() - sentAt, inTime: performance.now() <= end };
  };
  for (; performance.now() < end; await sleep(1)) {
    const due = (OVERLOAD * capacity * (performance.now() - start)) / 1000;
    while (sent.login < due && inFlight < connections) {
      const reup = sent.reup < reupsPerLogin * sent.login ? reups.pop() : undefined;
      const message = reup ?? logins.pop();
      // Only a machine that has sped up since its capacity was measured can use them all.
      if (!message) break;
      pending.push(send(message));
    }
  }
  const outcomes = await Promise.all(pending);
  outcomes.forEach(check);

  const outcomesOf = (kind: Message['kind'], status: number) =>
    outcomes.filter((one) => one.message.kind === kind && one.reply.status === status);
  const served = outcomesOf('login', 200).filter(({ inTime }) => inTime).length / seconds;
  return {
    seconds,
    connections,
    capacity,
    sent: sent.login / seconds,
    served,
    goodput: served / capacity,
    loginsAccepted: summarize(outcomesOf('login', 200)),
    loginsRefused: summarize(outcomesOf('login', 503)),
    reupsAccepted: summarize(outcomesOf('reup', 200)),
    reupsRefused: summarize(outcomesOf('reup', 503)),
  };
}
