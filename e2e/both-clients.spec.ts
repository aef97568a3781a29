// A reader who began in page, and then installs the extension.

import {
  epochsPass,
  expect,
  IN_BOTH,
  sessionIds,
  shows,
  subscribe,
  test,
  until,
  visitEnds,
} from './support/fixtures.ts';
import { html } from './support/site-routes.ts';

const TAG = '<script src="/.well-known/anonpass/client.js"></script>';
const routes = {
  '/story': {
    guard: { optional: true },
    reply: ({ anonpass }) => html(anonpass ? 'Whole story' : 'First lines', TAG),
  },
};
const framesIn = (tab) => tab.evaluate(() => window.frames.length);

test(
  'the in-page client acts until the extension manages the site, and then leaves it alone',
  IN_BOTH,
  async ({ publish, subscriber }) => {
    const publisher = await publish({ routes, inPage: true });
    const voucher = await subscriber.open((await publisher.mint()).link);
    await until(() => framesIn(voucher)).toBe(1);
    await subscriber.press(voucher, 'Use on this device');
    await until(() => voucher.evaluate(() => location.hash)).toBe('');
    await voucher.close();
    const inPage = await subscriber.read(publisher, '/story', 'Whole story');
    await until(() => framesIn(inPage)).toBe(1);
    await inPage.close();
    await visitEnds(publisher);

    await subscribe(subscriber, publisher);
    const tab = await subscriber.read(publisher, '/story', 'Whole story');
    await epochsPass(publisher, 1);
    await shows(tab, 'Whole story');
    expect(await tab.evaluate(() => 'anonpass' in window)).toBe(true);
    expect(await framesIn(tab)).toBe(0);
    expect(sessionIds(publisher)).toHaveLength(2);
  },
);
