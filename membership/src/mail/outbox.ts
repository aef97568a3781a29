// Mail that waits to be sent. A job names only an order and a kind of message. The address and the
// link are looked up at sending, so the outbox holds no secret and sends nothing out of date.

import { randomUUID } from 'node:crypto';
import { digest, type Note, type NoteTable, type NoteTables } from '../note-tables.ts';
import type { Purpose } from '../one-time-links.ts';
import { DAY_MS } from '../time.ts';

/** Stripe repeats an event for up to three days. */
const REMEMBER_REQUESTS_MS = 7 * DAY_MS;
const MAX_COUNTED = 200;
/** The tables of mailings and outages each hold one record, under this key. */
export const ONLY_KEY = '';

export interface MailJob extends Note {
  readonly orderId: string;
  readonly kind: 'link' | 'new-link' | 'replaced' | Purpose;
  /** Set only if the member asked for the message: the languages of their browser. */
  readonly requestedIn?: readonly string[];
}

export interface QueuedMail extends MailJob {
  readonly id: string;
  readonly attempts: number;
  /** No sender takes the job before then, because another holds it or it waits for a retry. */
  readonly notBefore: number;
  /** Why it was given up. */
  readonly reason?: string;
}

/** Mail to every member, queued a page at a time. */
export interface Mailing extends Note {
  readonly id: string;
  readonly startedAt: number;
  readonly after?: string;
  readonly queued: number;
  readonly withoutAddress: number;
  readonly done?: true;
}

export interface Outage extends Note {
  readonly since: number;
  readonly reason: string;
}

export class Outbox {
  /** Mail that a member or support is waiting for. It is sent first. */
  readonly urgent: NoteTable<QueuedMail>;
  /** From imports and mailings. */
  readonly bulk: NoteTable<QueuedMail>;
  /** In the order in which they are due. */
  readonly retries: NoteTable<QueuedMail>;
  /** Mail that was given up. Only the latest failure of each order is kept. */
  readonly failed: NoteTable<QueuedMail>;
  readonly mailings: NoteTable<Mailing>;
  readonly outages: NoteTable<Outage>;
  readonly #requests: NoteTable<Note>;
  /** Called when mail is queued. The sender replaces it, to end its pause. */
  wake = (): void => {};

  constructor(
    noteTables: NoteTables,
    /** Whether mail can be sent, by SMTP or by the publisher's own function. */
    readonly isOn: boolean,
    private readonly now: () => number,
  ) {
    this.urgent = noteTables.open('mail/urgent');
    this.bulk = noteTables.open('mail/bulk');
    this.retries = noteTables.open('mail/retries');
    this.failed = noteTables.open('mail/failed');
    this.mailings = noteTables.open('mail/mailing');
    this.outages = noteTables.open('mail/outage');
    this.#requests = noteTables.open('mail/requests');
  }

  /** Queues urgent mail. A repeat of `requestId` for the same order within a week sends nothing. */
  async add(job: MailJob, requestId: string = randomUUID()): Promise<void> {
    const id = digest(`${requestId} ${job.orderId}`);
    if (await this.#requests.get(id)) return;
    await this.#queue(this.urgent, job, id);
    await this.#requests.set(id, { expiresAt: this.now() + REMEMBER_REQUESTS_MS });
  }

  /** A repeat of `batchId` for the same order is ignored only while the first is still queued. */
  addToBulk(job: MailJob, batchId: string): Promise<void> {
    return this.#queue(this.bulk, job, digest(`${batchId} ${job.orderId}`));
  }

  /**
   * Starts a mailing of every active member's present link. It does nothing while a mailing is
   * under way, or if the last one had this `id`.
   */
  async mailEveryone(id: string): Promise<void> {
    const mailing = { id, startedAt: this.now(), queued: 0, withoutAddress: 0 };
    await this.mailings.update(ONLY_KEY, (last) =>
      last && (!last.done || last.id === id) ? last : mailing,
    );
    this.wake();
  }

  async retry(key: string): Promise<void> {
    const job = await this.failed.get(key);
    if (!job) return;
    const { orderId, kind, requestedIn, id } = job;
    await this.#queue(this.urgent, { orderId, kind, requestedIn }, id);
    await this.failed.take(key);
  }

  /** Counts the queued mail. `more` means that counting stopped early, so there may be more. */
  async waiting(): Promise<{ count: number; more: boolean }> {
    const queues = [this.urgent, this.retries, this.bulk];
    const lists = await Promise.all(queues.map((queue) => queue.first(MAX_COUNTED)));
    return { count: lists.flat().length, more: lists.some(({ length }) => length === MAX_COUNTED) };
  }

  async #queue(queue: NoteTable<QueuedMail>, job: MailJob, id: string): Promise<void> {
    await queue.update(id, (queued) => queued ?? { ...job, id, attempts: 0, notBefore: 0 });
    this.wake();
  }
}
