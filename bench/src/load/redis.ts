import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { Redis } from 'ioredis';
import { freePort, startChild } from './children.ts';
import { LOOPBACK } from './connections.ts';

export type RedisServer = Awaited<ReturnType<typeof startRedis>>;

/** A Redis of its own on loopback, which writes nothing to disk. */
export async function startRedis() {
  const port = await freePort();
  const command = ['redis-server', '--port', `${port}`, '--bind', LOOPBACK, '--save', ''];
  const child = startChild(command, ['ignore', 'pipe', 'inherit']);
  const log = createInterface({ input: child.process.stdout as Readable });
  await child.whileRunning(
    new Promise<void>((ready) => {
      log.on('line', (line) => line.includes('Ready to accept connections') && ready());
    }),
  );
  const client = new Redis({ port, host: LOOPBACK, retryStrategy: () => null });
  client.on('error', () => {});

  const read = async (section: string, ...fields: string[]): Promise<number> => {
    const info = await client.info(section);
    const valueOfField = (field: string) =>
      Number(new RegExp(`^${field}:(.+)`, 'm').exec(info)?.[1]);
    return fields.reduce((total, field) => total + valueOfField(field), 0);
  };
  return {
    url: `redis://${LOOPBACK}:${port}`,
    cpuTime: async () => 1000 * (await read('cpu', 'used_cpu_user', 'used_cpu_sys')),
    memory: () => read('memory', 'used_memory'),
    expiredKeys: () => read('stats', 'expired_keys'),
    empty: () => client.flushdb('SYNC'),
  };
}
