// Sessions whose messages are all made ahead, on every core, so that sending them costs little.

import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import { part } from '../rounds.ts';
import { FIRST_EPOCH, SERVICE } from './service.ts';
import type { Kind, Message } from './subscribers.ts';

export type Step = readonly [kind: Kind, firstEpoch: number, tokenCount: number];

/** One session, with a pass of its own and one message for each step of its script. */
export interface Member {
  readonly cookie: string;
  readonly messages: readonly Message[];
}

export async function makeCrowd(scripts: readonly (readonly Step[])[]): Promise<Member[]> {
  const threads = Math.min(availableParallelism(), 16);
  const shares = Array.from({ length: threads }, async (_, i): Promise<Member[]> => {
    const workerData = { service: SERVICE, epoch: FIRST_EPOCH, scripts: part(scripts, i, threads) };
    const worker = new Worker(new URL('./crowd-worker.js', import.meta.url), { workerData });
    const [members] = await once(worker, 'message');
    return members;
  });
  return (await Promise.all(shares)).flat();
}

/** Members who log in at `epoch`, and re-up in it and in the next. */
function regularsAt(epoch: number): (count: number) => Promise<Member[]> {
  const script: Step[] = [
    ['login', epoch, 1],
    ['reup', epoch, 2],
    ['reup', epoch + 1, 2],
  ];
  let made: Member[] = [];
  return async (count) => {
    if (count > made.length) {
      made = made.concat(await makeCrowd(new Array(count - made.length).fill(script)));
    }
    return made.slice(0, count);
  };
}

export const WARM_UP_EPOCH = FIRST_EPOCH - 20;

/**
 * Returns `count` members who log in at `FIRST_EPOCH` and re-up twice. Experiments share them. Each
 * starts servers of its own, so none sees a message twice.
 */
export const regulars = regularsAt(FIRST_EPOCH);
export const earlyRegulars = regularsAt(WARM_UP_EPOCH);

/**
 * Each member's message at index `step`. For `regulars`, 0 is the login, and 1 and 2 are re-ups.
 */
export function messagesOf(members: readonly Member[], step: number): Message[] {
  return members.map(({ messages }) => messages[step] as Message);
}
