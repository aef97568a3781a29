// Loads the paid page as a stranger (with no session) and as a subscriber, for the checks that
// compare the two.

import { randomUUID } from 'node:crypto';
import type { Session } from '../../../agent/src/index.ts';
import type { Service } from '../../../common/src/directory.ts';
import { COOKIE_NAME } from '../../../common/src/http.ts';
import { type Finding, fault, skip } from './finding.ts';
import { findingsOf, loginChallengeOf, type Probe, type Reply } from './probe.ts';

const MAX_REDIRECTS = 5;
const MAX_PAGE_BYTES = 2 * 2 ** 20;

/**
 * A stranger and a subscriber load the page by turns, twice each, so that text which changes by
 * itself, such as the time, is not taken for paid text.
 */
export interface Loads {
  readonly subscriberReplies: readonly [Reply, Reply];
  readonly strangerBefore: Reply;
  readonly strangerAfter: Reply;
}

export interface SubscribersVisit extends Loads {
  /** Repeats the loads, with a query that no cache has seen. */
  loadUncached(): Promise<Loads>;
}

export interface Visit {
  /** Missing if the page cannot be reached. */
  stranger?: Reply;
  subscriber?: SubscribersVisit;
  /** Why `stranger` or `subscriber` is missing. */
  obstacles: Finding[];
}

export function loadPage(probe: Probe, url: URL, cookie?: string): Promise<Reply> {
  const headers = { accept: 'text/html,*/*;q=0.8', ...(cookie && { cookie }) };
  return probe.request(url, { headers, maxBytes: MAX_PAGE_BYTES, onlyText: true });
}

async function followRedirectsOnSite(
  probe: Probe,
  { origins }: Service,
  start: URL,
): Promise<Reply> {
  let url = start;
  for (let redirects = 0; ; redirects++) {
    const reply = await loadPage(probe, url);
    const location = reply.headers.get('location');
    if (!location || !URL.canParse(location, url) || redirects === MAX_REDIRECTS) return reply;
    url = new URL(location, url);
    if (!origins.includes(url.origin)) return reply;
  }
}

function explainMissingChallenge(page: URL, { url, status }: Reply): Finding {
  const says = `${url} answers a stranger ${status}, and asks for no login.`;
  if (page.href === `${page.origin}/`) return skip(says, 'Give the address of a paid page.');
  if (status === 404 || status === 410) {
    return fault(
      `There is no page at ${url}.`,
      'Check the address, and that the page is published.',
    );
  }
  const next = 'If it is a paid page, guard it, let WWW-Authenticate through, and purge caches.';
  return fault(says, next);
}

async function visitAsSubscriber(
  probe: Probe,
  stranger: Reply,
  secret: string,
): Promise<SubscribersVisit> {
  const cookie = `${COOKIE_NAME}=${secret}`;
  async function load(strangerBefore: Reply, address: () => URL): Promise<Loads> {
    const first = await loadPage(probe, address(), cookie);
    const strangerAfter = await loadPage(probe, address());
    return {
      strangerBefore,
      strangerAfter,
      subscriberReplies: [first, await loadPage(probe, address(), cookie)],
    };
  }
  function uncachedUrl(): URL {
    const address = new URL(stranger.url);
    address.searchParams.append('anonpass-doctor', randomUUID());
    return address;
  }
  return {
    ...(await load(stranger, () => stranger.url)),
    loadUncached: async () => load(await loadPage(probe, uncachedUrl()), uncachedUrl),
  };
}

export async function visitPage(
  probe: Probe,
  service: Service,
  page: URL,
  session?: Session,
): Promise<Visit> {
  const visit: Visit = { obstacles: [] };
  visit.obstacles = await findingsOf(async () => {
    const stranger = await followRedirectsOnSite(probe, service, page);
    visit.stranger = stranger;
    const challenge = loginChallengeOf(stranger);
    if (!challenge) return [explainMissingChallenge(page, stranger)];
    if (!session) {
      const says = "A subscriber's reply was not seen, so no leak of its text was looked for.";
      return [skip(says, 'Add --wallet FILE.')];
    }
    const { plans, attributes } = challenge;
    const live = await session
      .open({ origin: stranger.url.origin, plans, attributes })
      .catch((error: Error) => error);
    if (live instanceof Error) {
      return [fault(`The wallet could not log in. ${live.message}`, 'Mend any other fault first.')];
    }
    visit.subscriber = await visitAsSubscriber(probe, stranger, live.cookie);
    return [];
  });
  return visit;
}
