import { shows, until } from './subscriber.ts';

/** Subscribes with a level, and with the settings and access that a claim may depend on. */
export async function subscribeWith(subscriber, publisher, setup, proxyPort?: number) {
  if (setup.level === 'strict') await subscriber.allowInPrivateWindows();
  await subscriber.command('changeSettings', {
    proxyPort: setup.proxy ? proxyPort : null,
    uniformBrowser: setup.uniform === true,
    idleMinutes: 15,
  });
  await subscriber.allow(publisher.origins);
  const { link } = await publisher.mint();
  const tab = await subscriber.open(subscriber.extensionUrl(`subscribe.html#${link}`));
  await subscriber.press(tab, 'Subscribe');
  await shows(tab, 'You are subscribed');
  if (setup.fullAccess) {
    if (setup.proxy) await subscriber.allow(['https://*']);
    await subscriber.press(tab, 'Hide more');
    await until(async () => (await subscriber.site()).fullAccess, 'full access').toBe(true);
  }
  await tab.close();
  await subscriber.command('setLevel', (await subscriber.site()).serviceId, setup.level);
  if (setup.fullAccess && !(await subscriber.site()).fullAccess) {
    const options = await subscriber.open(subscriber.extensionUrl('options.html'));
    await subscriber.press(options, 'Hide more');
    await until(async () => (await subscriber.site()).fullAccess, 'access for Strict').toBe(true);
    await options.close();
  }
}
