import { spawnSync } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';

const PROGRAM = `
  import { setImmediate as turn } from 'node:timers/promises';
  import { createLogger } from '${new URL('../../dist/common/src/node/logger.js', import.meta.url)}';
  const logger = createLogger();
  for (const line of ['one', 'two', 'three']) await turn(logger.error(line));
  console.log('alive');`;

test('a log on a full disk does not end the process', () => {
  const full = openSync('/dev/full', 'w');
  onTestFinished(() => closeSync(full));
  const { status, stdout } = spawnSync(process.execPath, ['--input-type=module', '-e', PROGRAM], {
    stdio: ['ignore', 'pipe', full],
    env: {},
  });
  expect([status, `${stdout}`]).toEqual([0, 'alive\n']);
});
