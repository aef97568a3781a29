import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parseOwnPage } from '../src/addresses.ts';
import { barrierOf } from '../src/policy/barriers.ts';
import { fromStored, toStored } from '../src/policy/stored.ts';
import { MAX_EMBEDS } from '../src/policy/traces.ts';
import { BLOG, KINDS, ModelBrowser, SITE } from './support/browser.ts';

const [FRONT, ONE, TWO] = [`${SITE}/`, `${SITE}/paid/1`, `${SITE}/paid/2`];
const MINUTE = 60;

const last = (browser) => browser.requests.at(-1);
const gateOf = (tab) => (tab.url.includes('gate.html') ? tab.waitsFor : undefined);

function leaveLong(browser, tab) {
  browser.follow(tab, BLOG);
  browser.pass(10 * MINUTE);
  return browser;
}

describe.each(KINDS)('in %s', (kind) => {
  const reading = (setup = {}) => {
    const browser = new ModelBrowser(kind);
    browser.run({ type: 'settings', change: { idleMinutes: 3 } });
    if (setup.mode) browser.run({ type: 'setMode', mode: setup.mode });
    if (setup.level) browser.run({ type: 'setLevel', level: setup.level, tabId: -1 });
    return [browser, browser.open(setup.url ?? ONE)];
  };

  describe('a visit', () => {
    test('logs in before its first page, which loads once', () => {
      const [browser, tab] = reading({ url: FRONT });
      expect(browser.requests).toMatchObject([{ url: FRONT, session: 1 }]);
      expect(browser.poll(tab)).toBe(200);
    });

    test('keeps a draft when a service worker is refused the address of its page', () => {
      const [browser, tab] = reading();
      browser.touch(tab, 'typed');
      browser.disturbed.length = 0;
      const challenge = { serviceId: browser.site.serviceId, plans: [], attributes: [] };
      browser.run({ type: 'resourcesRefused', tabId: -1, urls: [ONE], status: 401, challenge });
      browser.pass(5);
      expect(browser.disturbed).toEqual([]);
    });

    test('owns up when a draft has kept it open until the next', () => {
      const [browser, tab] = reading();
      const { session } = last(browser);
      browser.touch(tab, 'typed');
      browser.follow(tab, BLOG);
      browser.pass(2 * MINUTE);
      browser.open(TWO);
      expect([last(browser).session, browser.site.visit.resumed]).toEqual([session, true]);
    });

    test.each([
      ['a restart with its tab', true, (browser) => browser.restart({ restore: true })],
      ['Back', true, (browser, tab) => leaveLong(browser, tab).back(tab)],
      ['a new visit', false, (browser, tab) => leaveLong(browser, tab).open(TWO)],
    ])('remembers a name that was typed after %s: %s', (_, isNamed, goOn) => {
      const [browser, tab] = reading();
      browser.touch(tab, 'named');
      goOn(browser, tab);
      browser.pass(2);
      expect(Boolean(browser.site.identity.named)).toBe(isNamed);
    });

    test('shows from its start the attributes that the person has agreed to', () => {
      const browser = Object.assign(new ModelBrowser(kind), { consent: ['status'] });
      browser.open(FRONT);
      const { demand } = browser.effects.find(({ type }) => type === 'logIn');
      expect(demand.attributes).toEqual(['status']);
    });

    test.each([2, 10, 25])('goes on at once after %i seconds away, and says so', (seconds) => {
      const [browser, tab] = reading();
      const { identity } = last(browser);
      browser.close(tab);
      browser.pass(seconds);
      expect(browser.open(TWO).url).toBe(TWO);
      expect(last(browser)).toMatchObject({ identity, session: 1, resumed: true });
    });

    test('is a stranger after a minute away, with no wait and nothing closed', () => {
      const [browser, tab] = reading();
      browser.close(tab);
      browser.pass(MINUTE);
      expect(browser.open(TWO).url).toBe(TWO);
      expect(last(browser)).toMatchObject({ marks: [], session: 2, resumed: false });
      expect(browser.disturbed.filter(({ history }) => history.length > 0)).toEqual([]);
    });

    test('lasts while a tab is open, though its session stops until the person is back', () => {
      const [browser, tab] = reading();
      browser.open(BLOG);
      browser.pass(4 * MINUTE);
      expect(browser.poll(tab)).toBe(401);
      browser.redirect(tab, TWO);
      expect(browser.agent.logins).toHaveLength(1);
      browser.touch(tab, 'seen');
      expect(browser.poll(tab)).toBe(200);
      expect(new Set(browser.requests.map(({ identity }) => identity)).size).toBe(1);
    });

    test('keeps its session while a song plays in a forgotten tab', () => {
      const [browser, tab] = reading();
      tab.audible = true;
      browser.open(BLOG);
      browser.pass(5 * MINUTE);
      expect(browser.poll(tab)).toBe(200);
    });

    test('keeps its session for a draft that the person has left behind', () => {
      const [browser, tab] = reading();
      browser.touch(tab, 'typed');
      browser.follow(tab, BLOG);
      browser.pass(2 * MINUTE);
      expect(browser.agent.status).toBe('live');
      browser.pass(2 * MINUTE);
      expect(browser.site.identity.stage).toBe('fresh');
    });

    test('is taken up by a new worker, but not after a sleep', () => {
      const [browser, tab] = reading();
      browser.killWorker();
      browser.run();
      expect(browser.poll(tab)).toBe(200);
      browser.sleep(5 * MINUTE);
      browser.pass(MINUTE);
      expect(browser.poll(tab)).toBe(401);
      expect(browser.agent.logins).toHaveLength(1);
    });

    test('shows the gate page when the service hangs', () => {
      const browser = Object.assign(new ModelBrowser(kind), { hangs: true });
      browser.open(ONE);
      browser.pass(5);
      expect(gateOf(browser.front)).toBe('login');
      browser.hangs = false;
      browser.pass(2);
      expect(browser.front).toMatchObject({ history: [ONE], status: 200 });
    });
  });

  describe('a tab that has been elsewhere', () => {
    test('keeps its history when a later link opens the site', () => {
      const browser = new ModelBrowser(kind);
      const blog = browser.open(BLOG);
      const article = browser.follow(blog, ONE);
      if (article === blog) browser.back(blog);
      else browser.close(article);
      browser.pass(70);
      expect(browser.follow(blog, TWO).url).toBe(TWO);
      expect(last(browser)).toMatchObject({ marks: [], session: 2 });
      expect(browser.tabs).toContain(blog);
      expect(blog.url).toBe(BLOG);
    });

    test.each([20, 75])('goes back to its article after %i seconds, as who it was', (seconds) => {
      const [browser, tab] = reading();
      const { identity } = last(browser);
      browser.follow(tab, BLOG);
      browser.pass(seconds);
      expect(browser.back(tab)).toBe(tab);
      expect(tab).toMatchObject({ history: [ONE, BLOG], url: ONE, status: 200 });
      expect(last(browser)).toMatchObject({ identity, resumed: true });
    });

    test('goes back in a new tab while another identity is reading', () => {
      const [browser, tab] = reading();
      browser.follow(tab, BLOG);
      browser.pass(75);
      browser.open(TWO);
      expect(browser.back(tab)).not.toBe(tab);
      expect(last(browser).marks).toEqual([last(browser).identity]);
      expect(tab.history).toEqual([ONE, BLOG]);
    });

    test('gets a placeholder if an earlier identity opened it', () => {
      const [browser, tab] = reading();
      const popup = browser.middleClick(tab, BLOG);
      browser.close(tab);
      browser.pass(MINUTE);
      browser.redirect(popup, `${SITE}/?mark`);
      expect(popup.url).toContain('parked.html');
      expect(browser.requests).toHaveLength(1);
    });
  });

  describe('two devices', () => {
    test('a notice that is left open waits for a person', () => {
      const [browser, tab] = reading();
      browser.agent.contest();
      browser.run();
      expect(gateOf(browser.follow(tab, TWO))).toBe('failure');
      browser.pass(3 * MINUTE);
      browser.killWorker();
      browser.pass(2 * MINUTE);
      expect(browser.agent.logins).toHaveLength(1);

      browser.run({ type: 'retry', takeOver: true });
      browser.pass(1);
      expect(tab).toMatchObject({ history: [ONE, TWO], status: 200 });
    });

    const besideAnother = () => {
      const browser = new ModelBrowser(kind);
      browser.agent.contest();
      const takers = () => browser.agent.logins.filter(({ yields }) => !yields);
      return [browser, browser.open(FRONT), takers];
    };

    test('a free page, its scripts and a hidden tab leave the other device its pass', () => {
      const [browser, tab, takers] = besideAnother();
      expect(tab).toMatchObject({ url: FRONT, status: 200 });
      expect(browser.poll(tab)).toBe(401);
      browser.middleClick(tab, ONE);
      browser.pass(MINUTE);
      expect([browser.agent.logins.length, takers(), browser.site.visit.failure]).toEqual([
        1,
        [],
        undefined,
      ]);
    });

    test.each([
      ['a refused page in view', (browser, tab) => browser.follow(tab, ONE)],
      [
        'a hidden one that comes into view',
        (browser, tab) => browser.touch(browser.middleClick(tab, ONE), 'seen'),
      ],
      ['Play', (browser, tab) => browser.poll(browser.touch(tab))],
    ])('%s asks for the pass', (_, act) => {
      const [browser, tab, takers] = besideAnother();
      act(browser, tab);
      browser.pass(5);
      expect(takers()).toHaveLength(1);
      expect(browser.site.visit.failure.code).toBe('pass_in_use');
    });
  });

  describe('"New identity"', () => {
    test('counts down, and leaves placeholders for the other tabs', () => {
      const [browser, tab] = reading();
      browser.middleClick(tab, TWO);
      browser.run({ type: 'newIdentity', tabId: tab.id, usingAccount: false });
      browser.pass(5);
      expect(gateOf(browser.front)).toBe('countdown');
      browser.pass(40);
      expect(last(browser)).toMatchObject({ url: FRONT, marks: [], session: 2 });
      expect(browser.tabs.filter(({ url }) => url.includes('parked'))).toHaveLength(1);
    });

    test.each([false, true])(
      'is not said to go on with the last visit (after the account: %s)',
      (usingAccount) => {
        const [browser, tab] = reading();
        if (usingAccount) browser.run({ type: 'newIdentity', tabId: tab.id, usingAccount });
        browser.pass(1);
        browser.run({ type: 'newIdentity', tabId: browser.front.id, usingAccount: false });
        browser.pass(MINUTE);
        expect(last(browser)).toMatchObject({ url: FRONT, session: 2 });
        expect(browser.site.visit.resumed).toBe(false);
      },
    );

    test('does not start its countdown again when it is chosen again', () => {
      const [browser, tab] = reading();
      browser.run({ type: 'newIdentity', tabId: tab.id, usingAccount: false });
      browser.pass(25);
      const { until } = browser.site.visit.session;
      browser.run({ type: 'newIdentity', tabId: browser.front.id, usingAccount: false });
      browser.pass(2);
      expect(browser.site.visit.session).toMatchObject({ status: 'waiting', until });
    });

    test.each([
      { type: 'newIdentity', usingAccount: false },
      { type: 'newIdentity', usingAccount: true },
      { type: 'setLevel', level: 'strict' },
    ])('asks before it closes typed text: %o', (choice) => {
      const [browser, draft] = reading();
      browser.touch(draft, 'typed');
      const choose = () => browser.run({ ...choice, tabId: browser.open(TWO).id });
      choose();
      browser.run({ type: 'answerDrafts', discard: false });
      browser.pass(MINUTE);
      expect(browser.tabs).toContain(draft);
      expect(browser.poll(draft)).toBe(200);
      choose();
      browser.run({ type: 'answerDrafts', discard: true });
      expect(browser.tabs).not.toContain(draft);
    });

    test('is finished by the next worker', () => {
      const [browser] = reading();
      browser.later({ type: 'newIdentity', tabId: -1, usingAccount: false });
      const { runEffect } = browser;
      browser.runEffect = (effect) => effect.type !== 'wipe' && runEffect.call(browser, effect);
      browser.run();
      expect(browser.site.identity.stage).toBe('wiping');
      browser.runEffect = runEffect;
      browser.killWorker();
      browser.pass(45);
      expect(last(browser)).toMatchObject({ url: FRONT, marks: [], session: 2 });
    });
  });

  test('an account page waits for the person, and then meets no session', () => {
    const [browser, tab] = reading();
    const url = `${SITE}/account/bills`;
    expect(gateOf(browser.follow(tab, url))).toBe('account');
    browser.run({ type: 'newIdentity', tabId: tab.id, usingAccount: true, url });
    browser.pass(1);
    expect(browser.requests.slice(1)).toMatchObject([{ url, marks: [], session: undefined }]);
  });

  test.each([
    ['another device has the pass', (browser) => browser.agent.contest()],
    ['each page has its own identity', (browser) => browser.run({ type: 'setMode', mode: 'page' })],
  ])('an account page waits though there is no session, as %s', (_, arrange) => {
    const browser = new ModelBrowser(kind);
    arrange(browser);
    browser.open(`${SITE}/account`);
    browser.pass(2);
    expect([gateOf(browser.front), browser.requests]).toEqual(['account', []]);
  });

  test('a stop outlasts pages, reloads and input, until the person asks', () => {
    const browser = new ModelBrowser(kind);
    browser.agent.stop = { code: 'no_pass', stopped: true };
    const tab = browser.open(FRONT);
    browser.poll(browser.touch(tab));
    browser.redirect(tab, FRONT);
    browser.pass(2 * MINUTE);
    browser.follow(tab, ONE);
    browser.pass(2);
    expect(gateOf(tab)).toBe('failure');
    expect(browser.effects.filter(({ type }) => type === 'logIn')).toHaveLength(1);
    browser.agent.stop = undefined;
    browser.run({ type: 'retry', takeOver: false });
    browser.pass(2);
    expect(tab).toMatchObject({ url: ONE, status: 200 });
  });

  test('a voucher link is never fetched, whatever a mailer has added', () => {
    const browser = new ModelBrowser(kind);
    const tab = browser.open(`${SITE}/.well-known/anonpass/subscribe?recipient=1042#CODE`);
    expect(tab.url).toContain('subscribe.html#');
    expect(browser.requests).toEqual([]);
  });

  describe('"For each page"', () => {
    test('opens links that were clicked together one by one, each as a stranger', () => {
      const [browser, tab] = reading({ mode: 'page', url: FRONT });
      const opened = [ONE, TWO].map((url) => browser.middleClick(tab, url));
      expect(opened.map(gateOf)).toEqual(['background_tab', 'background_tab']);
      for (const each of opened) {
        browser.touch(each, 'seen');
        browser.pass(50);
        expect(browser.front.status).toBe(200);
      }
      const served = browser.requests.filter(({ session }) => session);
      expect(served).toMatchObject([
        { url: ONE, session: 1, marks: [served[0].identity] },
        { url: TWO, session: 2, marks: [served[1].identity] },
      ]);
      expect(served[0].identity).not.toBe(served[1].identity);
    });

    test('opens no waiting link over a dispute', () => {
      const [browser, tab] = reading({ mode: 'page' });
      const waiting = browser.middleClick(tab, TWO);
      browser.agent.contest();
      browser.close(tab);
      browser.pass(MINUTE);
      expect(gateOf(waiting)).toBe('failure');
      expect(browser.agent.logins).toHaveLength(1);
    });

    test('opens a free page with no countdown', () => {
      const [browser, tab] = reading({ mode: 'page' });
      browser.follow(tab, FRONT);
      browser.pass(2);
      expect(last(browser)).toMatchObject({ url: FRONT, marks: [], session: undefined });
    });
  });

  describe('Strict', () => {
    test('moves the site to a private window, and ends with that', () => {
      const [browser, tab] = reading({ level: 'strict' });
      expect(browser.requests).toMatchObject([{ isPrivate: true, session: 1 }]);
      browser.close(tab);
      browser.pass(MINUTE);
      browser.open(TWO);
      expect(last(browser)).toMatchObject({ isPrivate: true, session: 2, marks: [] });
    });

    test('counts down for a return just after its window has closed', () => {
      const [browser, tab] = reading({ level: 'strict' });
      browser.close(tab);
      browser.pass(5);
      expect(gateOf(browser.open(TWO))).toBe('countdown');
      browser.pass(MINUTE);
      expect(last(browser)).toMatchObject({ url: TWO, isPrivate: true, session: 2 });
    });

    test('opens an address that is typed into a private window', () => {
      const browser = new ModelBrowser(kind);
      browser.run({ type: 'setLevel', level: 'strict', tabId: -1 });
      expect(browser.open(ONE, { isPrivate: true })).toMatchObject({ url: ONE, status: 200 });
    });

    test('does not follow a tab that was open at the checkout', () => {
      const browser = new ModelBrowser(kind);
      const popup = browser.open(BLOG);
      browser.run({ type: 'setLevel', level: 'strict', tabId: -1 });
      browser.restart({ restore: true });
      browser.redirect(popup, `${SITE}/?mark`);
      expect(parseOwnPage(popup.url)).toMatchObject({ name: 'parked', fromOldTab: true });
      expect(browser.requests).toEqual([]);
    });

    test('does not load the site without private windows', () => {
      const browser = Object.assign(new ModelBrowser(kind), { privateAllowed: false });
      browser.run({ type: 'setLevel', level: 'strict', tabId: -1 });
      expect(gateOf(browser.open(FRONT))).toBe('private_access');
      expect([browser.requests, browser.agent.logins]).toEqual([[], []]);
    });

    test('closes unrelated private tabs only when asked', () => {
      const [browser, tab] = reading({ level: 'strict' });
      const unrelated = browser.open(BLOG, { isPrivate: true });
      browser.touch(tab);
      browser.run({ type: 'newIdentity', tabId: tab.id, usingAccount: false });
      browser.pass(2 * MINUTE);
      expect(browser.tabs).toContain(unrelated);
      expect(gateOf(browser.front)).toBe('private_tabs');
      browser.run({ type: 'closePrivateTabs' });
      browser.pass(2);
      expect(last(browser)).toMatchObject({ url: FRONT, isPrivate: true, marks: [], session: 2 });
    });
  });

  describe('a restart', () => {
    test('by a link opens it as a stranger', () => {
      const [browser] = reading();
      browser.restart({ link: TWO, afterSeconds: MINUTE });
      browser.pass(1);
      expect(browser.tabs).toMatchObject([{ url: TWO, status: 200 }]);
      expect(last(browser)).toMatchObject({ marks: [], session: 2, resumed: false });
    });

    test('keeps the tabs that it restores, and says that the visit goes on', () => {
      const [browser, tab] = reading();
      browser.restart({ restore: true });
      expect(browser.back(tab, 0)).toMatchObject({ history: [ONE], status: 200 });
      expect(browser.site.visit.resumed).toBe(true);
    });
  });
});

test("Firefox keeps an old container until another site's tab in it has closed", () => {
  const browser = new ModelBrowser('firefox');
  const tab = browser.follow(browser.open(ONE), BLOG);
  browser.run({ type: 'newIdentity', tabId: -1, usingAccount: false });
  browser.pass(2 * MINUTE);
  expect(browser.containers.size).toBe(2);
  browser.close(tab);
  expect([...browser.containers]).toEqual([browser.site.identity.container]);
});

test('Firefox keeps the containers of three visits for their closed tabs, until a restart', () => {
  const browser = new ModelBrowser('firefox');
  for (let visits = 0; visits < 5; visits++) {
    browser.close(browser.open(ONE));
    browser.pass(MINUTE);
  }
  expect(browser.containers.size).toBe(4);
  browser.restart();
  browser.pass(MINUTE);
  browser.run();
  expect([...browser.containers]).toEqual([browser.site.identity.container]);
});

describe('in Chromium alone', () => {
  const hosts = (count, domain) =>
    Array.from({ length: count }, (_, n) => `https://${n}.${domain}`);
  const afterLoadingFrom = (...lists) => {
    const browser = new ModelBrowser('chromium');
    const tab = browser.open(ONE);
    for (const origins of lists) browser.run({ type: 'embeds', origins });
    browser.close(tab);
    browser.pass(MINUTE);
    return [browser.site.identity, browser.effects.findLast(({ type }) => type === 'wipe').request];
  };

  test("thousands of other sites' origins don't crowd out a subdomain", () => {
    const marked = 'https://marked.news.example';
    const [identity, wipe] = afterLoadingFrom(hosts(MAX_EMBEDS + 1, 'ads.example'), [marked]);
    expect(wipe).toMatchObject({ embeds: expect.arrayContaining([marked]), tooManyEmbeds: true });
    expect(identity.outgrewWipe).toBeUndefined();
  });

  test.each([
    [MAX_EMBEDS, undefined],
    [MAX_EMBEDS + 1, true],
  ])('after %i subdomains, the next visit is shown as linkable: %s', (count, outgrewWipe) => {
    expect(afterLoadingFrom(hosts(count, 'news.example'))[0]).toMatchObject({
      stage: 'fresh',
      outgrewWipe,
    });
  });

  test('a link under "For each page" asks before it closes typed text', () => {
    const browser = new ModelBrowser('chromium');
    browser.run({ type: 'setMode', mode: 'page' });
    const draft = browser.touch(browser.open(FRONT), 'typed');
    browser.follow(draft, TWO);
    browser.pass(MINUTE);
    expect([gateOf(browser.front), browser.tabs.includes(draft)]).toEqual(['drafts', true]);
    browser.run({ type: 'answerDrafts', discard: true });
    browser.pass(MINUTE);
    expect(browser.front).toMatchObject({ url: TWO, status: 200 });
  });

  test('a paywall that loaded unheard while the browser started is asked for again, once', () => {
    const browser = new ModelBrowser('chromium');
    const tab = browser.loadUnheard(ONE);
    expect(tab.status).toBe(401);
    for (const _ of [1, 2]) browser.run({ type: 'pageMissed', tabId: tab.id, url: ONE });
    expect(browser.requests.map(({ status }) => status)).toEqual([401, 200]);
  });
});

describe.each(KINDS)('a wipe that is running in %s', (kind) => {
  const countWipes = (meanwhile) => {
    const browser = new ModelBrowser(kind);
    browser.effects.length = 0;
    browser.later({ type: 'newIdentity', tabId: -1, usingAccount: true });
    // The model queues the wipe's end behind this event, so it arrives while the wipe runs.
    browser.run(meanwhile);
    expect(browser.site.visit.wipe).toBeUndefined();
    return browser.effects.filter(({ type }) => type === 'wipe').length;
  };

  test.each([
    ['nothing happens', 1, { type: 'refresh' }],
    ['more access is granted', 2, { type: 'moreAccess' }],
    ['the person asks again', 2, { type: 'newIdentity', tabId: -1, usingAccount: true }],
  ])('if %s meanwhile, is done %i time(s)', (_, count, event) => {
    expect(countWipes(event)).toBe(count);
  });
});

describe("a buyer's own list of hosts", () => {
  const managing = (...lists) => {
    const browser = new ModelBrowser('chromium');
    for (const [index, hosts] of lists.entries()) {
      const origins = hosts.map((host) => `https://${host}`);
      browser.run({ type: 'manage', origins, ...(index > 0 && { serviceId: `other ${index}` }) });
    }
    return browser.state.sites.map((site) =>
      barrierOf({ site, browserState: browser.browserState }),
    );
  };

  test('leaves no trace in what is held or blocked', () => {
    expect(managing(['a.news.example', 'c.news.example'])).toEqual(managing(['b.news.example']));
  });

  test('counts only where two subscriptions share a domain', () => {
    const scopes = managing(['a.news.example', 'cdn.example'], ['b.news.example']).map(
      ({ scope }) => scope,
    );
    expect(scopes).toEqual([['https://a.news.example', 'cdn.example'], ['https://b.news.example']]);
  });
});

describe('stored settings', () => {
  const released = JSON.parse(readFileSync(`${import.meta.dirname}/vectors/sites-v1.json`, 'utf8'));

  test('of version 1 open whole, at Everyday', () => {
    const stored = toStored(fromStored(released));
    expect(stored).toMatchObject({ ...released, version: 2, settings: { savedProxyPort: 9150 } });
    expect(stored.settings).toMatchObject(released.settings);
    expect(Object.values(stored.sites)).toMatchObject([{ level: 'everyday' }]);
  });

  test('keep the key `paused` for a person who is using their account', () => {
    const [[id, record]] = Object.entries(released.sites);
    const state = fromStored({ ...released, sites: { [id]: { ...record, paused: true } } });
    expect(state.sites[0].usingAccount).toBe(true);
    expect(toStored(state).sites[id].paused).toBe(true);
    expect(toStored(state).sites[id]).not.toHaveProperty('usingAccount');
  });

  test('of a later version are refused', () => {
    expect(() => fromStored({ version: 3 })).toThrow('newer version');
  });
});
