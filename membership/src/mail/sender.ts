// Sends the outbox's mail. A job is deleted only after the mail server has accepted it, so a crash
// at that moment sends it twice and never loses it. Each replica runs a sender.

import type { Dependencies } from '../dependencies.ts';
import { digest, type NoteTable } from '../note-tables.ts';
import { ignoreCode } from '../orders.ts';
import { DAY_MS, HOUR_MS, MINUTE_MS } from '../time.ts';
import type { Compose } from './compose.ts';
import { ONLY_KEY, type QueuedMail } from './outbox.ts';
import type { Failure, Send } from './smtp.ts';

const POLL_MS = 2000;
const MAX_PAUSE_MS = 30_000;
const AT_ONCE = 4;
/** Enough to look past the jobs that other replicas hold. */
const LOOK_AHEAD = 64;
/** How long a sender holds a job. It exceeds SMTP's timeouts, so only a crash lets it run out. */
const CLAIM_MS = 2 * MINUTE_MS;
/** With waits that double from a minute to six hours, this is about two days. */
const MAX_ATTEMPTS = 16;
const KEEP_FAILURES_MS = 30 * DAY_MS;
const MAILING_PAGE = 100;

type Claimed = [queue: NoteTable<QueuedMail>, key: string, job: QueuedMail];

export class Sender {
  #running: Promise<void>;
  #stopped = false;
  #woken = false;
  #endPause = (): void => {};

  constructor(
    private readonly deps: Dependencies,
    private readonly compose: Compose,
    private readonly send: Send,
  ) {
    deps.outbox.wake = () => {
      this.#woken = true;
      this.#endPause();
    };
    this.#running = this.#run();
  }

  /** Waits for the jobs that are on their way. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#endPause();
    await this.#running;
  }

  async #run(): Promise<void> {
    let failedRounds = 0;
    while (!this.#stopped) {
      this.#woken = false;
      const outcome = await this.#sendRound().catch((error: Error) => {
        if (failedRounds === 0) this.deps.logger.error(`Mail is held up: ${error.message}`);
        return 'failed' as const;
      });
      failedRounds = outcome === 'failed' ? failedRounds + 1 : 0;
      if (outcome === 'busy' || (outcome === 'idle' && this.#woken)) continue;
      const pause = failedRounds ? Math.min(500 * 2 ** failedRounds, MAX_PAUSE_MS) : POLL_MS;
      await this.#pause(pause, outcome === 'idle');
    }
  }

  /** New mail must not end a pause after a failure, or an import would hammer a sick server. */
  #pause(ms: number, wakeable: boolean): Promise<void> {
    return new Promise((resolve) => {
      if (this.#stopped) return resolve();
      const timer = setTimeout(resolve, ms).unref();
      this.#endPause = () => {
        if (!wakeable && !this.#stopped) return;
        clearTimeout(timer);
        resolve();
      };
    });
  }

  /** Sends a few jobs. With none due, it queues the next page of a mailing to all members. */
  async #sendRound(): Promise<'idle' | 'busy' | 'failed'> {
    const { outbox, logger, now } = this.deps;
    const claimed = await this.#claimDueJobs();
    if (claimed.length === 0) {
      if ((await outbox.waiting()).count === 0) await outbox.outages.take(ONLY_KEY);
      return (await this.#continueMailing()) ? 'busy' : 'idle';
    }
    const failures = await Promise.all(claimed.map((each) => this.#deliver(...each)));
    const reason = failures.find((failure) => failure?.kind === 'server')?.reason;
    const before = await outbox.outages.update(ONLY_KEY, (outage) =>
      reason ? { since: outage?.since ?? now(), reason } : undefined,
    );
    if (reason && reason !== before?.reason) logger.warn(`Mail is waiting. ${reason}`);
    return reason ? 'failed' : 'busy';
  }

  /** Claims jobs by moving their `notBefore` ahead, so that other replicas leave them alone. */
  async #claimDueJobs(): Promise<Claimed[]> {
    const { outbox, now } = this.deps;
    const claimed: Claimed[] = [];
    for (const queue of [outbox.urgent, outbox.retries, outbox.bulk]) {
      for (const [key, seen] of await queue.first(LOOK_AHEAD)) {
        const time = now();
        if (seen.notBefore > time) continue;
        const job = await queue.update(key, (latest) =>
          latest && latest.notBefore <= time ? { ...latest, notBefore: time + CLAIM_MS } : latest,
        );
        if (!job || job.notBefore > time) continue;
        if (claimed.push([queue, key, job]) === AT_ONCE) return claimed;
      }
    }
    return claimed;
  }

  async #deliver(...[queue, key, job]: Claimed): Promise<Failure | undefined> {
    const { outbox, vouchers } = this.deps;
    const message = await this.compose(job);
    const failure = message && (await this.send(message));
    if (failure?.kind === 'server') {
      // The fault is not this message's, so release the claim without counting an attempt.
      await queue.update(key, (current) => current && job);
      return failure;
    }
    // The job is gone if its member was erased meanwhile, and must not come back as a retry.
    if (failure && (await queue.get(key))) await this.#retryOrGiveUp(job, failure);
    await queue.take(key);
    if (message && !failure) {
      await outbox.failed.take(digest(job.orderId));
      // Mail from the members' pages is left out of the history. Anyone can ask for it, and could
      // so push the real entries out.
      if (job.requestedIn) return undefined;
      await vouchers.addToHistory(job.orderId, 'mailed').catch(ignoreCode('order_unknown'));
    }
    return failure;
  }

  async #retryOrGiveUp(job: QueuedMail, { kind, reason }: Failure): Promise<void> {
    const { outbox, logger, now } = this.deps;
    const attempts = job.attempts + 1;
    if (kind === 'later' && attempts < MAX_ATTEMPTS) {
      const notBefore = now() + Math.min(MINUTE_MS * 2 ** job.attempts, 6 * HOUR_MS);
      return outbox.retries.set(`${notBefore} ${job.id}`, { ...job, attempts, notBefore });
    }
    logger.warn(`A message was given up, and is listed in the console. ${reason}`);
    const expiresAt = now() + KEEP_FAILURES_MS;
    await outbox.failed.set(digest(job.orderId), { ...job, reason, expiresAt });
  }

  async #continueMailing(): Promise<boolean> {
    const { outbox, vouchers } = this.deps;
    const mailing = await outbox.mailings.get(ONLY_KEY);
    if (!mailing || mailing.done) return false;
    const { id, after } = mailing;
    const page = await vouchers.listMembers({ status: 'active', limit: MAILING_PAGE, after });
    const reachable = page.members.filter(({ email }) => email);
    await Promise.all(
      reachable.map(({ orderId }) => outbox.addToBulk({ orderId, kind: 'new-link' }, id)),
    );
    const advanced = {
      ...mailing,
      after: page.next,
      queued: mailing.queued + reachable.length,
      withoutAddress: mailing.withoutAddress + page.members.length - reachable.length,
      ...(page.next === undefined && { done: true as const }),
    };
    // Another replica may have done the same page, which must be counted only once.
    await outbox.mailings.update(ONLY_KEY, (latest) =>
      latest?.id === id && latest.after === after && !latest.done ? advanced : latest,
    );
    return true;
  }
}
