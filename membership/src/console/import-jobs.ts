// Imports from the console. They may outlast a request, so they run in the background. The file
// stays in this process's memory, and is never written to disk.

import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import {
  type ImportedRow,
  type ImportOptions,
  importMembers,
  type RefusedRow,
} from '../imports/import.ts';
import type { Source } from '../imports/records.ts';
import { describeColumns, emptyTotals } from '../imports/report.ts';
import { HOUR_MS } from '../time.ts';
import { type ConsoleDependencies, refusal } from './context.ts';

export const MAX_UPLOAD_MB = 100;
export const MAX_ROWS_SHOWN = 200;
const MAX_UNKNOWN_PLANS = 30;
const MAX_JOBS = 4;
const MAILS_QUEUED_AT_ONCE = 200;
const CHUNK_BYTES = 16 * 1024;
/** How long a request waits for its job. Most finish by then, and need no progress page. */
const WAIT_MS = 3000;

export interface Job {
  readonly id: string;
  readonly source: Source;
  readonly options: ImportOptions;
  /** Whether to mail their link to the file's members who have an address and no device yet. */
  readonly mail: boolean;
  readonly totals: ReturnType<typeof emptyTotals>;
  readonly rows: { taken: Omit<ImportedRow, 'link'>[]; skipped: RefusedRow[]; bad: RefusedRow[] };
  readonly unknownPlans: Set<string>;
  columns: string[];
  running: boolean;
  /** Why it could not start, or go on. */
  fault?: string;
}

export async function sourceOf(file: File): Promise<Source> {
  const bytes = Buffer.from(await file.arrayBuffer());
  async function* chunks(): AsyncGenerator<Buffer> {
    for (let at = 0; at < bytes.length; at += CHUNK_BYTES) {
      yield bytes.subarray(at, at + CHUNK_BYTES);
      // Yield to the event loop, so that logins are served during an import.
      await nextTurn();
    }
  }
  return { name: 'The file', open: () => Readable.from(chunks()) };
}

/** Each signed-in person has one job at a time. */
export class ImportJobs {
  readonly #jobs = new LRUCache<string, Job>({
    max: MAX_JOBS,
    ttl: HOUR_MS,
    ttlAutopurge: true,
    updateAgeOnGet: true,
  });
  readonly #running = new Set<Promise<void>>();
  #closed = false;

  constructor(private readonly deps: ConsoleDependencies) {}

  of(sessionId: string): Job | undefined {
    return this.#jobs.get(sessionId);
  }

  discard(sessionId: string): void {
    this.#jobs.delete(sessionId);
  }

  async start(sessionId: string, source: Source, options: ImportOptions, mail = false) {
    if (this.of(sessionId)?.running || this.#running.size >= MAX_JOBS) {
      throw refusal('Another import is still running. Try again when it is done.', 409);
    }
    const rows = { taken: [], skipped: [], bad: [] };
    const empty = { totals: emptyTotals(), rows, unknownPlans: new Set<string>(), columns: [] };
    const job: Job = { id: randomUUID(), source, options, mail, ...empty, running: true };
    this.#jobs.set(sessionId, job);
    const work = this.#run(job)
      .catch((error: Error) => {
        job.fault = error.message;
      })
      .finally(() => {
        job.running = false;
        this.#running.delete(work);
      });
    this.#running.add(work);
    await Promise.race([work, sleep(WAIT_MS, undefined, { ref: false })]);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#running);
    this.#jobs.clear();
  }

  async #run(job: Job): Promise<void> {
    const { vouchers, service, stripe, now, outbox, problems } = this.deps;
    const { dryRun } = job.options;
    const started = await importMembers(job.source, vouchers, service().plans, {
      ...job.options,
      stripe,
      now,
    });
    job.columns = describeColumns(started);
    // This warning is removed at the end, so it stays on the front page if the server stops half
    // way.
    const text =
      'An import is running, or was cut short. If it was, import the same file again, which is safe.';
    if (!dryRun) await problems.set(`import-${job.id}`, { text, time: now() });
    const queued: Promise<void>[] = [];
    for await (const result of started.results) {
      if (this.#closed) return;
      recordResult(job, result);
      // Existing members with no device are mailed too, as an earlier run may have stopped early.
      const member = 'member' in result ? result.member : undefined;
      if (job.mail && member?.email && member.devices.length === 0) {
        const queuing = outbox.addToBulk({ orderId: member.orderId, kind: 'link' }, 'import');
        // A failure is thrown when the batch is awaited, and must not count as unhandled till then.
        queuing.catch(() => {});
        queued.push(queuing);
      }
      if (queued.length >= MAILS_QUEUED_AT_ONCE) await Promise.all(queued.splice(0));
    }
    await Promise.all(queued);
    if (!dryRun) await problems.take(`import-${job.id}`);
  }
}

/** Counts the row, and keeps the first rows of each kind for the page, without their links. */
function recordResult({ totals, rows, unknownPlans }: Job, result: ImportedRow | RefusedRow): void {
  totals[result.outcome]++;
  if ('member' in result) {
    const { link, ...shown } = result;
    if (rows.taken.length < MAX_ROWS_SHOWN) rows.taken.push(shown);
    return;
  }
  if (rows[result.outcome].length < MAX_ROWS_SHOWN) rows[result.outcome].push(result);
  if (result.unknownPlan && unknownPlans.size < MAX_UNKNOWN_PLANS)
    unknownPlans.add(result.unknownPlan);
}
