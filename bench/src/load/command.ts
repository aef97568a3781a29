// The `anonpass` command itself, on the real clock.

import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { peakMegabytesIn, peakMegabytesOf, startChild } from './children.ts';
import { SERVICE, sourceOf } from './service.ts';

const COMMAND = fileURLToPath(new URL('../../../dist/cli/src/bin.cjs', import.meta.url));

/** Makes a process write its /proc status to descriptor 3 as it exits. `maxRSS` would count its parent's. */
const REPORT_STATUS = `data:text/javascript,import fs from"node:fs";import{isMainThread}from"node:worker_threads";
  if(isMainThread)process.on("exit",()=>fs.writeSync(3,fs.readFileSync("/proc/self/status")))`;

export interface Timing {
  readonly ms: number;
  /** Peak resident memory. */
  readonly megabytes: number;
}

/** Runs the command to its end, which must be a success. */
export async function timeCommand(args: readonly string[]): Promise<Timing> {
  const start = performance.now();
  const command = [process.execPath, '--import', REPORT_STATUS, COMMAND, ...args];
  const { process: child } = startChild(command, ['ignore', 'ignore', 'pipe', 'pipe']);
  const [[code], errors, status] = await Promise.all([
    once(child, 'exit'),
    text(child.stderr as Readable),
    text(child.stdio[3] as Readable),
  ]);
  if (code !== 0) throw new Error(`anonpass ${args[0]} failed: ${errors}`);
  return { ms: performance.now() - start, megabytes: peakMegabytesIn(status) };
}

/** Starts the command, and resolves once it has printed its first line. It may still be running. */
export async function startAnonpass(
  args: readonly string[],
  options?: Parameters<typeof startChild>[2],
) {
  const start = performance.now();
  const command = [process.execPath, ...process.execArgv, COMMAND, ...args];
  const child = startChild(command, ['ignore', 'pipe', 2], options);
  const lines = createInterface({ input: child.process.stdout as Readable });
  const [line]: string[] = await child.whileRunning(once(lines, 'line'));
  const ms = performance.now() - start;
  return {
    child,
    line: line as string,
    timing: (): Timing => ({ ms, megabytes: peakMegabytesOf(child) }),
  };
}

/** Like `startAnonpass`, with the environment set up for the benchmark's `SERVICE` at `origin`. */
export function startCommand(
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
  return startAnonpass(args, { cores: core?.toString(), env });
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
