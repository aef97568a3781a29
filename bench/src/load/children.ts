// The processes and folders that the benchmark makes. None outlives it.

import { type ChildProcess, type StdioOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { sum } from '../stats.ts';
import { LOOPBACK } from './connections.ts';

const running = new Set<ChildProcess>();
const folders: string[] = [];

process.once('exit', () => {
  for (const child of running) child.kill('SIGKILL');
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
});
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

export interface Child {
  readonly process: ChildProcess;
  /** Gives up on `work` if the process ends first. */
  whileRunning<Result>(work: Promise<Result>): Promise<Result>;
}

/** `cores` confines the process to those CPU cores. It is in `taskset`'s form, such as `0-1`. */
export function startChild(
  command: readonly string[],
  stdio: StdioOptions,
  { cores, env }: { cores?: string; env?: NodeJS.ProcessEnv } = {},
): Child {
  const [program, ...args] = cores ? ['taskset', '-c', cores, ...command] : command;
  const child = spawn(program as string, args, { stdio, env: { ...process.env, ...env } });
  running.add(child);
  const ended = once(child, 'close')
    .finally(() => running.delete(child))
    .then(([code, signal]) =>
      Promise.reject(new Error(`${command[0]} ended (${signal ?? code}).`)),
    );
  ended.catch(() => {});
  return { process: child, whileRunning: (work) => Promise.race([work, ended]) };
}

export async function stopChildren(): Promise<void> {
  // Newest first, so that no server sees its Redis go.
  for (const child of [...running].reverse()) {
    if (child.kill('SIGKILL')) await once(child, 'exit');
  }
}

/** The CPU milliseconds of the child's threads that are still alive. Works only on Linux. */
export function cpuTimeOf({ process: { pid } }: Child): number {
  const nanoseconds = readdirSync(`/proc/${pid}/task`).map((thread) =>
    Number.parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8'), 10),
  );
  return sum(nanoseconds) / 1e6;
}

export function tempFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'anonpass-bench-'));
  folders.push(folder);
  return folder;
}

/** The most resident memory that a process has had, from its /proc status. */
export function peakMegabytesIn(status: string): number {
  return Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) / 1000;
}

export function peakMegabytesOf({ process: { pid } }: Child): number {
  return peakMegabytesIn(readFileSync(`/proc/${pid}/status`, 'utf8'));
}

/** Below the ports that the system hands out, which a connection could take before a server binds. */
let nextPort = 10_000;

export async function freePort(): Promise<number> {
  const port = nextPort++;
  const server = createServer().listen(port, LOOPBACK);
  const isFree = await once(server, 'listening').then(Boolean, () => false);
  return isFree ? once(server.close(), 'close').then(() => port) : freePort();
}
