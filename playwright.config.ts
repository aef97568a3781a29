import { defineConfig } from '@playwright/test';
import { CHROMIUM, CHROMIUM_ARGS } from './e2e/support/programs.ts';

/** These sleep for minutes, so they get workers of their own beside the others. */
const SLEEPERS = ['day.spec.ts', 'devices.spec.ts', 'lifetime.spec.ts'];
const chromium = { grepInvert: /@no-chromium/ };
const firefox = { grep: /@firefox/ };

export default defineConfig({
  testDir: 'e2e',
  // Two busy browsers fill two cores. Many more starve each other until sessions lapse.
  workers: 4,
  fullyParallel: true,
  forbidOnly: Boolean(process.env.CI),
  timeout: 180_000,
  expect: { timeout: 30_000 },
  use: { launchOptions: { executablePath: CHROMIUM, args: CHROMIUM_ARGS } },
  projects: [
    { name: 'chromium-sleepers', ...chromium, testMatch: SLEEPERS, workers: 1 },
    { name: 'firefox-sleepers', ...firefox, testMatch: SLEEPERS, workers: 1 },
    { name: 'firefox', ...firefox, testIgnore: SLEEPERS, workers: 1 },
    { name: 'chromium', ...chromium, testIgnore: SLEEPERS, workers: 2 },
  ],
});
