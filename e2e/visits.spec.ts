// When sessions stop, and when the identity changes.

import {
  epochsPass,
  expect,
  FIREFOX_ONLY,
  IN_BOTH,
  lapse,
  sessionIds,
  shows,
  statusOf,
  subscribe,
  test,
  until,
} from './support/fixtures.ts';
import { magazineRoutes, startBlog } from './support/magazine.ts';
import { createTracker } from './support/page-marks.ts';
import { html } from './support/site-routes.ts';

async function chooseMode(subscriber, mode) {
  const options = await subscriber.open(subscriber.extensionUrl('options.html'));
  await shows(options, 'Change identity');
  await options.evaluate((value) => {
    const select = Object.assign(document.querySelector('[id^=mode-]'), { value });
    select.dispatchEvent(new Event('change'));
  }, mode);
  await until(async () => (await subscriber.command('overview')).sites[0].mode).toBe(mode);
  await options.close();
}

test(
  'closing the last tab stops the session, and the next visit is a stranger',
  IN_BOTH,
  async ({ subscribed, subscriber }) => {
    const tracker = createTracker();
    const publisher = await subscribed({ routes: tracker.routes });
    const { tab } = await tracker.markVisitor(subscriber, publisher);
    const second = await subscriber.read(publisher, '/article?second');
    await tab.close();
    await epochsPass(publisher, 1);
    expect(await statusOf(second)).toBe(200);

    await second.close();
    await lapse(publisher);
    await subscriber.identityChanged();
    expect(await tracker.recognise(await subscriber.read(publisher), publisher)).toEqual([]);
    expect(sessionIds(publisher)).toHaveLength(2);
  },
);

test('Back after a lapse keeps the place on a page that is slow to load', async ({
  subscribed,
  subscriber,
}) => {
  let loading = Promise.resolve();
  const publisher = await subscribed({
    routes: {
      '/long': {
        guard: {},
        reply: () => html('Long', '<p style="height: 5000px"><img src="/slow">'),
      },
      '/slow': { guard: {}, reply: () => loading.then(() => ({ status: 204 })) },
    },
  });
  const blog = await startBlog();
  const tab = await subscriber.read(publisher, '/long', 'Long');
  await tab.waitForLoadState();
  await tab.evaluate(
    () =>
      new Promise((resolve) => {
        addEventListener('scrollend', () => resolve());
        scrollTo(0, 1200);
      }),
  );
  await tab.goto(blog.url);
  await lapse(publisher);

  let finishLoading: () => void;
  loading = new Promise((resolve) => {
    finishLoading = resolve;
  });
  const place = () => tab.evaluate(() => scrollY).catch(() => undefined);
  await tab.goBack({ waitUntil: 'commit' });
  await until(place, 'while it loads').toBe(1200);
  finishLoading();
  await tab.waitForLoadState();
  await until(place, 'once it has loaded').toBe(1200);
  blog.close();
});

test('a free page plays guarded audio from the media host, until it lies idle and silent', async ({
  subscribed,
  subscriber,
}) => {
  const publisher = await subscribed();
  const tab = await subscriber.read(publisher, '/listen', 'Listen');
  const audio = tab.locator('audio');
  await audio.press('Space');
  await until(() => audio.evaluate((player) => player.currentTime)).toBeGreaterThan(0.2);
  const { host, response } = publisher.requestsFor('/tone').at(-1);
  expect([`http://${host}`, response.statusCode]).toEqual([publisher.origins[1], 200]);

  await subscriber.command('changeSettings', { idleMinutes: 4 / 60 });
  await subscriber.open('about:blank');
  await epochsPass(publisher, 4);
  expect(publisher.heldUntil()).toBeGreaterThanOrEqual(publisher.epoch());

  await audio.evaluate((player) => player.pause());
  await lapse(publisher);
  // Nor can a forgotten page bring the session back.
  expect(await statusOf(tab)).toBe(401);
  await epochsPass(publisher, 1);
  expect(sessionIds(publisher)).toHaveLength(1);
});

test(
  'per page: a quiet page stops re-upping, and the next is a stranger',
  IN_BOTH,
  async ({ subscribed, subscriber }) => {
    const tracker = createTracker();
    const publisher = await subscribed({ routes: tracker.routes });
    await chooseMode(subscriber, 'page');
    const tab = await subscriber.read(publisher);
    await tracker.mark(tab, publisher);
    await lapse(publisher);
    const sessions = sessionIds(publisher).length;

    await subscriber.press(tab, 'Next');
    const next = await subscriber.tabAt(`${publisher.origin}/article?next`, 'The article');
    expect(await tracker.recognise(next, publisher)).toEqual([]);
    expect(sessionIds(publisher)).toHaveLength(sessions + 1);
    const referrers = publisher.requests.filter(({ url }) => url === '/article?next');
    expect(referrers.flatMap(({ headers }) => headers.referer ?? [])).toEqual([]);
  },
);

test('manual: the site keeps its data until the person asks', async ({
  subscribed,
  subscriber,
}) => {
  const tracker = createTracker();
  const publisher = await subscribed({ routes: tracker.routes });
  await chooseMode(subscriber, 'manual');
  await (await tracker.markVisitor(subscriber, publisher)).tab.close();
  await lapse(publisher);
  const tab = await subscriber.read(publisher);
  expect(await tracker.recognise(tab, publisher)).toContain('localStorage');
  expect(await tracker.recognise(await subscriber.restart(tab), publisher)).toEqual([]);
});

test(
  '"Use my account" and the way back keep account and sessions apart',
  IN_BOTH,
  async ({ subscribed, subscriber }) => {
    const tracker = createTracker();
    const publisher = await subscribed({ routes: tracker.routes });
    const { tab } = await tracker.markVisitor(subscriber, publisher);
    const account = await subscriber.restart(tab, 'Use my account');
    expect(await tracker.recognise(account, publisher)).toEqual([]);
    await statusOf(account, '/checkout');
    await subscriber.press(account, 'Read');
    await shows(account, 'Subscribers only');
    await lapse(publisher);
    expect(sessionIds(publisher)).toHaveLength(1);
    expect(publisher.requestsFor('/article').at(-1).headers.cookie).toBe('account=alice');

    const anonymous = await subscriber.restart(account, 'Go anonymous again');
    expect(await subscriber.site()).toMatchObject({ resumed: false });
    await subscriber.press(anonymous, 'Read');
    await shows(anonymous, 'The article');
    const identified = publisher.requests.filter(({ headers }) => /alice/.test(headers.cookie));
    expect(identified.filter(({ session }) => session)).toEqual([]);
  },
);

test(
  'per page: links that are clicked together each open, as a stranger',
  IN_BOTH,
  async ({ subscribed, subscriber }) => {
    const publisher = await subscribed({ routes: magazineRoutes('about:blank') });
    await chooseMode(subscriber, 'page');
    const tab = await subscriber.read(publisher, '/story?', 'The story');
    for (const each of 'ab') await subscriber.press(tab, `Story ${each}`, 'middle');
    const waiting = async () =>
      (await subscriber.tabs()).filter((each) => each.url().includes('gate.html'));
    await until(waiting).toHaveLength(2);
    for (const gate of await waiting()) {
      const name = /story(?:\?|%3F)(\w)/.exec(gate.url())[1];
      await shows(gate, 'Waiting for its turn');
      await gate.bringToFront();
      await subscriber.tabAt(`${publisher.origin}/story?${name}`, `The story ${name}.`);
    }
    const served = publisher.requestsFor('/story').filter(({ session }) => session);
    expect(served.map(({ url }) => url).sort()).toEqual(['/story?', '/story?a', '/story?b']);
    expect(new Set(served.map(({ session }) => session)).size).toBe(3);
    expect(publisher.requestsFor('/story').flatMap(({ headers }) => headers.referer ?? [])).toEqual(
      [],
    );
  },
);

test('per page: a teaser opens in full', IN_BOTH, async ({ subscribed, subscriber }) => {
  const publisher = await subscribed({ routes: magazineRoutes('about:blank') });
  await chooseMode(subscriber, 'page');
  await subscriber.read(publisher, '/teased', 'The whole piece');
  expect(publisher.requestsFor('/teased').map(({ session }) => Boolean(session))).toEqual([
    false,
    true,
  ]);
});

test('manual: cookies from before the switch outlast a restart', async ({
  launch,
  publish,
}, info) => {
  const profile = info.outputPath('profile');
  const before = await launch({ profile });
  const publisher = await subscribe(before, await publish());
  const tab = await before.read(publisher);
  await tab.evaluate(() => Reflect.set(document, 'cookie', 'theme=dark; Max-Age=3600'));
  const endsWithBrowser = () =>
    before.inExtension(async () => (await chrome.cookies.getAll({ name: 'theme' }))[0]?.session);
  await until(endsWithBrowser).toBe(true);
  await chooseMode(before, 'manual');
  await until(endsWithBrowser).toBe(false);
  await before.close();

  const after = await (await launch({ profile })).read(publisher);
  expect(await after.evaluate(() => document.cookie)).toBe('theme=dark');
});

test(
  'Firefox reopens closed articles after the visit, and leaves no empty tab',
  FIREFOX_ONLY,
  async ({ subscribed, subscriber }) => {
    const publisher = await subscribed();
    const urls = ['one', 'two'].map((name) => `${publisher.origin}/article?${name}`);
    const { length } = await subscriber.tabs();
    for (const url of urls) {
      await subscriber.inBrowser(async (url) => {
        BrowserCommands.openTab();
        await new Promise((resolve) => setTimeout(resolve, 500));
        openTrustedLinkIn(url, 'current');
      }, url);
      await subscriber.tabAt(url, 'The article');
    }
    await until(() => subscriber.tabs()).toHaveLength(length + 2);

    for (const url of urls) await (await subscriber.tabAt(url)).close();
    await subscriber.identityChanged();
    for (const url of urls.toReversed()) {
      await subscriber.inBrowser(() => void SessionStore.undoCloseTab(window, 0));
      await subscriber.tabAt(url, 'The article');
    }
    expect(await subscriber.site()).toMatchObject({ resumed: true });
  },
);
