import { randomBytes } from 'node:crypto';
import express from 'express';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import {
  createAgent,
  fetchChannel,
  loadSuite,
  memoryStorage,
  systemClock,
} from '../../../agent/src/node.ts';
import { SiteClient } from '../../../client/src/site-client.ts';
import { recordingLogger } from '../../../common/test/support/logger.ts';
import { cleanUp, runCli, tempDir } from '../../../common/test/support/process.ts';
import { startRedis } from '../../../common/test/support/redis.ts';
import { anonpass } from '../../../gateway-plugin/src/express.ts';
import { createAuthServer, initService } from '../../../server/src/index.ts';
import { listen } from '../../../server/test/support/world.ts';
import { createStripeBilling } from '../src/index.ts';
import { CUSTOMER, clientOf, deliver, SECRET, StripeMock } from './support/stripe-mock.ts';

const DAY_MS = 86_400_000;

afterAll(cleanUp);

test.each(['SQLite', 'Redis'])('a member reads whenever they have paid, on %s', async (store) => {
  const redis = store === 'Redis' ? (await startRedis()).url : undefined;
  const [app, dir, logger] = [express(), tempDir(), recordingLogger()];
  const site = await listen(app);
  await initService(dir, { origins: [site], plans: [{ id: 'basic' }, { id: 'premium' }] });
  let daysGone = 0;
  const now = () => Date.now() + daysGone * DAY_MS;
  const auth = await createAuthServer({ dir, redis, logger, now });
  const gate = anonpass({ auth, logger });
  onTestFinished(() => gate.close().then(auth.close));
  app.use(gate);
  app.get('/news', gate.guard(), (_, response) => response.send('read'));
  app.get('/archive', gate.guard({ plans: ['premium'] }), (_, response) => response.send('read'));

  const account = new StripeMock({
    get time() {
      return now();
    },
  });
  const links = [];
  const billing = createStripeBilling({
    stripe: clientOf(await listen(account.handler)),
    webhookSecret: SECRET,
    prices: { price_basic: 'basic', price_premium: 'premium' },
    vouchers: auth.vouchers,
    sendLink: ({ link }) => links.push(link),
    now,
  });
  const webhooks = async () => {
    for (const event of account.events.splice(0).reverse()) await deliver(billing, event);
  };
  const newDevice = () =>
    createAgent({
      storage: memoryStorage(),
      clock: { ...systemClock, wall: now },
      random: randomBytes,
      openChannel: () => fetchChannel(fetch),
      loadSuite,
    });
  /** Each visit is a day after the last, so that it starts a session of its own. */
  async function visit(agent, path) {
    const client = new SiteClient(agent.session(auth.service().serviceId), {
      chooseProxy: async () => undefined,
    });
    try {
      return await (await client.request(new URL(path, site))).body.text();
    } catch (error) {
      return error.code;
    } finally {
      await client.close();
      daysGone++;
    }
  }
  const laptop = newDevice();

  account.checkout('price_basic');
  await webhooks();
  await laptop.subscribe(site, links[0]);
  expect(await visit(laptop, '/news')).toBe('read');
  expect(await visit(laptop, '/archive')).toBe('plan_required');

  account.switchTo('price_premium');
  await webhooks();
  const { serviceId, offeredPlans } = await laptop.topUp(site);
  expect(offeredPlans).toMatchObject([{ id: 'premium' }]);
  expect(await visit(laptop, '/news')).toBe('read');
  await laptop.acceptPlan(serviceId, 'premium');
  expect(await visit(laptop, '/archive')).toBe('read');

  account.refund({ amount: 100 });
  await webhooks();
  await laptop.topUp(site);
  expect(await visit(laptop, '/archive')).toBe('read');

  for (const charge of account.charges) account.refund({ charge });
  await webhooks();
  await expect(laptop.topUp(site)).rejects.toMatchObject({ code: 'voucher_cancelled' });
  account.cancel();
  await webhooks();
  daysGone += 40;
  expect(await visit(laptop, '/news')).toBe('no_pass');

  account.checkout('price_premium');
  await webhooks();
  await laptop.topUp(site);
  expect(await visit(laptop, '/archive')).toBe('read');
  expect(links).toHaveLength(1);

  // On the command's real clock, the upgrade's overlap is still in force.
  const support = ['order', 'replace-device', CUSTOMER, '--force', '--dir', dir];
  const { stdout: code } = await runCli(support, { ANONPASS_REDIS: redis });
  const replacement = newDevice();
  await replacement.subscribe(site, code);
  expect(await visit(replacement, '/archive')).toBe('read');
  await expect(laptop.topUp(site)).rejects.toMatchObject({ code: 'voucher_unknown' });
  expect((await auth.vouchers.count()).total).toBe(1);
});
