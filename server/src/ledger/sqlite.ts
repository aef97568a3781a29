// A ledger in a SQLite file, which several processes may share. A worker thread runs the queries,
// so that the event loop never waits for the disk. They are sent to it in batches.

import { once } from 'node:events';
import { dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { AnonPassError } from '../../../common/src/errors.ts';
import type { Logger } from '../../../common/src/node/logger.ts';
import { createPrivately, fileError, type SystemError } from '../files.ts';
import { boundsOf, type Ledger, type Store, type Write, withLedgerHelpers } from './store.ts';

/** Bounds how long the file stays locked, and how many callers wake in one turn. */
const BATCH_SIZE = 200;

type Bounds = ReturnType<typeof boundsOf>;
export type Query =
  | { kind: 'read'; keys: readonly string[] }
  | { kind: 'write'; write: Write }
  | { kind: 'range'; bounds: Bounds; limit: number; reverse?: boolean }
  | { kind: 'count'; bounds: Bounds }
  | { kind: 'sql'; text: string; values: string[] };

interface SqliteStore extends Required<Store> {
  /**
   * Runs a maintenance statement and returns its first value. An error names the file and the
   * cause.
   */
  sql(text: string, ...values: string[]): Promise<unknown>;
}
export type SqliteLedger = SqliteStore & Ledger;

export type Reply = { results: unknown[] } | { fault: SystemError };

interface PendingQuery {
  readonly query: Query;
  resolve(result: unknown): void;
  reject(error: Error): void;
}

const DAMAGE = /^SQLITE_(?:CORRUPT|NOTADB)/;

function errorWithAdvice(file: string, fault: SystemError): Error {
  const error = fileError(file, fault);
  if (DAMAGE.test(fault.code ?? '')) {
    error.message += ` Put a backup in its place with: anonpass ledger restore FILE --dir ${dirname(file)}`;
  }
  return error;
}

async function startThread(file: string, verify: boolean) {
  // A worker would inherit Node's flags, and some of them, such as --input-type, break it.
  const options = { workerData: { file, verify }, execArgv: [] };
  const worker = new Worker(new URL('./sqlite-worker.mjs', import.meta.url), options);
  const exited = new Promise<Reply>((resolve) =>
    worker.once('exit', () => resolve({ fault: { message: 'it is closed' } })),
  );
  const [opened] = (await once(worker, 'message')) as [Reply];
  if ('results' in opened) return { worker, exited };
  await exited;
  throw errorWithAdvice(file, opened.fault);
}

/** Reads the whole file, and refuses a damaged one without changing it. */
export async function verifyFile(file: string): Promise<void> {
  // A connection keeps its locks until its statements are freed, which happens when its thread
  // ends.
  const { exited } = await startThread(file, true);
  await exited;
}

export async function sqliteLedger(file: string, logger: Logger): Promise<SqliteLedger> {
  createPrivately(file);
  const { worker, exited } = await startThread(file, false);

  const queue: PendingQuery[] = [];
  let draining: Promise<void> | undefined;
  let closed = false;
  let onReply = (_: Reply): void => {};
  worker.on('message', (reply) => onReply(reply));
  worker.on('error', (fault) => logger.error(errorWithAdvice(file, fault).message));
  void exited.then((reply) => {
    closed = true;
    onReply(reply);
  });
  // The worker keeps the process alive only while queries are waiting.
  worker.unref();

  const sendBatch = (queries: Query[]): Promise<Reply> =>
    closed
      ? exited
      : new Promise((resolve) => {
          onReply = resolve;
          worker.postMessage(queries);
        });

  /**
   * Sends the queue to the worker, one batch at a time. Only maintenance statements get a detailed
   * error. Other callers may show theirs to the public, so the details go to the log.
   */
  async function drain(): Promise<void> {
    worker.ref();
    do {
      // Yield to the event loop. Awaiting the reply is not enough, because a message port delivers
      // up to a thousand replies in one turn.
      await nextTurn();
      const batch = queue.splice(0, BATCH_SIZE);
      const reply = await sendBatch(batch.map(({ query }) => query));
      if ('fault' in reply && batch[0]?.query.kind !== 'sql')
        logger.error(errorWithAdvice(file, reply.fault).message);
      for (const [i, { query, resolve, reject }] of batch.entries()) {
        if ('results' in reply) resolve(reply.results[i]);
        else if (query.kind === 'sql') reject(errorWithAdvice(file, reply.fault));
        else reject(new AnonPassError('store_unavailable'));
      }
    } while (queue.length > 0);
    draining = undefined;
    if (!closed) worker.unref();
  }

  const enqueue = <Result>(query: Query): Promise<Result> =>
    new Promise((resolve, reject) => {
      queue.push({ query, resolve, reject });
      draining ??= drain();
    });

  return withLedgerHelpers<SqliteStore>({
    readMany: (keys) => enqueue({ kind: 'read', keys }),
    write: (write) => enqueue({ kind: 'write', write }),
    range: ({ limit, reverse, ...range }) =>
      enqueue({ kind: 'range', bounds: boundsOf(range), limit, reverse }),
    count: (range) => enqueue({ kind: 'count', bounds: boundsOf(range) }),
    sql: (text, ...values) => enqueue({ kind: 'sql', text, values }),
    async close() {
      await draining;
      closed = true;
      worker.ref();
      worker.postMessage('close');
      await exited;
    },
  });
}
