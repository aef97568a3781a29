// A site that marks its visitor in every way that it can, and looks for the mark on a later visit.

import { listenForConnections, listenForDatagrams, listenForHttp2 } from './listeners.ts';
import { personAt } from './person.ts';
import { until } from './subscriber.ts';
import { watchfulTls } from './tls.ts';
import { callOut, plant, readBait, search, setBait } from './tracker-page.ts';
import { trackerRoutes } from './tracker-routes.ts';

/** Where a mark is left. Each has its own mark, and its own hosts and zoom for those of one bit. */
export type Stage = 'checkout' | 'visit';

const ZOOM = { checkout: 1.5, visit: 1.25 };
const USER = 'alice';

const markOf = (stage: Stage) => `mark:${stage}`;
const namesOf = (findings: object) =>
  Object.entries(findings).flatMap(([name, found]) => (found ? [name] : []));

export async function startTracker(publish, browser: 'chromium' | 'firefox') {
  const server = { planting: false, altSvc: '' };
  const tls = watchfulTls();
  const publisher = await publish({ ...tls, routes: trackerRoutes(server), host: 'tracker.test' });
  // Chromium takes only an alternative over QUIC, and Firefox only one that has answered.
  const alternative = browser === 'chromium' ? listenForDatagrams : listenForHttp2;
  const ports = {
    checkout: await alternative(),
    visit: await alternative(),
    stun: await listenForDatagrams(),
    turn: await listenForConnections(),
  };
  const at = (host: string) => `https://${host}:${publisher.port}`;
  const argumentFor = (stage: Stage) => ({
    mark: markOf(stage),
    hosts: {
      media: publisher.origins[1],
      unlisted: at('unlisted.tracker.test'),
      late: at('late.tracker.test'),
      hsts: at(`hsts-${stage}.tracker.test`),
      altSvc: at(`alt-${stage}.tracker.test`),
      partner: at('partner.test'),
    },
  });
  const requestsWith = (path: string, text: string) =>
    publisher.requestsFor(path).filter(({ url }) => url.endsWith(text));

  /** The popup that was left on another site comes back with the mark, if it is still open. */
  async function recallPopup(subscriber, stage: Stage) {
    const url = `${publisher.origin}/returned?${markOf(stage)}`;
    for (const tab of await subscriber.tabs()) {
      if (!tab.url().startsWith(`${at('partner.test')}/run?${markOf(stage)}`)) continue;
      await tab.evaluate((url) => void setTimeout(() => location.assign(url)), url);
    }
  }

  /**
   * Whether the page's icon came from a cache. Once a second, new icon has been fetched, the first
   * would have been too.
   */
  async function iconWasKept(tab, stage: Stage, fetchedBefore: number) {
    const fresh = `fresh-${publisher.requests.length}`;
    await tab.evaluate((fresh) => {
      document.querySelector('link[rel=icon]').href = `/icon?${fresh}`;
    }, fresh);
    await until(() => requestsWith('/icon', fresh).length, 'a new icon').toBeGreaterThan(0);
    return requestsWith('/icon', markOf(stage)).length === fetchedBefore;
  }

  return {
    tls,
    publisher,
    ports,

    /** Follows a link from an address that a referrer would give away, and marks that page. */
    async mark(
      subscriber,
      stage: Stage,
      { from = undefined, isPrivate = false, asksAfresh = false } = {},
    ) {
      const [argument, person] = [argumentFor(stage), personAt(subscriber)];
      const start = `${publisher.origin}/start?${argument.mark}`;
      if (from) await from.evaluate((url) => void setTimeout(() => location.assign(url)), start);
      else await subscriber.open(start);
      const first = await subscriber.tabAt(start, 'Start');
      await first.bringToFront();
      await subscriber.press(first, 'Read');
      const tab = await subscriber.tabAt(`${publisher.origin}/marked?${argument.mark}`, 'Marked');

      server.planting = true;
      server.altSvc = `${browser === 'chromium' ? 'h3' : 'h2'}=":${ports[stage].port}"; ma=3600`;
      await tab.evaluate(setBait, argument);
      await until(() => requestsWith('/icon', argument.mark).length, 'the icon').toBeGreaterThan(0);
      await tab.evaluate(search, { ...argument, planting: true });
      await tab.evaluate(plant, argument);
      server.planting = false;

      // A saved login outlasts every stage, and can't be saved twice.
      if (stage === 'checkout') await person.saveLogin(publisher.origin, USER);
      await person.answerPrompts(tab, isPrivate);
      await tab.bringToFront();
      await person.zoom(ZOOM[stage]);
      await until(() => tab.evaluate(readBait), 'the answers and the zoom').toMatchObject({
        location: asksAfresh ? 'prompt' : 'granted',
        camera: asksAfresh ? 'prompt' : 'denied',
        zoom: ZOOM[stage],
      });
      return tab;
    },

    /**
     * Searches a page for a stage's mark. Some findings come in the browser's own time, so this
     * gives a function that names the channels that have shown the mark so far.
     */
    async recognise(subscriber, tab, stage: Stage) {
      const [argument, person] = [argumentFor(stage), personAt(subscriber)];
      const { mark } = argument;
      const answered = ({ response }) => response.closed;
      await until(() => publisher.requestsFor('/cookie').every(answered)).toBe(true);
      const [icons, altCalls] = [requestsWith('/icon', mark).length, ports[stage].callers.length];
      await tab.evaluate(setBait, argument);
      await recallPopup(subscriber, stage);
      const held = Object.entries(await tab.evaluate(search, argument));
      const found = held.flatMap(([name, value]) =>
        JSON.stringify([value]).includes(mark) ? [name] : [],
      );
      await tab.bringToFront();
      await subscriber.press(tab, 'Accept cookies');
      const favicon = await iconWasKept(tab, stage, icons);
      const { socket } = requestsWith('/hop', mark).at(-1);

      return async () => {
        const { user, location, camera, zoom } = await tab.evaluate(readBait);
        const late = {
          favicon,
          HSTS: socket.encrypted,
          'Alt-Svc': ports[stage].callers.length > altCalls,
          'popup on another site': requestsWith('/returned', mark).length > 0,
          'saved login': user === USER,
          'granted permission': location === 'granted',
          'refused permission': camera === 'denied',
          zoom: zoom === ZOOM[stage],
          ':visited': (await person.lookAt(tab, 1)) !== (await person.lookAt(tab, 170)),
        };
        return [...found, ...namesOf(late)];
      };
    },

    callOut: (tab) =>
      tab.evaluate(callOut, {
        ...argumentFor('visit'),
        stunPort: ports.stun.port,
        turnPort: ports.turn.port,
      }),

    /** Makes one request to the site and one to its partner. */
    callBack: (tab) =>
      tab.evaluate(
        (urls) =>
          Promise.allSettled(
            urls.map((url) => fetch(url, { mode: 'no-cors', credentials: 'include' })),
          ),
        [publisher.origin, at('partner.test')],
      ),

    close() {
      for (const listener of Object.values(ports)) listener.close();
    },
  };
}
