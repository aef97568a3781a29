// Chromium as a person starts it: with the extension installed, and no debugger attached.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CHROMIUM, CHROMIUM_ARGS } from './programs.ts';

const UNPACKED = 4;
const PLAIN_ARGS = [
  '--no-sandbox',
  '--no-first-run',
  '--password-store=basic',
  '--disable-popup-blocking',
  '--disable-background-networking',
  '--disable-component-update',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE *.localhost',
];

/** As "Load unpacked" would. A command-line flag installs it anew, while the first page loads. */
export async function keepInstalled(profile: string, extensionId: string) {
  const path = join(profile, 'Default/Preferences');
  const preferences = JSON.parse(await readFile(path, 'utf8'));
  preferences.extensions.settings[extensionId].location = UNPACKED;
  preferences.extensions.ui = { developer_mode: true };
  await writeFile(path, JSON.stringify(preferences));
}

/** Headless without a display. Gives the way to stop it. */
export function startPlain(profile: string, urls: string[], display?: string) {
  const args = [...CHROMIUM_ARGS, ...PLAIN_ARGS, `--user-data-dir=${profile}`, ...urls];
  const browser = spawn(CHROMIUM, display ? args : ['--headless', ...args], {
    stdio: 'ignore',
    env: { ...process.env, DISPLAY: display },
  });
  const exited = once(browser, 'exit');
  return () => {
    browser.kill();
    return exited;
  };
}
