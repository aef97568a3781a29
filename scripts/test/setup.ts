// Test files share a worker, because loading Fastify, ioredis and the like again for each one took
// a fifth of the whole run. This gives each file the project's own modules, and the clock, afresh.

import { vi } from 'vitest';

vi.resetModules();
vi.useRealTimers();
vi.restoreAllMocks();
vi.unstubAllEnvs();
vi.unstubAllGlobals();
// A module that is loaded afresh adds its exit handler again.
process.setMaxListeners(0);
