// The thread that owns a ledger's SQLite connection, so that logins never wait for the disk or for
// another process's lock. It is JavaScript because Node loads it as it is, from source or build.

import { parentPort, workerData } from 'node:worker_threads';
import Database from 'better-sqlite3';

/** @import { Query, Reply } from './sqlite.ts' */

const SCHEMA_VERSION = 1;
const BUSY_TIMEOUT_MS = 1500;

const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

/** @param {string} file */
function openDatabase(file) {
  const database = new Database(file);
  try {
    const version = Number(database.pragma('user_version', { simple: true }));
    if (version > SCHEMA_VERSION) throw new Error('it was written by a newer Anon-Pass');
    database.pragma('journal_mode = WAL');
    database.pragma('synchronous = FULL');
    if (version === 0) {
      database.exec(`BEGIN IMMEDIATE;
        CREATE TABLE IF NOT EXISTS ledger (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
        PRAGMA user_version = ${SCHEMA_VERSION};
        COMMIT`);
    }
    database.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/** @param {Database.Database} database */
function serve(database) {
  const select = database.prepare('SELECT value FROM ledger WHERE key = ?').pluck();
  const range = database
    .prepare('SELECT key, value FROM ledger WHERE key > ? AND key < ? ORDER BY key LIMIT ?')
    .raw();
  const insert = database.prepare('INSERT OR IGNORE INTO ledger VALUES (?, ?)');
  const replace = database.prepare('UPDATE ledger SET value = ? WHERE key = ? AND value = ?');

  /** @param {Query} query */
  function run(query) {
    if (query.kind === 'read') return select.get(query.key);
    if (query.kind === 'range') return range.all(query.after, query.before, query.limit);
    const { key, expected, next } = query;
    const result =
      expected === undefined ? insert.run(key, next) : replace.run(next, key, expected);
    return result.changes === 1;
  }

  /** @param {Query[]} queries */
  const runAll = (queries) => queries.map(run);
  // The writes of one batch share one wait for the disk.
  const commitAll = database.transaction(runAll).immediate;
  port.on('message', (/** @type {Query[] | 'close'} */ batch) => {
    if (batch === 'close') {
      database.close();
      return port.close();
    }
    answer(() => (batch.some(({ kind }) => kind === 'swap') ? commitAll(batch) : runAll(batch)));
  });
}

/** @param {() => unknown[]} work */
function answer(work) {
  /** @type {Reply} */
  let reply;
  try {
    reply = { results: work() };
  } catch (error) {
    const { message, code } = /** @type {NodeJS.ErrnoException} */ (error);
    reply = { fault: { message, code } };
  }
  port.postMessage(reply);
}

answer(() => {
  serve(openDatabase(workerData));
  return [];
});
