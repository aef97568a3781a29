// Two browsers with one wallet.

import { setTimeout as sleep } from 'node:timers/promises';
import { expect, IN_BOTH, sessionIds, shows, statusOf, test } from './support/fixtures.ts';
import { WELL_KNOWN } from './support/publisher.ts';

const NOTICE_MS = 180_000;

test(
  'both screens say what happened, and a notice left for three minutes waits for a person',
  IN_BOTH,
  async ({ subscribed, subscriber: first, launch }) => {
    test.setTimeout(NOTICE_MS + 240_000);
    const publisher = await subscribed({ epochSeconds: 5 });
    const gateOf = (device, text) => device.tabAt(device.extensionUrl('gate'), text);
    const second = await launch();
    await second.copyWallet(first, publisher.origins);

    const tab = await first.read(publisher);
    await second.open(`${publisher.origin}/article`);
    const refusal = await gateOf(second, 'In use on another device');
    await shows(refusal, 'has told the other device to stop');
    expect(sessionIds(publisher)).toHaveLength(1);
    const popup = await first.popup(tab);
    await shows(popup, 'was opened with your subscription on another device');
    await popup.close();

    await second.press(refusal, 'Continue here');
    const taken = await second.tabAt(publisher.origin, 'The article');
    expect(await statusOf(tab)).toBe(401);
    const [before, after] = sessionIds(publisher).map((id) =>
      [...publisher.accepted('login'), ...publisher.accepted('reup')]
        .filter(({ sessionId }) => sessionId === id)
        .flatMap(({ firstEpoch, lastEpoch }) => [firstEpoch, lastEpoch]),
    );
    expect(Math.min(...after)).toBeGreaterThan(Math.max(...before));
    expect(sessionIds(publisher)).toHaveLength(2);

    await first.press(tab, 'Next');
    const notice = await gateOf(first, 'Another device asked to continue');
    const logins = publisher.requestsFor(`${WELL_KNOWN}/login`).length;
    // On the real clock, since the browser's timers, alarms and workers are what could go wrong.
    await sleep(NOTICE_MS);
    expect(publisher.requestsFor(`${WELL_KNOWN}/login`)).toHaveLength(logins);
    await shows(notice, 'Another device asked to continue');
    await second.press(taken, 'Next');
    await second.tabAt(`${publisher.origin}/article?next`, 'The article');

    await first.press(notice, 'Continue here');
    await first.tabAt(`${publisher.origin}/article?next`, 'The article');
  },
);
