// Looks for a page's paid text wherever a visitor with no session might find it on the same site.
// The text is given as passages, runs of a few words each.

import { isAccountPath } from '../../../common/src/account-paths.ts';
import type { Service } from '../../../common/src/directory.ts';
import { type Finding, fault, findingsOrOk, quote, skip } from './finding.ts';
import { type Place, placesNamedBy, usualPlaces } from './leak-places.ts';
import { passagesIn, passagesToFind } from './paid-text.ts';
import { isSuccess, loginChallengeOf, Probe, type Reply, TIMEOUT_MS } from './probe.ts';
import type { Visit } from './visit.ts';

export interface Limits {
  readonly requests: number;
  readonly milliseconds: number;
  readonly bytesPerReply: number;
}

const LIMITS: Limits = { requests: 100, milliseconds: 30_000, bytesPerReply: 16 * 2 ** 20 };
const AT_ONCE = 4;
/** A smaller share of the paid text may be a quotation, or words that many pages share. */
const LEAKED_SHARE = 0.2;
const FIX_LEAK = 'Leave the paid text out of it, or guard that address. Then purge caches.';

const nameOf = ({ url, accept }: Place): string => (accept ? `${url} (as ${accept})` : url.href);

function leakIn({ body }: Reply, name: string, passages: readonly string[]): Finding[] {
  const found = passagesIn(`${body}`, passages);
  if (found.length < passages.length * LEAKED_SHARE) return [];
  const share = Math.round((100 * found.length) / passages.length);
  return [
    fault(
      `A stranger gets ${share}% of the paid text at ${name}, such as ${quote(found[0] as string)}.`,
      FIX_LEAK,
    ),
  ];
}

/**
 * Crawls the likely places within `limits`, and also reports those that it could not read. `page`
 * is the paid page as it was served to a visitor with no session.
 */
async function searchSite(
  service: Service,
  page: Reply,
  passages: readonly string[],
  limits: Limits,
): Promise<Finding[]> {
  const deadline = Date.now() + limits.milliseconds;
  const seen = new Set([page.url.href]);
  const waiting: Place[] = [];
  const unread: string[] = [];
  const leaks = leakIn(page, `${page.url} (in the page's source)`, passages);
  // Stop here, since every variant of the page would show the same leak.
  if (leaks.length > 0) return leaks;

  function enqueue(places: readonly Place[]): void {
    for (const place of places) {
      if (seen.has(nameOf(place)) || isAccountPath(service.accountPaths ?? [], place.url)) continue;
      seen.add(nameOf(place));
      waiting.push(place);
    }
  }

  async function search(place: Place): Promise<void> {
    const reply = await new Probe()
      .request(place.url, {
        headers: { accept: place.accept ?? 'text/html,*/*;q=0.8' },
        maxBytes: limits.bytesPerReply,
        onlyText: true,
        timeoutMs: Math.max(1, Math.min(TIMEOUT_MS, deadline - Date.now())),
      })
      .catch(() => undefined);
    const wasFullyRead =
      reply &&
      reply.status !== 429 &&
      reply.status < 500 &&
      reply.body.length <= limits.bytesPerReply;
    if (!wasFullyRead) unread.push(nameOf(place));
    if (!reply) return;
    leaks.push(...leakIn(reply, nameOf(place), passages));
    if (reply.status < 400) enqueue(placesNamedBy(reply, page.url, service.origins));
  }

  enqueue([...usualPlaces(page.url), ...placesNamedBy(page, page.url, service.origins)]);
  let asked = 0;
  while (waiting.length > 0 && asked < limits.requests && Date.now() < deadline) {
    const batch = waiting.splice(0, Math.min(AT_ONCE, limits.requests - asked));
    asked += batch.length;
    await Promise.all(batch.map(search));
  }

  const clean = `The paid text is at none of ${asked - unread.length} addresses, among them feeds, sitemaps, search indexes, REST routes and plain-text copies.`;
  const missed = [...unread, ...waiting.map(nameOf)];
  const incomplete = skip(
    `The search failed or reached its limits at ${missed.length} more, such as ${missed[0]}.`,
    'Look at such addresses yourself, in a private window.',
  );
  return [
    ...(asked > unread.length ? findingsOrOk(leaks, clean) : leaks),
    ...(missed.length > 0 ? [incomplete] : []),
  ];
}

export async function checkLeaks(
  service: Service,
  { subscriber }: Visit,
  limits = LIMITS,
): Promise<Finding[]> {
  if (!subscriber) return [];
  const [paid] = subscriber.subscriberReplies;
  const passages = isSuccess(paid) && !loginChallengeOf(paid) ? passagesToFind(subscriber) : [];
  if (passages.length > 0) return searchSite(service, subscriber.strangerBefore, passages, limits);
  const next = 'Name a page where a subscriber gets a few sentences more than a stranger.';
  return [skip('There is too little paid text to look for elsewhere.', next)];
}
