// The thread that owns a SQLite connection, so that logins never wait for the disk or for another
// process's lock. It is JavaScript because Node loads it as it is, from source or build.

import { statSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { DatabaseSync } from '@photostructure/sqlite';

/** @import { Query, Reply } from './sqlite.ts' */
/** @import { Write } from './store.ts' */
/** @typedef {InstanceType<typeof DatabaseSync>} Database */

const SCHEMA_VERSION = 1;
const OPEN_TIMEOUT_MS = 5000;
const BUSY_TIMEOUT_MS = 1500;

const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);

/**
 * Checks the file's integrity. The connection is read-only, because one that can write would merge
 * the journal into the file on closing.
 * @param {string} file
 */
function verify(file) {
  const database = new DatabaseSync(file, { readOnly: true, timeout: OPEN_TIMEOUT_MS });
  try {
    if (database.prepare('PRAGMA integrity_check(1)').get().integrity_check === 'ok') return;
    throw Object.assign(new Error('it is damaged'), { code: 'SQLITE_CORRUPT' });
  } finally {
    database.close();
  }
}

/** @param {string} file */
function openDatabase(file) {
  const database = new DatabaseSync(file, { timeout: OPEN_TIMEOUT_MS });
  try {
    const version = Number(database.prepare('PRAGMA user_version').get().user_version);
    if (version > SCHEMA_VERSION) throw new Error('it was written by a newer Anon-Pass');
    // Without secure_delete, an erased member's address would stay in the file's free pages.
    database.exec(
      'PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON',
    );
    if (version === 0) {
      database.exec(`BEGIN IMMEDIATE;
        CREATE TABLE IF NOT EXISTS ledger (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
        PRAGMA user_version = ${SCHEMA_VERSION};
        COMMIT`);
    }
    database.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return database;
  } catch (error) {
    database.close();
    throw error;
  }
}

/**
 * @param {Database} database
 * @returns {(query: Query) => unknown}
 */
function prepareQueries(database) {
  const prepare = (/** @type {string} */ sql) => {
    const statement = database.prepare(sql);
    statement.setReturnArrays(true);
    return statement;
  };
  const inRange = 'FROM ledger WHERE key >= ? AND key < ?';
  const select = prepare('SELECT value FROM ledger WHERE key = ?');
  const forwards = prepare(`SELECT key, value ${inRange} ORDER BY key LIMIT ?`);
  const backwards = prepare(`SELECT key, value ${inRange} ORDER BY key DESC LIMIT ?`);
  const count = prepare(`SELECT count(*) ${inRange}`);
  const remove = prepare('DELETE FROM ledger WHERE key = ?');
  const upsert = prepare(
    'INSERT INTO ledger VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value',
  );

  const get = (/** @type {string} */ key) => select.get(key)?.[0];
  /** @type {(key: string, value: string | undefined) => unknown} */
  const put = (key, value) => (value === undefined ? remove.run(key) : upsert.run(key, value));

  /** @param {Write} write */
  function apply({ expect = [], set = [], add = [] }) {
    if (expect.some(([key, value]) => get(key) !== value)) return false;
    for (const [key, value] of set) put(key, value);
    for (const [key, amount] of add) {
      const sum = Number(get(key) ?? 0) + amount;
      put(key, sum === 0 ? undefined : `${sum}`);
    }
    return true;
  }

  return (query) => {
    switch (query.kind) {
      case 'read':
        return query.keys.map(get);
      case 'write':
        return apply(query.write);
      case 'range':
        return (query.reverse ? backwards : forwards).all(...query.bounds, query.limit);
      case 'count':
        return count.get(...query.bounds)[0];
      case 'sql':
        return prepare(query.text).get(...query.values)?.[0];
    }
  };
}

/** @param {string} file */
function serve(file) {
  const database = openDatabase(file);
  const run = prepareQueries(database);
  const inodeNow = () => statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
  const inode = inodeNow();

  /** @param {Query[]} batch */
  function runBatch(batch) {
    // SQLite would go on writing to a file that no later process can open.
    if (inodeNow() !== inode) throw new Error('it was deleted or replaced while in use');
    // Raw SQL manages its own transactions, and VACUUM cannot run inside one.
    if (database.isTransaction || batch.some(({ kind }) => kind === 'sql')) return batch.map(run);
    // The writes of one batch share one wait for the disk.
    database.exec(batch.some(({ kind }) => kind === 'write') ? 'BEGIN IMMEDIATE' : 'BEGIN');
    try {
      const results = batch.map(run);
      database.exec('COMMIT');
      return results;
    } finally {
      if (database.isTransaction) database.exec('ROLLBACK');
    }
  }

  port.on('message', (/** @type {Query[] | 'close'} */ batch) => {
    if (batch !== 'close') return answer(() => runBatch(batch));
    database.close();
    port.close();
  });
}

/**
 * Sends the main thread the results of `work`, or its error.
 * @param {() => unknown[]} work
 */
function answer(work) {
  /** @type {Reply} */
  let reply;
  try {
    reply = { results: work() };
  } catch (error) {
    const { message, code, sqliteCodeName } = /** @type {Error & Record<string, string>} */ (error);
    reply = { fault: { message, code: sqliteCodeName ?? code } };
  }
  port.postMessage(reply);
}

// The first message tells the main thread whether the file could be opened.
answer(() => {
  if (workerData.verify) verify(workerData.file);
  else serve(workerData.file);
  return [];
});
