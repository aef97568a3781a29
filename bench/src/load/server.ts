// A server in a process of its own, and the load generator's connections to it.

import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { cpuTime } from '../rounds.ts';
import { type Child, startChild } from './children.ts';
import { Pool } from './connections.ts';
import { expectStatus, get, present, ticketIn } from './exchanges.ts';
import { type RedisServer, startRedis } from './redis.ts';
import type { Reply } from './reply-parser.ts';
import type { Controls, ServerSettings } from './server-process.ts';
import { FIRST_EPOCH, SERVICE } from './service.ts';
import type { Message } from './subscribers.ts';

/** Requests in flight when a server is driven flat out. */
export const REQUESTS_IN_FLIGHT = 256;

export type Store = 'memory' | 'redis';

export interface ServerOptions extends Partial<Omit<ServerSettings, 'redis' | 'time'>> {
  /** Where its clock starts. */
  readonly epoch?: number;
  readonly store?: Store;
  /** Confines the server to this many CPU cores, counting from core 0. */
  readonly cores?: number;
}

/** Microseconds for each request of a burst. `elapsed` is wall time, and the rest are CPU time. */
export interface Cost {
  readonly server: number;
  readonly redis: number;
  readonly generator: number;
  readonly elapsed: number;
}

export class Server {
  readonly pool: Pool;

  private constructor(
    private readonly child: Child,
    readonly port: number,
    private readonly settings: ServerSettings,
    readonly redis: RedisServer | undefined,
  ) {
    this.pool = new Pool(port);
  }

  static async start(options: ServerOptions = {}): Promise<Server> {
    const { store, cores, epoch = FIRST_EPOCH, service = SERVICE, ...rest } = options;
    const redis = store === 'redis' ? await startRedis() : undefined;
    const settings: ServerSettings = {
      role: 'both',
      service,
      time: epoch * service.epochSeconds * 1000,
      redis: redis?.url,
      ...rest,
    };
    const script = fileURLToPath(new URL('./server-process.js', import.meta.url));
    // Start-up code that V8 discarded would hide as much growth of the sessions.
    const node = [process.execPath, ...process.execArgv, '--expose-gc', '--no-flush-bytecode'];
    const child = startChild([...node, script, JSON.stringify(settings)], ['ignore', 2, 2, 'ipc'], {
      cores: cores ? `0-${cores - 1}` : undefined,
    });
    const [[port]] = await child.whileRunning(once(child.process, 'message'));
    return new Server(child, port, settings, redis);
  }

  /** Calls one of the server process's `controls`. Await each call before making the next. */
  async ask<Name extends keyof Controls>(
    name: Name,
    ...argument: Parameters<Controls[Name]>
  ): Promise<ReturnType<Controls[Name]>> {
    this.child.process.send([name, ...argument]);
    const [[answer]] = await this.child.whileRunning(once(this.child.process, 'message'));
    return answer;
  }

  /** Stops its clock a third of the way into an epoch, when the last one's records are still kept. */
  stopClockInEpoch(epoch: number): Promise<void> {
    return this.ask('stopClockAt', (epoch + 1 / 3) * this.settings.service.epochSeconds * 1000);
  }

  /** Sends the requests flat out, and checks the replies once the clocks have been read. */
  async burst(
    requests: readonly string[],
    check: (reply: Reply, i: number) => void,
  ): Promise<Cost> {
    const read = async () =>
      [await this.ask('cpuTime'), (await this.redis?.cpuTime()) ?? 0] as const;
    const before = await read();
    const [startCpu, start] = [cpuTime(), performance.now()];
    const replies = await this.pool.sendAll(requests, REQUESTS_IN_FLIGHT);
    const [generator, elapsed] = [cpuTime() - startCpu, performance.now() - start];
    const after = await read();
    replies.forEach(check);
    const each = (ms: number): number => (1000 * ms) / requests.length;
    return {
      server: each(after[0] - before[0]),
      redis: each(after[1] - before[1]),
      generator: each(generator),
      elapsed: each(elapsed),
    };
  }

  present(messages: readonly Message[]): Promise<Cost> {
    return this.burst(messages.map(present), (reply, i) => ticketIn(reply, messages[i] as Message));
  }

  /** Sends the same bytes as `present` but expects no ticket, for a server without Anon-Pass. */
  post(messages: readonly Message[]): Promise<Cost> {
    return this.burst(messages.map(present), (reply) => expectStatus(reply, 200));
  }

  /** Each visitor fetches `path`, which must answer with one byte, `times` times. */
  visit(visitors: readonly { cookie: string }[], times = 1, path = '/bytes/1'): Promise<Cost> {
    const requests = visitors.map(({ cookie }) => get(path, cookie));
    const all = Array.from({ length: times }, () => requests).flat();
    return this.burst(all, (reply) => expectStatus(reply, 200, 1));
  }

  /** Bytes in use after a full collection, and in its Redis. */
  async memory() {
    const { kept, resident } = await this.ask('memory');
    return { server: kept, redis: (await this.redis?.memory()) ?? 0, resident };
  }
}
