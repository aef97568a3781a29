// Mail that a stranger can cause by typing an address. The page answers before any of this runs, so
// neither its words nor its speed tell whether the address has a subscription.

import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Dependencies } from '../dependencies.ts';
import type { MailJob } from '../mail/outbox.ts';
import { digest, type Note, type NoteTable } from '../note-tables.ts';
import type { Member } from '../orders.ts';
import { DAY_MS, HOUR_MS } from '../time.ts';

const EACH_ADDRESS_HOURLY = 5;
const OVERALL_HOURLY = 500;
const MAX_ORDERS_MAILED = 5;
const MAX_PENDING = 1000;

interface Tally extends Note {
  readonly count: number;
}

export class MailRequests {
  readonly #tallies: NoteTable<Tally>;
  /** Requests are handled one at a time, because each of them updates the overall count. */
  #last: Promise<unknown> = Promise.resolve();
  #pending = 0;

  constructor(private readonly deps: Dependencies) {
    this.#tallies = deps.noteTables.open('mail/limits');
  }

  /**
   * Queues the request. Returns false if the queue is full, which says nothing about the address.
   */
  accept(email: string, job: Omit<MailJob, 'orderId'>): boolean {
    if (this.#pending >= MAX_PENDING) return false;
    this.#pending++;
    this.#last = this.#last
      .then(() => nextTurn())
      .then(() => this.#mail(email, job))
      .catch((error) => this.deps.logger.error(`A member's request was lost: ${error.message}`))
      .finally(() => this.#pending--);
    return true;
  }

  async settled(): Promise<void> {
    await this.#last;
  }

  async #mail(email: string, job: Omit<MailJob, 'orderId'>): Promise<void> {
    const { vouchers, outbox, problems, now } = this.deps;
    const all = await vouchers.findByEmail(email);
    const [first] = all;
    if (!first) return;
    const { orderId } = first;
    if (!(await this.#countIfUnderLimit(digest(orderId), EACH_ADDRESS_HOURLY, orderId))) return;
    if (!(await this.#countIfUnderLimit('overall', OVERALL_HOURLY))) {
      const text = `Members' pages were asked for over ${OVERALL_HOURLY} messages in an hour, and did not send the rest.`;
      return problems.set('mail-limit', { text, time: now(), expiresAt: now() + 7 * DAY_MS });
    }
    for (const { orderId } of ordersToMail(all, job.kind).slice(0, MAX_ORDERS_MAILED)) {
      await outbox.add({ ...job, orderId });
    }
  }

  async #countIfUnderLimit(key: string, limit: number, orderId?: string): Promise<boolean> {
    const fresh = { count: 0, orderId, expiresAt: this.deps.now() + HOUR_MS };
    const before = await this.#tallies.update(key, (tally = fresh) =>
      tally.count < limit ? { ...tally, count: tally.count + 1 } : tally,
    );
    return (before?.count ?? 0) < limit;
  }
}

/**
 * The messages for one address look alike, so orders that the request can't be about are left out,
 * unless that would leave none. A billing request can be about any order.
 */
function ordersToMail(all: Member[], kind: MailJob['kind']): Member[] {
  const active = all.filter(({ status }) => status === 'active');
  if (kind === 'billing' || active.length === 0) return all;
  const used = active.filter(({ devices, overlapUntil }) => devices.length > 0 || overlapUntil);
  return kind === 'lost-device' && used.length > 0 ? used : active;
}
