// The `anonpass` command itself, on the real clock.

import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { startChild } from './children.ts';
import { SERVICE, sourceOf } from './service.ts';

const COMMAND = fileURLToPath(new URL('../../../dist/cli/src/bin.cjs', import.meta.url));

/** Gives the first line that it prints. It serves `SERVICE`, at that origin. */
export async function startCommand(
  args: readonly string[],
  origin: string,
  core?: number,
  settings?: NodeJS.ProcessEnv,
) {
  const { seed, config } = sourceOf(SERVICE);
  const env = {
    ANONPASS_SEED: seed.toString('base64url'),
    ANONPASS_ORIGINS: origin,
    ANONPASS_EPOCH_SECONDS: `${config.epochSeconds}`,
    ANONPASS_PERIOD_SECONDS: `${config.periodSeconds}`,
    ...settings,
  };
  const command = [process.execPath, ...process.execArgv, COMMAND, ...args];
  const child = startChild(command, ['ignore', 'pipe', 2], { cores: core?.toString(), env });
  const lines = createInterface({ input: child.process.stdout as Readable });
  const [line]: string[] = await child.whileRunning(once(lines, 'line'));
  return { child, line: line as string };
}

export async function startServe(
  args: readonly string[],
  origin: string,
  core?: number,
  settings?: NodeJS.ProcessEnv,
) {
  const { child, line } = await startCommand(
    ['serve', '--port', '0', ...args],
    origin,
    core,
    settings,
  );
  return { child, port: Number(line.split(':').at(-1)) };
}
