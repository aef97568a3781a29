// Strict as the person meets it. The tracking test shows what it hides.

import { expect, IN_BOTH, sessionIds, shows, subscribe, test, until } from './support/fixtures.ts';

const privateTabs = (subscriber) =>
  subscriber.inExtension(async () =>
    (await chrome.tabs.query({})).flatMap(({ incognito, url = '' }) => (incognito ? [url] : [])),
  );

test(
  'it guides the person, stays in private windows, and spares other private tabs',
  IN_BOTH,
  async ({ launch, publish }) => {
    const subscriber = await launch();
    const publisher = await subscribe(subscriber, await publish());
    const gate = (text) => subscriber.tabAt(subscriber.extensionUrl('gate'), text);
    const options = await subscriber.open(subscriber.extensionUrl('options.html'));
    await shows(options, 'Protection');
    await options.evaluate(() => {
      const select = Object.assign(document.querySelector('[id^=level-]'), { value: 'strict' });
      select.dispatchEvent(new Event('change'));
    });
    await shows(options, 'Strict needs private windows');
    await subscriber.identityChanged();
    await subscriber.open(`${publisher.origin}/article`);
    await gate('stays closed until you allow');
    expect(publisher.requestsFor('/article')).toEqual([]);

    await subscriber.allowInPrivateWindows();
    const { serviceId } = await subscriber.site();
    const tab = await subscriber.read(publisher, '/article?private');
    expect(await privateTabs(subscriber)).toContain(`${publisher.origin}/article?private`);
    await subscriber.press(tab, 'Next', 'middle');
    await subscriber.tabAt(`${publisher.origin}/article?next`, 'The article');
    expect(publisher.requestsFor('/article').filter(({ session }) => !session)).toEqual([]);

    await subscriber.inExtension(() =>
      chrome.windows.create({ url: 'about:blank', incognito: true }),
    );
    await subscriber.command('newIdentity', serviceId, -1);
    const waiting = await gate('Close your private windows');
    await until(() => privateTabs(subscriber)).toHaveLength(1);
    await subscriber.press(waiting, 'Close the private tabs');
    await subscriber.tabAt(publisher.origin, 'Front page');
    expect(await privateTabs(subscriber)).toEqual([`${publisher.origin}/`]);
    expect(publisher.requestsFor('/').at(-1).session).not.toBe(
      publisher.requestsFor('/article')[0].session,
    );
    expect(sessionIds(publisher)).toHaveLength(2);
  },
);
