import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    include: ['*/test/**/*.test.ts', 'integrations/*/test/**/*.test.ts'],
    isolate: false,
    // One line for each test would bury the failures in CI's log.
    ...(process.env.CI && { reporters: 'dot' }),
    setupFiles: 'scripts/test/setup.ts',
    // The default leaves a core free, but many of these tests wait on other processes.
    maxWorkers: Math.max(4, availableParallelism() - 1),
    // Generous, because tests start real processes on machines that may be busy.
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
