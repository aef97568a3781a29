// Opens the demo in a browser of its own, which leaves the person's real profile alone.

import { spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import which from 'which';
import { type Command, devTools } from './devtools.ts';

export const EXTENSION_DIR = fileURLToPath(new URL('../../extension/chromium', import.meta.url));

const START_TIMEOUT_MS = 90_000;
const POLL_MS = 100;
const MAX_POLLS = 200;

const BROWSERS = [
  'chromium',
  'chromium-browser',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'google-chrome',
  'google-chrome-stable',
  'chrome',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

/** Gives a function that closes the browser, or throws the reason why none was opened. */
export async function openBrowser(url: string, profileDir: string): Promise<() => Promise<void>> {
  const { DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (process.platform === 'linux' && !DISPLAY && !WAYLAND_DISPLAY)
    throw new Error('There is no display.');
  const program = BROWSERS.map((name) => which.sync(name, { nothrow: true })).find(Boolean);
  if (!program) throw new Error('Neither Chromium nor Chrome is on PATH.');
  await pinExtension(profileDir);
  const flags = [
    `--user-data-dir=${profileDir}`,
    '--remote-debugging-pipe',
    '--enable-unsafe-extension-debugging',
    '--no-first-run',
    '--no-default-browser-check',
    // A throwaway profile is no reason to ask for the keychain's password.
    '--password-store=basic',
    '--use-mock-keychain',
    // As root, Chromium starts in no other way.
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ];
  const browser = spawn(program, [...flags, 'about:blank'], {
    stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'],
  });
  await once(browser, 'spawn');
  const exited = once(browser, 'exit');
  const close = async (): Promise<void> => {
    browser.kill();
    await exited;
  };
  const timer = setTimeout(close, START_TIMEOUT_MS);
  try {
    await showDemo(devTools(browser), url);
    return close;
  } catch (error) {
    await close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

interface Targets {
  readonly targetInfos: readonly { targetId: string; type: string; url: string }[];
}

/**
 * Installs the extension and only then opens the demo, because a page that starts to load while an
 * extension installs can stay blank.
 */
async function showDemo(command: Command, url: string): Promise<void> {
  const tabAt = async (prefix: string) =>
    (await command<Targets>('Target.getTargets')).targetInfos.find(
      (target) => target.type === 'page' && target.url.startsWith(prefix),
    );
  const { id } = await command<{ id: string }>('Extensions.loadUnpacked', { path: EXTENSION_DIR });
  // The extension's welcome page would otherwise open in front of the demo.
  for (let polls = 0; polls < MAX_POLLS && !(await tabAt(`chrome-extension://${id}/`)); polls++) {
    await sleep(POLL_MS);
  }
  const blank = await tabAt('about:blank');
  await command('Target.createTarget', { url });
  if (blank) await command('Target.closeTarget', { targetId: blank.targetId });
}

/** Subscribing takes a click on the extension's button, which a new profile would hide in a menu. */
async function pinExtension(profileDir: string): Promise<void> {
  // An unpacked extension's id is the hash of its path, with the letters a to p for hex digits.
  const digits = createHash('sha256').update(EXTENSION_DIR).digest('hex').slice(0, 32);
  const id = digits.replace(/./g, (digit) => 'abcdefghijklmnop'.charAt(Number.parseInt(digit, 16)));
  const folder = join(profileDir, 'Default');
  await mkdir(folder, { recursive: true });
  const preferences = { extensions: { pinned_extensions: [id] } };
  await writeFile(join(folder, 'Preferences'), JSON.stringify(preferences));
}
