import { describe, expect, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { recordingLogger } from '../../common/test/support/logger.ts';
import { until } from '../../common/test/support/process.ts';
import { get } from './support/http.ts';
import { newKey, newService, newSession, postTicket } from './support/service.ts';
import { express5Site, fastifySite, fetchSite, SITES } from './support/sites.ts';

const codeOf = async (reply) => (await (await reply).json()).code;

test.each([...SITES, ['Fetch', fetchSite]])(
  '%s refuses a bad ticket, and opens nothing',
  async (_name, startSite) => {
    const service = newService();
    const otherPeriod = newKey();
    service.ticketKeys.push({ publicKey: otherPeriod.publicKey, period: 1 });
    const { url } = await startSite({ auth: service.auth });
    const reader = newSession();
    const good = service.ticket(reader);
    const sameKeyElsewhere = { key: service.ticketKeys[0] };

    for (const [ticket, code] of [
      [service.ticket(reader, { key: newKey() }), 'ticket_invalid'],
      [service.ticket(reader, { key: otherPeriod }), 'ticket_invalid'],
      [newService().ticket(reader, sameKeyElsewhere), 'ticket_invalid'],
      [service.ticket(reader, { from: -2, to: -1 }), 'ticket_invalid'],
      [service.ticket(reader, { to: 5 }), 'ticket_invalid'],
      [good.subarray(0, -1), 'malformed_message'],
      [Buffer.concat([good, Buffer.of(0)]), 'malformed_message'],
      [Buffer.of(), 'malformed_message'],
      [Buffer.alloc(5000), 'message_too_large'],
    ]) {
      expect(await codeOf(postTicket(url, ticket))).toBe(code);
    }
    expect(await codeOf(postTicket(url, good, 'text/plain'))).toBe('unsupported_media_type');
    expect((await get(url, '/', reader)).status).toBe(401);

    // Twice, as after a lost reply.
    expect((await postTicket(url, good)).status).toBe(204);
    expect((await postTicket(url, good)).status).toBe(204);
    expect((await get(url, '/', reader)).status).toBe(200);
    expect((await get(url, '/', newSession())).status).toBe(401);
  },
);

test('a ticket that ran out a moment ago is no error, and admits nobody', async () => {
  const service = newService();
  const { url } = await fastifySite({ auth: service.auth });
  service.enter(1, 1000);
  expect((await get(url, '/', await service.deliver(url, newSession()))).status).toBe(401);
});

test('no byte of a ticket can change', async () => {
  const service = newService();
  const { url } = await fastifySite({ auth: service.auth });
  const ticket = service.ticket(newSession(), { attributes: { age: 'minor' } });
  for (let i = 0; i < ticket.length; i++) {
    const code = await codeOf(postTicket(url, ticket.with(i, ticket[i] ^ 1)));
    expect(code).toMatch(/^(?:ticket_invalid|malformed_message)$/);
  }
});

describe('with a remote auth server', () => {
  async function start(startSite = express5Site, prepare = () => ({})) {
    const service = newService();
    const directory = await service.serve();
    const logger = recordingLogger();
    const options = { auth: directory.url, now: service.now, logger, ...prepare(directory) };
    return { service, directory, logger, ...(await startSite(options)) };
  }

  test.each(SITES)('%s relays the directory, and outlasts it', async (_name, startSite) => {
    const { service, directory, url, gate } = await start(startSite);
    await until(() => gate.ready().then(() => true));
    directory.down = true;
    const relayed = await get(url, ROUTES.directory);
    expect(relayed.text).toBe(service.signed());
    expect(relayed.headers['access-control-allow-origin']).toBe('*');
    expect((await get(url, '/', await service.deliver(url, newSession()))).status).toBe(200);
    expect((await get(url, ROUTES.time)).status).toBe(404);
    expect(directory.fetches).toBe(1);
  });

  test('it starts while the directory is down, and recovers by itself', async () => {
    const { service, directory, url, logger } = await start(express5Site, (server) => {
      server.down = true;
    });
    const replies = await Promise.all([get(url, '/'), get(url, ROUTES.directory)]);
    expect(replies.map(({ code }) => code)).toEqual(Array(2).fill('directory_unavailable'));
    expect(logger.lines[0]).toContain('cannot be used');
    directory.down = false;
    const reader = await until(() => service.deliver(url, newSession()));
    expect((await get(url, '/', reader)).status).toBe(200);
  });

  test("a pinned gateway refuses another service's directory", async () => {
    const { serviceId } = newService();
    const { service, url, logger } = await start(express5Site, () => ({ serviceId }));
    expect(await codeOf(postTicket(url, service.ticket(newSession())))).toBe(
      'directory_unavailable',
    );
    await until(() => logger.lines.join().includes(`not ${serviceId}`));
  });

  test('a directory that is swapped or altered later is ignored', async () => {
    const { service, directory, url } = await start();
    await until(() => service.deliver(url, newSession()));
    const genuine = service.signed();
    const [impostor, key] = [newService(), newKey()];
    impostor.ticketKeys = [key];
    const spell = ({ publicKey }) => Buffer.from(publicKey).toString('base64url');
    const altered = genuine.replace(spell(service.ticketKeys[0]), spell(key));
    for (directory.body of [impostor.signed(), altered]) {
      const reply = postTicket(url, service.ticket(newSession(), { key }));
      expect(await codeOf(reply)).toBe('directory_unavailable');
    }
    expect((await get(url, ROUTES.directory)).text).toBe(genuine);
  });

  test('a guard that names no plan of the service is logged, and admits nobody', async () => {
    const routes = { '/': { guards: [{ plans: ['golden'] }] } };
    const { service, url, logger } = await start((options) => express5Site(options, routes));
    const reader = await until(() => service.deliver(url, newSession(), { plan: 'gold' }));
    expect((await get(url, '/', reader)).code).toBe('plan_required');
    expect(logger.lines).toEqual([expect.stringContaining('no plan "golden"')]);
  });

  test('it is not ready once its copy has no key for the period', async () => {
    const { service, gate } = await start();
    await until(() => gate.ready().then(() => true));
    service.enter(service.directory().periodEpochs);
    await expect(gate.ready()).rejects.toThrow('no key for this period');
  });

  test('a new ticket key is fetched, however many unknown keys come with it', async () => {
    const { service, directory, url } = await start();
    const began = performance.now();
    const reader = await until(() => service.deliver(url, newSession()));
    const key = newKey();
    service.ticketKeys.push(key);
    const forged = Array.from({ length: 50 }, () =>
      codeOf(postTicket(url, service.ticket(reader, { key: newKey() }))),
    );
    await service.deliver(url, reader, { to: 1, key });
    expect(new Set(await Promise.all(forged))).toEqual(new Set(['ticket_invalid']));
    expect(directory.fetches).toBeLessThanOrEqual(2 + (performance.now() - began) / 1000);
    service.enter(1);
    expect((await get(url, '/', reader)).status).toBe(200);
  });
});
