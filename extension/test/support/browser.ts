// A browser and a tracking site in miniature, on a clock of their own, run by the real policy.
// Each page leaves its identity's mark in its cookie jar and in its tab.

import { ownPagePath, parseOwnPage } from '../../src/addresses.ts';
import { barrierOf } from '../../src/policy/barriers.ts';
import { decide } from '../../src/policy/index.ts';
import { emptyState } from '../../src/policy/state.ts';
import { fromStored, toStored } from '../../src/policy/stored.ts';
import { ModelAgent } from './agent.ts';

export const SITE = 'https://news.example';
export const BLOG = 'https://blog.example/';
export const KINDS = ['chromium', 'firefox'];

const serviceId = 'service';
const CHALLENGE = { serviceId, plans: [], attributes: [] };
const onSite = (url = '') => url.startsWith(SITE);
const addressOf = (page) => (page.name ? `moz-extension://own/${ownPagePath(page)}` : page);

export class ModelBrowser {
  now = 1_000_000;
  state = emptyState();
  tabs = [];
  origins = [SITE];
  accountPaths = ['/account'];
  privateAllowed = true;
  consent = [];
  /** The service takes logins, and never answers. */
  hangs = false;
  atDevice = true;
  readonly agent = new ModelAgent(this);
  readonly requests = [];
  readonly effects = [];
  /** What the policy closed or reloaded, as it was at that moment. */
  readonly disturbed = [];
  readonly containers = new Set();
  private readonly jars = new Map();
  private readonly held = new Map();
  private queue = [];
  private workerAlive = true;
  private needsClock = false;
  private lastId = 0;

  constructor(readonly kind: string) {
    this.run({ type: 'manage', origins: this.origins });
  }

  get site() {
    return this.state.sites[0];
  }

  get browserState() {
    const tabs = this.tabs.map(({ id, url, isPrivate, store, audible = false }) => {
      const active = id === this.activeId;
      const visible = onSite(url) || parseOwnPage(url) || url === 'about:blank' ? url : undefined;
      const watched = active && this.atDevice;
      return { id, url: visible, isPrivate, store, active, watched, audible, loading: false };
    });
    const { now, privateAllowed } = this;
    const hasContainers = this.kind === 'firefox';
    return {
      now,
      tabs,
      hasContainers,
      privateAllowed,
      lacksAccess: [],
      consent: { [serviceId]: this.consent },
      traffic: {},
    };
  }

  later(event) {
    const forAll = ['refresh', 'workerStarted', 'tabOpened', 'settings', 'moreAccess'].includes(
      event.type,
    );
    this.queue.push(forAll ? event : { serviceId, ...event });
  }

  run(event = { type: 'refresh' }) {
    if (!this.workerAlive) this.queue.unshift({ type: 'workerStarted', browserStarted: false });
    this.workerAlive = true;
    this.later(event);
    for (let steps = 0; this.queue.length > 0; steps++) {
      if (steps > 500) throw new Error('The policy does not come to rest.');
      const { state, effects, needsClock } = decide(
        this.state,
        this.queue.shift(),
        this.browserState,
      );
      Object.assign(this, { state, needsClock });
      this.effects.push(...effects);
      for (const effect of effects) this.runEffect(effect);
    }
  }

  private runEffect(effect) {
    const tab = this.tabs.find(({ id }) => id === (effect.tabId ?? effect.beside));
    const actions = {
      release: () => this.held.get(effect.id)?.(effect.decision),
      openTab: () => {
        const active = !tab || tab.id === this.activeId;
        this.go(this.addTab({ store: effect.store, active }), addressOf(effect.page));
      },
      openPrivateTab: () => this.go(this.addTab({ isPrivate: true }), effect.url, { bySite: true }),
      closeTab: () => tab && this.disturb('close', tab) && this.drop(tab),
      reload: () =>
        this.disturb('reload', tab) && this.go(tab, tab.url, { to: tab.at, bySite: true }),
      removeContainer: () => this.containers.delete(effect.store),
      logIn: () => this.agent.open(effect),
      lookUp: () => this.later({ ...effect, type: 'lookedUp', accountPaths: this.accountPaths }),
      leave: () => this.agent.leave(effect.contactAt),
      endSession: () => this.agent.end(effect.contactAt),
      wipe: () => {
        this.jars.delete('default');
        const container = effect.withContainer ? `container ${++this.lastId}` : undefined;
        if (container) this.containers.add(container);
        this.later({ type: 'wiped', identity: `identity ${++this.lastId}`, container });
      },
    };
    actions[effect.type]?.();
  }

  private disturb(how, { url, touched, history }) {
    return this.disturbed.push({ how, url, touched, history: [...history] });
  }

  private addTab({ isPrivate = false, store = undefined, active = true, opener = undefined }) {
    const tab = {
      id: ++this.lastId,
      history: [],
      at: -1,
      isPrivate,
      marks: new Set(opener?.marks),
    };
    tab.everRestored = opener?.everRestored;
    tab.store = isPrivate ? 'private' : (store ?? 'default');
    this.tabs.push(tab);
    if (active) this.activeId = tab.id;
    if (opener) this.later({ type: 'tabOpened', tabId: tab.id, openerId: opener.id });
    return tab;
  }

  private drop(tab) {
    this.tabs = this.tabs.filter((each) => each !== tab);
    if (!this.tabs.some(({ isPrivate }) => isPrivate)) this.jars.delete('private');
    if (this.activeId === tab.id) this.activeId = this.tabs.at(-1)?.id;
    this.later({ type: 'refresh' });
  }

  private commit(tab, url, to?) {
    if (to === undefined) tab.history.splice(++tab.at, Infinity, url);
    else tab.history[to] = url;
    tab.at = to ?? tab.at;
    Object.assign(tab, { url, touched: false, audible: false, restored: false, leaving: false });
    this.later({ type: 'refresh' });
    this.knock(tab);
  }

  /** `to` is the place in the tab's history, for a step that adds none. */
  private go(tab, url, { to = undefined, back = false, bySite = false } = {}) {
    if (!onSite(url)) return this.commit(tab, url, to);
    const barrier =
      this.kind === 'chromium' && barrierOf({ site: this.site, browserState: this.browserState });
    const keptApart = barrier?.accountPaths?.some((path) => url.startsWith(SITE + path));
    const open = barrier && !keptApart && barrier.openTabs.includes(tab.id);
    if (open || barrier?.foreignTabs?.includes(tab.id)) return this.load(tab, url, to, back);
    const emptyTab = tab.history.length === 0;
    this.ask({ tabId: tab.id, url, back, bySite, emptyTab }, (decision) => {
      if (decision.kind === 'proceed') this.load(tab, url, to, back);
      if (decision.kind === 'show') this.commit(tab, addressOf(decision.page), to);
    });
  }

  private ask(navigation, answer) {
    const id = `navigation ${++this.lastId}`;
    const isOpen = () => this.tabs.some((tab) => tab.id === navigation.tabId);
    this.held.set(id, (decision) => isOpen() && answer(decision));
    this.later({ type: 'navigation', navigation: { id, method: 'GET', ...navigation } });
  }

  /** What the gate page does every moment. */
  private knock(tab) {
    const page = parseOwnPage(tab.url);
    if (page?.name !== 'gate' || tab.leaving) return;
    const gate = { login: page.login ? 'required' : 'wanted' };
    const emptyTab = tab.history.length === 1;
    const navigation = { tabId: tab.id, url: page.url, gate, back: false, bySite: false, emptyTab };
    this.ask(navigation, ({ kind, reason }) => {
      tab.waitsFor = reason;
      tab.leaving = kind !== 'wait';
      if (kind === 'proceed') this.go(tab, page.url, { to: tab.at });
      if (kind === 'stop' && tab.at > 0) this.step(tab, -1);
    });
  }

  private request(tab, url) {
    const { identity, level, usingAccount, visit } = this.site;
    const jar = this.jars.get(tab.store) ?? this.jars.set(tab.store, new Set()).get(tab.store);
    const home =
      level === 'strict' && !usingAccount ? 'private' : (identity.container ?? 'default');
    const live = this.agent.status === 'live' && visit.session.status === 'live';
    const session = tab.store === home && live ? this.agent.secret : undefined;
    const request = {
      url,
      session,
      status: url.includes('/paid') && !session ? 401 : 200,
      marks: [...new Set([...jar, ...tab.marks])],
      identity: tab.store === home ? identity.id : undefined,
      isPrivate: tab.isPrivate,
      restored: tab.everRestored,
      resumed: visit.resumed,
    };
    this.requests.push(request);
    if (request.identity) for (const marks of [jar, tab.marks]) marks.add(identity.id);
    return {
      tabId: tab.id,
      status: request.status,
      challenge: request.status === 401 ? CHALLENGE : undefined,
    };
  }

  private load(tab, url, to, back) {
    const reply = this.request(tab, url);
    tab.status = reply.status;
    this.later({ type: 'pageAnswered', url, method: 'GET', ...reply });
    this.later({ type: 'pageShown', tabId: tab.id, url, back });
    this.commit(tab, url, to);
  }

  private step(tab, by) {
    const to = tab.at + by;
    if (tab.history[to]) this.go(tab, tab.history[to], { to, back: true });
  }

  private act(work) {
    if (!this.workerAlive) this.run();
    const result = work();
    this.run();
    return result;
  }

  // What the person does. Each gives the tab that is then in front.

  get front() {
    return this.tabs.find(({ id }) => id === this.activeId);
  }

  open(url, { isPrivate = false } = {}) {
    this.act(() => this.go(this.addTab({ isPrivate }), url));
    return this.front;
  }

  touch(tab, input = 'touched') {
    this.activeId = tab.id;
    tab.touched ||= input !== 'seen';
    this.run(onSite(tab.url) ? { type: 'input', tabId: tab.id, input } : undefined);
    return this.front;
  }

  follow(tab, url) {
    this.touch(tab);
    this.act(() => this.go(tab, url, { bySite: onSite(tab.url) }));
    return this.front;
  }

  /** Gives the new tab. */
  middleClick(tab, url) {
    this.touch(tab);
    const { isPrivate, store } = tab;
    const opener = onSite(tab.url) ? tab : undefined;
    const opened = this.addTab({ isPrivate, store, opener, active: false });
    this.act(() => this.go(opened, url, { bySite: onSite(tab.url) }));
    return opened;
  }

  back(tab, by = -1) {
    this.activeId = tab.id;
    this.act(() => this.step(tab, by));
    return this.front;
  }

  close(tab) {
    this.act(() => this.drop(tab));
  }

  // What happens by itself.

  /** Chromium loads a page while it starts, and tells nobody. */
  loadUnheard(url) {
    const tab = Object.assign(this.addTab({}), { url, history: [url], at: 0 });
    return Object.assign(tab, { status: this.request(tab, url).status });
  }

  /** A script sends its page elsewhere. */
  redirect(tab, url) {
    this.act(() => this.go(tab, url, { bySite: onSite(tab.url) }));
  }

  poll(tab) {
    const url = `${SITE}/paid/part`;
    const reply = this.request(tab, url);
    if (reply.challenge) this.run({ type: 'resourcesRefused', urls: [url], ...reply });
    return reply.status;
  }

  pass(seconds: number) {
    for (let second = 0; second < seconds; second++) {
      this.now += 1000;
      for (const tab of this.tabs) this.knock(tab);
      if (this.workerAlive) this.agent.tick();
      // The alarm starts a worker that was killed while it was needed.
      const isWoken = this.workerAlive || this.now % 30_000 === 0;
      if (this.queue.length > 0 || (this.needsClock && isWoken)) this.run();
    }
  }

  killWorker() {
    this.agent.suspend();
    this.queue = [];
    this.held.clear();
    this.workerAlive = false;
  }

  sleep(seconds: number) {
    this.now += seconds * 1000;
    for (const tab of this.tabs) tab.audible = false;
    this.agent.suspend();
    this.run();
  }

  /** `link` is the address that starts it, which Chromium fetches before any rule has loaded. */
  restart({ restore = false, link = undefined, afterSeconds = 5 } = {}) {
    this.killWorker();
    this.jars.delete('private');
    this.now += afterSeconds * 1000;
    this.state = fromStored(structuredClone(toStored(this.state)));
    this.tabs = this.tabs.filter(({ isPrivate }) => restore && !isPrivate);
    for (const tab of this.tabs)
      Object.assign(tab, { id: ++this.lastId, restored: true, everRestored: true });
    const found = this.tabs.map(({ id, url }) => ({ id, url, page: 'unloaded' }));
    const escapes = link && this.kind === 'chromium';
    if (escapes) {
      const { id } = Object.assign(this.addTab({}), { url: link, history: [link], at: 0 });
      found.push({ id, url: link, page: 'escaped' });
    }
    this.workerAlive = true;
    this.run({ type: 'workerStarted', browserStarted: true, found });
    if (link && !escapes) this.open(link);
  }
}
