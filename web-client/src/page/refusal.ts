// Tracks whether the page in view is a refusal: a paywall or a teaser (free preview). The gateway
// says so in a `Server-Timing` header, with a challenge that names the plans needed. Client-side
// routers change pages without a load, so the replies to their requests are watched too.

import { parseChallenge } from '../../../common/src/http.ts';
import { CHALLENGE_TIMING } from '../../../common/src/in-page.ts';
import { unlessBlocked } from '../dom.ts';
import type { PageRefusal } from '../messages.ts';
import { navigationEntry, serverTiming } from './frame-link.ts';

const TRIES_KEY = 'anonpass-tries';
const TRIES_LAST_MS = 30_000;
/** Routers change the address shortly after their request ends, and not every browser reports that. */
const ROUTER_DELAYS_MS = [0, 100, 1000];
const MAX_REPLIES = 200;

const withoutFragment = (url: string): string => url.replace(/#.*/, '');

/** By address: the status and challenge of the last reply, or empty if it had none. */
const replies = new Map<string, string>();
let address = withoutFragment(navigationEntry()?.name ?? location.href);
/** The address has changed, and the reply for the new one may be still to come. */
let awaitsReply = false;
let lastId = 0;
let refusal = refusalOf(serverTiming(navigationEntry(), CHALLENGE_TIMING));
let onChange = (): void => {};

export const currentRefusal = (): PageRefusal | undefined => refusal;

/** How many times this page was recently reloaded after a login, and was still refused. */
function triesSoFar(): number {
  // Reloads are counted by path, because some pages add a new fragment or parameter at each load.
  const { path, tries, at } =
    unlessBlocked(() => JSON.parse(sessionStorage.getItem(TRIES_KEY) ?? '')) ?? {};
  return path === location.pathname && Date.now() - at < TRIES_LAST_MS ? tries : 0;
}

/** Reloads are counted across page loads, so that a lasting refusal can't loop. */
export function recordTries(tries: number): void {
  const record = JSON.stringify({ path: location.pathname, tries, at: Date.now() });
  unlessBlocked(() =>
    tries > 0 ? sessionStorage.setItem(TRIES_KEY, record) : sessionStorage.removeItem(TRIES_KEY),
  );
}

/** Parses a `Server-Timing` description such as `401, AnonPass service="…"`. */
function refusalOf(timing: string | undefined): PageRefusal | undefined {
  const challenge = parseChallenge(timing);
  const status = Number.parseInt(timing ?? '', 10);
  return challenge && { id: ++lastId, status, challenge, tries: triesSoFar() };
}

/** After a router has changed the address, takes the refusal from the reply for the new one. */
function followAddress(): void {
  const now = withoutFragment(location.href);
  if (now !== address) {
    // A page that only rewrites its query is still the same page.
    if (new URL(address).pathname !== location.pathname) refusal = undefined;
    address = now;
    awaitsReply = true;
  }
  if (awaitsReply && replies.has(now)) {
    awaitsReply = false;
    refusal = refusalOf(replies.get(now));
  }
  onChange();
}

/** Remembers a reply, in case a router shows it as a page. The oldest are dropped first. */
export function noteReply(url: string, timing: string): void {
  const key = withoutFragment(url);
  replies.delete(key);
  replies.set(key, timing);
  if (replies.size > MAX_REPLIES) replies.delete(replies.keys().next().value as string);
}

/** A router has drawn a page, perhaps under the same address as the last. */
export function noteRender(): void {
  awaitsReply = true;
  followAddress();
}

/** Calls `listener` whenever `currentRefusal` may have changed. */
export function watchRefusal(listener: () => void): void {
  onChange = listener;
  // A script may have rewritten the address before this one loaded, and the page is still the same.
  if (address !== withoutFragment(location.href)) awaitsReply = true;
  address = withoutFragment(location.href);
  new PerformanceObserver((list) => {
    for (const entry of list.getEntries() as PerformanceResourceTiming[]) {
      if (!/^(?:fetch|xmlhttprequest)$/.test(entry.initiatorType)) continue;
      noteReply(entry.name, serverTiming(entry, CHALLENGE_TIMING) ?? '');
    }
    for (const delay of ROUTER_DELAYS_MS) setTimeout(followAddress, delay);
  }).observe({ type: 'resource', buffered: true });
  addEventListener('popstate', followAddress);
  (window as { navigation?: EventTarget }).navigation?.addEventListener('currententrychange', () =>
    setTimeout(followAddress),
  );
}
