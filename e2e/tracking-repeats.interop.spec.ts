// Requests that one identity begins and the browser finishes or repeats under the next. The server
// holds each of them until the next identity has a session, so no timing is left to chance.

import { setTimeout as sleep } from 'node:timers/promises';
import { CLAIMS, isHidden } from '../extension/src/claims.ts';
import {
  expect,
  IN_BOTH,
  inFirefox,
  shows,
  statusOf,
  subscribe,
  test,
  until,
} from './support/fixtures.ts';
import { FIREFOX_PREFS, personAt } from './support/person.ts';
import { html } from './support/site-routes.ts';
import { watchfulTls } from './support/tls.ts';
import { LATE_ROWS } from './support/tracker-channels.ts';
import { subscribeWith } from './support/tracker-setups.ts';

const SETUPS = {
  Everyday: { level: 'everyday' },
  'Everyday, hiding more': { level: 'everyday', fullAccess: true },
  Strict: { level: 'strict' },
};
/** Under Everyday a wipe waits for a reply that is on its way, so one is held no longer than this. */
const HOLD_MS = 4000;
/** How long the browser has to repeat a request, which takes it a moment. */
const REPEAT_MS = 2500;

/** Runs in a page. It sends as it closes, and puts its listener back if that is taken away. */
function sendOnClosing(stage) {
  const send = () => {
    for (const host of ['tracker.test', 'partner.test']) {
      navigator.sendBeacon(`https://${host}:${location.port}/late?${stage}`);
    }
  };
  addEventListener('pagehide', send);
  new MutationObserver(() => addEventListener('pagehide', send)).observe(document, {
    childList: true,
  });
}

async function startSite(publish, level: string) {
  const plant = (_, { search }) => ({
    ...html(
      'Planted',
      `<img src="/refused"><a href="/stalled${search}">Download</a><script>(${sendOnClosing})('${search.slice(1)}')</script>`,
    ),
    headers: {
      'reporting-endpoints': `e="/report${search}"`,
      'content-security-policy': "img-src 'none'; report-to e",
    },
  });
  const publisher = await publish({
    ...watchfulTls(),
    host: 'tracker.test',
    routes: { '/plant': { reply: plant } },
  });
  const held: (() => void)[] = [];
  publisher.intercept = ({ path, url, response, socket }) => {
    const isFirst = publisher.requests.filter((each) => each.url === url).length === 1;
    if (path === '/late') {
      const answer = () =>
        response.headersSent ||
        response.setHeader('set-cookie', `late=${url}; Secure; SameSite=None; Partitioned`).end();
      if (level !== 'strict' || url.endsWith('checkout')) setTimeout(answer, HOLD_MS);
      return held.push(answer);
    }
    if (path !== '/report' && path !== '/stalled') return false;
    if (!isFirst) return response.writeHead(path === '/report' ? 204 : 404).end();
    if (path === '/report') return held.push(() => response.writeHead(500).end());
    const file = {
      'content-disposition': 'attachment',
      'content-length': 1e6,
      'accept-ranges': 'bytes',
      etag: '"1"',
    };
    response
      .writeHead(200, { ...file, 'content-type': 'application/octet-stream' })
      .write(Buffer.alloc(10_000));
    return held.push(() => socket.destroy());
  };

  return {
    publisher,
    async plant(subscriber, stage: string) {
      const tab = await subscriber.read(publisher, `/plant?${stage}`, 'Planted');
      await sleep(REPEAT_MS / 2);
      return tab;
    },
    async download(subscriber, tab, stage: string) {
      await subscriber.press(tab, 'Download');
      await until(() => publisher.requests.some(({ url }) => url === `/stalled?${stage}`)).toBe(
        true,
      );
    },
    /** Lets the held requests go, and names the rows by which the stage met the tab's session. */
    async recognise(tab, stage: string) {
      await until(() => statusOf(tab), 'a session').toBe(200);
      const seen = publisher.requests.length;
      for (const release of held.splice(0)) release();
      await sleep(REPEAT_MS);
      await statusOf(tab, '/');
      await tab.evaluate(async () => {
        await fetch(`https://partner.test:${location.port}/`, {
          mode: 'no-cors',
          credentials: 'include',
        });
      });
      const all = publisher.requests.slice(seen);
      const since = all.filter(({ session }) => session);
      const hasLateCookie = ({ headers }) => headers.cookie?.includes(`/late?${stage}`);
      const found = {
        lateRequest: all.some(hasLateCookie),
        reports: since.some(({ url }) => url === `/report?${stage}`),
        downloads: since.some(({ url }) => url === `/stalled?${stage}`),
      };
      return LATE_ROWS.filter((row) => found[row]);
    },
  };
}

async function start(launch) {
  const subscriber = await launch({ prefs: FIREFOX_PREFS, args: ['--short-reporting-delay'] });
  await personAt(subscriber).prepare();
  return subscriber;
}

function expectClaims(setup, found: string[], when: string) {
  const claimed = LATE_ROWS.filter((row) => !isHidden(CLAIMS[row], setup));
  // Whether such a request is sent at all depends on how soon the page's process is ended.
  const certain = claimed.filter((row) => row !== 'lateRequest');
  expect
    .soft(
      found.filter((row) => !claimed.includes(row)),
      `what is said to be hidden ${when}`,
    )
    .toEqual([]);
  expect.soft(found, `what is said to link ${when}`).toEqual(expect.arrayContaining(certain));
}

test.describe('requests that outlast their identity', () => {
  test(
    'control: with no new identity, the site finds each',
    IN_BOTH,
    async ({ launch, publish }) => {
      const [subscriber, site] = [await start(launch), await startSite(publish, 'strict')];
      await subscribe(subscriber, site.publisher);
      const tab = await site.plant(subscriber, 'control');
      await site.download(subscriber, tab, 'control');
      await tab.evaluate(() => void setTimeout(() => location.assign('/')));
      await shows(tab, 'Front page');
      await until(() => site.publisher.requestsFor('/late')).toHaveLength(2);
      // The checkout below is the control for reports. Firefox repeats neither those nor downloads.
      expect(await site.recognise(tab, 'control')).toEqual([
        'lateRequest',
        ...(inFirefox() ? [] : ['downloads']),
      ]);
    },
  );

  for (const [name, chosen] of Object.entries(SETUPS)) {
    test(
      `link only as admitted: ${name}`,
      chosen.fullAccess ? {} : IN_BOTH,
      async ({ launch, publish }) => {
        const setup = { ...chosen, browser: inFirefox() ? 'firefox' : 'chromium' };
        const [subscriber, site] = [await start(launch), await startSite(publish, setup.level)];
        const { publisher } = site;
        await site.download(subscriber, await site.plant(subscriber, 'checkout'), 'checkout');
        await subscribeWith(subscriber, publisher, setup);
        const first = await subscriber.read(publisher, '/', 'Front page');
        expectClaims(setup, await site.recognise(first, 'checkout'), 'from the checkout');

        const planted = await site.plant(subscriber, 'visit');
        if (setup.level === 'strict') {
          // The last private window goes with this page. With a download, the browser would ask first.
          for (const tab of [first, planted]) await tab.close();
          await subscriber.identityChanged();
          await subscriber.open(publisher.origin);
        } else {
          await site.download(subscriber, planted, 'visit');
          await subscriber.command('newIdentity', (await subscriber.site()).serviceId, -1);
          await until(async () => (await subscriber.tabs()).includes(first)).toBe(false);
        }
        const second = await subscriber.tabAt(publisher.origin, 'Front page');
        expectClaims(
          { ...setup, laterVisit: true },
          await site.recognise(second, 'visit'),
          'between visits',
        );
      },
    );
  }
});
