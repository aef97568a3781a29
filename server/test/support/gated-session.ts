import { hash } from 'node:crypto';
import Fastify from 'fastify';
import { expect, onTestFinished } from 'vitest';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { anonpass } from '../../../gateway-plugin/src/fastify.ts';
import { random } from './device.ts';

/** Logs in, re-ups, reads a throttled page and is contested, so that every part uses Redis. */
export async function runGatedSession(world, redis: string): Promise<void> {
  const { auth, client, epoch, logger, subscriber } = world;
  const app = Fastify();
  onTestFinished(() => app.close());
  await app.register(anonpass, { auth, redis, logger });
  await app.anonpass.ready();
  const throttle = { burstBytes: 1000, bytesPerSecond: 1e6 };
  app.get('/', { onRequest: app.anonpass.guard({ throttle }) }, async () => 'la'.repeat(1000));
  const site = await app.listen({ port: 0, host: '127.0.0.1' });

  const [pass, secret] = [await subscriber(), random()];
  const session = hash('sha256', secret, 'buffer');
  expect((await client.login(pass.login(session, epoch))).outcome).toBe('ok');
  expect((await client.reup(pass.reup(session, epoch))).outcome).toBe('ok');
  const cookie = `${COOKIE_NAME}=${secret.toString('base64url')}`;
  expect(await (await fetch(site, { headers: { cookie } })).text()).toHaveLength(2000);
  expect((await client.login(pass.login(random(), epoch))).outcome).toBe('pass_in_use');
}
