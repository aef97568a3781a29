import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { ROUTES } from '../../common/src/http.ts';
import { fromBase64url, toBase64url } from '../../common/src/schemas.ts';
import { cleanUp, tempDir } from '../../common/test/support/process.ts';
import { verifyTicket } from '../../gateway-plugin/src/gate/tickets.ts';
import { createLoginServer } from '../src/index.ts';
import { exportBundle } from '../src/keys/bundle.ts';
import { core, random, spoil } from './support/device.ts';
import { createWorld, mount, PERIOD_EPOCHS, PERIOD_MS } from './support/world.ts';

afterAll(cleanUp);

/** What a gateway with this copy of the directory makes of a reply's ticket. */
const atGateway = ({ json }, { auth, clock }) =>
  verifyTicket(fromBase64url(json.ticket), auth.service(), clock.time, undefined).then(
    () => 'ok',
    ({ code }) => code,
  );

test('replicas of one seed publish the same directory, and its keys roll by themselves', async () => {
  const { auth, client, clock, settings, period, subscriber, epoch } = await createWorld();
  const pass = await subscriber();
  const before = auth.service();
  clock.time += PERIOD_MS;
  const after = await client.service();
  expect((await createWorld({ ...settings, clock })).auth.directory()).toBe(auth.directory());
  expect(after.serviceId).toBe(before.serviceId);
  for (const keys of ['issuerKeys', 'ticketKeys']) {
    const kept = before[keys].filter((key) => key.period >= period);
    expect(after[keys].filter((key) => key.period <= period + 5)).toEqual(kept);
    expect(after[keys].at(-1).period).toBe(period + 6);
    expect(new Set(after[keys].map((key) => key.publicKey)).size).toBe(after[keys].length);
  }
  expect((await client.login(pass.login(random(), epoch + PERIOD_EPOCHS))).outcome).toBe('ok');
});

test('a ticket key is replaced in three steps, each of which the one before accepts', async () => {
  const first = await createWorld();
  const { clock, epoch, settings } = first;
  const login = (await first.subscriber()).login(random(), epoch);
  const steps = [first];
  for (const ticketKeys of [[1, 2], [2, 1], [2]]) {
    steps.push(await createWorld({ seed: settings.seed, config: { ticketKeys }, clock }));
  }
  const tickets = await Promise.all(steps.map(({ client }) => client.login(login)));
  const verdicts = tickets.map((ticket) =>
    Promise.all(steps.map((step) => atGateway(ticket, step))),
  );
  expect(await Promise.all(verdicts)).toEqual([
    ['ok', 'ok', 'ok', 'ticket_invalid'],
    ['ok', 'ok', 'ok', 'ticket_invalid'],
    ['ticket_invalid', 'ok', 'ok', 'ok'],
    ['ticket_invalid', 'ok', 'ok', 'ok'],
  ]);
  expect(steps[3].auth.service().issuerKeys).toEqual(first.auth.service().issuerKeys);
});

test('a server with a bundle checks public logins, and holds nothing that makes a pass', async () => {
  const world = await createWorld();
  const { clock, epoch, logger, period, settings, subscriber } = world;
  const bundle = join(tempDir(), 'bundle.json');
  expect(await exportBundle(settings, bundle, 2, clock.time)).toBe((period + 2) * PERIOD_MS);
  const start = () => createLoginServer({ bundle, now: clock.now, logger });
  const hired = await start();
  const { client } = await mount(hired);
  const [rider, session] = [await subscriber('transit'), random()];

  expect(hired.directory()).toBe(world.auth.directory());
  expect((await client.login(spoil(rider.login(session, epoch)))).outcome).toBe('proof_invalid');
  expect(await atGateway(await client.login(rider.login(session, epoch)), world)).toBe('ok');
  expect(await atGateway(await client.reup(rider.reup(session, epoch)), world)).toBe('ok');
  expect((await client.login(rider.login(random(), epoch))).outcome).toBe('pass_in_use');
  expect((await rider.register(client, undefined, [period])).outcome).toBe('not_found');
  const reader = await subscriber();
  expect((await client.login(reader.login(random(), epoch))).outcome).toBe('key_unknown');

  // Besides signed directories it has one seed a period, and that is the ticket key's.
  for (const entry of JSON.parse(readFileSync(bundle, 'utf8')).periods) {
    const { directory, ticketSeed, ...rest } = entry;
    const publicKey = toBase64url(core.signer(fromBase64url(ticketSeed)).publicKey);
    expect(hired.service().ticketKeys).toContainEqual({ ...rest, publicKey });
  }

  clock.time += PERIOD_MS;
  expect((await client.login(rider.login(session, epoch + PERIOD_EPOCHS))).outcome).toBe('ok');
  clock.time += PERIOD_MS;
  expect((await client.call(ROUTES.directory)).status).toBe(503);
  await expect(hired.ready()).rejects.toThrow(/bundle has run out/);
  await expect(start()).rejects.toThrow(/ran out at/);
});

test('a service with no public plan has no bundle', async () => {
  const { settings, clock } = await createWorld({ config: { plans: [{ id: 'standard' }] } });
  const exported = exportBundle(settings, join(tempDir(), 'bundle.json'), 1, clock.time);
  await expect(exported).rejects.toThrow(/No plan uses the public suite/);
});
