// A screen of its own for a headed browser, with a keyboard and a mouse.

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';

export async function startDisplay() {
  const args = ['-displayfd', '1', '-screen', '0', '1280x900x24', '-nolisten', 'tcp'];
  const server = spawn('Xvfb', args, { stdio: ['ignore', 'pipe', 'ignore'] });
  const display = `:${`${(await once(server.stdout, 'data'))[0]}`.trim()}`;
  // Also after a test that failed before it could close it.
  process.once('exit', () => server.kill());
  const env = { ...process.env, DISPLAY: display };
  return {
    display,
    xdotool: async (...args) =>
      (await promisify(execFile)('xdotool', args.map(String), { env })).stdout,
    close: () => server.kill(),
  };
}
