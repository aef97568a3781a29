// Hands proofs to the thread pool. A batch is whatever arrived while the threads were busy, so an
// idle server adds no wait, and a loaded one spends less on each re-up (which extends a session).
//
// Batches start only between turns of the event loop, and a busy loop has long turns. Batches
// therefore grow with the backlog, so that the threads do not run out of work during a turn.

import { availableParallelism } from 'node:os';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { SuiteName, Verdict, Verifier } from '../../../wasm-core/src/core.ts';
import { entropy } from '../bytes.ts';

/**
 * In order of priority: a re-up keeps a reader's session alive, and a login can wait. `suspect` is
 * for addresses over the failure limit. Re-ups have their own count of running batches, or else a
 * steady trickle of them would keep logins off a single thread.
 */
const LANES = {
  reup: { pool: 'reups', usualBatch: 64, largestBatch: 1024 },
  login: { pool: 'logins', usualBatch: 8, largestBatch: 256 },
  suspect: { pool: 'logins', usualBatch: 1, largestBatch: 64 },
} as const;
/** The relative cost of a proof. `largestBatch` is divided by it, to bound the time of a batch. */
const WEIGHTS: Record<SuiteName, number> = { keyed: 1, public: 8 };
/** Bounds memory. Under overload, `MAX_WAIT_MS` normally refuses jobs long before this. */
const LANE_CAPACITY = 65_536;
/**
 * Unless its lane is full, a job is refused only after it has waited this long. Clients that were
 * refused at once would ask again at once, and answering them would take the time that proofs need.
 * Keep this limit well below the timeouts that clients set for a login or a spend.
 */
const MAX_WAIT_MS = 2000;
/** Refused clients retry at once, so many refusals in one event loop turn would slow the next. */
const MAX_REFUSALS_PER_TURN = 16;
/**
 * Logins are held back only once a re-up has waited this long. Under a flood some re-up is always
 * waiting, so strict priority would stop all logins.
 */
const REUP_PRIORITY_AFTER_MS = 250;
const THREADS = Math.min(availableParallelism(), Number(process.env.UV_THREADPOOL_SIZE) || 4);
/** Made once, as a stack trace for each refusal is work that an overloaded server can't spare. */
const OVERLOADED = new AnonPassError('overloaded');

export type Lane = keyof typeof LANES;

interface Key {
  readonly verifier: Verifier;
  readonly plan: { readonly suite: SuiteName };
}

interface Job {
  readonly key: Key;
  readonly message: Uint8Array;
  readonly since: number;
  readonly resolve: (verdict: Verdict) => void;
  readonly reject: (error: unknown) => void;
}

export interface QueueOptions {
  readonly threads?: number;
  readonly monotonic?: () => number;
  readonly onBatch?: (lane: Lane, size: number) => void;
}

export class VerifyQueue {
  readonly #waiting: Record<Lane, Job[]> = { reup: [], login: [], suspect: [] };
  readonly #monotonic: () => number;
  readonly #threads: number;
  readonly #running = { reups: 0, logins: 0 };
  #scheduled = false;

  constructor(private readonly options: QueueOptions = {}) {
    this.#threads = options.threads ?? THREADS;
    this.#monotonic = options.monotonic ?? (() => performance.now());
  }

  get length(): number {
    return Object.values(this.#waiting).reduce((sum, jobs) => sum + jobs.length, 0);
  }

  verify(lane: Lane, key: Key, message: Uint8Array): Promise<Verdict> {
    const jobs = this.#waiting[lane];
    if (jobs.length >= LANE_CAPACITY) return Promise.reject(OVERLOADED);
    this.#schedule();
    return new Promise((resolve, reject) => {
      jobs.push({ key, message, since: this.#monotonic(), resolve, reject });
    });
  }

  /**
   * Dispatches at the end of this event loop turn, so that the requests read in it form one batch.
   */
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      const time = this.#monotonic();
      const { reup, login } = this.#waiting;
      this.#dispatch('reup');
      if (!reup[0] || reup[0].since >= time - REUP_PRIORITY_AFTER_MS) {
        this.#dispatch('login');
        if (login.length === 0) this.#dispatch('suspect');
      }
      for (const jobs of Object.values(this.#waiting)) {
        const oldest = jobs.slice(0, MAX_REFUSALS_PER_TURN);
        const overdue = oldest.filter(({ since }) => since < time - MAX_WAIT_MS).length;
        for (const job of jobs.splice(0, overdue)) job.reject(OVERLOADED);
        if (overdue === MAX_REFUSALS_PER_TURN) this.#schedule();
      }
    });
  }

  #dispatch(lane: Lane): void {
    const { pool, usualBatch, largestBatch } = LANES[lane];
    const jobs = this.#waiting[lane];
    while (jobs[0] && this.#running[pool] < this.#threads) {
      // Only re-ups are cheaper together; logins are better spread over the threads.
      const threadsToShare = lane === 'reup' ? 1 : this.#threads - this.#running[pool];
      const usual = Math.min(usualBatch, jobs.length / threadsToShare);
      // The threads take half of a large backlog, and work on the rest while replies are sent.
      const size = Math.max(usual, jobs.length / (2 * this.#threads));
      const largest = largestBatch / WEIGHTS[jobs[0].key.plan.suite];
      void this.#run(lane, takeBatch(jobs, Math.min(size, largest)));
    }
  }

  async #run(lane: Lane, batch: [Job, ...Job[]]): Promise<void> {
    const { pool } = LANES[lane];
    this.#running[pool]++;
    this.options.onBatch?.(lane, batch.length);
    try {
      const messages = batch.map(({ message }) => message);
      const verdicts = await batch[0].key.verifier.verifyAsync(messages, entropy());
      for (const [i, job] of batch.entries()) job.resolve(verdicts[i] ?? 'does_not_verify');
    } catch (error) {
      for (const job of batch) job.reject(error);
    }
    this.#running[pool]--;
    if (this.length > 0) this.#schedule();
  }
}

/**
 * Removes the oldest job, and later ones with the same key, up to `size`. `jobs` must be oldest
 * first, and not empty.
 */
function takeBatch(jobs: Job[], size: number): [Job, ...Job[]] {
  const batch: [Job, ...Job[]] = [jobs[0] as Job];
  const others: Job[] = [];
  let seen = 1;
  for (; seen < jobs.length && batch.length < size; seen++) {
    const job = jobs[seen] as Job;
    (job.key === batch[0].key ? batch : others).push(job);
  }
  jobs.splice(0, seen, ...others);
  return batch;
}
