// Loaded into a server's process before its own code: it dies by SIGKILL once the ledger has
// taken TEST_CRASH_AFTER writes, or with 0 just before the first.

import Database from 'better-sqlite3';
import { RedisConnection } from '../../../dist/common/src/node/redis.js';

let writesLeft = Number(process.env.TEST_CRASH_AFTER);

function crashIfDue(writesDone) {
  writesLeft -= writesDone;
  if (writesLeft === 0) process.kill(process.pid, 'SIGKILL');
}

const statement = Object.getPrototypeOf(new Database(':memory:').prepare('SELECT 1'));
const { run } = statement;
statement.run = function (...args) {
  if (this.source !== 'COMMIT') return run.apply(this, args);
  crashIfDue(0);
  const result = run.apply(this, args);
  crashIfDue(1);
  return result;
};

const { script } = RedisConnection.prototype;
RedisConnection.prototype.script = function (lua) {
  const call = script.call(this, lua);
  return (keys, args) => {
    crashIfDue(0);
    return call(keys, args).finally(() => crashIfDue(1));
  };
};
