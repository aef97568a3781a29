// What a hostile site can tell, from its checkout to the first visit and from one visit to the next.
// Each row of the extension's claims must be just as it says: hidden, or found.

import { CLAIMS, isHidden } from '../extension/src/claims.ts';
import {
  test as base,
  epochsPass,
  expect,
  IN_BOTH,
  inFirefox,
  shows,
  statusOf,
  subscribe,
  until,
} from './support/fixtures.ts';
import { FIREFOX_PREFS, personAt } from './support/person.ts';
import { startSocks } from './support/socks.ts';
import { startTracker } from './support/tracker.ts';
import { CHANNELS, LATE_ROWS } from './support/tracker-channels.ts';
import {
  isAccounts,
  isAgents,
  networkLinks,
  requestsOfVisit,
  traitsShown,
} from './support/tracker-network.ts';
import { subscribeWith } from './support/tracker-setups.ts';

const SETUPS = {
  Everyday: { level: 'everyday' },
  'Everyday, hiding more, as a uniform browser': {
    level: 'everyday',
    fullAccess: true,
    uniform: true,
  },
  'Everyday, hiding more, through a proxy': { level: 'everyday', fullAccess: true, proxy: true },
  Strict: { level: 'strict' },
  'Strict, with every setting': { level: 'strict', fullAccess: true, proxy: true, uniform: true },
};

/** These link only if the wipe is quick, which on a busy machine it is not. */
const PERISHABLE = ['outliving', 'lateCookie'];

const browserName = () => (inFirefox() ? 'firefox' : 'chromium');

const test = base.extend({
  site: async ({ publish }, use) => {
    const site = await startTracker(publish, browserName());
    await use(site);
    site.close();
  },
  /** A browser of its own, since the marks that nothing removes stay in its profile. */
  subscriber: async ({ launch }, use) => {
    const subscriber = await launch({ prefs: FIREFOX_PREFS });
    await personAt(subscriber).prepare();
    await use(subscriber);
  },
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from it.
  socks: async ({}, use) => {
    const socks = await startSocks();
    await use(socks);
    socks.close();
  },
});

/** Waits for what must be found, some of which comes late, and then checks that nothing else was. */
async function expectClaims(setup, rows: string[], look: () => Promise<string[]>, when: string) {
  const hidden = rows.filter((row) => isHidden(CLAIMS[row], setup));
  const open = rows.filter((row) => !hidden.includes(row) && !PERISHABLE.includes(row));
  let found = [];
  const shown = (row: string) => CHANNELS[row].filter((channel) => found.includes(channel));
  await expect
    .configure({ soft: true })
    .poll(
      async () => {
        found = await look();
        return open.filter((row) => shown(row).length === 0);
      },
      { message: `rows that are said to link ${when}, but did not`, timeout: 10_000 },
    )
    .toEqual([]);
  expect.soft(hidden.flatMap(shown), `what is said to be hidden ${when}`).toEqual([]);
}

const TRAITS = Object.keys(CHANNELS).filter((row) => CLAIMS[row].isTrait);
const MARKS = Object.keys(CHANNELS).filter((row) => !CLAIMS[row].isTrait);

/** Searches a visit's first page for what a stage left, by every channel. */
async function search(subscriber, site, tab, stage, leftAt: number) {
  const first = site.publisher.requestsFor('/').at(-1);
  const inPage = await site.recognise(subscriber, tab, stage);
  await until(() => statusOf(tab), 'a session').toBe(200);
  return async () => [
    ...(await inPage()),
    ...networkLinks(site, requestsOfVisit(site.publisher, first), leftAt),
  ];
}

/** Under Strict, the popup that the site left on another site must be closed by the person. */
async function takeNewIdentity(subscriber, tab, { origin }) {
  const { serviceId, level } = await subscriber.site();
  const tabs = await subscriber.inExtension(() => chrome.tabs.query({}));
  const { id } = tabs.find(({ url }) => url === tab.url());
  await subscriber.command('newIdentity', serviceId, id);
  // A saved login that the browser fills in counts as typed text.
  await subscriber.command('answerDrafts', serviceId, true);
  if (level === 'strict') {
    await until(async () => (await subscriber.site()).obstacle, 'a request to close').toBeTruthy();
    await subscriber.command('closePrivateTabs', serviceId);
  }
  return subscriber.tabAt(origin, 'Front page');
}

async function expectFailureWithout(socks, tab, { tls, publisher }) {
  socks.close();
  const connections = tls.connections.length;
  await until(() => statusOf(tab, '/').catch(() => 'failed')).toBe('failed');
  await epochsPass(publisher, 0);
  const ports = tls.connections.slice(connections).map(({ clientPort }) => clientPort);
  const direct = ports.filter((each) => !socks.relayed.some(({ port }) => port === each));
  expect(direct, 'connections made with the proxy down').toEqual([]);
}

/** Looks again and again, since Firefox sometimes drops an idle connection by itself. */
async function untilFound(look: () => Promise<string[]>, channels: string[], provoke = () => {}) {
  const found = new Set();
  await until(async () => {
    await provoke();
    for (const channel of await look()) found.add(channel);
    return channels.filter((channel) => !found.has(channel));
  }, 'channels that did not find the mark').toEqual([]);
}

test.describe('a tracking site', IN_BOTH, () => {
  test.slow();

  test('control: with no new identity, every channel finds it', async ({ subscriber, site }) => {
    expect([...Object.keys(CHANNELS), ...LATE_ROWS].sort()).toEqual(Object.keys(CLAIMS).sort());
    const { publisher, tls } = site;
    await subscribe(subscriber, publisher);
    await subscriber.inExtension(async () => {
      const rules = await chrome.declarativeNetRequest.getSessionRules();
      const hidesOrigin = ({ action }) => action.requestHeaders?.[0]?.header === 'origin';
      const removeRuleIds = rules.filter(hidesOrigin).map(({ id }) => id);
      await chrome.declarativeNetRequest.updateSessionRules({ removeRuleIds });
    });
    const tab = await site.mark(subscriber, 'checkout', { from: await subscriber.read(publisher) });
    // A reload that waits long for a login goes by the gate page, which drops the tab's marks.
    await until(() => statusOf(tab), 'a session').toBe(200);
    await tab.evaluate(() => {
      document.body.replaceChildren();
      setTimeout(() => location.reload());
    });
    await shows(tab, 'Marked');
    await until(() => publisher.requestsFor('/cookie')).toHaveLength(3);
    const inPage = await site.recognise(subscriber, tab, 'checkout');
    await site.callOut(tab);

    const all = Object.values(CHANNELS).flat();
    const ofNetwork = (pattern: RegExp) => all.filter((channel) => pattern.test(channel));
    const [live, resumed] = [ofNetwork(/connection|Origin/), ofNetwork(/TLS ticket/)];
    // Firefox has no storage buckets.
    const others = all.filter(
      (each) => ![...live, ...resumed].includes(each) && !(inFirefox() && /bucket/.test(each)),
    );
    await untilFound(
      async () => [...(await inPage()), ...traitsShown(site, publisher.requests, [])],
      others,
    );

    /** What ties the next requests of the page, its partner and the agent to those before. */
    const nextLinks = async () => {
      const [moment, seen] = [Date.now(), publisher.requests.length];
      const next = () => publisher.requests.slice(seen);
      await site.callBack(tab);
      await until(() => next().some(isAgents), 'a re-up').toBe(true);
      return networkLinks(site, next(), moment);
    };
    await untilFound(nextLinks, live);
    // A browser offers its tickets only when it has to connect again.
    await untilFound(nextLinks, resumed, () => {
      for (const { socket } of tls.connections) socket.destroy();
    });
  });

  for (const [name, chosen] of Object.entries(SETUPS)) {
    test(`finds only what is admitted: ${name}`, async ({ subscriber, site, socks }) => {
      const { publisher } = site;
      const setup = { ...chosen, browser: browserName() };
      await site.mark(subscriber, 'checkout');
      await subscribeWith(subscriber, publisher, setup, socks.port);
      const registration = publisher.requests.filter(isAccounts);
      const paidAt = registration.at(-1).at + 1;

      const first = await subscriber.read(publisher, '/', 'Front page');
      const start = publisher.requestsFor('/').at(-1);
      const fromCheckout = await search(subscriber, site, first, 'checkout', paidAt);
      await expectClaims(setup, MARKS, fromCheckout, 'from the checkout');

      await site.callOut(first);
      const isPrivate = setup.level === 'strict';
      // There the extension's setting outranks the person's answers, even within the visit.
      const asksAfresh = isPrivate && setup.fullAccess && !inFirefox();
      const marked = await site.mark(subscriber, 'visit', { from: first, isPrivate, asksAfresh });
      const leftAt = Date.now();
      const second = await takeNewIdentity(subscriber, marked, publisher);
      const fromVisit = await search(subscriber, site, second, 'visit', leftAt);
      await expectClaims({ ...setup, laterVisit: true }, MARKS, fromVisit, 'between visits');
      const sessions = publisher.requestsFor('/article').flatMap(({ session }) => session ?? []);
      expect(sessions.at(-1)).not.toBe(sessions[0]);

      const since = publisher.requests.slice(publisher.requests.indexOf(start));
      const traits = async () => traitsShown(site, [...registration, ...since], socks.relayed);
      await expectClaims(setup, TRAITS, traits, 'in a visit');
      if (!setup.proxy) return;

      // Tor gives each user name a circuit of its own. Chromium cannot send one.
      const users = publisher.requestsFor('/cookies').map((request) => {
        const { clientPort } = site.tls.connectionOf(request);
        return socks.relayed.find(({ port }) => port === clientPort)?.user;
      });
      if (inFirefox()) expect(users.at(-1)).not.toBe(users.at(-2));
      await expectFailureWithout(socks, second, site);
    });
  }
});
