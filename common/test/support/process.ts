import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const CLI = fileURLToPath(new URL('../../../dist/cli/src/main.js', import.meta.url));

const children = new Set<ChildProcess>();
const folders = new Set<string>();

/** Ends every process and removes every folder made here. Call it in `afterAll`. */
export async function cleanUp(): Promise<void> {
  await Promise.all([...children].map((child) => kill(child, 'SIGKILL')));
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
  folders.clear();
}

process.once('exit', () => {
  for (const child of children) child.kill('SIGKILL');
});

export function tempDir(): string {
  const folder = mkdtempSync(join(tmpdir(), 'anonpass-'));
  folders.add(folder);
  return folder;
}

const PORTS_EACH = 200;
const BLOCKS = 100;
/** The first port of the block of `PORTS_EACH` ports that this process uses. */
let blockStart: Promise<number> | undefined;
let portsGiven = 0;

/** Starts a server on the port. Resolves with undefined if the port is taken. */
function tryListen(port: number) {
  const server = createServer().listen(port, '127.0.0.1');
  return once(server, 'listening').then(
    () => server,
    () => undefined,
  );
}

/** Holds a block's first port until this process ends, so that no other process picks the block. */
async function claimBlock(): Promise<number> {
  for (let tries = 0; tries < BLOCKS; tries++) {
    const first = 12_000 + ((process.pid + tries) % BLOCKS) * PORTS_EACH;
    if ((await tryListen(first))?.unref()) return first;
  }
  throw new Error('Every block of test ports is in use.');
}

/**
 * Returns an unused port from this process's block. The blocks lie below the range that the system
 * uses for port 0, where another test's server could take our port while ours starts or restarts.
 */
export async function freePort(): Promise<number> {
  blockStart ??= claimBlock();
  const first = await blockStart;
  for (let tries = 1; tries < PORTS_EACH; tries++) {
    // The first port is skipped, because `claimBlock` holds it.
    const port = first + 1 + (portsGiven++ % (PORTS_EACH - 1));
    const server = await tryListen(port);
    if (server) return once(server.close(), 'close').then(() => port);
  }
  throw new Error(`The ports from ${first} on are all in use.`);
}

/** Polls until `check` gives something truthy without throwing. */
export async function until<T>(check: () => T | Promise<T>, timeoutMs = 30_000) {
  const deadline = performance.now() + timeoutMs;
  let cause: unknown;
  while (performance.now() < deadline) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  }
  throw new Error(`Timed out waiting for ${check}`, { cause });
}

async function kill(child: ChildProcess, signal: NodeJS.Signals) {
  if (children.has(child)) {
    child.kill(signal);
    await once(child, 'close');
  }
  return child.exitCode;
}

export function startProcess(command: string, args: string[], env: NodeJS.ProcessEnv = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  children.add(child);
  const running = {
    child,
    stdout: '',
    stderr: '',
    exited: new Promise<number | null>((resolve) => child.once('close', resolve)),
    stop: (signal: NodeJS.Signals = 'SIGTERM') => kill(child, signal),
    /** Resolves with the match once stdout has one; rejects if the process ends first. */
    async waitFor(pattern: RegExp) {
      await until(() => pattern.test(running.stdout) || !children.has(child));
      const match = pattern.exec(running.stdout);
      if (!match) throw new Error(`${command} ended early:\n${running.stdout}${running.stderr}`);
      return match;
    },
  };
  child.once('close', () => children.delete(child));
  child.once('error', (error) => (running.stderr += error.message));
  child.stdout.on('data', (data) => (running.stdout += data));
  child.stderr.on('data', (data) => (running.stderr += data));
  return running;
}

/** Runs `anonpass` from the build to its end. */
export async function runCli(args: string[], env?: NodeJS.ProcessEnv) {
  const running = startProcess(process.execPath, [CLI, ...args], env);
  const code = await running.exited;
  return { code, stdout: running.stdout, stderr: running.stderr };
}

/** Starts an `anonpass` server from the build, and waits until it listens. */
export async function startCli(args: string[], env?: NodeJS.ProcessEnv) {
  const running = startProcess(process.execPath, [CLI, ...args], env);
  const [, url] = await running.waitFor(/listening on (http:\S+)\s/);
  const adminUrl = /admin on (http:\S+)/.exec(running.stdout)?.[1];
  return Object.assign(running, { url: url as string, adminUrl });
}
