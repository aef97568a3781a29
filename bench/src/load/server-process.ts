// A Fastify app as a publisher would write it, which also answers the benchmark's questions.

import { getHeapCodeStatistics } from 'node:v8';
import Fastify, { type FastifyReply, type FastifyRequest } from 'fastify';
import { BINARY_TYPE, ROUTES } from '../../../dist/common/src/http.js';
import type { Budgets } from '../../../dist/gateway-plugin/src/fastify.js';
import { cpuTime } from '../rounds.ts';
import { LOOPBACK } from './connections.ts';
import { type BenchService, sourceOf } from './service.ts';

export interface ServerSettings {
  /** `bare` is the baseline: login, re-up and `/bytes` routes with nothing of Anon-Pass. */
  readonly role: 'bare' | 'auth' | 'gateway' | 'both';
  readonly service: BenchService;
  /** Unix milliseconds. The server's clock stands still at this time until it is moved. */
  readonly time: number;
  readonly redis?: string;
  readonly authUrl?: string;
  readonly budgets?: Budgets;
}

export type Controls = typeof controls;

/** The paper's: a burst to fill the player's buffer, then a little over the song's own rate. */
const SONG_THROTTLE = { burstBytes: 32_000, bytesPerSecond: 5000 };

const settings: ServerSettings = JSON.parse(process.argv[2] as string);
const { role, redis, budgets } = settings;
let content = Buffer.alloc(0);
let now = (): number => settings.time;
// Time that is skipped passes on the monotonic clock too, or the stores would wait out the leap.
let skipped = 0;
const monotonic = performance.now.bind(performance);
performance.now = () => monotonic() + skipped;

const controls = {
  cpuTime,
  stopClockAt(time: number): void {
    skipped += Math.max(0, time - now());
    now = () => time;
  },
  shiftClock(offset: number): void {
    now = () => Date.now() + offset;
  },
  memory(): { kept: number; resident: number } {
    // The second pass frees what the first one's finalizers let go.
    for (let pass = 0; pass < 2; pass++) (gc as NodeJS.GCFunction)();
    const { heapUsed, external, rss } = process.memoryUsage();
    const code = getHeapCodeStatistics();
    const compiled = code.code_and_metadata_size + code.bytecode_and_metadata_size;
    return { kept: heapUsed + external - compiled, resident: rss };
  },
};

// A server may wait minutes for its turn, and the generator does not reconnect.
const app = Fastify({ keepAliveTimeout: 3_600_000 });
const logger = { info() {}, warn() {}, error: console.error };
const common = { redis, logger, now: () => now() };

function sendBytes({ params }: FastifyRequest, reply: FastifyReply): void {
  const size = Number((params as { size: string }).size);
  if (size > content.length) content = Buffer.alloc(size, 'x');
  reply.send(content.subarray(0, size));
}

async function createAuth() {
  const { createAuthServer } = await import('../../../dist/server/src/index.js');
  return createAuthServer({ ...sourceOf(settings.service), ...common });
}

if (role === 'bare') {
  app.addContentTypeParser(BINARY_TYPE, { parseAs: 'buffer' }, (_, body, done) => done(null, body));
  for (const route of [ROUTES.login, ROUTES.reup]) {
    app.post(route, (_, reply) => void reply.send({ ok: true }));
  }
  app.get('/bytes/:size', sendBytes);
} else if (role === 'auth') {
  await app.register((await createAuth()).plugin);
} else {
  const { anonpass } = await import('../../../dist/gateway-plugin/src/fastify.js');
  const auth = settings.authUrl ?? (await createAuth());
  await app.register(anonpass, { auth, budgets, ...common });
  await app.anonpass.ready();
  app.get('/bytes/:size', { onRequest: app.anonpass.guard() }, sendBytes);
  app.get('/unguarded/:size', sendBytes);
  app.get('/song/:size', { onRequest: app.anonpass.guard({ throttle: SONG_THROTTLE }) }, sendBytes);
}

const address = await app.listen({ port: 0, host: LOOPBACK, backlog: 4096 });
process.on('disconnect', () => process.exit());
process.on('message', ([name, argument]: [keyof Controls, number]) => {
  process.send?.([controls[name](argument)]);
});
process.send?.([Number(new URL(address).port)]);
